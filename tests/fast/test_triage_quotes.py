"""Reports whose evidence is a cell's echo, a comment or a warning, or whose data is a download."""

import pytest

from support.triaging import (
    ERROR,
    ON,
    QUOTED,
    TF,
    fenced,
    ok,
    triage_fixture,  # noqa: F401
)
from tfrepro.triage import datasets

TENSOR = "<tf.Tensor: shape=(2,), dtype=int64, numpy=array([3, 4])>"
CELLS = ON + fenced(f"{TF}x = tf.ones([2])") + fenced(f"tf.abs(x)\n{TENSOR}", "")
CELLS += fenced("tf.sign(x).numpy()\narray([2, 2])", "")
TIGHT = ON + fenced(f"{TF}print(tf.ones([4]).shape)# (7,)\n# expected output: (4,)")
LOG = "2024-05-24 06:23:06.268182: W tensorflow/core/a.cc:4] "
WARNED = f"# Local queue is closing with status gone, in tf.data\n\n{ON}{fenced(TF + 'tf.abs(1)')}"
WARNING = f"{LOG}Local queue is closing with status: GONE"
PRINTS = fenced(f"{TF}print(tf.exp([1j]))")
COMPLEX = f"{ON}{PRINTS}### Log output\n" + fenced("[nan+nanj]", "")
CARD = "### GPU model and memory\n\nRTX 3090\n\n"
MNIST = fenced(f"{TF}(x, y), _ = tf.keras.datasets.mnist.load_data()\ntf.pad(x, 1)")
DOWNLOADS = ON + MNIST + QUOTED["a traceback"]
SIZES = f"# tf.size returns int64\n\n{ON}It should not, since the others return `int32`.\n"
SIZES += "Here it gives `int32`.\n" + fenced(f"{TF}print(tf.size(1).dtype.name)")

VERDICTS = {
    "cells": (CELLS, f"{TENSOR}\narray([2, 2])", f"{TENSOR}\narray([3, 4])", "fixed"),
    "a comment with no space before it": (TIGHT, "(7,)", "(4,)", "fixed"),
    "a warning": (WARNED, WARNING, WARNING, "reproduced"),
    "a warning that is gone": (WARNED, WARNING, f"{LOG}No card was found here", "fixed"),
    "a reworded warning": (WARNED, WARNING, f"{LOG}Local queue is shut", "needs-information"),
    "another warning": (WARNED, *[f"{LOG}No card was found here"] * 2, "needs-information"),
    "complex numbers": (COMPLEX, "[0.5+0.8j]", "[0.5+0.8j]", "not-reproduced"),
    "a card in the form": (CARD + "### Code\n" + COMPLEX, *["[0.5+0.8j]"] * 2, "not-run"),
    "only the right value": (SIZES, "int32", "int32", "needs-information"),
    "an error on made-up images": (DOWNLOADS, ERROR, "", "fixed"),
    "no error on made-up images": (DOWNLOADS, "", "", "needs-information"),
}


@pytest.mark.parametrize("kind", VERDICTS)
def test_the_verdict(triage, kind):
    text, *results, verdict = VERDICTS[kind]
    runs = (ok(result) if isinstance(result, str) else result for result in results)
    assert triage(text, *runs)["verdict"] == verdict


def test_each_answered_cell_is_echoed_by_one_helper(triage):
    script = triage(CELLS, ok())["trials"][0].script
    assert "_echo(tf.abs(x))" in script and "_echo(tf.sign(x).numpy())" in script
    assert script.count("def _echo") == 1


def test_a_variable_that_a_pasted_log_suggests_is_not_set(triage):
    advice = f"**{LOG}Results may differ. To stop that, set the variable `TF_ENABLE_ONEDNN_OPTS=0`."
    assert triage(f"{ON}{PRINTS}{advice}", ok())["trials"][0].env == ()


def test_the_comment_gives_the_warning_and_owns_up_to_made_up_images(triage):
    assert "Logs `Local queue is closing" in triage(WARNED, ok(WARNING))["comment"]
    assert "Random images stood in" in triage(DOWNLOADS, ERROR)["comment"]


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        ("keras.datasets.mnist.load_data()", "(28, 28), labels=(), classes=10, sizes=(1024, 1024)"),
        ("cifar100.load_data()[0][0][:45000]", "classes=100, sizes=(50000, 10000)"),
    ],
)
def test_made_up_images_are_few_unless_the_script_may_count_them(line, arguments):
    script = datasets.made_up(f"data = {line}\n")
    assert arguments in script and "load_data" not in script
    compile(script, "reported.py", "exec")
