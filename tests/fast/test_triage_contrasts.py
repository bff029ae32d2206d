"""Reports with a word, an error or a release beside the complaint that could be taken for it."""

import json

import pytest

from support.triaging import (
    CALL,
    CRASH,
    ERROR,
    KERAS,
    ON,
    QUOTED,
    SUITE,
    TF,
    aborted,
    fenced,
    ok,
    raised,
    triage_fixture,  # noqa: F401
)

BY_CONTRAST = f"# tf.reduce_max silently returns -inf instead of raising\n\n{ON}NumPy raises:\n"
BY_CONTRAST += fenced(">>> np.amax(np.zeros(0))\nValueError: zero-size array has no identity", "")
BY_CONTRAST += fenced(">>> tf.reduce_max(tf.zeros(0))\n-inf", "")
TENSOR = "<tf.Tensor: shape=(1,), dtype=float32, numpy=array([{}.])>"
ROUNDED = f"{ON}It should be within a rounding error of 0.\n"
ROUNDED += fenced(f"{TF}tf.sigmoid([-709.0])  # {TENSOR.format(1)}")
REMARKED = ON + fenced(f"{TF}print(tf.abs(1))") + fenced("[0. 0.25]  # sums to 0.25", "")
DTYPES = ON + fenced(f"{TF}print(tf.add(1, 1).dtype)\nprint(tf.abs(1).dtype)")
DTYPES += fenced("float64\nfloat32", "") + "I expected all of them to stay float64."
RECURSES = f"{ON}{CALL}It ends in a RecursionError: maximum depth exceeded, while others do not."
DEEP = "maximum depth exceeded in a comparison"
UNDECIDED = "needs-information"
SILENT = f"{ON}It silently produces a text when an invalid encoding is given.\n"
SILENT += fenced(f"{TF}print(tf.compat.as_str_any('a', 'b'))")
IN_A_SESSION = f"# irfft crashes the process\n\n{ON}"
IN_A_SESSION += fenced(f"{TF}y = tf.signal.irfft([1j])\ntf.compat.v1.Session().run(y)")
REFUSED = raised("ValueError", "The length must be positive", code="y = tf.signal.irfft([1j])")
NO_KERNEL = raised("NotFoundError", "Could not find device for node: Pad")
TWO_CRASHES = f"{ON}With a GPU, the process aborts.\n" + fenced(f"{TF}tf.abs(1)\ntf.sign(1)")
INVALID = raised("InvalidArgumentError", "The rank must be 2")
A_PATH = ON + CALL + QUOTED["a traceback"] + fenced("It was traced at /export/a/b.py", "")

VERDICTS = {
    "a rounding error": (ROUNDED, ok(TENSOR.format(1)), ok(TENSOR.format(0)), "fixed"),
    "a remark in a paste": (REMARKED, ok("[0. 0.25]"), ok("[0.25 0.75]"), "fixed"),
    "the right value lost": (DTYPES, ok("float64\nfloat32"), ok("float32\nfloat32"), UNDECIDED),
    "the wrong value lost": (DTYPES, ok("float64\nfloat32"), ok("float64\nfloat64"), "fixed"),
    "an error within a sentence": (RECURSES, raised("RecursionError", DEEP), ok(), "fixed"),
    "a silent result": (SILENT, ok("a"), ok("a"), "reproduced"),
    "a refusal before the session": (IN_A_SESSION, aborted(line=3), REFUSED, "fixed"),
    "an op that a CPU lacks": (CRASH, NO_KERNEL, NO_KERNEL, "not-run"),
    "a crash that needs a GPU": (TWO_CRASHES, INVALID, INVALID, "not-run"),
    "a step's name in a path": (A_PATH, ok(), ok(), "not-reproduced"),
}


def filed(day, body):
    return json.dumps({"title": "A fault", "body": body, "createdAt": str(day), "comments": []})


@pytest.mark.parametrize("kind", VERDICTS)
def test_the_verdict(triage, kind):
    text, *results, verdict = VERDICTS[kind]
    assert triage(text, *results)["verdict"] == verdict


def test_numpys_error_at_the_prompt_is_not_run(triage):
    report = triage(BY_CONTRAST, ok("-inf"))
    assert "np.amax" not in report["trials"][0].script and report["verdict"] == "reproduced"


def test_every_value_of_a_silent_script_is_echoed(triage):
    text = ON + fenced(f"{TF}tf.abs(2)") + "returns `0.5`, and\n" + fenced("tf.sign(2)")
    script = triage(text, ok())["trials"][0].script
    assert "_echo(tf.abs(2))" in script and "_echo(tf.sign(2))" in script


@pytest.mark.parametrize(
    "body",
    [
        "It breaks in Keras 3.\n" + fenced("keras.layers.Dense(0)"),
        "It fails with the JAX backend.\n" + fenced("layers.Dense(0)"),
        "It fails.\n" + fenced("keras.ops.abs('a')"),
        "It fails.\n" + fenced("import keras_core as keras\nkeras.layers.Dense(0)"),
    ],
)
def test_a_report_about_keras_3_is_not_run_on_the_keras_2_of_its_day(triage, body):
    first = triage(filed("2024-01-10", body), ERROR, suffix=".json")["trials"][0]
    assert first.install.place.tensorflow == "2.16.1" and "keras_core" not in first.script


def test_a_release_of_the_day_of_filing_is_not_the_first_guess(triage):
    text = filed(SUITE.matrix.keras["3.3.3"], "It fails.\n" + fenced(f"{KERAS}keras.ops.abs('a')"))
    assert triage(text, ERROR, suffix=".json")["trials"][0].install.place.keras == "3.3.2"


def test_a_list_of_backends_that_has_tensorflow_needs_no_other(triage):
    text = "The numpy / tensorflow / openvino backends fail.\n" + fenced(f"{KERAS}keras.ops.abs(1)")
    assert not triage(text, ERROR)["trials"][0].env
