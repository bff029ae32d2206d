"""Programs that are executed, never imported.

The worker and the probes run inside the environments, so they keep to the standard library of
Python 3.7 and to what the environment has. The rest install conda packages and images, or tie a
child process to its parent.
"""
