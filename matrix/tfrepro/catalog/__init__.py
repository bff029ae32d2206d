"""What there is to run, read from files.

The manifests under repros/, the releases in matrix.toml, and the scripts and notebooks that people
bring. Everything here checks its input and reports each problem by file; nothing here runs it.
"""
