"""`TFLiteConverter.from_keras_model` should convert a model of one dense layer."""

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
x = np.array([[1, 2]], "float32")

converted = tf.lite.TFLiteConverter.from_keras_model(model).convert()

interpreter = tf.lite.Interpreter(model_content=converted)
interpreter.allocate_tensors()
interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x)
interpreter.invoke()
result = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
assert np.allclose(result, model(x), atol=1e-5), "the converted model predicts something else"
