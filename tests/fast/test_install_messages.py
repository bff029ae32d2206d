"""Pasted errors that are about the install, against a fixed set of pairs."""

import re
from dataclasses import replace

import pytest

from support.pairs import PAIRS, fixed_pairs  # noqa: F401
from support.project import ROOT
from tfrepro.explain.index import Knowledge
from tfrepro.installs import explaining, messages
from tfrepro.installs.companions import FOLDER
from tfrepro.installs.facts import Facts, Target
from tfrepro.model.observations import Result
from tfrepro.results.suite import Suite
from tfrepro.util.decoding import read_toml

pytestmark = pytest.mark.usefixtures("fixed_pairs")
SUITE = Suite(ROOT)
FACTS = Facts(SUITE)
NO_WHEEL = "ERROR: No matching distribution found for "
FRAME = 'Traceback (most recent call last):\n  File "{}", line 3, in <module>\n    import x\n'


def told(text, tensorflow=None):
    return explaining.answer(SUITE, text, tensorflow) or explaining.mistake(SUITE, text)


def words(answer):
    return " ".join(" ".join(answer.lines()).split())


@pytest.mark.parametrize(
    ("text", "says", "command"),
    [
        (
            "Could not find a version that satisfies the requirement tensorflow==2.15.0 "
            "(from versions: 2.16.0rc0, 2.16.1, 2.17.0)",
            "only for Python 3.9–3.11, on Linux x86-64, Linux Arm, Apple silicon, Intel Macs and "
            "Windows x86-64, and yours is 3.12",
            "--python 3.11 tf-env",
        ),
        (NO_WHEEL + "tensorflow==1.15", "Python 2.7, 3.5–3.7", "conda create -n tf python=3.7"),
        (NO_WHEEL + "tensorflow<2.11", "tensorflow 2.10.1 has wheels only", "--python 3.10"),
        (NO_WHEEL + "tensorflow==2.4.0rc1", "a pre-release", "pip install tensorflow==2.4.0"),
        (NO_WHEEL + "tensorflow==2.0.0-beta1", "a pre-release", "pip install tensorflow==2.0.0"),
        (NO_WHEEL + "tensorflow==2.99", "No wheel of tensorflow==2.99 is known", "pip install"),
        (NO_WHEEL + "tensorflow-text==2.19.0\nC:\\a>", "no wheel on Windows", "text==2.10.0"),
        (NO_WHEEL + "tensorflow==2.9.0, on my M1", "tensorflow-macos", "pip install tensorflow=="),
        (NO_WHEEL + "tensorflow==2.15.1 in Python 3.11", "does have a wheel", "pip debug"),
        (NO_WHEEL + "tensorflow_addons in Python 3.12", "Python 3.9–3.11", "addons==0.23.0"),
    ],
)
def test_a_missing_wheel_gets_the_pythons_and_platforms_that_have_one(text, says, command):
    answer = told(text)
    assert says in words(answer)
    assert [command in one for one in answer.commands] == [True]


CUDART = "W dso_loader.cc:64] Could not load dynamic library '{}'; dlerror: not found"


@pytest.mark.parametrize(
    ("text", "tensorflow", "needs", "command"),
    [
        (CUDART.format("libcudnn.so.8"), "2.9.1", "CUDA 11.2 and cuDNN 8.1", "cudatoolkit=11.2"),
        (CUDART.format("libcudart.so.10.1"), None, "2.1 to 2.3 needs CUDA 10.1", "toolkit=10.1"),
        (CUDART.format("cudart64_110.dll"), None, "2.5 to 2.10 needs", "cudnn=8.1.0"),
        (CUDART.format("cudart64_110.dll"), "2.13.0", "no GPU on Windows", "wsl --install"),
        ("Cannot dlopen some GPU libraries", "2.15.0", "CUDA 12.2", "==2.15.0.post1"),
        (
            "Loaded runtime CuDNN library: 9.1.0 but source was compiled with: 9.3.0.",
            "2.18.0",
            "CUDA 12.5 and cuDNN 9.3",
            '"tensorflow[and-cuda]==2.18.0"',
        ),
    ],
)
def test_a_cuda_message_gets_what_that_release_needs(text, tensorflow, needs, command):
    answer = told(text, tensorflow)
    assert needs in words(answer) and "From the documentation, not measured" in words(answer)
    assert [command in one for one in answer.commands] == [True]


SAMPLES = read_toml(ROOT / "tests/support/messages.toml")


EVERY = [*messages.load(ROOT / FOLDER), *messages.mistakes(ROOT / FOLDER)]
WRITTEN = [one for one in EVERY if one.name != f"no-{one.package}"]


@pytest.mark.parametrize("message", WRITTEN, ids=lambda one: one.name)
def test_each_message_is_the_first_to_match_its_sample_and_has_a_command(message):
    sample = SAMPLES[message.name]
    assert next(one for one in EVERY if one.is_in(sample)) == message
    answer = told(sample, "2.22.0")
    assert len(answer.commands) == 1 and answer.harmless == message.harmless
    assert message.sources or message.package or message.command.startswith("tfrepro")


def test_a_written_pin_is_of_a_working_install_or_says_that_it_was_not_measured():
    working = {f"pip install tensorflow=={one.tensorflow}" for one in Knowledge(SUITE).working()}
    pinning = [one for one in WRITTEN if re.search("install .*(==|<|--upgrade )", one.command)]
    assert pinning
    for message in pinning:
        assert message.command in working or "not measured" in " ".join(message.notes), message.name


@pytest.mark.parametrize(
    "text",
    [
        NO_WHEEL + "torch==1.4",
        NO_WHEEL + "tensorflow-io-gcs-filesystem",
        "ModuleNotFoundError: No module named 'tensorflow.contrib'",
        "ModuleNotFoundError: No module named 'pkg_resources'",
        "ImportError: cannot import name 'Iterable' from 'collections'",
        "ImportError: DLL load failed while importing cv2",
        FRAME.format("/e/site-packages/torch/__init__.py") * 3 + "CUDA_ERROR_OUT_OF_MEMORY",
        FRAME.format("/e/site-packages/numpy/__init__.py") + "ImportError: pandas is wrong",
        FRAME.format("/e/site-packages/tensorflow/python/a.py")
        + FRAME.format("mine.py")
        + "ImportError: cannot import name 'b' from 'tensorflow.c'",
        "AttributeError: 'Basket' object has no attribute '_items'",
        FRAME.format("/e/site-packages/torch/a.py") + "TypeError: f() got an unexpected keyword",
        FRAME.format("/e/site-packages/scipy/a.py") * 3
        + "setting an array element with a sequence",
        "    12     raise ImportError('`save` requires h5py')\n---> 13 f()\nKeyError: 1",
        "ValueError: Shapes (None, 1) and (None, 10) are incompatible",
        "UnsatisfiableError: these are in conflict: - pytorch -> python=3.7",
        "Collecting tensorflow\nCollecting torch\nKilled",
        "AttributeError: '_thread._local' object has no attribute 'value'",
        "TypeError: this __dict__ descriptor does not support 'Bar' objects",
        "<urlopen error [SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed>",
        FRAME.format("/e/site-packages/anndata/io.py") * 3 + SAMPLES["truncated-weights"],
        "explicitly assigned to /device:GPU:1 but available devices are [ /job:a/device:GPU:0 ]",
        "I tensorflow/core/a.cc:1] Started\nE tensorflow/core/b.cc:2] Something failed",
    ],
)
def test_other_errors_are_left_alone(text):
    assert told(text) is None


def test_a_log_that_has_only_information_is_harmless():
    assert told("I tensorflow/compiler/jit/xla_cpu_device.cc:41] Not creating XLA devices").harmless


def test_an_ops_name_shows_that_a_long_text_is_tensorflows():
    text = f"Failed to get convolution algorithm. {'Words. ' * 40}"
    assert told(text) is None
    assert "ALLOW_GROWTH" in told(text + "[[node conv2d/Conv2D]]").commands[0]


def test_an_error_comes_before_a_notice_and_a_notice_does_not_answer_it():
    notice = SAMPLES["tensorrt"] + "\n" + SAMPLES["cuda-libraries"] + "\n"
    assert "libdevice" in told(notice + SAMPLES["libdevice"]).problems[0].says
    beside = told(notice + "ValueError: something else")
    assert (beside.harmless, beside.answers, beside.commands) == (True, False, [])


def test_a_companion_that_is_not_installed_gets_the_version_for_that_release():
    assert told("No module named 'keras'", "2.15.1").commands == ["pip install keras==2.15.0"]
    assert told("No module named 'numpy'") is None


def test_an_unknown_error_while_a_companion_is_imported_names_that_companion():
    text = FRAME.format(r"C:\e\site-packages\tf_keras\__init__.py") + "AttributeError: unheard of"
    answer = told(text, "2.22.0")
    assert answer.commands == ["pip install tensorflow==2.22.0 tf-keras==2.22.0"]
    assert not answer.problems[0].measured and not answer.certain


@pytest.mark.parametrize(
    "symptom",
    list(messages.symptoms(PAIRS)),
    ids=lambda s: f"{s.pair.tensorflow}-{s.pair.package}-{s.pair.version}",
)
def test_a_failed_pairs_own_log_is_answered_for_its_package(symptom):
    pair = symptom.pair
    answer = told(f"{pair.result.log}\n{pair.result.type}: {pair.result.message}", pair.tensorflow)
    assert answer.problems[0].packages == (pair.package,)
    assert pair.version in answer.problems[0].says and answer.problems[0].measured


def test_no_offered_version_was_seen_to_fail_and_only_what_ran_is_called_measured():
    for tensorflow in SUITE.matrix.stable[-20:]:
        for package in FACTS.companions.listed:
            if fit := FACTS.fit(Target(tensorflow), package):
                version = fit.requirements[0].partition("==")[2]
                pair = FACTS.companions.pair(tensorflow, package, version)
                assert pair is None or pair.works
                ran = pair is not None or FACTS.release_day(tensorflow).get(package) == version
                assert fit.measured == ran and fit.measured != ("not measured" in fit.basis)


def test_the_exported_rules_find_the_samples_and_keep_to_what_javascript_has():
    rules = explaining.exported(SUITE)
    for name, sample in SAMPLES.items():
        assert any(rule["name"] == name and re.search(rule["pattern"], sample) for rule in rules)
    assert not [rule for rule in rules if re.search(r"\(\?[Pixs]", rule["pattern"])]


def test_numpys_own_error_is_not_blamed_on_a_package_that_the_text_does_not_name(monkeypatch):
    error = "numpy.core.umath failed to import"
    failed = Result(outcome="exception", type="ImportError", message=error)
    pair = replace(PAIRS[0], package="ml-dtypes", version="0.1.0", result=failed)
    symptom = messages.Symptom(pair, error, "ml_dtypes")
    monkeypatch.setattr(messages, "symptoms_in", lambda *_: [symptom])
    assert explaining.blamed(FACTS, f"ImportError: {error}") == ()
    assert explaining.blamed(FACTS, f"import ml_dtypes\nImportError: {error}") == ("ml-dtypes",)


def test_the_error_of_a_numpy_that_another_companion_brought_is_numpys():
    failed = next(pair for pair in PAIRS if pair.package == "numpy" and not pair.works)
    installed = {"numpy": failed.version}
    bringing = replace(failed, package="ml-dtypes", version="9.0", installed=installed)
    assert [one.pair.package for one in messages.symptoms([failed, bringing])] == ["numpy"] * 2
    assert [one.pair.package for one in messages.symptoms([bringing])] == ["ml-dtypes"]
