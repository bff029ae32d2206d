"""`tfrepro triage` as a command, on the fake TensorFlow."""

import os


def report(version, code, said=""):
    return (
        f"TensorFlow version: {version}\n\n```python\nimport tensorflow as tf\n{code}\n```\n{said}"
    )


def test_a_strangers_code_needs_a_container_or_trust(folder):
    folder.write("r.md", report("2.3.0", "assert False"))
    assert "--backend docker" in folder("triage", "r.md", code=2).err


def test_a_backlog_survives_a_bad_report_resumes_and_ends_with_what_to_do(project):
    forked = "import os\nprint('forked', tf.IMPORTED_BY != os.getpid())\n"
    project.write("all/a.md", report("2.2.0", f"{forked}assert tf.SETTING", "It fails."))
    project.write("all/b.md", b"\0\1\2")
    later = "is_right = tf.__version__ > '2.2.0'\nassert is_right"
    project.write("all/c.md", report("2.2.0", later, "It fails."))
    project.write("all/d.md", report("2.2.0", f"{forked}assert tf.SETTING, 4", "It fails."))
    before = sorted(project.root.rglob("*"))
    run = project("triage", "all", "--trust", "--no-bisect", code=2)
    rows = [line.split("|") for line in run.out.partition("## All reports")[2].split("\n")[4:8]]
    assert [(row[1].strip("` "), row[4].strip()) for row in rows] == [
        (os.path.join("all", "c.md"), "fixed"),
        (os.path.join("all", "a.md"), "reproduced"),
        (os.path.join("all", "d.md"), "reproduced"),
        (os.path.join("all", "b.md"), "needs-information"),
    ]
    assert "[4/4]" in run.err and "forked True" in run.out
    assert run.err.count("installing 2.2.0") == 1
    assert sorted(project.root.rglob("*")) == before

    again = project("triage", "all", "--trust", "--no-bisect", "--draft", "--json", code=2)
    assert "running" not in again.err
    assert {"source", "verdict", "known", "results", "missing", "comment"} <= {
        *again.json["reports"][0]
    }
    assert (project.root / "repros/c/reported.py").exists()


def test_the_least_code_is_added(project):
    project.write("r.md", report("2.3.0", "unused = 1\nint('many')", "It raises a ValueError."))
    (found,) = project("triage", "r.md", "--trust", "--reduce", "--json").json["reports"]
    assert found["verdict"] == "reproduced" and "int(" in found["reduced"]
    assert "unused" not in found["reduced"] and "The least code" in found["comment"]


def test_a_report_is_no_duplicate_of_its_own_draft(project):
    words = "seven layers were wanted and only three came"
    text = report("2.3.0", f"raise KeyError('{words}')", f"`KeyError: '{words}'`")
    for name, number in (("first", 1), ("second", 2)):
        project.write(f"{name}.md", f"Source: https://example.org/o/r/issues/{number}\n\n{text}")
    project("new", "first", "--from", "first.md")
    run = project("triage", "first.md", "second.md", "--trust", "--no-bisect", "--json")
    assert [found["known"] for found in run.json["reports"]] == [[], ["first"]]
