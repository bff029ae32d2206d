"""What a bisection takes for a script's output, and for a change of it."""

import re

import pytest

from support.bisecting import OK, World, bisect, by_release, changes, observation, prints, traceback
from tfrepro.bisect import printed
from tfrepro.model.observations import Result
from tfrepro.model.places import Place
from tfrepro.util.errors import BadInput

NOISE = """\
2024-01-02 03:04:05.678901: I tensorflow/core/util/port.cc:113] oneDNN custom operations are on.
To enable the following instructions: AVX2, in other operations, rebuild TensorFlow.
W0000 00:00:1700000000.123456   77 gpu_device.cc:2344] Cannot dlopen some GPU libraries.
WARNING:tensorflow:From x.py:1: f is deprecated.
Instructions for updating:
Use g.
<env>/keras/layer.py:87: UserWarning: Do not pass this.
It is ignored.
  super().__init__()
Epoch 1/2
\x1b[1m1/1\x1b[0m \x1b[32m━━━━━━━━\x1b[0m \x1b[1m0s\x1b[0m 45ms/step
1/1 [==============================] - 0s 3ms/step - loss: 0.5
"""


@pytest.mark.parametrize(
    ("old", "new", "tolerance", "changed"),
    [
        ("2", "0", None, True),
        ("2", NOISE + "2\n" + NOISE, None, False),
        ("2", NOISE + "0", None, True),
        ("a", "a\nb", None, True),
        ("1000000", "1000001", None, True),
        ("loss 0.30000001", "loss 0.3", None, False),
        ("0.30", "0.31", None, True),
        ("0.30", "0.31", 0.02, False),
        ("0.30000001", "0.3", 0, True),
        ("1.0", "nan", 1, True),
        ("[1.  2.\n 3.]", "[1.0000001 2. 3.       ]", None, False),
        ("float32", "float64", 100, True),
        ("TF 2.1.0 <f at 0x7f00aa11>", "TF 2.2.0 <f at 0x7f33bb22>", None, False),
    ],
)
def test_output(old, new, tolerance, changed):
    results = {"2.1.0": prints(old), "2.2.0": prints(new)}
    found, _ = by_release(results, output=True, tolerance=tolerance)
    assert changes(found) == [("2.1.0", "2.2.0", "change of output")] * changed
    assert changes(by_release(results)[0]) == []


def test_a_change_of_output_is_quoted():
    _, text = by_release({"2.1.0": prints("a\n2"), "2.2.0": prints("a\n0")}, output=True)
    assert "From `prints 2` to `prints 0`" in text


def test_a_traceback_is_not_output():
    log = 'before\nTraceback (most recent call last):\n  File "a.py", line 1\nValueError: x\n'
    item = observation(Place("2.1.0"), Result(outcome="exception", type="ValueError", log=log))
    assert printed.lines(item) == ["before"]


def test_random_output_is_refused():
    counter = iter(range(99))
    world = World(lambda *_: prints(f"took {next(counter)} s"))
    with pytest.raises(BadInput, match="Seed it"):
        bisect(world, [Place("2.1.0"), Place("2.2.0")], output=True)


def logged(*lines):
    return prints("\n".join(lines))


@pytest.mark.parametrize(
    "line",
    [
        "INFO:root:accuracy {}",
        "WARNING:root:accuracy {}",
        "INFO:absl:accuracy {}",
        "INFO:tensorflow:accuracy {}",
        "I1229 06:00:00.123456 140 s.py:3] accuracy {}",
    ],
)
def test_the_scripts_own_logging_is_output(line):
    results = {"2.1.0": logged(line.format(0.35), NOISE), "2.2.0": logged(line.format(0.55))}
    found, _ = by_release(results, output=True, source='logging.info("accuracy %s", value)')
    assert changes(found) == [("2.1.0", "2.2.0", "change of output")]
    assert found["changes"][0]["now"].endswith("accuracy 0.55")


def test_what_follows_a_logged_traceback_is_output_and_its_frames_are_not():
    def run(line, value):
        caught = traceback("f()", "KeyError: 1", line)
        log = f"{caught}\nloss {value}\n{traceback('g()', 'ValueError: x')}"
        return Result(outcome="exception", type="ValueError", message="x", log=log)

    results = {"2.1.0": run(3, 1), "2.2.0": run(4, 1), "2.3.0": run(4, 2)}
    assert changes(by_release(results, output=True)[0]) == [("2.2.0", "2.3.0", "change of output")]


def test_a_match_is_never_a_quoted_line_of_source():
    log = traceback('assert check(x), "loss diverged"', "KeyError: 1")
    other = Result(outcome="exception", type="KeyError", message="1", log=log)
    found, _ = by_release({"2.1.0": OK, "2.2.0": other}, pattern=re.compile("loss diverged"))
    assert (changes(found), found["verdicts"]["2.2.0"]) == ([], "fails otherwise")


def test_the_places_in_tensorflows_source_are_not_the_scripts_output():
    log = (
        "mine\n=== Source Location Trace: ===\ntensorflow/core/kernels/roll_op.cc:65\n\nmine too\n"
    )
    assert printed._own_text(Result(outcome="ok", log=log), "").split() == ["mine", "mine", "too"]
