import tomllib

import pytest

from tfrepro.triage import draft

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


TF = "import tensorflow as tf\n"
CALL = "tf.zeros([-1])\n"
HELPER = "def make(n):\n    return tf.zeros([n])\n"
TEMPLATE = "### Standalone code to reproduce the issue\n\n"


def fenced(code, language="python"):
    return f"```{language}\n{code}```\n"


def drafted(text, *replies):
    return draft.draft("x", draft.Report(text, replies=replies))


def scripts(text, *replies):
    files = drafted(text, *replies).files
    return [code.replace("\n\n", "\n") for name, code in files.items() if name.endswith(".py")]


ONE_CALL = {
    "no import": fenced(CALL, "shell"),
    "imports apart": f"{fenced(TF)}and then\n{fenced(CALL)}",
    "under the heading": f"I also ran\n{fenced(TF + 'tf.ones([1])' + chr(10))}{TEMPLATE}{CALL}",
    "nested fences": f"{TEMPLATE}```shell\n{fenced(TF + CALL)}```\n### Log output\n```\n```",
    "open fence": f"```python\n{TF}{CALL}",
    "code on the fences": f"```{TF}{CALL.strip()}```</details>",
    "single backticks": f"`{TF}{CALL.strip()}`",
    "quoted": "".join(f"> {line}\n" for line in fenced(TF + CALL).splitlines()),
    "in a list": "1. Run\n" + "".join(f"   {x}\n" for x in fenced(TF + CALL).splitlines()),
    "python's prompt": fenced(f"$ python\n>>> {TF}>>> oops(]\n>>> {CALL}KeyError: 1\n>>> exit()\n"),
    "ipython's prompt": fenced(f"In [1]: {TF}\nIn [2]: {CALL}Out[2]: array([0])\n"),
    "inline": "Already `tf.zeros([-1])` fails, as does `tf.ones()`.",
    "python -c": fenced(f'$ TF_X=1 python3 -c "{TF}{CALL}"\n', "sh"),
    "with its output": fenced(f"{TF}{CALL}tf.Tensor(0, shape=(), dtype=int32)\n"),
    "with its error": fenced(f"{TF}{CALL}Traceback (most recent call last):\n    tf.f(1)\n"),
    "advice in the error": fenced(TF + CALL)
    + fenced("KeyError: no.\n  Try:\n  from tensorflow.python import x\n  x.enable()\n", ""),
    "a workaround": f"{fenced(TF + CALL)}This works:\n{fenced(TF + 'tf.zeros([1])' + chr(10))}",
    "the library's source": fenced(TF + CALL) + fenced("y = tf.abs(self.x)\nreturn y\n"),
}


@pytest.mark.parametrize("form", ONE_CALL)
def test_each_form_of_report_gives_the_one_script(form):
    assert scripts(ONE_CALL[form]) == [TF + CALL]


@pytest.mark.parametrize(
    "text",
    [
        fenced(TF + HELPER) + "which I call as\n" + fenced("make(-1)\n"),
        fenced("make(-1)\n") + "where\n" + fenced(TF + HELPER),
        fenced(f">>> {TF}>>> def make(n):\n...     return tf.zeros([n])\n...\n>>> make(-1)\n"),
        fenced("In [1]: def make(n):\n   ...:     return tf.zeros([n])\n\nIn [2]: make(-1)\n"),
    ],
)
def test_pieces_that_continue_one_another_are_one_script(text):
    assert scripts(text) == [f"{TF}{HELPER}make(-1)\n"]


def test_whole_programs_stay_apart_and_a_reply_joins_none():
    other = f"{TF}tf.ones([-1])\n"
    assert scripts(fenced(TF + CALL) + fenced(other)) == [TF + CALL, other]
    assert scripts(fenced(TF + CALL), fenced("tf.abs(1)\n"))[0] == TF + CALL


@pytest.mark.parametrize(
    ("code", "gap"),
    [
        (TF + HELPER, "calls none"),
        (f"{TF}def make(n):\nreturn n\n", "left out `def make(n):`"),
        (f"{TF}def f(rows):\n    pass\ntf.zeros(rows)\n", "does not define: rows"),
    ],
)
def test_a_script_that_could_mislead_is_said_to(code, gap):
    assert gap in "\n".join(drafted(fenced(code)).missing)


def test_pip_lines_become_packages_but_advice_does_not():
    made = drafted(
        fenced("$ pip install -q tensorflow==2.17.0 keras==3.5.0\n", "sh")
        + fenced(f"!pip install pandas\nimport pandas\n{TF}{CALL}")
        + fenced("ImportError: to use this, run\npip install pydot\n", "")
        + f"As a workaround:\n{fenced('pip install tf-keras' + chr(10), 'sh')}",
        fenced("pip install keras==3.4.1\n"),
    )
    manifest = tomllib.loads(made.files["repro.toml"])
    assert manifest["cases"]["reported"]["packages"] == ["keras==3.5.0", "pandas"]
    assert made.keras is None and not any("imports pandas" in gap for gap in made.missing)


def test_the_next_commands_have_the_reporters_install_and_the_one_that_worked():
    made = drafted(f"TF 2.15.1 works, but it fails on TF 2.17.0 with Keras 3.5.0\n{fenced(CALL)}")
    assert tomllib.loads(made.files["repro.toml"])["reported_on"] == ["2.17.0"]
    assert draft.next_commands("x", made, ["2.15.1", "2.17.0"]) == [
        "tfrepro run x --tf 2.17.0 --keras 3.5.0",
        "tfrepro run x --tf 2.15.1,latest",
    ]


def symptom_of(log):
    manifest = tomllib.loads(drafted(fenced(CALL) + fenced(log, "")).files["repro.toml"])
    return manifest["symptoms"]["reported-error"]


@pytest.mark.parametrize(
    ("log", "symptom"),
    [
        (
            'TypeError: in user code:\n\n    File "a.py", line 2, in f\n        f(x)\n\n'
            "    TypeError: len is not defined. Call shape.\n",
            {"type": "TypeError", "message": r"len is not defined\."},
        ),
        (
            "InvalidArgumentError: Graph execution error:\n\nDetected at node n defined at:\n"
            '  File "a.py", line 2, in f\n\nrow 7 is missing\n\t [[{{node n}}]] [Op:f_1]\n',
            {"type": "InvalidArgumentError", "message": r"row \d+ is missing"},
        ),
        (
            "2024-01-02 03:04:05.6: F tensorflow/core/shape.cc:35] Check failed: d < 4\nAborted\n",
            {"signal": 6, "message": r"Check failed: d < \d+"},
        ),
        ("Segmentation fault (core dumped)\n", {"signal": 11}),
    ],
)
def test_the_symptom_is_what_went_wrong_and_not_its_wrapping(log, symptom):
    assert symptom_of(log) == {"grade": "crash", **symptom}


def test_a_copy_that_was_cut_short_does_not_replace_the_program():
    program = f"{TF}x = tf.ones([1])\n{CALL}"
    text = f"{fenced(program)}{TEMPLATE}{fenced(TF + 'x = tf.ones([1])')[:-4]}\ntf.zeros(["
    assert scripts(text) == [program]
    assert "left out `tf.zeros([`" in "\n".join(drafted(text).missing)


def test_only_the_sentences_about_a_block_say_whether_it_works():
    start = "from keras import layers\n"
    bad, good = f"{start}layers.Dense(-1)\n", f"{start}layers.Dense(1)\n"
    prose = "A workaround is to count from one. I don't know why.\n"
    assert scripts(fenced(bad) + prose + fenced(good)) == [bad]
    assert scripts(f"{fenced(good)}That works. This one fails:\n{fenced(bad)}") == [good, bad]


def test_a_release_that_is_named_twice_is_not_said_to_work():
    assert drafted("tf 2.17.0\n\nIt aborts in TF v2.17").worked == []
