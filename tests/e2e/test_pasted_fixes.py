"""Every snippet and changed line, run as a reader would copy it."""

import ast

import pytest

from support.project import ROOT
from tfrepro.catalog.scripts import with_metadata
from tfrepro.model.places import Place, in_releases
from tfrepro.results import suite
from tfrepro.results.history import History

pytestmark = pytest.mark.e2e

SUITE = suite.find(ROOT)
RELEASES = (SUITE.matrix.stable[-1], "2.15.1", "2.2.0")


def with_the_snippet(case):
    """The script, but the snippet's definitions know only what the snippet itself gave them."""
    copied = {getattr(node, "name", None) for node in ast.parse(case.paste).body} - {None}
    tree = ast.parse(case.source)
    for index, node in enumerate(tree.body):
        if getattr(node, "name", None) in copied:
            paste = f"copied = {{}}; exec({case.paste!r}, copied)"
            tree.body[index] = ast.parse(f"{paste}; {node.name} = copied[{node.name!r}]")
    return ast.unparse(tree)


def scripts(repro, case):
    if case.change:
        before, after = case.change.before, case.change.after
        for trigger in (repro.cases[name] for name in case.fixes):
            if before in trigger.source:
                source = trigger.source.replace(before, after)
                if repro.needs_gpu:  # a short wait for a fork is too short for a new process
                    source = source.replace(".join(6)", ".join(60)")
                yield trigger.name, with_metadata(source, trigger.packages)
    elif not case.command:
        yield "snippet", with_metadata(with_the_snippet(case), case.packages)


def release_for(past, case):
    """One on which the workaround is verified, if any is, so that the change has an effect."""
    fitting = [version for version in RELEASES if case in past.at(Place(version)).workarounds()]
    return next(version for version in [*fitting, *RELEASES] if in_releases(case.releases, version))


@pytest.mark.parametrize("release", RELEASES)
def test_what_is_shown_works_as_copied(real, tmp_path, release):
    table = SUITE.table(ROOT / "matrix/results")
    for repro in SUITE.catalog.values():
        for case in repro.with_role("workaround"):
            for name, source in scripts(repro, case):
                if release_for(History(table, repro), case) == release:
                    (tmp_path / f"{case.name}_{name}_{repro.name}.py").write_text(source)
    files = sorted(tmp_path.glob("*.py"))
    results = real("run", *files, "--tf", release, "--json").json["results"]
    assert len(results) == len(files) > 0
    assert {cell["case"]: cell["message"] for cell in results if cell["outcome"] != "ok"} == {}
