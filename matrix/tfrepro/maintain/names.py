"""Walks the names of places, for the index."""

import gzip
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tfrepro.model.payloads import Payload
from tfrepro.model.places import Place
from tfrepro.results.suite import Suite
from tfrepro.run.sandbox import Sandboxes
from tfrepro.util import processes, reporter
from tfrepro.util.errors import CannotRun
from tfrepro.util.text import one_line

_SECONDS = 900
SUFFIX = ".walk.gz"


def walk_all(suite: Suite, places: Sequence[Place], folder: Path) -> list[Place]:
    """Write a walk into `folder` for each place that has none. Returns the places that failed."""
    folder.mkdir(parents=True, exist_ok=True)
    sandboxes, failed = Sandboxes(suite, "venv"), []
    for place in places:
        name = "-".join(filter(None, (place.tensorflow, place.keras, place.as_of)))
        if (path := folder / f"{name}{SUFFIX}").exists():
            continue
        try:
            _walk(sandboxes, place, path)
        except CannotRun as error:
            reporter.warn(str(error))
            failed.append(place)
    return failed


def _walk(sandboxes: Sandboxes, place: Place, path: Path) -> None:
    """The file is two lines of JSON: the place, and what the walker found there."""
    source = (processes.GUEST / "probes/names.py").read_text(encoding="utf-8")
    with (
        sandboxes.open(sandboxes.lock(place)) as sandbox,
        tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as scratch,
    ):
        reporter.note(f"walking the names of {place}")
        found = Path(scratch, "walk").absolute()
        env = (("TFREPRO_WALK", str(found)),)
        done = sandbox.run(Payload(name="walk", source=source, env=env, timeout=_SECONDS))
        if done.result.outcome != "ok" or not found.exists():
            why = one_line(done.result.message or done.result.log[-400:], 400)
            raise CannotRun(f"the walk of {place} did not finish ({done.result.outcome}): {why}")
        head = {
            "tensorflow": place.tensorflow,
            "keras": place.keras,
            "as_of": place.as_of,
            "installed_keras": done.environment.keras or "",
            "python": done.environment.python,
            "platform": done.environment.platform,
            "lock": done.environment.lock,
        }
        found.write_bytes(gzip.compress(f"{json.dumps(head)}\n".encode()) + found.read_bytes())
        found.replace(path)
