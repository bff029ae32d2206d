"""What `explain` leads with for errors that no repro has, from the whole paste to the words."""

import pytest

from support.pairs import fixed_pairs  # noqa: F401
from support.project import ROOT
from tfrepro.explain import operation, wording
from tfrepro.explain.index import Knowledge
from tfrepro.installs.facts import Facts
from tfrepro.results.advice import Reader
from tfrepro.results.suite import Suite

pytestmark = pytest.mark.usefixtures("fixed_pairs")
KNOWN = Knowledge(Suite(ROOT))


def frame(path, python="3.10"):
    return f'  File "/e/lib/python{python}/site-packages/{path}.py", line 3, in f\n    g()\n'


def said(text, tensorflow=None):
    explained = operation.explain(KNOWN, text, Reader(tensorflow=tensorflow))
    return " ".join(wording.text(explained, "FILE").split())


@pytest.mark.parametrize(
    ("text", "start", "fix"),
    [
        (
            "AttributeError: module 'tensorflow' has no attribute 'gfile'",
            "The code was written for TensorFlow 1",
            "+ tensorflow.compat.v1.gfile",
        ),
        (
            "'tensorflow' has no attribute 'ConfigProto'",
            "The code was written for TensorFlow 1",
            "+ tensorflow.compat.v1.ConfigProto",
        ),
        (
            "AttributeError: module 'tensorflow.compat.v1' has no attribute 'contrib'",
            "The code was written for TensorFlow 1",
            "fit, save and load were not measured",
        ),
        (
            frame("pixellib/model") + "ModuleNotFoundError: No module named 'keras.engine'",
            "The library pixellib was written for TensorFlow 2.12 or older",
            "pip install tensorflow==2.12.1",
        ),
        (
            "ModuleNotFoundError: No module named 'tensorflow.keras.layers.experimental'",
            "The code was written for Keras 2",
            "pip install tensorflow==2.15.1",
        ),
        (
            frame("tensorflow_core/a", "3.7") + "module 'tensorflow.keras.layers' has no "
            "attribute 'MultiHeadAttention'",
            "Your TensorFlow is too old",
            "came with 2.4.0",
        ),
        (
            "AttributeError: module 'tensorflow.keras.layers' has no attribute 'Dnese'",
            "No measured release has",
            "misspelt",
        ),
        (
            "AttributeError: module 'tensorflow' has no attribute 'function'",
            "Your TensorFlow or Keras is probably too old",
            "tfrepro doctor",
        ),
        (
            frame("keras/backend") + "AttributeError: module 'tensorflow' has no attribute 'zz'",
            "The separate `keras` package",
            "tensorflow.keras",
        ),
        (
            "from tensorflow.models.rnn import seq2seq\nNo module named 'tensorflow.models'",
            "No measured release has tensorflow.models.rnn.seq2seq.",
            "written for an old version",
        ),
        (
            "from tensorflow.models.rnn import seq2seq\nImportError: No module named models.rnn",
            "No measured release has tensorflow.models.rnn.seq2seq.",
            "written for an old version",
        ),
        (
            "2023-04-01 07:20:51.624315: I tensorflow/core/common_runtime/executor.cc:1197] "
            "Executor start aborting (this does not indicate an error and you can ignore this "
            "message): INVALID_ARGUMENT: You must feed a value for placeholder tensor 'P/_3' with "
            "dtype int32 and shape [60000]\n\t [[{{node P/_3}}]]",
            "Lines that are marked I",
            "TF_CPP_MIN_LOG_LEVEL",
        ),
        ("ImportError: No module named keras.models", "The Python that runs", "pip install keras"),
        ("ValueError: Unknown layer: Functional", "The model was probably saved by a newer", "2.3"),
        (
            "InvalidArgumentError: indices[0] = 5 is not in [0, 1)\n [[{{node pose/GatherV2}}]]",
            "An index is outside the tensor",
            "tf.shape",
        ),
        (
            "NotFoundError: ops/tf_sampling_so.so: undefined symbol: _ZN10tensorflow8internal",
            "A compiled op was built for another TensorFlow",
            "get_compile_flags",
        ),
        (
            "TF-TRT Warning: no TensorRT\nValueError: Can't load save_path when it is None.",
            "No checkpoint was found",
            "latest_checkpoint",
        ),
        (
            "TypeError: Using a `tf.Tensor` as a Python `bool` is not allowed.",
            "Possible cause: A tensor in a graph",
            "tensor-as-bool, a possible match",
        ),
    ],
)
def test_the_cause_comes_first_and_then_what_to_do(text, start, fix):
    assert said(text).startswith(start)
    assert fix in said(text)


def test_an_array_of_numpy_is_not_taken_for_tensorflows_namesake():
    assert said("'numpy.ndarray' object has no attribute 'eval'").startswith("Nothing matched")


def test_only_a_release_that_works_today_is_offered():
    working = [install.tensorflow for install in KNOWN.working()]
    assert "2.15.1" in working and "2.4.4" not in working
    lost_after_2_0 = "module 'tensorflow.python.framework.common_shapes' has no attribute 'rank'"
    assert "tensorflow==2." not in said(lost_after_2_0)


def test_the_release_that_a_companion_found_is_the_readers():
    text = "requires TensorFlow version >= 2.18; Detected an installation of version 2.15.1."
    assert operation.explain(KNOWN, text).reader.tensorflow == "2.15.1"


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        (frame("keras/src/engine/training"), "2.13.0", "2.15.1"),
        (frame("keras/engine/training", "3.11"), "2.12.0", "2.12.1"),
        (frame("tensorflow_core/a", "3.7"), "2.0.0", "2.1.4"),
    ],
)
def test_the_paths_of_a_traceback_show_which_releases_it_can_be(text, first, last):
    shown = Facts(KNOWN.suite).releases_shown(text)
    assert (shown[0], shown[-1]) == (first, last)


@pytest.mark.parametrize(
    "warning",
    [
        "AttributeError: 'MessageFactory' object has no attribute 'GetPrototype'",
        "W nvptx_compiler.cc:70] Can't find libdevice directory ${CUDA_DIR}/nvvm/libdevice.",
        "RuntimeWarning: numpy.dtype size changed, may indicate binary incompatibility.",
        "WARNING:tensorflow:5 out of the last 5 calls to <f> triggered tf.function retracing.",
    ],
)
def test_a_warning_before_a_traceback_is_not_taken_for_its_cause(warning):
    log = f"{warning}\nTraceback (most recent call last):\n{frame('tensorflow/a')}"
    assert said(log + "KeyError: 'boxes'").startswith("Nothing matched")
    gone = "AttributeError: module 'tensorflow' has no attribute 'placeholder'"
    assert said(log + gone).startswith("The code was written for TensorFlow 1")


def test_the_log_before_an_error_of_the_machine_gives_its_cause():
    log = "Loaded runtime CuDNN library: 8.0.5 but source was compiled with: 8.1.0.\n"
    error = "Traceback (most recent call last):\nUnknownError: Failed to get convolution algorithm."
    assert said(log + error) == said(log)


def test_an_error_on_the_line_of_a_message_to_ignore_is_still_answered():
    notice = "I a.cc:1] (you can ignore this message): INVALID_ARGUMENT: You must feed a value "
    error = "AttributeError: module 'tensorflow' has no attribute 'gfile'"
    assert said(notice + error).startswith("The code was written for TensorFlow 1")
