"""The interpreter loads a file that the TFLite converter wrote."""

import pathlib
import tempfile

import tensorflow as tf

double = tf.function(lambda pixels: pixels * 2)
function = double.get_concrete_function(tf.TensorSpec([1, 2], tf.float32))
content = tf.lite.TFLiteConverter.from_concrete_functions([function]).convert()

with tempfile.TemporaryDirectory() as folder:
    path = pathlib.Path(folder, "model.tflite")
    path.write_bytes(content)
    interpreter = tf.lite.Interpreter(model_path=str(path))

    assert interpreter.get_input_details()[0]["shape"].tolist() == [1, 2], "the input differs"
