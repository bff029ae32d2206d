"""`predict_classes` should give the class of each row."""

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, activation="sigmoid", input_shape=(1,))])
model.set_weights([np.ones((1, 1)), np.zeros(1)])
x = np.array([[-2], [2]], "float32")

classes = model.predict_classes(x, verbose=0)

assert classes.ravel().tolist() == [0, 1], f"wrong classes: {classes.ravel().tolist()}"
