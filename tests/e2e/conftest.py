"""Real TensorFlow releases, from the package registries."""

import os
from pathlib import Path

import pytest

from support.project import ROOT, Project


@pytest.fixture(scope="session")
def real(tmp_path_factory):
    """The real suite. TFREPRO_TEST_CACHE keeps its environments between test runs."""
    cache = os.environ.get("TFREPRO_TEST_CACHE")
    project = Project(ROOT, Path(cache) if cache else tmp_path_factory.mktemp("real"))
    yield project
    if not cache:
        project("clean")
