"""The verdict that a report gets from the runs of its script."""

import json

import pytest

from support.triaging import (
    CALL,
    CRASH,
    ERROR,
    ON,
    OTHER,
    QUOTED,
    REPORT,
    TF,
    WORDS,
    aborted,
    fenced,
    ok,
    raised,
    triage_fixture,  # noqa: F401
)
from tfrepro.model.observations import Result


@pytest.mark.parametrize("form", QUOTED)
def test_an_error_is_known_however_it_is_quoted(triage, form):
    report = f"{ON}{CALL}\n{QUOTED[form]}"
    assert triage(report, ERROR, ERROR)["verdict"] == "reproduced"
    assert triage(report, ERROR, ok())["verdict"] == "fixed"
    assert triage(report, ERROR, OTHER)["verdict"] == "needs-information"


CHECKED = f"{ON}Halves are wrong.\n" + fenced(f"{TF}assert tf.round(0.5) == 1")
ASSERTION = raised("AssertionError", code="assert tf.round(0.5) == 1")
PRINTS = fenced(f'{TF}print("slow", tf.exp(1.0))\nprint("fast", tf.exp(2.0))')
PRINTED = f"{ON}{PRINTS}### Log output\n" + fenced("I0000 a.cc:3] ready\nslow 2.0\nfast 7.0", "")
SHAPES = fenced(f"{TF}print(tf.ones([2, 6]).shape)\nprint(tf.zeros([6]).shape)")
SHAPED = f"{ON}{SHAPES}The first gives `(2, 6)`, and the second gives `(9,)`. It should be `(6,)`."
CAUGHT = fenced(f"{TF}try:\n    tf.pad(1, 1)\nexcept Exception as e:\n    print('oops:', e)")
ACCEPTS = f"{ON}{CALL}This should raise a ValueError, but no error is raised."
NO_GPU = Result(outcome="not-run", message="the script needs a GPU\nAdd --device gpu.")
NO_FILE = Result(outcome="not-run", message="the script needs /home/a/x.npy, which is elsewhere")

VERDICTS = {
    "an error that never comes": (REPORT, ok(), ok(), "not-reproduced"),
    "an error only on the newest": (REPORT, ok(), ERROR, "reproduced"),
    "another error than the quoted one": (REPORT, OTHER, ok(), "needs-information"),
    "past the line that failed": (REPORT, ERROR, raised("KeyError", "'x'", line=5), "fixed"),
    "stopped before that line": (REPORT, ERROR, raised("KeyError", "'x'", 1), "needs-information"),
    "an API that is gone": (
        REPORT,
        ERROR,
        raised("AttributeError", "module 'tensorflow' has no attribute 'pad'", line=5),
        "needs-information",
    ),
    "an error that is only expected": (
        f"{ON}{CALL}It should raise `InvalidArgumentError: {WORDS}`.",
        ERROR,
        ERROR,
        "needs-information",
    ),
    "a crash that stays": (CRASH, aborted(), aborted("Check failed: other"), "reproduced"),
    "a crash that became an error": (CRASH, aborted(), ERROR, "fixed"),
    "a crash that was always an error": (CRASH, ERROR, ERROR, "not-reproduced"),
    "a crash that is no longer reached": (
        CRASH,
        aborted(),
        raised("ValueError", "no such option here", line=1),
        "needs-information",
    ),
    "an assertion": (CHECKED, ASSERTION, ASSERTION, "reproduced"),
    "an assertion that now holds": (CHECKED, ASSERTION, ok(), "fixed"),
    "an assertion of the bug itself": (CHECKED, ok(), ASSERTION, "needs-information"),
    "printed lines": (PRINTED, ok("slow 2.0\nfast 7.0"), ok("slow 2.0\nfast 7.0"), "reproduced"),
    "printed in another style": (
        PRINTED,
        ok("slow 2.0\nfast 7.0"),
        ok("slow np.float32(2.0)\nfast np.float32(7.0000005)"),
        "reproduced",
    ),
    "printed otherwise now": (PRINTED, ok("slow 2.0\nfast 7.0"), ok("slow 2.0\nfast 2.0"), "fixed"),
    "never printed so": (PRINTED, ok("slow 2.0\nfast 2.0"), ok(), "needs-information"),
    "printed otherwise on both": (PRINTED, *[ok("slow 2.0\nfast 2.0")] * 2, "not-reproduced"),
    "a value in a sentence": (SHAPED, ok("(2, 6)\n(9,)"), ok("(2, 6)\n(6,)"), "fixed"),
    "only the right value of two": (SHAPED, *[ok("(2, 6)\n(6,)")] * 2, "needs-information"),
    "only what is expected": (SHAPED, *[ok("(6,)\n(6,)")] * 2, "not-reproduced"),
    "a value that is only an input": (
        f"{ON}{SHAPES}### Current behavior\nWith `(7, 7)` it is off.",
        *[ok("(2, 6)")] * 2,
        "needs-information",
    ),
    "a field that a release added": (
        f"{ON}{SHAPES}" + fenced("<KerasTensor shape=(None, 1), sparse=False, name=a>", ""),
        ok("<KerasTensor shape=(None, 1), sparse=False, name=a>"),
        ok("<KerasTensor shape=(None, 1), sparse=False, ragged=False, name=a_1>"),
        "reproduced",
    ),
    "an error where none should be": (
        f"{SHAPED} It should not raise an error.",
        ok("(2, 6)\n(9,)"),
        OTHER,
        "needs-information",
    ),
    "the error that another machine gives for a crash": (
        f"{CRASH}My laptop says `InvalidArgumentError: {WORDS}`",
        ERROR,
        ERROR,
        "needs-information",
    ),
    "a value that became an error": (SHAPED, ok("(2, 6)\n(9,)"), OTHER, "needs-information"),
    "a value in a comment": (
        ON + fenced(f"{TF}print(tf.ones([4]).shape)  # (5,), should be (4,)"),
        ok("(5,)"),
        ok("(4,)"),
        "fixed",
    ),
    "a caught error": (
        f"{ON}{CAUGHT}It says `InvalidArgumentError: {WORDS}`",
        *[ok(f"oops: {WORDS}")] * 2,
        "reproduced",
    ),
    "another caught error": (
        f"{ON}{CAUGHT}It says `InvalidArgumentError: {WORDS}`",
        *[ok("oops: something else")] * 2,
        "needs-information",
    ),
    "what is printed before an error": (
        PRINTED + QUOTED["a traceback"],
        *[ok("slow 2.0\nfast 7.0")] * 2,
        "needs-information",
    ),
    "a script that checks nothing": (
        f"{ON}Wrong!\n{PRINTS}",
        *[ok("slow 1")] * 2,
        "needs-information",
    ),
    "an error that is missed": (ACCEPTS, ok(), ok(), "reproduced"),
    "an error that is now raised": (ACCEPTS, ok(), raised("ValueError", "no, not that"), "fixed"),
    "digits of rounding": (
        f"{ON}{PRINTS}" + fenced("slow 0.3\nfast 0.30000001", ""),
        *[ok("slow 0.3\nfast 0.30000001")] * 2,
        "rounding",
    ),
    "too many digits for float64": (
        f"{ON}{PRINTS.replace('1.0', '1.0, tf.float64')}" + fenced("slow 0.3\nfast 0.30000001", ""),
        *[ok("slow 0.3\nfast 0.30000001")] * 2,
        "reproduced",
    ),
    "a hang": (f"{ON}{CALL}It hangs.", Result(outcome="timeout"), ok(), "fixed"),
    "a slow machine": (REPORT, *[Result(outcome="timeout")] * 2, "not-run"),
    "code for a GPU": (REPORT, NO_GPU, NO_GPU, "not-run"),
    "a GPU in the prose": (f"Only on my GPU.\n\n{REPORT}", ok(), ok(), "not-run"),
    "a GPU that is not needed": (f"Only on my GPU.\n\n{REPORT}", ERROR, ERROR, "reproduced"),
    "the reporter's data": (REPORT, NO_FILE, NO_FILE, "needs-information"),
    "a step that the script lacks": (
        f"{REPORT}It comes in fit().",
        ok(),
        ok(),
        "needs-information",
    ),
    "an unquoted error, and a file that the script lacks": (
        f"{ON}{CALL}It fails.",
        *[raised("ValueError", "File not found: filepath=mine.keras")] * 2,
        "needs-information",
    ),
    "an unquoted error, and a step that the script lacks": (
        f"{ON}{CALL}It fails after I save it.",
        ERROR,
        ERROR,
        "needs-information",
    ),
    "a missing error, beside the one that an older release raises": (
        f"{REPORT}Older releases give that, and mine does not raise an error.",
        ok(),
        ok(),
        "needs-information",
    ),
    "a wrong value, beside an error that has nothing to do with it": (
        f"The result is incorrect.\n\n{REPORT}",
        ok(),
        ok(),
        "needs-information",
    ),
    "macOS": (f"I use macOS.\n\n{REPORT}", ok(), ok(), "not-run"),
    "a dtype that NumPy prints only on some platforms": (
        f"{ON}{SHAPES}" + fenced("<tf.Tensor: shape=(1,), dtype=int32, numpy=array([0])>", ""),
        ok("<tf.Tensor: shape=(1,), dtype=int32, numpy=array([0], dtype=int32)>"),
        ok("<tf.Tensor: shape=(1,), dtype=int32, numpy=array([4], dtype=int32)>"),
        "fixed",
    ),
    "no release": (REPORT.removeprefix(ON), ok(), ok(), "needs-information"),
    "only a minor": (REPORT.replace("2.15.1", "2.15"), ok(), ok(), "not-reproduced"),
    "no code": (ON + QUOTED["a traceback"], ok(), ok(), "needs-information"),
}


@pytest.mark.parametrize("kind", VERDICTS)
def test_the_verdict(triage, kind):
    report, reported, newest, verdict = VERDICTS[kind]
    found = triage(report, reported, newest)
    assert found["verdict"] == verdict
    assert bool(found["missing"]) == (verdict in ("needs-information", "not-run"))


def test_a_name_that_is_not_defined_is_what_is_missing(triage):
    report = ON + fenced(f"{TF}tf.pad(my_image, [[-1, 0]])") + QUOTED["backticks"]
    found = triage(report, raised("NameError", "name 'my_image' is not defined"))
    assert found["verdict"] == "needs-information" and "my_image" in found["missing"][0]


def test_a_script_that_fails_by_chance_is_not_called_fixed(triage):
    found = triage(
        REPORT, behave=lambda t: ERROR if t.number == 1 and not t.install.place.as_of else ok()
    )
    assert found["verdict"] == "needs-information" and "do not agree" in found["missing"][0]


def test_an_error_is_known_by_its_cause_and_not_by_the_wrapper(triage):
    def wrapped(cause):
        return f"Exception encountered when calling Mix.call().\n\n{cause}\n\nArguments received by"

    report = (
        ON + CALL + fenced(f"ValueError: {wrapped('rows and columns do not fit together')}", "")
    )
    other = raised("ValueError", wrapped("the kernel is larger than its input"))
    assert triage(report, other)["verdict"] == "needs-information"


def test_a_notebook_is_its_cells_and_its_stored_error(triage):
    error = {"output_type": "error", "ename": "InvalidArgumentError", "evalue": WORDS}
    cells = [
        {"cell_type": "markdown", "source": ["Padding breaks on TensorFlow 2.15.1."]},
        {"cell_type": "code", "source": [TF], "outputs": []},
        {"cell_type": "code", "source": "y = tf.pad(1, -1)", "outputs": [error]},
    ]
    found = triage(json.dumps({"nbformat": 4, "cells": cells}), ERROR, suffix=".ipynb")
    assert (found["verdict"], found["title"]) == ("reproduced", cells[0]["source"][0])
    assert found["trials"][0].script == f"{TF}\ny = tf.pad(1, -1)\n"


def test_a_report_with_no_release_and_no_date_is_looked_for_on_earlier_releases(triage):
    def behave(trial):
        return ERROR if trial.install.place.tensorflow.startswith(("2.17", "2.18")) else ok()

    found = triage(REPORT.removeprefix(ON), behave=behave)
    assert found["verdict"] == "fixed" and "names no release" in found["comment"]
    still = triage(REPORT.removeprefix(ON), behave=lambda _: ERROR)
    assert {trial.install.place.as_of for trial in still["trials"]} == {"today"}


def test_the_error_that_a_report_asks_for_is_not_the_reported_one(triage):
    clear = "axis 5 is out of bounds for an array of rank 2"
    report = f"{ON}{CALL}It raises `IndexError: tuple index out of range`. NumPy says `{clear}`.\n"
    report += "### Expected\n" + fenced(f"ValueError: {clear}", "")
    cryptic, wished = raised("IndexError", "tuple index out of range"), raised("ValueError", clear)
    assert triage(report, cryptic, wished)["verdict"] == "fixed"
    assert triage(report.removeprefix(ON), wished)["verdict"] == "needs-information"


def test_an_assertion_about_the_set_up_is_not_the_reported_failure(triage):
    code = 'assert os.getenv("LEVEL") == "10"'
    report = f"{ON}It warns.\n" + fenced(f"{TF}import os\n{code}\ntf.exp(1.0)")
    assert triage(report, raised("AssertionError", code=code))["verdict"] == "needs-information"


def test_an_invalid_argument_that_is_now_refused_by_name_is_fixed(triage):
    report = f"# Invalid shape for a large output_padding\n{SHAPED}"
    refused = raised("ValueError", "`output_padding` must be less than `strides`")
    assert triage(report, ok("(2, 6)\n(9,)"), refused)["verdict"] == "fixed"
    assert triage(report, ok("(2, 6)\n(9,)"), OTHER)["verdict"] == "needs-information"


def test_the_word_python_inside_a_fence_is_no_code(triage):
    found = triage(REPORT.replace("```python\n", "```shell\npython\n"), ERROR)
    assert found["verdict"] == "reproduced" and "python" not in found["trials"][0].script


def test_the_notice_that_follows_any_failed_op_is_no_crash(triage):
    notice = "I rendezvous.cc:405] Local rendezvous is aborting with status: INVALID_ARGUMENT"
    assert triage(f"{REPORT}It logs\n`{notice}\n", ERROR, ok())["verdict"] == "fixed"


def test_a_later_error_is_not_what_a_crash_has_become(triage):
    later = raised("FileNotFoundError", "No such file or directory: 'D:/out'", line=9)
    found = triage(CRASH, Result(outcome="signal", signal=6), later)
    assert "that line passes" in found["comment"] and "clear error" not in found["comment"]
    earlier = raised("ValueError", "no such option here", line=1)
    found = triage(CRASH, Result(outcome="signal", signal=6), earlier)
    assert found["verdict"] == "needs-information"


def test_an_infinity_that_became_a_number_is_fixed(triage):
    code = fenced(f'{TF}print("actual:", tf.exp(1.0))\nprint("expected:", 3.83)')
    report = f"# exp returns Inf\n{ON}{code}Output:\n" + fenced("actual: inf\nexpected: 3.83", "")
    before = ok("actual: inf\nexpected: 3.83")
    assert triage(report, before, ok("actual: 3.74\nexpected: 3.83"))["verdict"] == "fixed"
    assert triage(report, before, ok("actual: nan\nexpected: 3.83"))["verdict"] != "fixed"


def test_a_title_that_names_a_gpu_is_not_run_whatever_else_the_report_speaks_of(triage):
    report = f"# Wrong on a GPU\n{ON}{CALL}It is malformed, and calling fit() is odd too."
    assert triage(report, ok())["verdict"] == "not-run"


def test_a_library_that_is_run_from_its_source_is_not_the_reporters_code(triage):
    frame = f'  File "/src/keras/a.py", line 9, in f\n    raise TypeError("{WORDS}")\n'
    log = f"Traceback (most recent call last):\n{frame}TypeError: {WORDS}"
    assert triage(ON + CALL + fenced(log, ""), ok())["verdict"] == "not-reproduced"


def test_the_backend_in_a_tracebacks_path_is_the_one_that_is_run(triage):
    log = "site-packages/keras/src/backend/jax/numpy.py:306:0: note: see current operation"
    found = triage(fenced("import keras\nkeras.ops.eye(4)") + fenced(log, ""), ok())
    assert ("KERAS_BACKEND", "jax") in found["trials"][0].env


def test_the_value_after_instead_of_is_the_reported_one(triage):
    code = fenced(f"{TF}print(tf.exp(1.0))")
    report = f"{ON}{code}It should be `tf.Tensor(0.75, shape=())` instead of `tf.Tensor(0.6164)`"
    assert triage(report, ok("tf.Tensor(0.6164)"))["verdict"] == "reproduced"
