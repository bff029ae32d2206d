"""Measures each part beside its baseline. docs/performance.md explains the method.

A part is a module `bench_NAME.py` with a function `rows(work, jobs)`.
"""

import argparse
import importlib
import tempfile
from pathlib import Path

from tfrepro.util import settings


def main() -> None:
    names = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=names, action="append")
    parser.add_argument("--jobs", type=int, default=settings.cores())
    arguments = parser.parse_args()
    rows = []
    for name in arguments.only or names:
        with tempfile.TemporaryDirectory(prefix="tfrepro-bench-") as folder:
            rows += importlib.import_module(f"bench_{name}").rows(Path(folder), arguments.jobs)
    print(f"\n{arguments.jobs} jobs\n\n| Measure | Result | Target | |\n|---|---|---|---|")
    for *cells, met in rows:
        print(f"| {' | '.join(cells)} | {'met' if met else 'MISSED'} |")


if __name__ == "__main__":
    main()
