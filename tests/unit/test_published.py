"""The committed observations, manifests, locks and generated pages agree with each other."""

import ast
import re

import pytest

from support.project import ROOT
from tfrepro.envs.locks import Locks
from tfrepro.maintain import audit
from tfrepro.model.places import SERIES, Place
from tfrepro.names import walking
from tfrepro.report import pages
from tfrepro.results import suite
from tfrepro.results.history import History

SUITE = suite.Suite(ROOT)
RESULTS = ROOT / "matrix/results"


@pytest.fixture(scope="module")
def table():
    return SUITE.table(RESULTS)


def test_every_measured_cell_is_settled_confirmed_and_expected(table):
    assert audit.problems(SUITE, table) == []


def test_a_reported_keras_on_which_the_trigger_passes_is_a_problem():
    repro = SUITE.catalog["save-copy-mode"].model_copy(update={"reported_keras": ("3.5.0",)})
    ((_, fault, place),) = audit.unreproduced(History(SUITE.table(RESULTS, [repro.name]), repro))
    assert (fault, place.keras) == ("is reported there, but no trigger fails", "3.5.0")


def test_a_reported_release_that_has_no_cell_is_not_said_to_pass(tmp_path):
    repro = SUITE.catalog["csv-field-type"]
    ((_, fault, _),) = audit.unreproduced(History(SUITE.table(tmp_path, [repro.name]), repro))
    assert fault == "is reported there, but was not measured"


def test_generated_pages_are_current(table):
    files = pages.render(ROOT, table)
    for name, content in files.items():
        assert (ROOT / name).read_text(encoding="utf-8") == content, "run `tfrepro publish`"
    assert pages.orphans(ROOT, files) == []


def test_the_index_leads_to_every_failure_and_each_page_to_its_scripts():
    index = (ROOT / "docs/compatibility.md").read_text(encoding="utf-8")
    for repro in SUITE.catalog.values():
        if not repro.draft:
            (part,) = (
                part for part in index.split("\n## ") if f"(failures/{repro.name}.md)" in part
            )
            assert part.startswith(f"{repro.family}\n")
            page = (ROOT / f"docs/failures/{repro.name}.md").read_text(encoding="utf-8")
            assert all(f"(../../repros/{repro.name}/{case}.py)" in page for case in repro.cases)


def test_results_are_compact_and_public(table):
    assert sum(path.stat().st_size for path in RESULTS.rglob("*.json*")) < 45_000 * len(
        SUITE.catalog
    )
    texts = {
        text
        for c in table.cells
        for text in (c.observation.result.log, c.observation.result.message)
    }
    private = re.compile(r'/(home|root|Users|tmp)/|"/\S*worker\.py')
    assert not [text for text in texts if private.search(text)]


def test_every_minor_has_a_gpu_lock_with_cuda():
    locks = Locks(ROOT / "matrix/locks", SUITE.matrix)
    for version in SUITE.matrix.select(["minors"]):
        assert locks.path(Place(version, "gpu")).exists()
        lock = locks.get(Place(version, "gpu"))
        assert any("cudnn" in name for name in [*lock.conda, *lock.pins])
        assert len(SUITE.matrix.rule_for(version, "gpu").libraries) == 7


def test_locks_pin_every_hash_and_hold_no_address():
    for path in (ROOT / "matrix/locks").rglob("*.txt"):
        lines = path.read_text().replace("\\\n", "").splitlines()
        assert all(line.startswith("# ") or "--hash=sha256:" in line for line in lines), path
        assert not any("/" in line for line in lines), path


def test_scripts_stand_alone_on_python_3_7():
    for repro in SUITE.catalog.values():
        for case in repro.cases.values():
            ast.parse(case.source, feature_version=(3, 7))
            assert repro.draft or (case.summary and "assert" in case.source), case.path
            assert "tfrepro" not in case.source


def test_the_index_of_names_has_every_published_place():
    places = [place for series in SERIES for place in SUITE.matrix.places(series)]
    runnable = [p for p in places if not SUITE.matrix.rule_for(p.tensorflow, "cpu").unavailable]
    assert walking.unwalked(SUITE, runnable) == []
