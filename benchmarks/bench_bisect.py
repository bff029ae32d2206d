"""A bisection over all of Keras 3, beside a new virtualenv with uv for each of the same steps."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from uv import find_uv_bin

from tfrepro.envs import cache, index
from tfrepro.envs.backends import script_variables
from tfrepro.model.places import Place
from tfrepro.results import suite
from timing import TFREPRO, Row, caller_env, timed

RELEASE = "2.19.1"
KERAS = "all"
SCRIPT = """\
import keras

assert hasattr(keras.layers, "RMSNormalization"), "this Keras has no RMSNormalization"
"""


def rows(work: Path, jobs: int) -> Iterator[Row]:
    """Both sides start with TensorFlow downloaded and installed once, and download each Keras."""
    env, script = caller_env(work), work / "script.py"
    script.write_text(SCRIPT)
    timed("install", [*TFREPRO, "run", script, "--tf", RELEASE], env)
    before = cache.disk_usage(work)
    command = [*TFREPRO, "bisect", script, "--tf", RELEASE, "--keras", KERAS, f"--jobs={jobs}"]
    ours = timed("bisect", [*command, "--json"], env)
    added = (cache.disk_usage(work) - before) / 1e9
    found = json.loads(ours.output)

    lock = suite.find().locks.get(Place(RELEASE))
    python = Path(env["TFREPRO_CACHE"], f"pythons/python-{lock.python}/bin/python")
    env |= {"UV_CACHE_DIR": str(work / "uv")}
    env |= {"UV_DEFAULT_INDEX": url} if (url := index.configured_url()) else {}
    others = [f"{name}=={version}" for name, version in lock.pins.items() if name != "keras"]

    def passes(keras: str, name: str = "") -> bool:
        folder = work / f"venv-{name or keras}"
        overrides = work / f"{folder.name}.txt"
        overrides.write_text(f"keras=={keras}")  # TensorFlow may ask for a newer one
        uv = [find_uv_bin(), "--quiet"]
        subprocess.run([*uv, "venv", f"--python={python}", folder], env=env, check=True)
        install = ["pip", "install", f"--python={folder}", f"--overrides={overrides}", *others]
        subprocess.run([*uv, *install], env=env, check=True)
        variables = script_variables("cpu") | {"HOME": str(folder)}
        done = subprocess.run([folder / "bin/python", script], env=variables, capture_output=True)
        return done.returncode == 0

    passes(lock.pins["keras"], "first")
    before, start = cache.disk_usage(work), time.perf_counter()
    with ThreadPoolExecutor(jobs) as pool:  # all at once, which a real bisection could not do
        passed = dict(zip(found["tested"], pool.map(passes, found["tested"]), strict=True))
    plain = time.perf_counter() - start
    plain_added = (cache.disk_usage(work) - before) / 1e9
    fixes = [change for change in found["changes"] if change["kind"] == "fix"]
    if not fixes or any(passed[fix["before"]] or not passed[fix["after"]] for fix in fixes):
        sys.exit("The baseline and tfrepro disagree on where the script begins to pass.")

    gain = plain / ours.seconds
    yield (
        f"`bisect` over Keras 3 ({len(passed)} steps), against a virtualenv per step",
        f"{ours.seconds:.1f} s against {plain:.1f} s: {gain:.1f} times",
        "3 times faster",
        gain >= 3,
    )
    yield (
        "Disk that it adds",
        f"{added:.2f} GB against {plain_added:.2f} GB",
        "under 1 GB",
        added < 1,
    )
