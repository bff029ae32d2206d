"""Triages a report from results that each test gives. Nothing is installed or run."""

from datetime import date

import pytest

from support.project import ROOT
from tfrepro.model.observations import Environment, Observation, Result
from tfrepro.model.places import TODAY, Place, version_key
from tfrepro.results.suite import Suite
from tfrepro.run import plan
from tfrepro.triage import backlog, comment, installs

SUITE = Suite(ROOT)
TF = "import tensorflow as tf\n"
KERAS = "import keras\n"
NEWEST = max(SUITE.matrix.stable, key=version_key)


def fenced(code, language="python"):
    return f"```{language}\n{code.rstrip()}\n```\n"


def ok(printed=""):
    return Result(outcome="ok", log=printed and f"{printed}\n")


def raised(kind, message="", line=2, code="call()"):
    frame = f'  File "./reported.py", line {line}, in <module>\n    {code}\n'
    log = f"Traceback (most recent call last):\n{frame}{kind}: {message}\n"
    return Result(outcome="exception", type=kind, message=message, log=log)


def aborted(check="Check failed: rank < 3 (4 vs. 3)", line=2):
    stack = f'Fatal Python error: Aborted\n\n  File "./reported.py", line {line} in <module>\n'
    return Result(outcome="signal", signal=6, log=f"F tensorflow/core/a.cc:7] {check}\n{stack}")


def keras_at(place):
    """The Keras that pip would give with it."""
    if place.keras or version_key(place.tensorflow) < version_key("2.16"):
        return place.keras or place.tensorflow
    matrix = SUITE.matrix
    day = date.max if place.as_of else matrix.releases[place.tensorflow]
    return max((v for v, released in matrix.keras.items() if released <= day), key=version_key)


@pytest.fixture(name="triage")
def triage_fixture(tmp_path, monkeypatch):
    """`results` are those of the reported and the newest install, or `behave` gives each.

    `python` gives a release's usual Python.
    """

    def run(report, *results, behave=None, python=None, suffix=".md", **request):
        trials = []

        class TrialRuns:
            def __init__(self, suite, options):
                self.suite, self.options = suite, options

            def together(self, asked):
                trials.extend(asked)

            def __getitem__(self, trial):
                trials.append(trial)
                place = trial.install.place
                result = behave(trial) if behave else results[-1 if place.as_of else 0]
                packages = {"keras": keras_at(place)}
                for line in trial.install.packages:
                    name, _, version = line.partition("==")
                    packages[name] = version or "9.0"
                minor = place.python or (python(place.tensorflow) if python else "3.11")
                there = Environment(python=f"{minor}.1", platform="", lock="", packages=packages)
                return Observation(
                    repro=None, case="reported", place=place, result=result, environment=there
                )

        monkeypatch.setattr(backlog, "TrialRuns", TrialRuns)
        monkeypatch.setattr(installs, "newest", lambda *_: Place(NEWEST, as_of=TODAY))
        path = tmp_path / f"report{suffix}"
        path.write_text(report, encoding="utf-8")
        request = {"bisect": False} | request
        asked = backlog.Request(sources=[str(path)], options=plan.Options(), **request)
        (entry,) = backlog.triage(SUITE, asked)
        return comment.as_json(entry, comment.comment(entry)) | {"trials": trials}

    return run


ON = "TensorFlow version: 2.15.1\n\n"
CALL = fenced(f"{TF}tf.pad(tf.ones([2]), [[-1, 0]])")
WORDS = "Paddings must be non-negative: -1 0"
ERROR = raised("InvalidArgumentError", f"{{{{function_node pad}}}} {WORDS} [Op:Pad]")
OTHER = raised("TypeError", "Expected a list of pairs for the second argument")
QUOTED = {
    "a traceback": fenced(
        f'Traceback (most recent call last):\n  File "a.py", line 9\nInvalidArgumentError: {WORDS}',
        "",
    ),
    "a line of a log": fenced(f"tensorflow.errors.InvalidArgumentError: {WORDS}", ""),
    "backticks": f"It ends in `InvalidArgumentError: {WORDS}`, sadly.",
    "a sentence": f"All I get is InvalidArgumentError: {WORDS}",
    "no type": 'It complains that "paddings must be non-negative".',
    "a quote": f"> InvalidArgumentError: {WORDS}\n",
    "the type alone": "It stops with an `InvalidArgumentError`.",
    "no more than that it fails": "The last line raises.",
}
REPORT = ON + CALL + QUOTED["a traceback"]
CRASH = f"{ON}{CALL}It kills the interpreter.\n" + fenced("Aborted (core dumped)", "")
