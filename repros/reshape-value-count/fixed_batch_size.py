"""Every batch should be flattened, the smaller last one too."""

import numpy as np
import tensorflow as tf

batch_size = 2
images = np.arange(12, dtype="float32").reshape(3, 2, 2)
batches = [images[start : start + batch_size] for start in range(0, len(images), batch_size)]

rows = [tf.reshape(batch, [batch_size, 4]) for batch in batches]

assert np.array_equal(np.concatenate(rows), images.reshape(3, 4)), "an image is not in its own row"
