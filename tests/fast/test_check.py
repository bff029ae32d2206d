"""`check`: missing names, the files that it reads, and what it says of the rest."""

import json
import shutil
import sys

import pytest
from typer.testing import CliRunner

from support.checking import SUITE, checker, document, findings, project, script
from support.pairs import fixed_pairs  # noqa: F401
from support.project import ROOT
from tfrepro.check import declared, operation, sources, wording
from tfrepro.cli import application
from tfrepro.names.questions import open_index
from tfrepro.results.suite import Suite
from tfrepro.util.errors import InvalidFiles

TF = "import tensorflow as tf\n"


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.setenv("TFREPRO_CACHE", str(tmp_path / ".cache"))
    monkeypatch.chdir(tmp_path)
    return lambda *more: CliRunner().invoke(application(), ["check", ".", "--tf", "2.21.0", *more])


@pytest.mark.parametrize(
    ("code", "name"),
    [
        (TF + "tf.Session()", "Session"),
        ("import os\nfrom keras.engine import Layer", "keras.engine"),
        (
            "from tensorflow import keras as k\nnet = k.Sequential(); net.predict(workers=2)",
            "workers",
        ),
        (TF + "make = tf.keras.optimizers.Adam; make(lr=0.1)", "lr"),
    ],
)
def test_it_follows_imports_aliases_and_assignments(tmp_path, code, name):
    (found,) = findings(project(tmp_path, train=code))
    assert (found["line"], found["certain"]) == (2, True)
    assert name in found["name"]


@pytest.mark.parametrize(
    "code",
    [
        TF + "# tf.Session()\nprint('tf.Session()')",
        "try:\n    import keras.engine\nexcept ImportError:\n    pass",
        "import torch\ntorch.optim.Adam([], lr=0.1)",
        "import transforms as tf\ntf.Session()",
        "import tensorflow.compat.v1 as tf\ntf.Session()",
        TF + "tf.Session()  # tfrepro: ignore",
    ],
)
def test_these_are_no_findings(tmp_path, code):
    assert findings(project(tmp_path, train=code)) == []


def test_it_follows_a_model_across_the_projects_modules(tmp_path):
    nets = TF + "def build():\n    return tf.keras.Sequential()"
    train = "from nets import build\nbuild().predict(workers=2)"
    (found,) = findings(project(tmp_path, nets=nets, train=train))
    assert (found["path"].endswith("train.py"), found["line"]) == (True, 2)


def test_from_leaves_out_what_already_fails(tmp_path):
    project(tmp_path, train=TF + "tf.Session()\ntf.keras.Sequential().predict(workers=2)")
    assert [found["line"] for found in findings(tmp_path, "2.22.0", "2.15.1")] == [3]


def test_ignored_and_broken_files_do_not_stop_it_and_a_notebook_names_its_cell(tmp_path):
    cells = [{"cell_type": "code", "source": s} for s in (f"%env A=1\n{TF}", "tf.Session()")]
    notebook = json.dumps({"nbformat": 4, "cells": cells}, indent=1)
    files = {".gitignore": "old.py\n", "book.ipynb": notebook}
    project(tmp_path, old=TF + "tf.log(1)", broken="print 'two'", **files)
    told = document(tmp_path)
    (found,), (unread,) = told["findings"], told["unchecked"]
    assert found["cell"] == 2
    assert "tf.Session()" in notebook.splitlines()[found["line"] - 1]
    assert unread["path"].endswith("broken.py")


def test_an_annotation_is_one_line_whatever_the_files_name(tmp_path):
    project(tmp_path, **{"a,b\n::c.py": TF + "tf.Session()"})
    annotation, _ = wording.annotations(checker(tmp_path).run()).splitlines()
    assert "a%2Cb%0A%3A%3Ac.py,line=2," in annotation


@pytest.mark.parametrize(
    "code",
    [
        "def f(x):\n    if hasattr(x, 'shape'):\n        return tf.log(x)",
        "def f(version):\n    if version == 'resnet_v2':\n        return tf.log(1)",
        "import sys\nif sys.version_info > (3,):\n    tf.log(1)",
        "import os\nif os.environ.get('TF_USE_LEGACY_KERAS') == '1': pass\nlayers.experimental",
    ],
)
def test_what_only_looks_like_a_guard_hides_nothing(tmp_path, code):
    assert [(f["line"], f["certain"]) for f in findings(script(tmp_path, code))] == [(4, True)]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("if hasattr(tf, 'log'):\n    tf.log(1)", "asks what is installed"),
        ("old = tf.__version__ < '2'\nif old: tf.log(1)", "asks what is installed"),
        ("try:\n    import keras.engine\nexcept ImportError: pass", "expects it"),
        ("pass\ntf.log(1)  # tfrepro: ignore", "a comment"),
        ("import os; os.environ['TF_USE_LEGACY_KERAS'] = '1'\nlayers.experimental", "tf-keras"),
    ],
)
def test_what_a_guard_sets_aside_is_listed(tmp_path, code, reason):
    checked = checker(script(tmp_path, code)).run()
    assert [item.line for item in checked.set_aside] == [3] and not checked.findings
    assert reason in wording.text(checked) and "train.py:3" in wording.text(checked)


def test_a_clean_result_says_what_was_not_checked_and_how_to_see_it(tmp_path, command):
    (tmp_path / "tests").mkdir()
    project(tmp_path / "tests", test_net=TF)
    done = command()
    assert done.exit_code == 0 and "Source cannot show shapes" in done.stdout
    assert "tfrepro run --pytest tests --files . --tf 2.21.0 --deps today" in done.stdout


def test_a_file_that_does_not_parse_changes_the_exit_code(tmp_path, command):
    project(tmp_path, __init__="", broken="print 'two'")
    assert command().exit_code == 3


def test_a_line_that_does_not_parse_hides_no_other(tmp_path):
    told = document(script(tmp_path, "def f():\n    print 'two'\n    tf.Session()"))
    assert [found["line"] for found in told["findings"]] == [4]
    assert "all was checked but line 3" in told["unchecked"][0]["reason"]


def test_a_coding_line_is_followed(tmp_path):
    (tmp_path / "a.py").write_bytes(f"# coding: koi8-r\n{TF}ы = tf.Session()".encode("koi8-r"))
    assert [(found["line"], found["column"]) for found in findings(tmp_path)] == [(3, 5)]


def test_a_huge_file_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    monkeypatch.delattr(sources, "_parsed")
    told = document(project(tmp_path, data="x = 1\n" * 400_000))
    assert [row["reason"] for row in told["unchecked"]] == ["it is over 2 MB"]


@pytest.mark.parametrize(
    ("first", "line"),
    [
        ("class A0(layers.Layer): pass", "class A{n}(A{m}):\n    def f(self): return self.x{n}"),
        ("a0, b0 = [1], [1]", "a{n}, b{n} = [a{m}, a{m}], [b{m}, b{m}]\nc = a{n} if c else b{n}"),
        ("a0 = [1]", "a{n} = a{m} + a{m}"),
        ("def f0(x): return x", "def f{n}(x): return f{m}([x, 1]), f{m}([2, x])\nf{n}({n})"),
    ],
)
def test_the_work_grows_with_the_code_and_no_faster(tmp_path, first, line):
    def steps(count):
        lines = (line.format(n=n + 1, m=n) for n in range(count))
        prepared, taken = checker(script(tmp_path, "\n".join([first, *lines]))), 0

        def trace(frame, event, _):
            nonlocal taken
            taken += 1
            return trace if "check" in frame.f_code.co_filename else None

        before = sys.gettrace()
        sys.settrace(trace)
        try:
            prepared.run()
        finally:
            sys.settrace(before)
        return taken

    assert steps(450) < 3.6 * steps(150)


def test_the_default_is_todays_install_where_there_is_one():
    index = open_index(SUITE)
    series = [
        operation.place_of(index, v, None, None).series for v in ("2.21.0", "2.16.1", "2.2.3")
    ]
    assert series == ["today", "release-day", "release-day"]


def test_one_cause_is_said_once_and_a_lost_module_comes_first(tmp_path):
    uses = "".join(f"tf.estimator.{name}\n" for name in ("Estimator", "ModeKeys", "RunConfig"))
    checked = checker(script(tmp_path, uses + "import keras.engine")).run()
    titles = [cause["title"] for cause in wording.document(checked)["causes"]]
    assert titles == ["keras.engine is missing", "tf.estimator is missing"]
    assert wording.text(checked).count("Estimator's last release") == 1


def test_the_job_summary_has_every_place_and_is_added_to(tmp_path, command, monkeypatch):
    (summary := tmp_path / "summary.md").write_text("earlier\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    script(tmp_path, "tf.Session()\n" * 12)
    assert command("--github").exit_code == 1
    text = summary.read_text()
    assert text.startswith("earlier\n") and "train.py:13" in text and "tf_upgrade_v2" in text


def test_patterns_in_a_manifest_are_still_read(tmp_path):
    shutil.copytree(ROOT / "tests/compatibility/72541db/suite", tmp_path, dirs_exist_ok=True)
    assert [item.trigger for item in declared.load(Suite(tmp_path))] == ["save_and_load"]
    (tmp_path / "repros/h5-mse-load/patterns.toml").write_text("[[save_and_load]]\ncal = []")
    with pytest.raises(InvalidFiles, match=r"patterns.toml: save_and_load.0..cal: unknown key"):
        declared.load(Suite(tmp_path))


def test_a_cell_that_writes_a_script_is_checked_as_a_module_of_its_own(tmp_path):
    texts = (f"%%writefile train.py\n{TF}tf.Session()", "tf.log(1)")
    cells = [{"cell_type": "code", "source": source} for source in texts]
    (found,) = findings(project(tmp_path, **{"a.ipynb": json.dumps({"cells": cells})}))
    assert (found["name"], found["cell"], found["cell_line"]) == ("tf.Session", 1, 3)


@pytest.mark.usefixtures("fixed_pairs")
def test_a_requirement_that_fails_there_is_found_and_one_that_works_is_not(tmp_path):
    listed = "# pins\nnumpy\nml_dtypes==0.3.2\ntensorflow==2.15.1\n"
    (found,) = findings(project(tmp_path, train=TF, **{"requirements.txt": listed}))
    assert (found["name"], found["line"]) == ("ml-dtypes==0.3.2", 3)
    assert "Require ml-dtypes==" in found["fixes"][0]


def test_staying_on_keras_2_comes_first_only_where_keras_3_is_the_cause_of_most(tmp_path):
    text = wording.text(checker(script(tmp_path, "tf.keras.Input(3); layers.experimental")).run())
    assert text.index("tf-keras==2.22") < text.index("TF_USE_LEGACY_KERAS=1") < text.index("1. ")
    assert not document(script(tmp_path, "tf.keras.Input(3); tf.log"))["first_steps"]


def test_a_trigger_that_was_not_measured_there_gives_a_guess_that_says_so(tmp_path):
    (found,) = findings(script(tmp_path, "import tensorflow_addons"), "2.19.0")
    assert (found["repro"], found["certain"]) == ("addons-keras-src-engine", False)
    assert "was not measured on yours" in found["happens"]
