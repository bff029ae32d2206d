"""The installs on which a report's script is run."""

import json
from datetime import date

import pytest

from support.triaging import (
    ERROR,
    KERAS,
    ON,
    QUOTED,
    REPORT,
    TF,
    fenced,
    ok,
    triage_fixture,  # noqa: F401
)


def test_a_report_for_another_build_is_not_run(triage):
    for named in ("I have tensorflow-rocm 2.15.1.\n", fenced("pip install tensorflow-rocm", "sh")):
        found = triage(named + REPORT, ERROR)
        assert (found["verdict"], found["trials"]) == ("not-run", [])


def test_a_backend_and_a_variable_in_the_prose_are_rebuilt(triage):
    prose = (
        "On the JAX backend this fails, with `TF_NUM_INTEROP_THREADS=1` and `LD_PRELOAD=x.so`. "
        "The torch backend is fine. Setting `TF_ENABLE_ONEDNN_OPTS=0` avoids it.\n"
    )
    trial = triage(ON + prose + fenced(f"{KERAS}keras.ops.ones(-1)"), ERROR)["trials"][0]
    assert dict(trial.env) == {"KERAS_BACKEND": "jax", "TF_NUM_INTEROP_THREADS": "1"}
    assert trial.install.packages == ("jax", "jaxlib")


def test_the_reporters_versions_are_not_those_of_the_newest_install(triage):
    code = fenced(f"!pip install scipy==1.11.4\nimport pandas, left_pad\n{TF}tf.ones(-1)")
    reported, newest = triage(f"{ON}pandas 2.1.0, numpy 1.26.0\n{code}", ERROR)["trials"][:2]
    assert set(reported.install.packages) == {"pandas==2.1.0", "numpy==1.26.0", "scipy==1.11.4"}
    assert set(newest.install.packages) == {"pandas", "scipy"}


def test_the_reporters_python_is_tried_where_the_usual_one_shows_nothing(triage):
    report = f"Python version: 3.9.2\n{REPORT}"
    found = triage(report, behave=lambda trial: ERROR if trial.install.place.python else ok())
    assert found["verdict"] == "reproduced"
    assert [result["python"] for result in found["results"]] == ["3.9", "3.9"]
    assert not any(t.install.place.python for t in triage(report, ERROR)["trials"])


def test_an_issue_with_no_release_runs_on_what_pip_gave_that_day(triage):
    body = fenced(f"{KERAS}keras.ops.pad(1, -1)") + QUOTED["backticks"]
    issue = {
        "title": "Pad",
        "body": body,
        "state": "OPEN",
        "createdAt": f"{date(2025, 6, 1)}T1:00Z",
    }
    found = triage(json.dumps(issue), ERROR, ok(), suffix=".json")
    first = found["results"][0]
    assert (found["verdict"], first["tensorflow"], first["keras"]) == ("fixed", "2.19.0", "3.10.0")
    assert "names no release" in found["comment"]


def issue(body, day):
    return json.dumps({"title": "Pad", "body": body, "createdAt": f"{day}T1:00Z"})


def test_a_nightly_is_tried_on_the_releases_before_and_after_it(triage):
    text = issue(REPORT.replace("2.15.1", "2.19.0-dev20241201"), "2024-12-02")
    for failing in ("2.18.1", "2.19.0"):

        def behave(trial, failing=failing):
            return ERROR if trial.install.place.tensorflow == failing else ok()

        found = triage(text, behave=behave, suffix=".json")
        assert (found["verdict"], found["results"][0]["tensorflow"]) == ("fixed", failing)
    found = triage(text, ok(), suffix=".json")
    assert found["verdict"] == "not-reproduced" and "no listed release" in found["comment"]


def test_a_release_that_was_withdrawn_is_replaced_by_the_nearest_of_its_minor(triage):
    found = triage(REPORT.replace("2.15.1", "2.16.0"), ok())
    assert (found["verdict"], found["results"][0]["tensorflow"]) == ("not-reproduced", "2.16.1")


def test_a_reporter_who_names_no_release_may_be_months_behind(triage):
    text = issue(fenced(f"{KERAS}keras.ops.pad(1, -1)") + QUOTED["backticks"], "2025-06-01")
    found = triage(
        text, behave=lambda t: ERROR if t.install.place.keras == "3.7.0" else ok(), suffix=".json"
    )
    assert (found["verdict"], found["results"][0]["keras"]) == ("fixed", "3.7.0")
    assert triage(text, ok(), suffix=".json")["verdict"] == "needs-information"


def test_keras_3_runs_on_a_tensorflow_that_takes_it_though_none_did_that_day(triage):
    text = issue(fenced(f"{KERAS}keras.ops.pad(1, -1)"), "2023-12-07")
    first = triage(text, ERROR, suffix=".json")["results"][0]
    assert (first["tensorflow"], first["keras"]) == ("2.16.1", "3.0.1")


def test_a_script_that_is_posted_with_the_working_backend_runs_on_the_failing_one(triage):
    code = fenced(f"import os\nos.environ['KERAS_BACKEND'] = 'jax'\n{KERAS}keras.ops.ones(-1)")
    words = "It fails on the tensorflow backend. The jax backend is fine.\n"
    trial = triage(ON + words + code, ERROR)["trials"][0]
    assert '= "tensorflow"  #' in trial.script and trial.install.packages == ()
    assert "= 'jax'" in triage(f"{ON}It fails.\n{code}", ERROR)["trials"][0].script


@pytest.mark.parametrize(
    ("code", "end"),
    [
        ("def test_pad():\n    tf.pad(1, 1)", "\ntest_pad()\n"),
        ("def test_pad(self):\n    tf.pad(1, 1)", "\ntest_pad(tf.test.TestCase())\n"),
        (
            "class Pad(tf.test.TestCase):\n    def test_one(self):\n        tf.pad(1, 1)",
            '\nPad("test_one").debug()\n',
        ),
        ("def test_step(images):\n    tf.pad(images, 1)", "tf.pad(images, 1)\n"),
        ("def test_pad():\n    tf.pad(1, 1)\ntest_pad()\nprint(2)", "\nprint(2)\n"),
        ("tf.ones([2]).shape  # (3,)\ny = 1", "_echo(tf.ones([2]).shape)  # (3,)\ny = 1\n"),
        ("tf.ones([2])\n# -> [0, 0]\ny = 1", "_echo(tf.ones([2]))\n# -> [0, 0]\ny = 1\n"),
        ("\n  x = tf.ones([2])\n  print(x)", "\nx = tf.ones([2])\nprint(x)\n"),
    ],
)
def test_a_script_is_completed_as_its_reporter_ran_it(triage, code, end):
    assert triage(ON + fenced(TF + code), ok())["trials"][0].script.endswith(end)


def test_the_backend_in_the_title_is_the_one_that_is_run(triage):
    words = "# ones is wrong on JAX\n\nThe tensorflow backend gives 2.\n"
    trial = triage(words + ON + fenced(f"{KERAS}keras.ops.ones(2)"), ok())["trials"][0]
    assert dict(trial.env) == {"KERAS_BACKEND": "jax"}


def test_one_backends_output_does_not_show_that_two_still_differ(triage):
    code = f"import os\nos.environ['KERAS_BACKEND'] = 'tensorflow'\n{KERAS}print(keras.ops.ones(2))"
    text = f"# ones differs between tensorflow and torch\n\n{ON}{fenced(code)}{fenced('[3 4]', '')}"
    found = triage(text, ok("[3 4]"))
    assert found["verdict"] == "not-run" and "the torch backend" in found["missing"][0]
