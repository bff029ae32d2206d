"""The nouns, immutable and pure.

A claim is what a manifest says. A place is where a script runs, and a payload is what runs there.
An observation is what happened, and a verdict compares it with the claim. Nothing here reads a
file or starts a process.
"""
