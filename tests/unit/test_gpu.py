"""The rules for GPU cells, with a fake driver. No test here has run on a real GPU."""

import pytest

from support.project import ROOT
from tfrepro.envs import cuda
from tfrepro.model.observations import Result
from tfrepro.model.places import Place
from tfrepro.model.verdicts import match
from tfrepro.results import suite
from tfrepro.run import gpu, plan
from tfrepro.run.runner import Runner


@pytest.fixture
def run_on_gpu(project, monkeypatch):
    for name in ("TFREPRO_CACHE", "UV_DEFAULT_INDEX"):
        monkeypatch.setenv(name, project.env[name])
    monkeypatch.setattr(cuda, "card", lambda: cuda.Card("Card", "7.5", 16 << 30, "1"))
    found, options = suite.find(project.root), plan.Options()
    targets = plan.choose_targets(found.catalog, [], trusted=False)
    jobs = plan.make_jobs(targets, [Place("2.3.0", "gpu")], options, found)
    return lambda: Runner(found, options).run(jobs).observations


def test_a_driver_is_not_enough_when_the_probe_fails(run_on_gpu):
    results = [item.result for item in run_on_gpu()]
    assert [result.outcome for result in results] == ["not-run"] * 2
    assert "no usable GPU: the probe ended with" in results[0].message


def test_cells_record_the_probed_card_and_are_never_forked(run_on_gpu, monkeypatch):
    monkeypatch.setattr(gpu, "_run", lambda *_: Result(outcome="ok", log="gpu: Card, driver 1\n"))
    assert {(o.environment.gpu, o.mode) for o in run_on_gpu()} == {("Card, driver 1", "fresh")}


def test_the_gpu_wording_of_the_padding_error_matches():
    message = (
        "2 root error(s) found.\n  (0) Invalid argument:  Paddings must be non-negative: 0 -1\n"
    )
    result = Result(outcome="exception", type="InvalidArgumentError", message=message)
    assert match(suite.find(ROOT).catalog["negative-padding"], result).name == "negative-padding"
