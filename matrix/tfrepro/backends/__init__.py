"""Where scripts run. A backend turns a lock into a sandbox, and a sandbox starts workers."""

from collections.abc import Callable

from tfrepro.backends.base import Backend
from tfrepro.model import BackendName
from tfrepro.suite import Suite


def create(name: BackendName, suite: Suite, note: Callable[[str], None]) -> Backend:
    # Each is imported only when chosen: the Docker SDK is slow to load.
    if name == "docker":
        from tfrepro.backends.containers import DockerBackend

        return DockerBackend(suite, note)
    from tfrepro.backends.venv import VenvBackend

    return VenvBackend(note)
