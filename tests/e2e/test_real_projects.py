"""What only TensorFlow's own test runner, or a real container, can show."""

import pytest

from tfrepro.envs import containers
from tfrepro.util.errors import CannotRun

pytestmark = pytest.mark.e2e

TEST = """\
import tensorflow as tf
class Sums(tf.test.TestCase):
    def test_it(self):
        self.assertAllEqual(tf.add(1, 1), {})
if __name__ == "__main__":
    tf.test.main()
"""


def test_tf_test_main_gives_the_tests_own_result(real, tmp_path):
    for name, expected in {"passes": 2, "fails": 3}.items():
        (tmp_path / f"{name}.py").write_text(TEST.format(expected))
    cells = real("run", *tmp_path.iterdir(), "--tf", "2.2.0", "--json").cells
    assert cells["passes"]["outcome"] == "ok"
    assert cells["fails"]["exception"]["type"] == "AssertionError"
    assert "Arrays are not equal" in cells["fails"]["exception"]["message"]


@pytest.mark.docker
def test_a_librarys_tests_with_files_and_arguments_in_a_container(real, tmp_path, unavailable):
    try:
        containers.connect()
    except CannotRun as error:
        unavailable("docker", error.cause)
    library = tmp_path / "library"
    (library / "tests").mkdir(parents=True)
    (library / "setup.py").write_text("from setuptools import setup\nsetup(py_modules=['own'])")
    (library / "own.py").write_text("SIZE = 3_000_000")
    (library / "tests/test_own.py").write_text(
        "import os, own\n"
        "def test_size(): assert os.path.getsize('data.bin') == own.SIZE\n"
        "def test_aborts(): os.abort()\n"
        "def test_fails(): assert own.SIZE == 0\n"
        "def test_unchosen(): pass\n"
    )
    (tmp_path / "data.bin").write_bytes(bytes(3_000_000))
    flags = ["--with", library, "--files", tmp_path / "data.bin", "--backend", "docker", "--json"]
    words = ["--pytest", library / "tests", "--tf", "2.2.0", *flags, "--", "-k", "not unchosen"]
    cells = real("run", *words, code=1).cells
    assert {name.rpartition("::")[2]: cell["outcome"] for name, cell in cells.items()} == {
        "test_size": "ok",
        "test_aborts": "signal",
        "test_fails": "exception",
    }
