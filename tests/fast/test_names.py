"""The committed index of names, and what `api` and `explain` say from it."""

import pytest

from support.project import ROOT
from tfrepro.model.places import Place
from tfrepro.names import index_file, replacements, successors, walking
from tfrepro.names import wording as report
from tfrepro.names.questions import missing_names, open_index, question_of
from tfrepro.names.replacements import Question
from tfrepro.results import suite
from tfrepro.util.errors import BadInput

SUITE = suite.Suite(ROOT)
INDEX = open_index(SUITE)


def api(name, tensorflow=None):
    return report.document(replacements.answer(INDEX, question_of(name), tensorflow, None))


def test_the_file_is_small_and_is_written_as_it_is_read():
    text = (ROOT / index_file.FILE).read_text(encoding="utf-8")
    facts = {}
    for fact, mask in INDEX.file.facts():
        facts[fact] = facts.get(fact, 0) | mask
    assert len(text) < 5_000_000
    assert index_file.render(INDEX.axis, facts).splitlines() == text.splitlines()


def test_a_damaged_index_is_named_with_its_remedy():
    with pytest.raises(BadInput, match=r"index\.txt cannot be read"):
        index_file.File("<<<<<<< HEAD\n")


@pytest.mark.parametrize(
    ("name", "release", "state"),
    [
        ("tf.Session", "2.2.0", "absent"),
        ("tf.compat.v1.Session", "2.22.0", "exists"),
        ("tf.keras.Sequential.predict_classes", "2.2.0", "exists"),
        ("tf.keras.Sequential.predict_classes", "2.15.1", "absent"),
        ("keras.engine", "2.11.1", "exists"),
        ("keras.engine", "2.13.1", "absent"),
        ("tf.keras.Model.fit(workers=)", "2.15.1", "exists"),
        ("tf.keras.Model.fit(workers=)", "2.16.1", "absent"),
        ("tf.python.ops.gen_math_ops.no_such_thing", "2.15.1", "unknown"),
    ],
)
def test_a_name_exists_is_absent_or_is_unknown(name, release, state):
    assert api(name, release)["yours"] == state


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("tf.Session", "tf.compat.v1.Session"),
        ("tf.random_uniform", "tf.random.uniform"),
        ("tf.log", "tf.math.log"),
        ("tf.contrib", None),
    ],
)
def test_the_best_suggestion_is_public_and_current_and_each_exists_there(name, first):
    instead = api(name, "2.22.0")["instead"]
    assert instead[:1] == ([first] if first else [])
    assert all(api(other, "2.22.0")["yours"] == "exists" for other in instead)


@pytest.mark.parametrize(
    ("error", "name"),
    [
        ("module 'tensorflow' has no attribute 'placeholder'", "tensorflow.placeholder"),
        ("module 'tensorflow._api.v2.train' has no attribute 'Saver'", "tensorflow.train.Saver"),
        ("No module named 'keras.engine'", "keras.engine"),
        ("cannot import name 'np_utils' from 'keras.utils' (/x.py)", "keras.utils.np_utils"),
        ("from keras.utils import np_utils\nImportError: cannot import name np_utils", "np_utils"),
        ("tf.train.Saver()\nError: 'module' object has no attribute 'Saver'", "train.Saver"),
        ("TensorFlowTrainer.fit() got an unexpected keyword argument 'workers'", "workers"),
    ],
)
def test_a_pasted_error_is_looked_up(error, name):
    (told,) = map(report.document, missing_names(SUITE, error, "2.22.0", None))
    assert name in told["name"]
    assert told["yours"] == "absent"


@pytest.mark.parametrize(
    "error",
    [
        "module 'numpy' has no attribute 'float'",
        "'list' object has no attribute 'shape'",
        "cv2.Session()\nAttributeError: 'module' object has no attribute 'Session'",
        "from keras import layers\nImportError: cannot import name imread",
        "No module named 'tensorflow_hub'",
        "TypeError: call() got an unexpected keyword argument 'training'",
    ],
)
def test_another_librarys_error_is_not_ours(error):
    assert missing_names(SUITE, error, "2.22.0", None) == []


def test_an_attribute_that_the_class_always_had_is_not_called_absent():
    assert missing_names(SUITE, "'Model' object has no attribute 'run_eagerly'") == []


@pytest.mark.parametrize("release", ["2.16.1", "2.22.0"])
def test_two_names_that_have_since_parted_are_not_the_same_object(release):
    told = api("keras.backend.set_learning_phase", release)
    assert told["instead"] == [] and "training=True" in told["successor"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("tf.contrib.slim.conv2d", "tf-slim"),
        ("tf.contrib.nothing", "tf_upgrade_v2"),
        ("tf.placeholder", "disable_eager_execution"),
        ("keras.engine.topology", "keras.layers.Layer"),
        ("tf.keras.layers.Dense.output_shape", "layer.output"),
        ("keras.Model.fit(workers=)", "PyDataset"),
    ],
)
def test_a_lost_name_gets_what_took_it_over(name, words):
    assert words in api(name, "2.22.0")["successor"]


def test_all_that_a_successor_recommends_exists_on_the_newest_release():
    used = {name for entry in successors.listed().values() for name in entry.get("uses", ())}
    assert {api(name, "2.22.0")["yours"] for name in used} == {"exists"}


def test_walking_and_adding_overwrite_no_other_file(tmp_path):
    (theirs := tmp_path / "2.15.1.walk.gz").write_text("mine")
    with pytest.raises(BadInput, match="not a whole walk"):
        walking.walk_all(SUITE, [Place("2.15.1")], tmp_path)
    (index := tmp_path / index_file.FILE).parent.mkdir(parents=True)
    index.write_text("mine too")
    with pytest.raises(BadInput, match="cannot be read"):
        walking.add(suite.Suite(tmp_path), tmp_path)
    assert (theirs.read_text(), index.read_text()) == ("mine", "mine too")


@pytest.mark.parametrize("name", ["tf.contrib.slim", "tf.placeholder", "keras.engine.topology"])
def test_a_name_of_tensorflow_1_says_where_it_last_existed(name):
    told = api(name, "2.22.0")
    assert (told["tensorflow_1"], told["releases"], told["yours"]) == (["1.15.5"], [], "absent")


def test_a_name_that_is_unknown_somewhere_is_not_said_to_exist_nowhere():
    answer = replacements.answer(INDEX, Question("tensorflow.compat.v2.__internal__", "attribute"))
    text = "\n".join(report.lines(answer))
    assert "no measured release" not in text and "absent on" in text and "unknown on" in text


def test_a_private_attribute_of_a_public_module_is_found_by_its_name():
    (answer,) = missing_names(
        SUITE, "module 'tensorflow.compat.v2' has no attribute '__internal__'"
    )
    assert report.document(answer)["releases"][0] == "2.4.0"


def test_a_name_that_is_newer_than_the_install_says_when_it_came():
    answer = replacements.answer(INDEX, question_of("tf.compat.v2.__internal__"), "2.2.0")
    assert "It is newer than 2.2.0. It came with 2.4.0." in " ".join(report.lines(answer))
