"""The innermost cause of an error, an API that is missing, and a log without its quoted code."""

import pytest

from tfrepro.model import logs
from tfrepro.model.observations import Result

ROLL = "shift and axis must have the same size"
ARGUMENTS = "\n\nArguments received by Mixer.call():\n  • rows=tf.Tensor(shape=(4, 5))"


def in_keras_3(message, layer="Mixer"):
    return (
        f"Exception encountered when calling {layer}.call().\n\n\x1b[1m{message}\x1b[0m{ARGUMENTS}"
    )


def in_keras_2(message):
    return (
        f'Exception encountered when calling layer "mixer" (type Mixer).\n\n{message}\n\n'
        "Call arguments received:\n  • rows=tf.Tensor(shape=(4, 5))"
    )


def in_user_code(message):
    frame = '    File "./s.py", line 6, in call  *\n        return roll(rows)\n'
    return f"in user code:\n\n{frame}\n    ValueError: " + message.replace("\n", "\n    ")


@pytest.mark.parametrize(
    "message",
    [
        f"{{{{function_node __wrapped__Roll_device_/job:localhost}}}} {ROLL} [Op:Roll]",
        in_keras_3(f"{{{{function_node __wrapped__Roll}}}} {ROLL} [Op:Roll]"),
        in_keras_3(in_keras_3(ROLL), "Sequential"),
        in_keras_3(f"Could not automatically infer the output shape. Error encountered:\n\n{ROLL}"),
        repr(in_keras_3(ROLL)),
        " ".join(in_keras_3(ROLL).split()),
        in_keras_2(ROLL),
        in_keras_2(in_user_code(ROLL)),
        in_user_code(in_keras_2(ROLL)),
        f"Error when deserializing class 'A' using config={{}}.\n\nException encountered: {ROLL}",
        f"Error when computing loss for output 'mse'. Received target shape (4, 2).\n{ROLL}",
        f"Restoring from checkpoint failed. Original error:\n\n{ROLL}\n\t [[node save]]",
        f'{ROLL}\n\nStack trace for op definition: \nFile "./a.py", line 8, in f\n\n\t [[node a]]',
        f"{ROLL}\nIndices of first 2 different values:\n[[0 0]\n [0 1]]",
        f"Tried to convert 'x' to a tensor and failed. Error: {ROLL}",
    ],
)
def test_an_error_is_known_by_its_innermost_cause(message):
    assert logs.core(message) == ROLL
    assert logs.signature("ValueError", message) == logs.signature("ValueError", ROLL)


def test_one_wrapper_does_not_make_two_errors_the_same():
    other = in_keras_3("ConcatOp : Dimension 1 in both shapes must be equal")
    assert logs.signature("ValueError", in_keras_3(ROLL)) != logs.signature("ValueError", other)


def test_a_wrapper_that_was_pasted_alone_is_kept():
    wrapper = "Exception encountered when calling Mixer.call()."
    assert logs.core(wrapper) == logs.core(f"{wrapper}\n\n") == wrapper


@pytest.mark.parametrize(
    "message",
    [
        in_keras_3(ROLL),
        in_keras_2(ROLL),
        f"Exception encountered when calling Mixer.call().\n\n{ROLL}",
        f"Error when deserializing class 'A' using config={{}}.\n\nException encountered: {ROLL}",
        f"Error when computing loss for output 'mse'.\n{ROLL}",
    ],
)
def test_a_pasted_traceback_is_read_through_the_wrapper(message):
    pasted = f"Traceback (most recent call last):\nValueError: {message}\n\nPlease help."
    assert logs.core(logs.first_failure(pasted).message) == ROLL


def raised(kind, message, *library_functions):
    frames = ['  File "./s.py", line 3, in <module>\n    use()\n    ^^^\n']
    frames += [f'  File "<env>/k.py", line 9, in {f}\n    go()\n' for f in library_functions]
    log = f"Traceback (most recent call last):\n{''.join(frames)}{kind}: {message}\n"
    return Result(outcome="exception", type=kind, message=message, log=log)


NO_OPS = "module 'keras' has no attribute 'ops'"


@pytest.mark.parametrize(
    "result",
    [
        raised("AttributeError", NO_OPS),
        raised("AttributeError", NO_OPS, "__getattr__"),
        raised("AttributeError", in_user_code(NO_OPS), "error_handler", "autograph_call"),
        raised("AttributeError", "'Functional' object has no attribute 'export'"),
        raised("ImportError", "cannot import name 'ops' from 'keras' (<env>/keras/__init__.py)"),
        raised("ModuleNotFoundError", "No module named 'keras.ops'"),
        raised("TypeError", "save() got an unexpected keyword argument 'zipped'", "error_handler"),
        raised("ValueError", "Unrecognized keyword arguments passed to Dense: {}", "__init__"),
    ],
)
def test_an_api_that_the_script_asks_for_is_missing(result):
    assert logs.missing_api(result) == logs.core(result.message)


@pytest.mark.parametrize(
    "result",
    [
        raised("AttributeError", NO_OPS, "fit"),
        raised("AttributeError", "module 'numpy' has no attribute 'object'", "<module>"),
        raised("AttributeError", "module 'functools' has no attribute 'cache'"),
        raised("AttributeError", "'NoneType' object has no attribute 'shape'"),
        raised("AttributeError", "'SymbolicTensor' object has no attribute 'numpy'"),
        raised("AttributeError", "'str' object has no attribute 'removeprefix'"),
        raised("ValueError", ROLL),
        Result(outcome="not-run", message="No module named 'jax'"),
    ],
)
def test_other_failures_are_no_missing_api(result):
    assert logs.missing_api(result) is None


@pytest.mark.parametrize(
    "log",
    [
        '  File "./QUOTED.py", line 3, in QUOTED\n    QUOTED()\n    ^^^^^^\nValueError: kept',
        '  File "<env>/k.py", line 3, in f\n    f(\n        QUOTED)\nValueError: kept',
        '  File "<string>", line 3, in f\nValueError: kept',
        '    File "./s.py", line 6, in f  *\n        QUOTED()\n\n    ValueError: kept',
        "    ./s.py:8 f  *\n        QUOTED()\n    <env>/k.py:5 g\n        QUOTED\n\n    kept",
        '    File "./s.py", line 6, in f\n      QUOTED()\nNode: kept',
        ">>>  File ./s.py, line 4, in f\n>>>    QUOTED()\nkept",
        '  |   File "./s.py", line 2, in f\n  |     QUOTED()\n  | ValueError: kept',
        "./s.py:3: UserWarning: kept\n  warn(QUOTED)\n",
        "<env>/k.py:3: UserWarning: first\nkept\n  warn(QUOTED)\n",
        "./s.py:12:0: note: kept\n    return QUOTED(x)\n^\n",
        "____ test_a ____\n\n    def test_a():\n        QUOTED\n>       assert QUOTED\nE   kept",
        "./s.py:3: printed by the script\n  kept\n",
    ],
)
def test_quoted_source_goes_and_the_rest_stays(log):
    left = logs.without_source(log)
    assert "QUOTED" not in left and "kept" in left
