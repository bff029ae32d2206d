"""Imports what scripts usually need, so that Python writes its bytecode. Fails if the import does.

Compiling all of an environment takes several times longer, and most of it is never imported.
Arguments name extra packages, which are imported too where their module has the same name.
"""

import contextlib
import importlib
import os
import sys

import tensorflow as tf

tf.keras.layers  # noqa: B018  (Keras loads on first use)
for name in sys.argv[1:]:
    for module in (name, name + ".data"):
        with contextlib.suppress(Exception):
            importlib.import_module(module.replace("-", "_"))
os._exit(0)
