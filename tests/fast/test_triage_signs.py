"""Reports that describe a fault in words, and paste no output that shows it."""

from dataclasses import replace

import pytest

from support.triaging import (
    ERROR,
    ON,
    OTHER,
    TF,
    WORDS,
    aborted,
    fenced,
    ok,
    raised,
    triage_fixture,  # noqa: F401
)


def report(title, words, code):
    return f"# {title}\n\n{ON}{words}\n\n{fenced(TF + code)}"


def attempt(name):
    return (
        f'try:\n    print("{name}:", tf.cumsum(x))\n'
        f'except Exception as e:\n    print("{name} failed:", type(e).__name__, e)\n'
    )


X = "x = tf.ones([2])\n"
GRADIENT = f'{X}print("input:", x)\nprint("slope:", tf.sqrt(x))'
NAN = report("The slope of sqrt is off", "It gives NaN at 4, and should give 0.25.", GRADIENT)
ZERO = report("sqrt returns zero for tiny numbers", "They are not that small.", GRADIENT)
SIDES = f'{X}print("eager sum:", tf.cumsum(x))\nprint("xla sum:", tf.cumsum(x))'
DIFFERS = report("cumsum differs under XLA", "The two should agree.", SIDES)
RANDOM = DIFFERS.replace("tf.ones", "tf.random.normal")
NOISY = report("The shape is off", "", 'x = tf.random.normal([1])\nprint("x:", x, x.shape)')
NOISY += fenced("x: [0.41] (1, 1)", "")
BOTH_NAMED = report("cumsum is off", "Eager returns 3, while XLA returns 4.", SIDES)
CHECKS = report(
    "cumsum is off",
    "See the last line.",
    f'{X}print("BUG HUNT")\nprint("BUG: sums" if x[0] else "no bug here")',
)
CLOSE = report("cumsum is off", "See below.", f'{X}print("all close:", x[0] > 0)')
DISTANCE = report("cumsum is off", "See.", 'print("max diff:", tf.random.normal([]))')
TRIES = X + attempt("eager") + attempt("xla")
REFUSED = report("XLA fails on cumsum", "With XLA it raises an InvalidArgumentError.", TRIES)
ACCEPTED = report(
    "XLA silently accepts a bad axis", "Eager raises an error. XLA should raise one too.", TRIES
)
ONE_WORKS = report("cumsum works eagerly, but fails under XLA", "Both should raise.", TRIES)
FAILED = "failed: InvalidArgumentError bad axis"
UNCHECKED = report("Pad does not validate its widths", "Any number goes.", "tf.pad([1], -1)")
CONTRAST = report(
    "Pad silently accepts a negative width",
    f"It should raise, as its sibling does:\n\nThe sibling gives `ValueError: {WORDS}`",
    "tf.pad([1], -1)\ntf.slice([1], -1)",
)
SIBLING = raised("ValueError", WORDS, line=3)
CRYPTIC = report(
    "Pad raises a cryptic error for a bad axis",
    "I get `IndexError: tuple index out of range`.",
    "tf.pad([1], 9)",
)
INDEX = raised("IndexError", "tuple index out of range")
IN_PAD = raised("InvalidArgumentError", WORDS, code="y = tf.pad([1], 1)")

UNDECIDED = "needs-information"
VERDICTS = {
    "a value in words": (NAN, "slope: nan", "slope: nan", "reproduced"),
    "a value in words, now right": (NAN, "slope: nan", "slope: 0.25", "fixed"),
    "a value in words, never printed": (NAN, "slope: 0.25", "slope: 0.25", UNDECIDED),
    "a value that only the input has": (NAN, *["input: nan\nslope: 0.3"] * 2, UNDECIDED),
    "a value that only a label has": (
        NAN.replace("slope:", "slope of nan:"),
        *["slope of nan: 0.3"] * 2,
        UNDECIDED,
    ),
    "a value in the title": (ZERO, "slope: [0. 0.]", "slope: [1e-20 2e-20]", "fixed"),
    "a value that is partly gone": (ZERO, "slope: [0. 0.]", "slope: [0. 2e-20]", UNDECIDED),
    "a value with fewer digits": (
        NAN.replace("NaN", "about 0.667"),
        *["slope: 0.6666667"] * 2,
        "reproduced",
    ),
    "a value that is denied": (
        report("sqrt is off", "It does not return NaN.", GRADIENT),
        *["slope: nan"] * 2,
        UNDECIDED,
    ),
    "a wish, and instead of it a value": (
        report("sqrt is off", "It should be 2 instead of 7.", GRADIENT),
        "slope: 7.0",
        "slope: 2.0",
        "fixed",
    ),
    "a value in a comment, among words": (
        report("sqrt is off", "", "print(tf.sqrt(4.0))  # 3.0 (WRONG, should be 2.0)"),
        "tf.Tensor(3.0, shape=(), dtype=float32)",
        "tf.Tensor(2.0, shape=(), dtype=float32)",
        "fixed",
    ),
    "only the right one of two values": (BOTH_NAMED, *["eager sum: 3\nxla sum: 3"] * 2, UNDECIDED),
    "another wrong value": (
        BOTH_NAMED.replace("is off", "is wrong"),
        "eager sum: 3\nxla sum: 4",
        "eager sum: 3\nxla sum: 5",
        UNDECIDED,
    ),
    "two sides that differ": (DIFFERS, *["eager sum: [1. 2.]\nxla sum: [1. 3.]"] * 2, "reproduced"),
    "two sides that now agree": (
        DIFFERS,
        "eager sum: [[1. 2.]\n[3. 4.]]\nxla sum: [[1. 2.]\n[3. 5.]]",
        "eager sum: [[1. 2.]\n[3. 4.]]\nxla sum: [[1. 2.]\n[3. 4.]]",
        "fixed",
    ),
    "two sides that always agreed": (DIFFERS, *["eager sum: 1.0\nxla sum: 1.0"] * 2, UNDECIDED),
    "the sign of a zero": (
        DIFFERS,
        "eager sum: -0.0\nxla sum: 0.0",
        "eager sum: -0.0\nxla sum: -0.0",
        "fixed",
    ),
    "an unknown size, which agrees with any": (
        DIFFERS,
        *["eager sum: (2, 3)\nxla sum: (None, 3)"] * 2,
        UNDECIDED,
    ),
    "two sides on random input": (
        RANDOM,
        "eager sum: 0.31\nxla sum: 0.62",
        "eager sum: -1.4\nxla sum: -2.8",
        "reproduced",
    ),
    "two sides on random input, now the same": (
        RANDOM,
        "eager sum: 0.31\nxla sum: 0.62",
        "eager sum: -1.4\nxla sum: -1.4",
        "fixed",
    ),
    "a shape among random numbers": (NOISY, "x: [0.7] (1, 1)", "x: [0.2] (1, 1)", "reproduced"),
    "another shape among random numbers": (NOISY, "x: [0.7] (1, 1)", "x: [0.2] (1,)", "fixed"),
    "random numbers that are the complaint": (
        NOISY.replace("The shape", "The sum"),
        *["x: [0.7] (1, 1)"] * 2,
        UNDECIDED,
    ),
    "two sides, under a title that says that it fails": (
        report("cumsum fails under XLA", "The sums are different.", SIDES),
        *["eager sum: 1\nxla sum: 2"] * 2,
        "reproduced",
    ),
    "two sides, and the pasted output only on the newest": (
        DIFFERS + fenced("eager sum: 1\nxla sum: 3", ""),
        "eager sum: 1\nxla sum: 2",
        "eager sum: 1\nxla sum: 3",
        "reproduced",
    ),
    "a form's own command, which is no part of the script": (
        report("Pad", f'`ValueError: {WORDS}`\n\npython -c "import keras; print(1)"\n', "").replace(
            fenced(TF), "### Code to reproduce\n" + fenced(f"{TF}tf.pad([1], 1)")
        ),
        "",
        "",
        "not-reproduced",
    ),
    "two sides on one line, and no word of a difference": (
        report("sqrt underflows", "", 'print(f"actual={tf.sqrt(4.0)} expected={2}")'),
        "actual=0.0 expected=2",
        "actual=2.0 expected=2",
        "fixed",
    ),
    "two bare results, and no word of a difference": (
        report("sqrt underflows", "", "print(tf.sqrt(4.0))\nprint(tf.sqrt(9.0))"),
        *["2.0\n3.0"] * 2,
        UNDECIDED,
    ),
    "two bare results that are said to differ": (
        report("sqrt does not match NumPy", "", "print(tf.sqrt(4.0))\nprint(np.sqrt(4.0))"),
        *["tf.Tensor(3.0, shape=(), dtype=float32)\n2.0"] * 2,
        "reproduced",
    ),
    "two sides that differ only on the newest": (
        DIFFERS.replace("2.15.1", "2.15"),
        "eager sum: 1\nxla sum: 1",
        "eager sum: 1\nxla sum: 2",
        UNDECIDED,
    ),
    "a comment that gives the right value, and does not say so": (
        report("sqrt is off", "", "print(tf.sqrt(4.0))  # 2.0"),
        "7.0",
        "2.0",
        UNDECIDED,
    ),
    "the right value in a comment, and the wrong one in the title": (
        report("sqrt returns NaN", "", "print(tf.sqrt(4.0))  # 2.0"),
        "nan",
        "2.0",
        "fixed",
    ),
    "a change in a line that has no comment": (
        report("sqrt is off", "", "print(tf.sqrt(4.0))  # 2.0\nprint(tf.sqrt(9.0))\nprint(1)"),
        "2.0\n7.0\n1",
        "2.0\n3.0\n1",
        UNDECIDED,
    ),
    "a value beside NumPy's": (
        report("sqrt is off", "It gives nan where NumPy gives 2.", GRADIENT),
        "slope: nan",
        "slope: 2.0",
        "fixed",
    ),
    "one side that works, now refused too": (
        ONE_WORKS,
        f"eager: ok\nxla {FAILED}",
        f"eager {FAILED}\nxla {FAILED}",
        "fixed",
    ),
    "one side that is said to work, and never did": (
        ONE_WORKS,
        *[f"eager {FAILED}\nxla {FAILED}"] * 2,
        UNDECIDED,
    ),
    "a title that says what is allowed": (
        report("Pad allows a width below zero", "", "tf.pad([1], -1)"),
        "",
        ERROR,
        "fixed",
    ),
    "a crash that the title gives by its cause": (
        report("Heap overflow in Pad", "", "tf.pad([1], -1)"),
        aborted(),
        aborted(),
        "reproduced",
    ),
    "two sides on a GPU": (
        DIFFERS.replace("under XLA", "on the GPU"),
        *["eager sum: 1\nxla sum: 2"] * 2,
        "not-run",
    ),
    "the script's own alarm": (CHECKS, *["BUG HUNT\nBUG: sums"] * 2, "reproduced"),
    "an alarm that is gone": (CHECKS, "BUG HUNT\nBUG: sums", "BUG HUNT\nno bug here", "fixed"),
    "a banner, which is no alarm": (CHECKS, *["BUG HUNT\nno bug here"] * 2, UNDECIDED),
    "a comparison": (CLOSE, "all close: False", "all close: True", "fixed"),
    "a distance": (DISTANCE, "max diff: 0.8", "max diff: 1.3", "reproduced"),
    "a distance that is gone": (DISTANCE, "max diff: 0.8", "max diff: 1e-07", "fixed"),
    "a caught error, by its type": (REFUSED, *[f"eager: 1\nxla {FAILED}"] * 2, "reproduced"),
    "a caught error that is gone": (
        REFUSED,
        f"eager: 1\nxla {FAILED}",
        "eager: 1\nxla: 1",
        "fixed",
    ),
    "a caught error of another type": (
        REFUSED,
        *["eager: 1\nxla failed: KeyError 'a'"] * 2,
        UNDECIDED,
    ),
    "a caught error that spread": (
        REFUSED,
        f"eager: 1\nxla {FAILED}",
        f"eager {FAILED}\nxla {FAILED}",
        UNDECIDED,
    ),
    "an error on one side only": (ACCEPTED, *[f"eager {FAILED}\nxla: 1"] * 2, "reproduced"),
    "an error on both sides at last": (
        ACCEPTED,
        f"eager {FAILED}\nxla: 1",
        f"eager {FAILED}\nxla {FAILED}",
        "fixed",
    ),
    "an error on both sides all along": (
        ACCEPTED,
        *[f"eager {FAILED}\nxla {FAILED}"] * 2,
        UNDECIDED,
    ),
    "no validation": (UNCHECKED, "", "", "reproduced"),
    "validation at last": (UNCHECKED, "", ERROR, "fixed"),
    "an accident, which is no validation": (UNCHECKED, "", INDEX, UNDECIDED),
    "an error by contrast, never reached": (CONTRAST, "", "", "reproduced"),
    "an error by contrast, now also earlier": (
        CONTRAST,
        SIBLING,
        raised("ValueError", WORDS, line=2),
        "fixed",
    ),
    "a cryptic error that became clear": (CRYPTIC, INDEX, OTHER, "fixed"),
    "an error where the wish was for none": (
        CRYPTIC.replace("a cryptic", "an") + "It should return a tensor instead of raising.",
        INDEX,
        OTHER,
        UNDECIDED,
    ),
    "an unquoted error in the call that the title names": (
        report("pad fails on lists", "", "y = tf.pad([1], 1)\ntf.abs(y)"),
        IN_PAD,
        "",
        "fixed",
    ),
    "an unquoted error in another call": (
        report("abs fails on lists", "", "y = tf.pad([1], 1)\ntf.abs(y)"),
        IN_PAD,
        "",
        UNDECIDED,
    ),
    "an error that a comment quotes in part": (
        report("Lists", "", "tf.pad([1], 1)  # IndexError: tuple index\ntf.abs(1)  # KeyError: x"),
        INDEX,
        INDEX,
        "reproduced",
    ),
    "a failure that only a comment marks": (
        report("Lists", "", "tf.pad([1], 1)  # <- failed"),
        ERROR,
        "",
        "fixed",
    ),
    "a test that passes": (
        report("Pad is inconsistent", "`AssertionError: no error`", "assert tf.pad([1], 1)"),
        "",
        "",
        "not-reproduced",
    ),
    "a crash that no handler could hide": (
        report("cumsum terminates the process", "", TRIES),
        *[f"eager {FAILED}\nxla {FAILED}"] * 2,
        "not-reproduced",
    ),
    "a traceback that was cut short": (
        report("Lists", "", "tf.pad([1], 1)") + fenced("Traceback (most recent call last):", ""),
        ERROR,
        ERROR,
        "reproduced",
    ),
}


@pytest.mark.parametrize("kind", VERDICTS)
def test_the_verdict(triage, kind):
    text, *results, verdict = VERDICTS[kind]
    runs = (ok(result) if isinstance(result, str) else result for result in results)
    assert triage(text, *runs)["verdict"] == verdict


def test_an_error_that_now_comes_first_is_not_said_to_clear_the_later_lines(triage):
    text = triage(CONTRAST, SIBLING, raised("ValueError", WORDS, line=2))["comment"]
    assert "at line 2, so the later lines were not tried" in text and "line passes" not in text


def test_a_crash_in_one_script_stands_though_another_is_fixed(triage):
    text = report("Pad aborts", "", "tf.pad([1], 1)") + fenced(f"{TF}tf.pad([2], 2)")

    def behave(trial):
        return ok() if "[1]" in trial.script and trial.install.place.as_of else aborted()

    assert triage(text, behave=behave)["verdict"] == "reproduced"


def test_a_missing_error_is_shown_beside_the_one_that_is_raised(triage):
    text = triage(ACCEPTED, ok(f"eager {FAILED}\nxla: 1"))["comment"]
    assert "the expected error is missing" in text and "bad axis`, `xla: 1` |" in text


def test_the_right_value_before_an_error_does_not_keep_the_report_open(triage):
    text = report("sqrt", "It gives 2 at first, and later a KeyError and a TypeError.", GRADIENT)
    failure = replace(INDEX, log=f"slope: 2\n{INDEX.log}")
    assert triage(text, failure, ok("slope: 2"))["verdict"] == "fixed"
