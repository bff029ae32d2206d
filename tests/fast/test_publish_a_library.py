"""`publish` and `lock` in someone else's repository, whose suite borrows the releases."""

import shutil
from dataclasses import replace

import pytest

from support.stored import ENVIRONMENT, OK, as_expected, observe, save
from tfrepro.cli.maintain import lock
from tfrepro.maintain.publish import publish
from tfrepro.model.places import Place
from tfrepro.results import suite
from tfrepro.run import plan
from tfrepro.util.errors import BadInput

RELEASES = ("2.1.0", "2.15.1")
MATRIX = 'default = ["2.1.0", "2.15"]\n'


@pytest.fixture
def library(folder):
    shutil.rmtree(folder.root / "matrix")
    folder.write("matrix/matrix.toml", MATRIX)
    folder.edit("repros/demo/repro.toml", "kind =", 'reported_on = ["2.2.0"]\nkind =')
    folder.edit("repros/demo/repro.toml", '{ since = "2.1.0", outcome = "ok" },', "")
    folder.edit("repros/demo/repro.toml", 'since = "2.2.0"', 'since = "2.0.0"')
    return folder


def publishing(library, versions=RELEASES, more=()):
    found = suite.find(library.root)
    (broken, _) = as_expected(library, ["2.2.0"])
    items = [
        observe(library, case, version, result, environment=replace(ENVIRONMENT, lock=lock_id))
        for version in versions
        for lock_id in [found.locks.committed_id(Place(version))]
        for case, result in (("trigger", broken.result), ("fix", OK))
    ]
    return publish(found, save(library, [*items, *more]), False)


def written(library):
    return sorted(str(path.relative_to(library.root)) for path in library.root.rglob("*.md"))


def test_only_its_own_releases_are_required(library):
    assert publishing(library, RELEASES[:1]).problems == [
        "demo/trigger on 2.15.1: is not run",
        "demo/fix on 2.15.1: is not run",
    ]
    assert publishing(library).problems == []


def test_it_gets_one_page_with_no_link_to_our_manual(library):
    publishing(library)
    publishing(library)
    assert written(library) == ["docs/compatibility.md"]
    assert "results.md" not in (library.root / "docs/compatibility.md").read_text()


def test_its_own_page_of_that_name_is_kept(library):
    theirs = library.write("docs/compatibility.md", "# What we support\n")
    readme = library.write("README.md", "<!-- table -->\n<!-- /table -->\n")
    publishing(library)
    assert theirs.read_text() == "# What we support\n"
    assert "## demo" in (library.root / "matrix/compatibility.md").read_text()
    assert "[It breaks](matrix/compatibility.md#demo)" in readme.read_text()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_readme_with_no_markers_is_not_touched(library, encoding):
    readme = library.write("README.md", "# Café\r\n".encode(encoding))
    before = readme.stat().st_ino, readme.read_bytes()
    publishing(library)
    assert (readme.stat().st_ino, readme.read_bytes()) == before


def test_only_what_is_between_the_markers_changes(library):
    head, tail = "\ufeff# Café\r\n<!-- table -->\r\n".encode(), b"<!-- /table -->\r\nThe end"
    real = library.write("docs/index.md", head + b"old\r\n" + tail)
    (library.root / "README.md").symlink_to(real)
    publishing(library)
    text = real.read_bytes()
    assert text.startswith(head + b"| Failure") and text.endswith(b"|\r\n" + tail)
    assert text.count(b"\n") == text.count(b"\r\n")


def test_a_marked_readme_that_cannot_be_kept_stops_it_before_any_write(library):
    library.write("README.md", "<!-- table -->\n<!-- /table -->\n".encode("utf-16"))
    with pytest.raises(BadInput, match="not in UTF-8"):
        publishing(library)
    assert written(library) == ["README.md"] and not suite.find(library.root).published.read()


@pytest.mark.parametrize(
    ("place", "settings", "said"),
    [
        (Place("2.15.1", pins=("einops",)), (), "--with"),
        (Place("2.15.1"), ("--env", "A=1", "--files", "src"), "--env or --files"),
    ],
)
def test_results_that_a_flag_keeps_out_are_named(library, capsys, place, settings, said):
    def customised(day):
        return [observe(library, "fix", place, OK, settings=settings, time=f"{day}T00:00:00Z")]

    publishing(library, more=customised("2025-01-01"))
    assert "left out" not in capsys.readouterr().err  # it has been run plainly since
    publishing(library, more=customised("2026-02-01"))
    assert f"left out 1 new result that ran with {said}." in capsys.readouterr().err


def test_confirm_leaves_no_fork_at_the_end_of_a_range(library):
    found = suite.find(library.root)
    targets = plan.choose_targets(found.catalog, [], trusted=False)
    for confirm in (False, True):
        jobs = plan.make_jobs(targets, [Place("2.15.1")], plan.Options(confirm=confirm), found)
        assert [bool(job.confirmable) for job in jobs] == [not confirm] * 2


def test_lock_refuses(library):
    with pytest.raises(BadInput, match="borrows the bundled matrix"):
        lock(tf=["2.15.1"], suite=library.root)
    assert (library.root / "matrix/matrix.toml").read_text() == MATRIX
