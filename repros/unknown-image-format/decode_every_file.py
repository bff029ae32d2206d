"""The image in a folder should be read, though another `.jpg` file there is not one."""

import pathlib
import tempfile

import tensorflow as tf

with tempfile.TemporaryDirectory() as folder:
    photo, page = pathlib.Path(folder, "photo.jpg"), pathlib.Path(folder, "page.jpg")
    photo.write_bytes(tf.image.encode_jpeg(tf.zeros([2, 2, 3], tf.uint8)).numpy())
    page.write_text("<html>404 Not Found</html>")
    paths = [str(photo), str(page)]

    files = tf.data.Dataset.from_tensor_slices(paths).map(tf.io.read_file)
    images = list(files.map(tf.image.decode_jpeg))

assert [image.shape for image in images] == [(2, 2, 3)], "the one real image was not read"
