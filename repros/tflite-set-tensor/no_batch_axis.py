"""A TFLite model should run on one sample that has no batch axis."""

import numpy as np
import tensorflow as tf

double = tf.function(lambda x: x * 2)
function = double.get_concrete_function(tf.TensorSpec([1, 2], tf.float32))
model = tf.lite.TFLiteConverter.from_concrete_functions([function]).convert()
interpreter = tf.lite.Interpreter(model_content=model)
interpreter.allocate_tensors()
details = interpreter.get_input_details()[0]

sample = np.array([1, 2], "float32")
interpreter.set_tensor(details["index"], sample)
interpreter.invoke()

result = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
assert result.tolist() == [[2, 4]], "the result is not twice the input"
