"""Installs conda packages: `conda.py PREFIX CACHE CHANNEL SPEC...`. Executed, never imported.

The Dockerfiles run it too, so it depends on py-rattler alone.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(prefix: str, cache: Path, channel: str, specs: list[str]) -> None:
    records = await rattler.solve(
        [channel],
        specs,
        gateway=rattler.Gateway(cache_dir=cache / "repodata"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records,
        prefix,
        cache_dir=cache / "packages",
        show_progress=False,
        execute_link_scripts=False,
    )


def main() -> None:
    prefix, cache, channel, *specs = sys.argv[1:]
    try:
        asyncio.run(install(prefix, Path(cache), channel, specs))
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)  # rattler's threads can crash an ordinary interpreter shutdown


if __name__ == "__main__":
    main()
