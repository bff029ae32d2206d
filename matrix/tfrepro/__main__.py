"""`python -m tfrepro`."""

from tfrepro.cli import main

main()
