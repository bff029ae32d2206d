"""What the comment says, and what it must not."""

import json

from support.triaging import (
    CALL,
    CRASH,
    ERROR,
    ON,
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


def test_a_crash_that_became_an_error_is_quoted_beside_it(triage):
    text = triage(CRASH, aborted(), ERROR)["comment"]
    assert "has become a clear error" in text.split("\n")[0]
    (row,) = [line for line in text.split("\n") if line.startswith("| Result")]
    assert "Check failed: rank < 3" in row and "Paddings must be non-negative" in row


def test_a_known_failure_is_named_with_its_fix(triage):
    words = "The dataset length is unknown."
    found = triage(f"{ON}{CALL}`TypeError: {words}`", raised("TypeError", words))
    assert found["known"] == ["unknown-length"] and "**Fix:**" in found["comment"]


def test_a_report_with_the_error_of_a_mistake_is_not_called_known(triage):
    words = "Cannot batch tensors with different shapes in component 1. First element had shape [3]"
    error = raised("InvalidArgumentError", words)
    said = triage(f"{ON}{CALL}`InvalidArgumentError: {words}`", error)["comment"]
    assert "A common mistake gives this error too" in said and "is known" not in said


def test_the_table_leaves_out_the_frame_of_a_models_summary(triage):
    said = triage(REPORT, ERROR, ok('Model: "a"\n┏━━━┓\n│ dense │\n______\n(2, 3)'))["comment"]
    assert 'Prints `Model: "a"`, `(2, 3)` |' in said


def test_a_comment_has_no_secret_and_a_strangers_text_stays_text(triage):
    token = "ghp_" + "a1B2" * 9
    code = fenced(f'{TF}key = "{token}"\nassert open("/home/maria/x")')
    failure = raised("AssertionError", f"@octocat <img src=x> | ``` {token}", 3, "assert x")
    found = triage(ON + code, failure)
    found.pop("trials")
    assert token not in json.dumps(found) and "maria" not in json.dumps(found)
    (row,) = [line for line in found["comment"].split("\n") if line.startswith("| Result")]
    assert "```` AssertionError: @octocat <img src=x> \\| ```" in row


def test_an_assertion_with_no_message_is_quoted(triage):
    check = "assert tf.round(0.5) == 1"
    text = triage(ON + fenced(TF + check), raised("AssertionError", code=check))["comment"]
    assert text.startswith("**Reproduced:** the script's own check fails on TensorFlow 2.15.1, and")
    assert f"| Result | `{check}` fails | `{check}` fails |" in text


def test_a_graphs_attributes_do_not_crowd_out_the_cause(triage):
    attributes = f"[_XlaMustCompile=true,config_proto={'7' * 150}]"
    failure = raised("InvalidArgumentError", f"Cannot compile graph f{attributes}: {WORDS}")
    assert f"graph f[…]: {WORDS}` |" in triage(f"{ON}{CALL}It fails.", failure)["comment"]


def test_a_report_that_needs_a_gpu_gets_the_command_for_one_and_no_empty_table(triage):
    text = triage(REPORT, Result(outcome="not-run", message="the script needs a GPU"))["comment"]
    assert "report.md --device gpu --backend docker" in text and "| Install" not in text


def test_a_script_that_now_stops_later_is_not_said_to_fail_no_longer(triage):
    text = triage(f"{ON}{CALL}It fails.", ERROR, raised("KeyError", "'x'", line=5))["comment"]
    assert "and that line passes on the newest" in text and "stops later" in text
