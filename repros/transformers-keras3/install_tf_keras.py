"""A TensorFlow model of Transformers imports and runs with `tf-keras` installed."""

import tensorflow as tf
from transformers import DistilBertConfig, TFDistilBertModel

config = DistilBertConfig(vocab_size=4, dim=2, hidden_dim=2, n_layers=1, n_heads=1)
model = TFDistilBertModel(config)
output = model(tf.constant([[1, 2, 3]]))

assert output.last_hidden_state.shape == (1, 3, 2), "the model gives no vector for each token"
