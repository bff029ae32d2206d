"""A sample is accepted once it has the input's dtype and a batch axis."""

import numpy as np
import tensorflow as tf


def as_input(sample, details):
    sample = np.asarray(sample, details["dtype"])
    return sample[None] if sample.ndim < len(details["shape"]) else sample


double = tf.function(lambda x: x * 2)
function = double.get_concrete_function(tf.TensorSpec([1, 2], tf.float32))
model = tf.lite.TFLiteConverter.from_concrete_functions([function]).convert()
interpreter = tf.lite.Interpreter(model_content=model)
interpreter.allocate_tensors()
details = interpreter.get_input_details()[0]

for sample in np.array([1, 2], "float32"), np.array([[1.0, 2.0]]):
    interpreter.set_tensor(details["index"], as_input(sample, details))
    interpreter.invoke()

    result = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    assert result.tolist() == [[2, 4]], "the result is not twice the input"
