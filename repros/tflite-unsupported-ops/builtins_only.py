"""A function that uses `tf.math.erf` should be converted to TFLite."""

import tensorflow as tf

erf = tf.function(lambda x: tf.math.erf(x))
function = erf.get_concrete_function(tf.TensorSpec([1], tf.float32))
converter = tf.lite.TFLiteConverter.from_concrete_functions([function])

model = converter.convert()

assert model[4:8] == b"TFL3", "the result is not a TFLite model"
assert b"Erf" in model, "the op is not in the model"
