"""Turns targets and options into jobs: which script runs where, and whether it may be forked."""

import ast
import re
import shlex
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tfrepro.catalog import scripts
from tfrepro.catalog.manifests import Catalog, find
from tfrepro.catalog.releases import Matrix
from tfrepro.envs.locks import Deps
from tfrepro.model import DEFAULT_TIMEOUT, BackendName, Case, Device, Repro, version_key
from tfrepro.model.verdicts import applies, expectation
from tfrepro.util import settings
from tfrepro.util.errors import BadInput, nearest

Target = tuple[Repro | None, Case]


@dataclass(frozen=True, kw_only=True)
class Options:
    backend: BackendName = "venv"
    packages: tuple[str, ...] = ()
    env: tuple[tuple[str, str], ...] = ()
    deps: Deps = "release-day"
    timeout: float | None = None
    jobs: int = field(default_factory=settings.cores)
    fresh: bool = False
    confirm: bool = False
    use_cache: bool = True
    repeat: int = 1

    @property
    def variant(self) -> str:
        """The flags that take a run out of the standard table."""
        flags = [part for text in self.packages for part in ("--with", text)]
        flags += [part for name, value in self.env for part in ("--env", f"{name}={value}")]
        return shlex.join(flags + (["--deps", "today"] if self.deps == "today" else []))


@dataclass(frozen=True, kw_only=True)
class Job:
    repro: Repro | None
    case: Case
    version: str
    device: Device
    packages: tuple[str, ...]
    env: tuple[tuple[str, str], ...]
    timeout: float
    fresh: bool

    @property
    def name(self) -> str:
        return f"{self.repro.name}/{self.case.name}" if self.repro else self.case.name


def choose_targets(
    catalog: Callable[[], Catalog],
    names: Sequence[str],
    *,
    trusted: bool,
    extras: bool = False,
    note: Callable[[str], None] = lambda _: None,
) -> list[Target]:
    """With no names: the catalog, less drafts and (unless `extras`) cases with extra packages."""
    if not names:
        repros = [repro for repro in catalog().values() if not repro.draft]
        every = [(repro, case) for repro in repros for case in repro.cases.values()]
        left_out = dict.fromkeys(repro.name for repro, case in every if case.packages)
        if left_out and not extras:
            note(
                f"cases with extra packages run when named, or with --extras: {', '.join(left_out)}"
            )
        if drafts := [repro.name for repro in catalog().values() if repro.draft]:
            note(f"drafts run only when named: {', '.join(drafts)}")
        chosen: list[Target] = [(r, case) for r, case in every if extras or not case.packages]
        if not chosen:
            raise BadInput("there is nothing to run", "Name a repro or a script.")
        return chosen
    targets = {
        case.path.resolve(): (r, case) for n in names for r, case in _named(catalog, n, note)
    }
    for repro, case in targets.values():
        if not trusted and (repro.draft if repro else scripts.is_in_a_draft(case.path)):
            raise BadInput(
                f"{repro.name if repro else case.path} is a draft, so its code is a stranger's",
                "Run it with --backend docker, or read it and then add --trust.",
            )
    return list(targets.values())


def _named(catalog: Callable[[], Catalog], name: str, note: Callable[[str], None]) -> list[Target]:
    path = Path(name).expanduser()
    if path.is_file():
        return [(None, scripts.load(path, note))]
    repro_name, _, case_name = name.rstrip("/").partition("/")
    if repro_name not in catalog():
        for repro in catalog().values():
            if repro.path == path.resolve():
                return [(repro, case) for case in repro.cases.values()]
        if path.is_dir():
            raise BadInput(f"{name} is a folder", "Name a script in it, or use --suite.")
        if path.suffix in (".py", ".ipynb") or path.is_absolute() or name.startswith("."):
            raise BadInput(f"there is no file {name}", "Check the script's path.")
    repro = find(catalog(), repro_name)
    if not case_name:
        return [(repro, case) for case in repro.cases.values()]
    if case := repro.cases.get(case_name.removesuffix(".py")):
        return [(repro, case)]
    close = ", ".join(f"{repro.name}/{other}" for other in nearest(case_name, repro.cases))
    raise BadInput(f"{repro.name} has no case {case_name!r}", f"Nearest: {close}.")


def make_jobs(
    targets: Sequence[Target],
    places: Sequence[tuple[str, Device]],
    options: Options,
    matrix: Matrix,
) -> list[Job]:
    always_fresh = options.fresh or options.repeat > 1 or bool(options.variant)
    return [
        Job(
            repro=repro,
            case=case,
            version=version,
            device=device,
            packages=tuple(dict.fromkeys(case.packages + options.packages)),
            env=tuple(sorted(dict(case.env + options.env).items())),
            timeout=options.timeout or case.timeout or DEFAULT_TIMEOUT,
            fresh=always_fresh
            or device == "gpu"
            or bool(case.env)
            or expectation(case, version, device) is None  # a fork may only confirm
            or not starts_with_the_import(case.source)
            or (options.confirm and _beside_a_change(case, version, matrix)),
        )
        for version, device in places
        for repro, case in targets
    ]


def shard(
    places: Sequence[tuple[str, Device]], number: int, count: int
) -> list[tuple[str, Device]]:
    """Whole environments are dealt out in turn, so that each is built on one machine."""
    return list(places[number - 1 :: count])


def _beside_a_change(case: Case, version: str, matrix: Matrix) -> bool:
    if any(point.since == version for point in case.expect):
        return True
    later = (v for v in matrix.stable if version_key(v) > version_key(version))
    following = next((v for v in later if applies(case, v, "cpu")), version)
    return expectation(case, following, "cpu") != expectation(case, version, "cpu")


@cache
def starts_with_the_import(source: str) -> bool:
    """Whether the script would behave the same if TensorFlow and Keras were already imported."""
    # Keras loads lazily, so a setting made after `import tensorflow` can still reach it.
    if re.search(r"\b(environ|putenv|unsetenv|importlib|sys\.(modules|path))\b", source):
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return False
    for node in tree.body[1:] if ast.get_docstring(tree) is not None else tree.body:
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules = [node.module or ""]
        else:
            return False
        for module in (name.partition(".")[0] for name in modules):
            if module == "tensorflow":
                return True
            if module != "numpy" and module not in sys.stdlib_module_names:
                return False
    return False
