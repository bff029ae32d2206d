"""`summary` should count the parameters of a new model."""

import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1)])
lines = []

model.summary(print_fn=lambda line, **options: lines.append(line))

summary = "\n".join(lines)
assert "unbuilt" not in summary, "the summary shows unbuilt layers"
assert "Total params: 3" in summary, "the summary does not count two weights and a bias"
