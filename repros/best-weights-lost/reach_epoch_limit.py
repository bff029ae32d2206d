"""`restore_best_weights=True` should restore them when training reaches its last epoch."""

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, use_bias=False, input_shape=(1,))])
model.set_weights([np.zeros((1, 1))])
model.compile(tf.keras.optimizers.SGD(1.5), "mse")  # Diverges, so the first epoch is the best.
x = y = np.ones((1, 1), "float32")
stopping = tf.keras.callbacks.EarlyStopping(patience=5, restore_best_weights=True)

history = model.fit(x, y, validation_data=(x, y), epochs=3, callbacks=[stopping], verbose=0)

loss = np.mean((model(x).numpy() - y) ** 2)
best, _, last = history.history["val_loss"]
assert not np.isclose(loss, last), "the model kept the last epoch's weights, not the best"
assert np.isclose(loss, best), f"the loss is {loss}, but the best was {best}"
