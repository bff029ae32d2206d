"""Plumbing that knows nothing of TensorFlow.

Errors that reach the user, text and its decoding, scrubbing, atomic files, settings, child
processes, the one reporter of progress, and the little of GitHub's API that is needed.
"""
