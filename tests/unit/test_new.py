import time
import tomllib

import pytest

from support.servers import serve
from tfrepro.triage import draft

ISSUE = "https://github.com/o/r/issues/5"
UNFENCED = """\
Cannot take the length

Traceback (most recent call last):
  File "/home/u/train.py", line 9, in train
    print(len(batches))
  File "/env/lib/python3.9/site-packages/tensorflow/python/data/ops.py", line 5, in __len__
    raise TypeError("It is unknown.")
TypeError: It is unknown. Ask again after 3 steps.

Script

import ray
import tensorflow as tf

def build(
    size,
):
    return ray.data.read_images("s3://bucket", size)

if FLAG:
    pass
else:
    build(2)

Severity

Medium: I can live with it.
"""


def test_unfenced_code_is_found_and_its_gaps_are_named():
    made = draft.draft("x", draft.Report(UNFENCED))
    script = made.files["reported.py"]
    assert script.startswith("import ray\n") and script.endswith("    build(2)\n")
    symptom = tomllib.loads(made.files["repro.toml"])["symptoms"]["reported-error"]
    assert (symptom["type"], symptom["message"]) == ("TypeError", r"It is unknown\.")
    missing = "\n".join(made.missing)
    for gap in (
        "never makes the call",
        "len()",
        "FLAG",
        "imports ray",
        "s3://",
        "no TensorFlow 2 release",
    ):
        assert gap in missing


def test_nothing_is_executed_and_a_matching_repro_is_named(project, tmp_path):
    code = f"import tensorflow\nopen({str(tmp_path / 'ran')!r}, 'w')"
    project.write("r.md", f"On TF 2.2.0\n~~~py\n{code}\n~~~\nValueError: a broken pipe dream")
    assert "existing repro demo already matches" in project("new", "x", "--from", "r.md").out
    assert not (tmp_path / "ran").exists()
    assert 'reported_on = ["2.2.0"]' in (project.root / "repros/x/repro.toml").read_text()
    assert "(draft)" in project("list").out


def test_a_thread_is_read_through_paging_and_retries(project):
    answers = [
        (429, {"Retry-After": "0"}, {}),
        (200, {}, {"title": "From GitHub", "body": None}),
        (502, {}, {}),
        (200, {"Link": '<URL/second>; rel="next"'}, [{"body": "me too"}]),
        (200, {}, [{"body": "```python\r\nimport tensorflow as tf\r\ntf.last()\r\n```"}]),
    ]
    paths = []

    def github(method, path, headers, body):
        paths.append(path)
        status, extra, content = answers.pop(0)
        return status, {name: value.replace("URL", url) for name, value in extra.items()}, content

    with serve(github) as url:
        project("new", "x", "--from", f"{ISSUE}#issuecomment-1", GITHUB_API_URL=url)
    assert paths[-2:] == ["/repos/o/r/issues/5/comments?per_page=100", "/second"]
    assert (
        project.root / "repros/x/reported.py"
    ).read_text() == "import tensorflow as tf\ntf.last()\n"
    manifest = tomllib.loads((project.root / "repros/x/repro.toml").read_text())
    assert (manifest["title"], manifest["issues"]) == ("From GitHub", [ISSUE])


@pytest.mark.parametrize(
    ("status", "headers", "code", "said"),
    [
        (
            403,
            {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 9000},
            3,
            "rate limit",
        ),
        (404, {}, 2, "missing, deleted or private"),
        (401, {}, 3, "Check GITHUB_TOKEN"),
        (200, {}, 3, "not the JSON"),
    ],
)
def test_github_errors_are_not_retried_and_leave_nothing(project, status, headers, code, said):
    calls = []
    with serve(lambda *request: (calls.append(request), (status, headers, b"no"))[1]) as url:
        assert said in project("new", "x", "--from", ISSUE, code=code, GITHUB_API_URL=url).err
    assert len(calls) == 1 and not (project.root / "repros/x").exists()
