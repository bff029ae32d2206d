"""A threshold for one output unit, or an argmax for several, gives the class of each row."""

import numpy as np
import tensorflow as tf


def predict_classes(model, x):
    probabilities = model.predict(x, verbose=0)
    if probabilities.shape[-1] == 1:
        return (probabilities > 0.5).astype("int32")
    return probabilities.argmax(axis=-1)


model = tf.keras.Sequential([tf.keras.layers.Dense(1, activation="sigmoid", input_shape=(1,))])
model.set_weights([np.ones((1, 1)), np.zeros(1)])
x = np.array([[-2], [2]], "float32")

classes = predict_classes(model, x)

assert classes.ravel().tolist() == [0, 1], f"wrong classes: {classes.ravel().tolist()}"
