"""A made-up suite and results of any size. They time the reports and are never evidence."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

from tfrepro.model.observations import Environment, Observation, Result
from tfrepro.model.places import Place
from tfrepro.results import suite
from tfrepro.results.store import Store

_CASES_PER_REPRO = 10
_MANIFEST = """schema = 1
title = "Synthetic"
kind = "bug"
cause = "Synthetic."
[symptoms.broken]
grade = "crash"
type = "ValueError"
message = 'broke in case \\d+'
[cases.case_0]
role = "workaround"
cost = "None."
fixes = {triggers}
"""


def write(root: Path, cases: int) -> None:
    """Write the suite and its published results under `root`."""
    versions = suite.find().matrix.stable
    triggers = [f"case_{number}" for number in range(1, _CASES_PER_REPRO)]
    for index in range(cases // _CASES_PER_REPRO):
        folder = root / "repros" / f"repro-{index}"
        folder.mkdir(parents=True)
        manifest = _MANIFEST.format(triggers=triggers)
        for number, name in enumerate(triggers, 1):
            points = [(versions[0], "ok"), (versions[number * 7], "broken")]
            expect = ", ".join(f'{{since = "{v}", outcome = "{o}"}}' for v, o in points)
            manifest += f'[cases.{name}]\nrole = "trigger"\nexpect = [{expect}]\n'
        (folder / "repro.toml").write_text(manifest)
        for name in ("case_0", *triggers):
            (folder / f"{name}.py").write_text(f'"""{name} of {folder.name}."""\n')

    observations = []
    catalog = suite.find(root).catalog
    for position, version in enumerate(versions):
        packages = {f"package-{number}": version for number in range(40)}
        environment = Environment(python="3.11", platform="linux", lock=version, packages=packages)
        for repro in catalog.values():
            for number, case in enumerate(repro.cases.values()):
                message = f"{repro.name} broke in case {number} on {version}"
                log = f"{'  File <env>/lib/module.py, line 1, in call' * 10}\n{message}"
                failure = Result(outcome="exception", type="ValueError", message=message, log=log)
                observations.append(
                    Observation(
                        repro=repro.name,
                        case=case.name,
                        place=Place(version),
                        result=failure if 0 < number * 7 <= position else Result(outcome="ok"),
                        script=case.script_hash,
                        environment=environment,
                        time="2000-01-01T00:00:00Z",
                    )
                )
    Store(root / "matrix/results").publish(observations)


def tenfold(root: Path) -> None:
    """The real catalog and results, and nine copies whose symptoms no real error matches."""
    real = suite.find()
    for repro in real.catalog.values():
        shutil.copytree(repro.path, root / "repros" / repro.name)
        for number in range(9):
            copy = shutil.copytree(repro.path, root / "repros" / f"{repro.name}-{number}")
            manifest = (copy / "repro.toml").read_text(encoding="utf-8")
            unlike = re.sub(
                r"""(?m)^((?:message|pasted) = ['"]+)""", rf"\1copy {number} ", manifest
            )
            (copy / "repro.toml").write_text(unlike, encoding="utf-8")
    items = real.published.read()
    copies = [replace(item, repro=f"{item.repro}-{n}") for n in range(9) for item in items]
    Store(root / "matrix/results").publish(items + copies)


if __name__ == "__main__":
    import sys

    if sys.argv[2] == "tenfold":
        tenfold(Path(sys.argv[1]))
    else:
        write(Path(sys.argv[1]), int(sys.argv[2]))
