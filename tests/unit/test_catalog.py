import pytest

from tfrepro.catalog import manifests
from tfrepro.util.errors import InvalidFiles


def problems(project):
    with pytest.raises(InvalidFiles) as caught:
        manifests.Catalog(project.root / "repros").values()
    return caught.value.problems


def test_every_problem_is_reported_at_once_by_file_and_key(project):
    manifest = "repros/demo/repro.toml"
    project.edit(manifest, "kind =", "knid =")
    project.edit(manifest, "broken pipe dream", "unclosed (")
    project.edit(manifest, '["trigger"]', '["triger"]')
    project.edit(manifest, 'outcome = "broken"', 'outcome = "borken"')
    project.write("repros/demo/orphan.py", "")
    (project.root / "repros/demo/fix.py").unlink()
    project.write("repros/other/repro.toml", "= nonsense")
    found = "\n".join(problems(project))
    for text in (
        "knid: unknown key; did you mean kind?",
        "kind: this key is required",
        "symptoms.broken.message: 'unclosed (' is not a valid regex",
        "cases.trigger.expect[1].outcome: no symptom is named 'borken'; nearest: broken",
        "cases.orphan: orphan.py has no case",
        "cases.fix: no such file fix.py",
        "cases.fix.fixes: no trigger is named 'triger'; nearest: trigger",
        "cases.trigger: this trigger has no workaround",
    ):
        assert f"{manifest}: {text}" in found
    assert "repros/other/repro.toml: is not valid TOML" in found


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("schema = 1", "schema = 2", "upgrade tfrepro"),
        ('"2.1.0"', '"2.9.0"', "must ascend"),
        ('"2.1.0"', "2.1", "expect[0].since"),
        ('type = "ValueError"', "", "exactly one of"),
        ('cost = "A little."', "", "must state its cost"),
        ("https://example.org/thread", "javascript:alert(1)", "not an http(s) link"),
        ("cost =", 'releases = "2.3+"\ncost =', "not a specifier set"),
        ("cost =", 'snippet = ["gone"]\ncost =', "defines no top-level 'gone'"),
        ("cost =", "timeout = 0\ncost =", "greater than 0"),
    ],
)
def test_one_problem(project, old, new, said):
    project.edit("repros/demo/repro.toml", old, new)
    (problem,) = problems(project)
    assert said in problem


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_are_the_same_repro(project, encoding):
    before = manifests.Catalog(project.root / "repros")["demo"]
    for path in before.path.iterdir():
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    after = manifests.Catalog(project.root / "repros")["demo"]
    assert after.cases == before.cases
    assert after.cases["fix"].paste == "def fixed():\n    return tf.__version__"
