"""Files in the first released formats. The samples never change: later code must read them."""

# ruff: noqa: E501

MANIFEST = """\
schema = 1
title = "T"
kind = "regression"
issues = ["https://example.org/1"]
reported_on = ["2.2.0"]
cause = "C."
draft = false

[symptoms.aborts]
grade = "crash"
summary = "S."
signal = 6
message = "gave up"
distinctive = false
context = "a"
raised_in = "b"
pasted = "c"

[cases.old]
role = "trigger"
releases = ">=2.1"
timeout = 5
no_workaround = [{ releases = "<3", reason = "R." }]
expect = [{ since = "2.1.0", outcome = "ok" }, { since = "2.2.0", outcome = "aborts", device = "gpu" }]
"""
RESULTS = """\
{"schema":1,"tensorflow":"2.2.0","device":"gpu","backend":"docker"}
{"id":"e","python":"3.7.12","platform":"linux-x86_64","lock":"l","packages":{"numpy":"1.18.4"},"gpu":"G"}
{"repro":"sample","case":"old","outcome":"signal","signal":6,"log_text":"t","script":"e3b0c44298fc1c14",\
"environment":"e","mode":"fresh","network":"host","time":"2026-12-25T00:00:00Z","seconds":1.5}
"""


def test_a_manifest_and_its_results_open_whole(project):
    project.write("repros/sample/repro.toml", MANIFEST)
    project.write("repros/sample/old.py", "")
    project.write("stored/2.2.0-gpu-docker.jsonl", RESULTS)
    project.write("stored/texts.jsonl", '{"text":"t","body":"it gave up"}\n')
    table = project("table", "--json", "--results", "stored")
    expected = {
        "symptom": "aborts",
        "expected": True,
        "device": "gpu",
        "backend": "docker",
        "log": "it gave up",
        "numpy": "1.18.4",
        "network": "host",
        "seconds": 1.5,
    }
    assert expected.items() <= table.cells["old"].items()
    assert [environment["gpu"] for environment in table.json["environments"].values()] == ["G"]
