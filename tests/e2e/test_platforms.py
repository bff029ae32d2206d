"""The default set resolves, from the real index, for every platform that TensorFlow has."""

import pytest

from support.project import ROOT
from tfrepro.envs import platforms
from tfrepro.envs.resolving import Resolution
from tfrepro.model.places import Place
from tfrepro.results import suite
from tfrepro.run.places import default_for

pytestmark = pytest.mark.e2e


@pytest.mark.parametrize("platform", platforms.TARGETS)
def test_the_default_set_resolves_with_nothing_to_compile(real, monkeypatch, platform):
    monkeypatch.setenv("TFREPRO_CACHE", str(real.cache))
    found = suite.find(ROOT)
    versions = default_for(found.matrix, platform)
    assert len(versions) >= 2 and ("2.2.0" in versions) == platform.endswith("x86_64")
    for version in versions + ["2.16.2", "2.17.0"] * (platform == "linux-aarch64"):
        place = Place(version, platform=platform)
        lock = found.locks.get(place)
        again = Resolution(place=place, python=lock.python, requirements=[], preferred=lock.text)
        assert set(again.sources()) <= {"absl-py", "termcolor", "wrapt"}
