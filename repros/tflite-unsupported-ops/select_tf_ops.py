"""With `SELECT_TF_OPS`, the converter keeps the op as a TensorFlow op."""

import tensorflow as tf

erf = tf.function(lambda x: tf.math.erf(x))
function = erf.get_concrete_function(tf.TensorSpec([1], tf.float32))
converter = tf.lite.TFLiteConverter.from_concrete_functions([function])

ops = tf.lite.OpsSet
converter.target_spec.supported_ops = [ops.TFLITE_BUILTINS, ops.SELECT_TF_OPS]
model = converter.convert()

assert model[4:8] == b"TFL3", "the result is not a TFLite model"
assert b"Erf" in model, "the op is not in the model"
