"""TensorFlow imports with protobuf 4's pure-Python implementation."""

import os


def import_tensorflow():
    """Call this before anything else imports protobuf."""
    os.environ["PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"] = "python"
    import tensorflow

    return tensorflow


tf = import_tensorflow()

assert tf.add(1, 2).numpy() == 3, "TensorFlow imported but cannot add"
