"""Turns a place into something that can start Python.

The package index, the installers, locks, the cache that holds what they install, and the backends:
virtualenvs and containers. Nothing here knows what a repro is.
"""
