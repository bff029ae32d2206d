"""A model written by `model.export` converts with `from_saved_model`."""

import tempfile

import numpy as np
import tensorflow as tf


def convert_to_tflite(model):
    with tempfile.TemporaryDirectory() as folder:
        model.export(folder)
        return tf.lite.TFLiteConverter.from_saved_model(folder).convert()


model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
x = np.array([[1, 2]], "float32")

converted = convert_to_tflite(model)

interpreter = tf.lite.Interpreter(model_content=converted)
interpreter.allocate_tensors()
interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x)
interpreter.invoke()
result = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
assert np.allclose(result, model(x), atol=1e-5), "the converted model predicts something else"
