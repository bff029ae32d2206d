"""The tier that runs in seconds. It stays so because no test here may start a process."""

import subprocess

import pytest


@pytest.fixture(autouse=True)
def no_subprocess(monkeypatch):
    def refuse(self, command, *_, **__):
        self._child_created = False  # read by Popen's destructor
        pytest.fail(f"a fast test started {command}; move it to tests/process")

    monkeypatch.setattr(subprocess.Popen, "__init__", refuse)
