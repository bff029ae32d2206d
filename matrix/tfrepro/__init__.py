"""Reproduce reported TensorFlow failures on real releases. The interface is the command line."""
