from dataclasses import replace

import pytest

from support.memory import DEMO, ELSEWHERE, OTHER, World, environment, seen
from support.stored import BROKEN, OK
from tfrepro.model.observations import Result
from tfrepro.model.places import Place
from tfrepro.model.verdicts import exit_code, is_accident, judge

UNKNOWN = Result(outcome="exception", type="OSError", message="?")
AT_IMPORT = 'File "./trigger.py", line 3, in <module>\n    import tensorflow as tf\n'
RELOCKED = environment(lock="another")

# The observation, then its state, its label, and whether it was expected.
CASES = {
    "the expected symptom": (seen(BROKEN), "symptom", "broken", True),
    "an expected pass": (seen(OK, place="2.15.0"), "ok", "ok", True),
    "a fix": (seen(OK), "ok", "ok", False),
    "a regression": (seen(BROKEN, place="2.15.0"), "symptom", "broken", False),
    "another symptom": (seen(OTHER), "symptom", "other", False),
    "no expectation": (seen(BROKEN, "second"), "symptom", "broken", None),
    "a workaround passes by default": (seen(OK, "fix"), "ok", "ok", True),
    "a GPU follows the CPU": (
        seen(BROKEN, place=Place("2.16.0", "gpu")),
        "symptom",
        "broken",
        True,
    ),
    "a candidate is before its release": (seen(OK, place="2.16.0rc1"), "ok", "ok", True),
    "the right type, other words": (
        seen(replace(BROKEN, message="x")),
        "unmatched",
        "ValueError",
        False,
    ),
    "the right words, another type": (seen(replace(BROKEN, type="E")), "unmatched", "E", False),
    "colour and wrapping": (
        seen(replace(BROKEN, message="a \x1b[1mbroken\n  pipe dream")),
        "symptom",
        "broken",
        True,
    ),
    "an early exit": (seen(Result(outcome="exit", exit_code=0)), "unmatched", "exit 0", False),
    "a signal": (seen(Result(outcome="signal", signal=6)), "unmatched", "signal 6", False),
    "another repro's symptom": (seen(ELSEWHERE), "blocked", "blocked by neighbour", False),
    "no import": (seen(replace(UNKNOWN, log=AT_IMPORT)), "blocked", "no import", False),
    "an edited script": (seen(BROKEN, script="old"), "stale", "broken", None),
    "other packages": (seen(BROKEN, setup="old"), "stale", "broken", None),
    "published, then relocked": (
        seen(BROKEN, environment=RELOCKED, published=True),
        "stale",
        "broken",
        None,
    ),
    "flaky": (seen(OK, others=(BROKEN,)), "flaky", "ok", None),
    "flaky, and never as expected": (seen(OK, others=(OTHER,)), "flaky", "ok", False),
    "repeats that agree": (seen(BROKEN, others=(BROKEN,)), "symptom", "broken", True),
    "a conflict": (seen(BROKEN, others=(OK,), conflict=True), "conflict", "broken", False),
    "not run": (seen(Result(outcome="not-run")), "not-run", "not-run", None),
    "outside its releases": (
        seen(BROKEN, place="2.14.0"),
        "not-applicable",
        "not-applicable",
        None,
    ),
}


@pytest.mark.parametrize(("item", "state", "label", "expected"), CASES.values(), ids=CASES)
def test_judge(item, state, label, expected):
    cell = judge(DEMO, item, World())
    assert (cell.state, cell.label, cell.expected) == (state, label, expected)


def test_a_change_outranks_a_cell_that_did_not_run():
    good, lost, changed = (judge(DEMO, seen(r)) for r in (BROKEN, Result(outcome="not-run"), OK))
    assert [exit_code(cells) for cells in ([good], [good, lost], [lost, changed])] == [0, 3, 1]


@pytest.mark.parametrize(
    ("result", "accident"),
    [
        (Result(outcome="out-of-memory"), True),
        (Result(outcome="signal", signal=9), True),
        (replace(UNKNOWN, message="[Errno 28] No space left on device"), True),
        (Result(outcome="exit", exit_code=1, log="write failed: Disk quota exceeded"), True),
        (replace(UNKNOWN, message="no such name space"), False),
        (Result(outcome="ok", log="No space left on device"), False),
    ],
)
def test_accidents(result, accident):
    assert is_accident(result) is accident
