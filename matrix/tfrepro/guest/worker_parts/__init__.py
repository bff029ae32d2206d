"""The modules that `worker.py` loads. They may import only those that it loads before them."""
