"""TensorFlow imports with protobuf 3 installed."""

import google.protobuf


def import_tensorflow():
    if not google.protobuf.__version__.startswith("3."):
        raise RuntimeError(f"found protobuf {google.protobuf.__version__}: install 'protobuf<3.20'")
    import tensorflow

    return tensorflow


tf = import_tensorflow()

assert tf.add(1, 2).numpy() == 3, "TensorFlow imported but cannot add"
