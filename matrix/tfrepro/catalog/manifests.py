"""Loads the repros of a suite, and checks that each manifest agrees with itself and its scripts."""

import ast
import re
import warnings
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

from tfrepro.catalog.manifest import CaseShape, ReproShape, SymptomShape
from tfrepro.catalog.validation import Problems
from tfrepro.model import OK, Case, ChangePoint, NoWorkaround, Outcome, Repro, Symptom, version_key
from tfrepro.util.decoding import read_text
from tfrepro.util.errors import BadInput, InvalidFiles, nearest

MANIFEST = "repro.toml"
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")
_NAME_RULE = "a name may hold only letters, digits, '-' and '_'"

Catalog = dict[str, Repro]


def load(folder: Path) -> Catalog:
    """Every repro under `folder`, or `InvalidFiles` with all their problems."""
    catalog, problems = {}, []
    for path in sorted(folder.iterdir()) if folder.is_dir() else []:
        if path.is_dir() and not path.name.startswith((".", "__")) and any(path.glob("*.*")):
            found = Problems(f"{folder.name}/{path.name}/{MANIFEST}")
            if repro := _load_repro(path, found):
                catalog[repro.name] = repro
            problems += found.found
    if problems:
        raise InvalidFiles(problems)
    return catalog


def find(catalog: Catalog, name: str) -> Repro:
    if name not in catalog:
        close = ", ".join(nearest(name, catalog)) or "none"
        raise BadInput(f"no repro is named {name!r}", f"Nearest: {close}. See `tfrepro list`.")
    return catalog[name]


def _load_repro(folder: Path, problems: Problems) -> Repro | None:
    data = problems.read(folder / MANIFEST)
    if data is None:
        return None
    if not NAME.fullmatch(folder.name):
        problems.add("", f"rename the folder: {_NAME_RULE}")
    head = problems.validate(ReproShape, data)
    raw_symptoms, raw_cases = _table(data, "symptoms"), _table(data, "cases")

    symptoms = {}
    for name, raw in raw_symptoms.items():
        if name in get_args(Outcome) or not NAME.fullmatch(name):
            problems.add(f"symptoms.{name}", f"rename it: {_NAME_RULE}, and not be an outcome")
        if shape := problems.validate(SymptomShape, raw, f"symptoms.{name}"):
            symptoms[name] = Symptom(name=name, **shape.model_dump())

    cases = {}
    for name, raw in raw_cases.items():
        if case := _load_case(folder, name, raw, problems):
            cases[name] = case
            _check_expectations(case, [OK, *raw_symptoms], problems)
    for script in sorted(folder.glob("[!.]*.py")):
        if script.stem not in raw_cases:
            problems.add(f"cases.{script.stem}", f"{script.name} has no case; add one or delete it")
    _check_roles(raw_cases, data.get("draft") is True, problems)

    if head is None or problems.found:
        return None
    return Repro(
        name=folder.name,
        path=folder,
        title=head.title,
        kind=head.kind,
        cause=" ".join(head.cause.split()),
        issues=tuple(head.issues),
        reported_on=tuple(head.reported_on),
        draft=head.draft,
        symptoms=symptoms,
        cases=cases,
    )


def _table(data: dict[str, Any], key: str) -> dict[str, Any]:
    value = data.get(key)
    return value if isinstance(value, dict) else {}


def _load_case(folder: Path, name: str, raw: object, problems: Problems) -> Case | None:
    key, path = f"cases.{name}", folder / f"{name}.py"
    shape = problems.validate(CaseShape, raw, key)
    if not NAME.fullmatch(name):
        problems.add(key, _NAME_RULE)
        return None
    source, tree = "", ast.Module([], [])
    try:
        source = read_text(path)
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except FileNotFoundError:
        problems.add(key, f"no such file {path.name}")
    except (OSError, UnicodeError) as error:
        problems.add(key, f"{path.name} cannot be read as UTF-8: {error}")
    except (SyntaxError, ValueError):
        pass  # The environment's own Python judges the syntax, and the cell then reads "not run".
    if shape is None:
        return None
    return Case(
        name=name,
        path=path,
        source=source,
        role=shape.role,
        summary=" ".join((ast.get_docstring(tree) or "").partition("\n\n")[0].split()),
        expect=tuple(
            ChangePoint(since=_full_version(p.since), outcome=p.outcome, device=p.device)
            for p in shape.expect
        ),
        releases=shape.releases,
        device=shape.device,
        packages=tuple(shape.packages),
        env=tuple(sorted(shape.env.items())),
        timeout=shape.timeout,
        fixes=tuple(shape.fixes),
        cost=" ".join(shape.cost.split()),
        snippet=_snippet(source, tree, shape, key, problems),
        no_workaround=tuple(NoWorkaround(**item.model_dump()) for item in shape.no_workaround),
    )


def _full_version(text: str) -> str:
    """`2.3` as `2.3.0`, so that a change point and a release can be compared as strings."""
    version = version_key(text)
    base = ".".join(map(str, (*version.release, 0, 0)[:3]))
    return str(version).replace(version.base_version, base, 1)


def _snippet(source: str, tree: ast.Module, shape: CaseShape, key: str, problems: Problems) -> str:
    if shape.role != "workaround":
        return ""
    lines = source.split("\n")
    definitions = {}
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            first = min(part.lineno for part in (node, *node.decorator_list))
            definitions[node.name] = "\n".join(lines[first - 1 : node.end_lineno])
    for name in shape.snippet:
        if name not in definitions:
            problems.add(f"{key}.snippet", f"the script defines no top-level {name!r}")
    chosen = shape.snippet or list(definitions)[:1]
    return "\n\n\n".join(definitions.get(name, "") for name in chosen) or source.strip()


def _check_expectations(case: Case, outcomes: list[str], problems: Problems) -> None:
    key = f"cases.{case.name}.expect"
    for index, point in enumerate(case.expect):
        if point.outcome not in outcomes:
            close = ", ".join(nearest(point.outcome, outcomes))
            what = f"no symptom is named {point.outcome!r}; nearest: {close}"
            problems.add(f"{key}[{index}].outcome", what)
    for device in ("cpu", "gpu"):
        for before, after in pairwise(p.since for p in case.expect if p.device == device):
            if version_key(before) >= version_key(after):
                problems.add(key, f"change points must ascend, but {after} follows {before}")


def _check_roles(raw_cases: dict[str, Any], draft: bool, problems: Problems) -> None:
    """Works on the raw tables, so that it also speaks of cases that have other problems."""
    cases = {name: raw for name, raw in raw_cases.items() if isinstance(raw, dict)}
    triggers = [name for name, raw in cases.items() if raw.get("role") == "trigger"]
    fixed: list[object] = []
    for name, raw in cases.items():
        fixes = raw["fixes"] if isinstance(raw.get("fixes"), list) else []
        for target in fixes:
            if target not in triggers:
                close = ", ".join(nearest(str(target), triggers)) or "none"
                what = f"no trigger is named {target!r}; nearest: {close}"
                problems.add(f"cases.{name}.fixes", what)
        if raw.get("role") == "workaround":
            fixed += fixes
            if not raw.get("fixes"):
                problems.add(f"cases.{name}.fixes", "a workaround must name the triggers it fixes")
            if not raw.get("cost"):
                problems.add(f"cases.{name}.cost", "a workaround must state its cost")
    for name in triggers:
        if not (draft or name in fixed or cases[name].get("no_workaround")):
            problems.add(
                f"cases.{name}",
                "this trigger has no workaround; name it in a workaround's `fixes`, "
                "or give the reason in `no_workaround`",
            )
