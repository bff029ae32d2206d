"""A place is the whole install, a series is data, and nothing private is stored with either."""

import io
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from support.memory import MATRIX, World, case, repro, seen
from support.stored import BROKEN, OK, as_expected, observe
from tfrepro.model.places import Place
from tfrepro.model.verdicts import judge
from tfrepro.report import data
from tfrepro.report.junit import junit
from tfrepro.results import suite
from tfrepro.run import plan, shards
from tfrepro.util.errors import BadInput

URL = "x @ http://ann:hunter2hunter2@example.org/x.whl"


def test_keras_is_one_pin_however_it_was_given():
    place = Place("2.17.0").with_pins(["numpy<2", "Keras==3.4.0"]).with_keras("3.5.0")
    assert place == Place("2.17.0", pins=("keras==3.5.0", "numpy<2"))
    assert (place.keras, place.flags()) == ("3.5.0", "--with 'numpy<2' --keras 3.5.0")
    assert place.with_keras("").pins == ("numpy<2",)
    assert Place("2.17.0", pins=("keras==3.*",)).keras == ""


def test_a_cells_install_has_the_packages_that_its_case_forces():
    forcing = case("trigger", "trigger", packages=["numpy==2.0.0", "keras==2.7.0"])
    item = seen(OK, setup=forcing.setup_hash)
    install = judge(repro("demo", [forcing]), item, World()).install
    assert str(install) == "2.16.0 cpu with Keras 2.7.0, numpy==2.0.0"
    assert not install.is_release_day
    chosen = replace(item, place=item.place.with_pins(["numpy==1.26.4"]))
    assert judge(repro("demo", [forcing]), chosen, World()).install.pinned("numpy") == "1.26.4"


def test_a_limit_on_cost_is_not_measured_and_an_impossible_script_is_not_applicable(folder):
    limits = 'role = "trigger"\nreleases = ">=2.1.1"\nmeasured_on = "==2.2.*"'
    folder.edit("repros/demo/repro.toml", 'role = "trigger"', limits)
    found = suite.find(folder.root)
    table, demo = found.table_of(as_expected(folder, ["2.2.0"])), found.catalog["demo"]
    places = [Place(version) for version in ("2.1.0", "2.1.1", "2.2.0", "2.3.0")]
    states = [table.state(demo, demo.cases["trigger"], place) for place in places]
    assert states == ["not-applicable", "not-run", "symptom", "not-run"]
    assert [p for p in places if found.matrix.includes(demo, demo.cases["trigger"], p)] == places[
        2:3
    ]
    (cell,) = found.table_of([observe(folder, "trigger", "2.3.0", OK)]).cells
    assert (cell.state, cell.expected) == ("ok", None)


def test_a_limit_on_cost_may_list_releases(folder):
    limits = 'role = "trigger"\nmeasured_on = ["==2.1.1", ">=2.3"]'
    folder.edit("repros/demo/repro.toml", 'role = "trigger"', limits)
    found = suite.find(folder.root)
    trigger = found.catalog["demo"].cases["trigger"]
    assert list(filter(trigger.is_measured_on, found.matrix.stable)) == ["2.1.1", "2.3.0"]


def test_a_pin_that_hinders_a_script_is_left_out_of_its_series():
    found = suite.find(Path(__file__).parents[2])
    hindered = found.catalog["batch-input-shape"]
    places = [Place("2.16.1", pins=(f"keras=={version}",)) for version in ("3.2.1", "3.3.0")]
    included = [found.matrix.includes(hindered, hindered.cases["input_first"], p) for p in places]
    assert included == [True, False]


def test_today_keeps_to_the_releases_of_its_own_day():
    later = MATRIX.model_dump(by_alias=True)
    later["releases"]["2.17.1"] = date(2025, 1, 2)
    matrix = type(MATRIX).model_validate(later)
    assert matrix.places("today") == MATRIX.places("today")
    assert matrix.span(matrix.places("today")) == "2.15–2.17"


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ('[series.numpy]\nreleases = ">=2.2"', "give the `package`"),
        ('[series.numpy]\npackage = "numpy"\nday = 2020-01-01', "give `package` or `day`"),
        ('[series.keras]\npackage = "numpy"', "has another meaning"),
        ('[series."../x"]\npackage = "numpy"', "should match pattern"),
        ('[series.numpy]\npackage = "numpy"\nscript = []', "unknown key"),
    ],
)
def test_a_series_that_cannot_be_meant_is_refused(folder, table, said):
    folder.edit("matrix/matrix.toml", "[releases]", f"{table}\n[releases]")
    with pytest.raises(BadInput, match=said):
        suite.find(folder.root).matrix.select([])


@pytest.mark.parametrize(
    ("place", "settings"),
    [
        (Place("2.2.0", pins=(URL,)), ()),
        (Place("2.2.0", requirements=(URL,)), ()),
        (Place("2.2.0", pins=("/home/ann/project",)), ()),
        (Place("2.2.0", installed="/home/ann/.venv/bin/python"), ()),
        (Place("2.2.0"), ("--files", "/home/ann/data", "--", "/Users/ann/x")),
    ],
)
def test_nothing_private_is_stored_or_printed_with_a_place(folder, place, settings):
    found, out = suite.find(folder.root), folder.root / "out"
    failure = replace(BROKEN, message=f"{BROKEN.message} {URL}", log="at /home/ann/a.py")
    item = observe(folder, "fix", place, failure, settings=settings)
    found.output(out).add([item])
    found.local.add([replace(item, result=OK)])
    files = tuple(map(Path, settings[1:2]))
    demo = found.catalog["demo"]
    shards.write_plan(out, [(demo, demo.cases["fix"], place)], plan.Options(files=files))
    table, printed = found.table_of([item]), io.StringIO()
    data.write_json(table, printed)
    data.write_csv(table, printed)
    stored = [path.read_text() for path in (*out.iterdir(), *found.local.folder.iterdir())]
    for text in (printed.getvalue(), junit(table), str(place), *stored):
        assert "hunter2" not in text and "/ann" not in text
    assert found.table(out).cells[0].label == "broken"


def test_two_installs_that_read_alike_stay_two_rows(folder):
    found, out = suite.find(folder.root), folder.root / "out"
    places = [Place("2.2.0", installed=f"/home/{name}/bin/python") for name in ("ann", "bob")]
    found.output(out).add(observe(folder, "fix", place, OK) for place in places)
    first = [cell.observation for cell in found.table(out).cells]
    found.output(out).replace(first)
    assert len(first) == 2 and [cell.observation for cell in found.table(out).cells] == first
