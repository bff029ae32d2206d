import html
import json
import textwrap

import pytest

from support.project import ROOT
from tfrepro.results import suite
from tfrepro.triage import logs
from tfrepro.triage.explain import explain
from tfrepro.util import decoding

SUITE = suite.find(ROOT)
LAST = "UnboundLocalError: local variable 'logs' referenced before assignment"
LOG = f"""\
Traceback (most recent call last):
  File "run.py", line 3, in <module>
    model.fit(data)
  File "/lib/python3.7/site-packages/tensorflow/python/keras/engine/training.py", line 862, in fit
    epoch_logs = copy.copy(logs)
{LAST}
"""


def names(raw):
    text = logs.unwrap(decoding.decode(raw if isinstance(raw, bytes) else raw.encode()))
    return [
        (match.repro.name, match.symptom.name)
        for match in explain(SUITE.catalog.failures.values(), text)
    ]


def wrapped(prefix, width=23):
    return "".join(
        f"{prefix}{line[i : i + width]}\n"
        for line in LOG.splitlines()
        for i in range(0, len(line), width)
    )


FORMS = {
    "plain": LOG,
    "last line": LAST,
    "python 3.11": "UnboundLocalError: cannot access local variable 'logs' "
    "where it is not associated with a value",
    "windows": LOG.replace("/", "\\").replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": LOG.encode("utf-16"),
    "utf-16 with no mark": LOG.encode("utf-16-le"),
    "legacy code page": ("café\n" + LOG).encode("cp1252"),
    "colour": LOG.replace("Error:", "Error\x1b[0m:").replace("'logs'", "\x1b[1;31m'logs'\x1b[0m"),
    "notebook": "UnboundLocalError   Traceback (most recent call last)\n----> 3 model.fit(data)\n\n"
    + LAST,
    "quoted and fenced": textwrap.indent(f"```\n{LOG}```", "> > "),
    "joined": LOG.replace("\n", " "),
    "wrapped": wrapped(""),
    "wrapped in a quote": wrapped("> "),
    "wrapped with times": wrapped("2024-05-01T10:00:00.123Z "),
    "wrapped by compose": wrapped("train-1  | "),
    "wrapped by ray": wrapped("(RayTrainWorker pid=12, ip=192.0.2.1) "),
    "curly quotes": LOG.replace("'logs'", "\u2018logs\u2019"),
    "html": html.escape(LOG),
    "json": json.dumps({"message": LOG}),
    "in a long log": "step 1: loss 0.5\n" * 40_000 + LOG + "W warning 7\n" * 40_000,
}


@pytest.mark.parametrize("form", FORMS)
def test_as_people_paste_it(form):
    assert names(FORMS[form]) == [("zero-step-logs", "unbound-logs")]


@pytest.mark.parametrize(
    ("text", "repro"),
    [
        (
            "Abort Invalid argument: Pad dings must be non-negative: 0 -12 [[{{node Pad}}]]",
            "negative-padding",
        ),
        (
            "ray.exceptions.RayTaskError(TypeError): ray::f()\n"
            "TypeError: The dataset length is unknown.",
            "unknown-length",
        ),
        ("ValueError: Unexpected result of train_function (Empty logs).", "zero-step-logs"),
        (
            "UserWarning: Your input ran out of data; interrupting training.",
            "false-ran-out-warning",
        ),
    ],
)
def test_other_failures(text, repro):
    assert names(text)[0][0] == repro


@pytest.mark.parametrize(
    "text",
    [
        LOG.replace("'logs'", "'result'"),
        LOG.replace("'logs'", "'val_logs'"),
        LOG.replace("/lib/python3.7/site-packages/tensorflow/python/keras/engine/training", "app"),
        "TypeError: object of type 'generator' has no len()",
        "TypeError: object of type 'NoneType' has no len()",
        "TypeError: 'NoneType' object is not iterable",
        "AttributeError: 'NoneType' object has no attribute 'items'",
        "ValueError: math domain error",
        "AttributeError: 'str' object has no attribute 'decode'",
        'assert bias.any(), "fit() returned without training"',
        "",
    ],
)
def test_look_alikes_do_not_match(text):
    assert names(text) == []


def test_the_real_log_of_every_distinctive_failing_cell():
    table = SUITE.table(ROOT / "matrix/results")
    cells = [c for c in table.cells if c.symptom and (c.symptom.distinctive or c.symptom.context)]
    real = {(c.observation.repro, c.label, c.observation.result.log): c for c in cells}
    default = SUITE.matrix.select([])
    assert sum(cell.observation.tensorflow in default for cell in cells) > 50
    wrong = {
        (repro, symptom, cell.observation.tensorflow)
        for (repro, symptom, log), cell in real.items()
        if (cell.symptom.distinctive or "keras" in log) and names(log)[:1] != [(repro, symptom)]
    }
    assert wrong == set()


@pytest.mark.parametrize(
    ("text", "releases"),
    [
        ("I have TF v2.2.0-rc2.", ["2.2.0rc2"]),
        ("### TensorFlow version\n\n2.15.0\n", ["2.15.0"]),
        ("- TensorFlow version (use command below): v2.3.0-rc2-23-gb36436b087 2.3.0", ["2.3.0"]),
        ("tensorflow-estimator==2.1.0\ntensorflow-cpu   2.4.1\nkeras 2.6.0", ["2.4.1"]),
        ("this was removed in TensorFlow 2.6, and Ray 2.3.0 is fine", []),
    ],
)
def test_the_release_is_read_from_the_text(text, releases):
    assert logs.releases_named(text) == releases


def test_workarounds_are_those_verified_on_the_readers_release(checkout):
    def workarounds(*flags, text=""):
        error = f"{text}\nTypeError: The dataset length is unknown."
        return checkout("explain", "-", "--json", *flags, stdin=error).json["matches"][0][
            "workarounds"
        ]

    assert workarounds("--tf", "2.2.0") == ["count_batches"]
    assert "declare_batches" in workarounds(text="tensorflow==2.15.1")
    assert workarounds("--tf", "2.16.0rc0") == []
    assert "Nothing matched" in checkout("explain", "-", stdin="KeyError: 1", code=1).out


def test_over_50_mb_is_refused(checkout, tmp_path):
    with (tmp_path / "big.log").open("wb") as file:
        file.truncate(50_000_001)
    assert "over 50 MB" in checkout("explain", tmp_path / "big.log", code=2).err
