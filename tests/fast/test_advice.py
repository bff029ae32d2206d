"""Advice on made-up results. tests/unit/test_what_may_be_said.py holds it to the published ones."""

import json
from dataclasses import replace
from datetime import date

import pytest

from support.memory import DEMO, ELSEWHERE, MATRIX, OTHER, World, at, case, environment, repro, seen
from support.stored import BROKEN, OK
from tfrepro.catalog.releases import Matrix
from tfrepro.explain import wording
from tfrepro.model.places import Place
from tfrepro.report import upstream
from tfrepro.report.comment import comment
from tfrepro.results.advice import Reader, advise
from tfrepro.results.gathering import Gatherer
from tfrepro.results.table import Table

_, TODAY, NEW_TODAY = MATRIX.places("today")
KERAS = MATRIX.places("keras")
CHECK = repro("check", [case("works", "control", install_check=True)])
# Keras 3.2.0 fixes it, but on 2.16 it runs into the neighbour's failure.
STORY = [
    *at("2.15.0", OK),
    *at("2.16.1", BROKEN),
    *at("2.17.0", BROKEN),
    *at(TODAY, ELSEWHERE, fix=ELSEWHERE),
    *at(NEW_TODAY, OK),
    *(item for place in KERAS for item in at(place, OK if place.keras == "3.2.0" else BROKEN)),
]


def facts(*observations, demo=DEMO, broken=(TODAY,)):
    """TensorFlow fits, saves and loads at every measured place but the `broken` ones."""
    checks = [
        replace(
            seen(ELSEWHERE if place in broken else OK, place=place),
            repro="check",
            case="works",
            script=CHECK.cases["works"].script_hash,
        )
        for place in {item.place for item in observations}
    ]
    table = Table({"demo": demo, "check": CHECK}, MATRIX, [*observations, *checks], World())
    return Gatherer(table).facts(demo)


def changed(name, **keys):
    cases = DEMO.cases | {name: DEMO.cases[name].model_copy(update=keys)}
    return DEMO.model_copy(update={"cases": cases})


def printed(advice):
    return " ".join(" ".join(wording.short(advice)).split())


@pytest.mark.parametrize(
    ("reader", "day", "status"),
    [
        ({"tensorflow": "2.17.0"}, "", "crash"),
        ({"tensorflow": "2.17.0", "keras": "3.2.0"}, "2025-01-01", "ok"),
        ({"tensorflow": "2.17.0", "day": "today"}, "2025-01-01", "ok"),
        ({"tensorflow": "2.16.1", "keras": "3.1.0"}, "2024-07-01", "crash"),
        ({"tensorflow": "2.16.1", "keras": "3.2.0"}, "2025-01-01", "blocked"),
        ({"tensorflow": "2.17.0", "keras": "3.1.0"}, "", "not-run"),
        ({"tensorflow": "2.17.0", "device": "gpu"}, "", "not-run"),
        ({"keras": "3.1.0"}, "2024-07-01", "crash"),
    ],
)
def test_the_readers_install_is_found_and_never_inferred(reader, day, status):
    verdict = advise(facts(*STORY), Reader(**reader)).verdicts[0]
    assert (verdict.yours, verdict.place.day, verdict.status) == (True, day, status)


def test_an_unmeasured_install_gets_the_nearest_fix_marked_as_from_there():
    advice = advise(facts(*STORY), Reader(tensorflow="2.17.0", keras="3.1.0"), "broken")
    (fix,), (nearest, yours) = advice.fixes, advice.verdicts
    assert (advice.seen, fix.yours, nearest.status) == (None, False, "crash")
    assert "2.17.0 with Keras 3.0.0" in fix.verified and fix.verified.endswith(
        "not verified on yours."
    )
    assert yours.command == "tfrepro run demo --tf 2.17.0 --keras 3.1.0"
    assert json.loads(json.dumps(advice.document()))["verdicts"][1]["says"] == "not measured"


def test_a_pin_is_not_carried_to_another_release():
    demo = changed("fix", command="pip install 'numpy>=2'", paste="pip install 'numpy>=2'")
    known = facts(*STORY, demo=demo)
    assert advise(known, Reader(tensorflow="2.17.0"), "broken").fixes[0].verified.endswith("(CPU).")
    elsewhere = advise(known, Reader(tensorflow="2.18.0rc0"), "broken")
    assert elsewhere.fixes == () and "no command is offered" in printed(elsewhere)


def test_a_pin_that_no_working_install_has_says_so():
    demo = changed("fix", command="pip install 'numpy<2'", paste="pip install 'numpy<2'")
    (fix,) = advise(facts(*STORY, demo=demo), Reader(tensorflow="2.17.0")).fixes
    assert fix.verified.endswith("Fitting, saving and loading were not measured with this pin.")


@pytest.mark.parametrize(
    ("reader", "broken", "command"),
    [
        ({"tensorflow": "2.17.0"}, [], "keras==3.2.0"),
        ({"tensorflow": "2.16.1"}, [], "tensorflow==2.17.0 keras==3.2.0"),
        ({}, [], "tensorflow==2.17.0 keras==3.2.0"),
        ({"tensorflow": "2.17.0"}, [NEW_TODAY, KERAS[2]], None),
        ({"tensorflow": "2.15.0"}, [], None),
    ],
)
def test_an_upgrade_leads_to_an_install_that_passes_and_works(reader, broken, command):
    upgrade = advise(facts(*STORY, broken=broken), Reader(**reader), "broken").upgrade
    assert (upgrade and upgrade.command.removeprefix("pip install ")) == command


def test_keras_is_credited_only_where_one_tensorflow_fails_and_passes():
    assert advise(facts(*STORY)).history == ("Keras 3.2.0 fixed it.",)
    moved_together = [item for item in STORY if item.place != Place("2.17.0")]
    assert advise(facts(*moved_together)).history == (
        "TensorFlow 2.16.1 with Keras 3.1.0 has it, and it is gone in 2.17.0 with Keras 3.2.0.",
    )


def test_a_keras_that_broke_it_is_named_beside_the_one_that_fixed_it():
    keras = [
        item for place, r in zip(KERAS, (OK, BROKEN, OK), strict=True) for item in at(place, r)
    ]
    known = facts(*keras, *at("2.16.1", OK), *at(TODAY, OK), broken=[])
    assert advise(known).history == ("Keras 3.1.0 broke it.", "Keras 3.2.0 fixed it.")


def test_the_comment_has_other_installs_of_the_same_release():
    known = facts(*STORY)
    text = comment(known, advise(known, Reader(tensorflow="2.16.1")))
    assert "2.16.1 with Keras 3.0.0, as installed on its release day, 2024-06-01" in text
    assert "Keras 3.2.0, as installed on 2025-01-01 (CPU): blocked by neighbour" in text


def test_still_failing_has_bugs_only_and_means_with_the_newest_keras():
    page = upstream.still_failing([facts(*STORY)], "2.17.0")
    assert "TensorFlow 2.17.0 with Keras 3.2.0" in page and "0 of the catalog's 1" in page
    assert "| Keras 3.2.0 fixed it. |" in page
    assert "open thread" not in page
    answerable = replace(facts(*STORY), open_threads=("https://example.org/7",))
    page = upstream.still_failing([answerable], "2.17.0")
    assert "example.org/7" in page.partition("with an open thread")[2]
    bug = facts(*at("2.17.0", BROKEN))
    assert "1 of the catalog's 1" in upstream.still_failing([bug], "2.17.0") and upstream.report(
        bug
    )
    for kind in ("user-error", "by-design", "breaking-change"):
        intended = replace(bug, kind=kind)
        assert "It breaks" not in upstream.still_failing([intended], "2.17.0")
        assert upstream.report(intended) == []


def test_a_failure_that_needs_a_gpu_is_not_measured_on_a_release_that_had_none():
    gpu = at(Place("2.17.0", "gpu"), BROKEN, environment=environment(gpu="Card, driver 1"))
    known = facts(*at("2.16.1", OK), *at("2.17.0", OK), *gpu)
    assert advise(known, Reader(tensorflow="2.17.0"), "broken").seen
    text = printed(advise(known, Reader(tensorflow="2.16.1"), "broken"))
    assert "(GPU: Card): crashes. Yours, TensorFlow 2.16.1 (GPU): not measured." in text


def test_only_the_symptoms_own_triggers_lend_their_workarounds():
    known = facts(*at("2.16.1", OK, second=OTHER), *at("2.17.0", BROKEN))
    advice = advise(known, Reader(tensorflow="2.17.0"), "other")
    assert (advice.fixes, advice.seen) == ((), False) and "It cannot be done." in advice.no_fix
    assert advise(known, triggers=["second"]).fixes == ()


def test_stale_is_not_measured():
    known = facts(*at("2.16.1", BROKEN, script="old"), *at("2.17.0", BROKEN))
    text = comment(known, advise(known))
    assert "| 2.17.0 | crashes |" in text and "has changed: 2.16.1" in text
    assert "| 2.16.1 | not measured since its script or lock changed |" in text


def test_a_script_that_checks_nothing_has_not_passed():
    demo = repro("demo", [case("trigger", "trigger").model_copy(update={"source": "print(1)"})])
    known = facts(seen(script=demo.cases["trigger"].script_hash), demo=demo)
    text = comment(known, advise(known))
    assert "checks nothing" in text and "not affected" not in text


def test_a_series_of_another_package_is_told_with_its_pin():
    series = {"numpy": {"package": "numpy", "versions": {"2.0.0": date(2024, 10, 1)}}}
    matrix = Matrix(schema=2, default=["latest"], rules=[], releases=MATRIX.releases, series=series)
    (place,) = matrix.places("numpy")
    table = Table({"demo": DEMO}, matrix, [*at(place, BROKEN), *at("2.17.0", OK)], World())
    advice = advise(Gatherer(table).facts(DEMO), Reader(tensorflow="2.17.0"), "broken")
    assert advice.seen_on == "numpy 2.0.0" and "plus numpy==2.0.0" in advice.verdicts[0].install
