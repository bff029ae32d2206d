import pytest

from tfrepro.envs import locks
from tfrepro.model.places import Place
from tfrepro.results import suite
from tfrepro.util.errors import CannotRun


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("run dmeo", "Nearest: demo"),
        ("run demo/triger", "Nearest: demo/trigger"),
        ("run missing.py", "there is no file missing.py"),
        ("run --tf 2.1.7", "Nearest: 2.1.1, 2.1.2, 2.2.0"),
        ("run --tf lastest", "Nearest: latest"),
        ("run --tf >=9", "no release matches"),
        ("run --tf >=2.1,latest", "not a specifier set"),
        ("run --env NOVALUE", "not NAME=VALUE"),
        ("run --with tensorflow-cpu==2.1", "would mislabel"),
        ("run --with ==", "not a requirement"),
        ("run --installed nowhere/python", "there is no Python at"),
        ("run --requirements nowhere.txt", "cannot read nowhere.txt"),
        ("run --shard 4/3", "not I/N"),
        ("run --timeout nan", "not a time"),
        ("run --suite nowhere", "is not a suite"),
        ("run --results matrix/matrix.toml", "cannot use"),
        ("table --results nowhere", "no results folder"),
        ("merge nowhere --results out", "no results in nowhere"),
        ("bless", "no current results"),
        ("comment demo", "First: tfrepro run demo"),
        ("site repros", "not a tfrepro site"),
        ("explain nowhere.log", "cannot read nowhere.log"),
        ("explain -", "is empty"),
        ("bisect demo/fix --match (", "not a regex"),
        ("new demo", "exists already"),
        ("new ../up", "cannot name a repro"),
    ],
)
def test_exit_2_with_the_cause_and_no_output(project, arguments, said):
    run = project(*arguments.split(), code=2)
    assert said in run.err and run.out == ""


def test_a_bad_setting(project):
    assert "is not a size" in project("run", code=2, TFREPRO_CACHE_BUDGET="lots").err


def test_a_platform_with_no_wheel_is_sent_to_containers(project, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", project.env["UV_DEFAULT_INDEX"])
    spec = Place("2.2.0", platform="linux-riscv64")
    with pytest.raises(CannotRun, match=r"(?s)no wheel for linux-riscv64.*--backend docker.*AVX"):
        locks.Locks(project.root, suite.find(project.root).matrix).resolve(spec)


def test_the_index_password_is_not_shown(project, index):
    index.down = True
    url = index.url.replace("//", "//user:hunter2@")
    run = project("run", code=3, UV_DEFAULT_INDEX=url)
    assert "could not be reached" in " ".join(run.out.split())
    assert "hunter2" not in run.out + run.err
