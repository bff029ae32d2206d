"""The table of what goes with what, and the commands that write its data."""

import itertools
import json
import re
import shutil

import pytest
from packaging.requirements import Requirement

from support.pairs import fixed_pairs  # noqa: F401
from support.project import ROOT
from support.servers import serve
from tfrepro.installs import refreshing, searching, tables, wheels
from tfrepro.installs.companions import FOLDER
from tfrepro.installs.facts import Facts, Target
from tfrepro.results.suite import Suite
from tfrepro.util.errors import BadInput

FACTS = Facts(Suite(ROOT))


def test_the_json_has_the_wheels_of_that_platform(checkout):
    found = checkout(
        "versions", "keras", "--tf", "2.22.0,2.3.1", "--platform", "windows", "--json"
    ).json
    assert found["wheels"][0] == {
        "tensorflow": "2.3.1",
        "platform": "windows-x86_64",
        "pythons": ["3.5", "3.6", "3.7", "3.8"],
        "cuda": "10.1",
        "cudnn": "7.6",
    }
    assert found["wheels"][1]["cuda"] is None
    assert {pair["package"] for pair in found["pairs"]} == {"keras"}


@pytest.mark.usefixtures("fixed_pairs")
def test_the_json_has_each_pair_and_null_for_what_was_not_measured():
    found = tables.document(FACTS, tables.Question(["2.22.0", "2.3.1"], [Requirement("keras")]))
    works = {(pair["tensorflow"], pair["version"]): pair["works"] for pair in found["pairs"]}
    assert works["2.3.1", None] is None
    assert (works["2.22.0", "2.15.0"], works["2.22.0", "3.15.1"]) == (False, True)


@pytest.mark.usefixtures("fixed_pairs")
def test_a_version_between_two_that_work_is_not_measured():
    asked = tables.Question(["2.22.0"], [Requirement("keras==3.15.0")])
    assert "keras==3.15.0 was not measured" in "\n".join(tables.lines(FACTS, asked))
    assert tables.document(FACTS, asked)["pairs"][0]["works"] is None


@pytest.mark.usefixtures("fixed_pairs")
def test_a_patch_that_was_not_measured_shows_the_one_that_was_but_not_in_its_json():
    asked = tables.Question(["2.15.0"], [Requirement("tensorflow-probability")])
    assert "the results of 2.15.1" in "\n".join(tables.lines(FACTS, asked))
    assert [pair["works"] for pair in tables.document(FACTS, asked)["pairs"]] == [None]


@pytest.mark.usefixtures("fixed_pairs")
def test_a_python_chooses_the_releases_that_have_a_wheel_for_it():
    rows = tables.wheel_table(FACTS, tables.Question(python="3.12", platform="darwin-x86_64"))
    assert [row[0] for row in rows[1:]] == ["2.16.2"]


def test_names_are_read_as_people_type_them():
    assert str(tables.package(FACTS, "Probability==0.23")) == "tensorflow-probability==0.23"
    assert wheels.platform_called("macOS-arm64") == "darwin-arm64"
    with pytest.raises(BadInput, match="Did you mean numpy"):
        tables.package(FACTS, "nunpy")
    with pytest.raises(BadInput, match="darwin-arm64"):
        wheels.platform_called("mac")


def test_the_published_data_is_small_and_names_no_address():
    files = [path for path in (ROOT / FOLDER).rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 5_000_000
    assert "://" not in (ROOT / wheels.FILE).read_text()
    assert all(all(FACTS.cuda(version)) for version in FACTS.suite.matrix.stable)


def test_the_search_tries_both_sides_of_each_boundary_and_the_newest():
    versions = [str(number) for number in range(12)]
    for low, own, high in itertools.combinations_with_replacement(range(12), 3):
        tried = {}
        searching.outwards(
            versions,
            str(own),
            lambda v, t=tried, a=low, b=high: t.setdefault(int(v), a <= int(v) <= b),
        )
        assert {max(low - 1, 0), low, high, min(high + 1, 11), 11} <= tried.keys()


def test_the_search_finds_a_companion_that_dropped_tensorflow_long_before_the_releases_day():
    versions, tried = [str(number) for number in range(40)], {}
    searching.outwards(versions, "38", lambda v: tried.setdefault(int(v), 10 <= int(v) <= 24))
    assert {9, 10, 24, 25, 39} <= tried.keys()


def test_a_finished_search_is_not_missing_and_an_edited_script_makes_it_so(tmp_path):
    shutil.copytree(ROOT / FOLDER, tmp_path / FOLDER)
    (tmp_path / "repros").mkdir()
    newest = Facts(Suite(tmp_path)).companions.pairs("", "keras")[-1].tensorflow
    assert (newest, "keras") not in searching.missing(Suite(tmp_path), [newest])
    with (tmp_path / FOLDER / "scripts/use_keras.py").open("a") as script:
        script.write("print()\n")
    assert (newest, "keras") in searching.missing(Suite(tmp_path), [newest])
    assert not Facts(Suite(tmp_path)).companions.pairs(newest, "keras")


def test_a_companion_that_came_out_weeks_after_its_release_is_still_the_one_for_it():
    target = Target("2.21.0", "3.11", "linux-x86_64")
    assert FACTS.of_its_day(target, "tf-keras") == "2.15.0"  # which declares no TensorFlow
    assert FACTS.made_for(target, "tf-keras").startswith("2.21.")
    assert FACTS.made_for(target, "tensorflow-hub") == ""
    hub = FACTS.companions.pair("2.21.0", "tensorflow-hub", "0.16.1")
    assert hub.works and hub.installed["tf-keras"].startswith("2.21.")


def test_no_search_is_unfinished():
    assert searching.missing(Suite(ROOT)) == []


def test_wheels_are_read_from_the_index_with_what_each_python_declares(index, folder, monkeypatch):
    def with_ranges(method, path, headers, body):
        status, sent, content = index(method, path, headers, body)
        if not (asked := re.fullmatch(r"bytes=(\d*)-(\d*)", headers.get("Range", ""))):
            return status, sent, content
        start = int(asked[1]) if asked[1] else max(len(content) - int(asked[2]), 0)
        part = content[start : int(asked[2]) + 1 if asked[1] and asked[2] else None]
        return 206, {"Content-Range": f"bytes {start}-{start + len(part) - 1}/{len(content)}"}, part

    for python, limit in (("39", "h5py<3"), ("310", "h5py<4")):
        tag = f"cp{python}-cp{python}-manylinux2014_x86_64"
        index.add("tensorflow", "2.9.0", "2022-01-01", {}, ["keras", limit], tag)
    index.add("tensorflow", "2.9.0", "2022-01-02", {}, tag="cp39-cp39-win_amd64")
    folder.write(f"{FOLDER}/companions.toml", "[undeclared]\n[packages]\n")
    with serve(with_ranges) as url:
        monkeypatch.setenv("UV_DEFAULT_INDEX", url)
        assert "tensorflow 2.9.0" in refreshing.refresh(Suite(folder.root))
        assert refreshing.refresh(Suite(folder.root)) == []
    release = wheels.load(folder.root / wheels.FILE)["tensorflow"]["2.9.0"]
    assert release.wheels == {"linux-x86_64": ["3.9", "3.10"], "windows-x86_64": ["3.9"]}
    assert [str(release.declared(python)["h5py"]) for python in ("3.9", "3.10")] == ["<3", "<4"]
    assert (
        "2.4.0rc1"
        not in json.loads((folder.root / wheels.FILE).read_text())["packages"]["tensorflow"]
    )


def test_an_offer_holds_what_pip_would_take_too_new():
    package, *held = FACTS.fit(Target("2.16.2"), "tensorflow-datasets").requirements
    pair = FACTS.companions.pair("2.16.2", *package.split("=="))
    assert f"tensorflow-metadata=={pair.installed['tensorflow-metadata']}" in held
    assert f"protobuf=={pair.installed['protobuf']}" in held


def test_an_offer_leaves_alone_what_the_pair_did_not_move():
    assert "protobuf" not in " ".join(FACTS.fit(Target("2.19.1"), "transformers").requirements)
