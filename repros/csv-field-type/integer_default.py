"""A CSV column should be read when some of its values have a fraction."""

import pathlib
import tempfile

import tensorflow as tf

with tempfile.TemporaryDirectory() as folder:
    path = pathlib.Path(folder, "prices.csv")
    path.write_text("1,4\n2,4.5\n")

    rows = tf.data.experimental.CsvDataset(str(path), record_defaults=[0, 0])
    prices = [price.numpy() for _, price in rows]

assert prices == [4, 4.5], "the prices differ from those in the file"
