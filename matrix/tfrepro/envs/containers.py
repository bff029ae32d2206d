"""Scripts in Docker containers: one locked-down container for each."""

import contextlib
import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import docker
from docker.errors import NotFound
from docker.types import DeviceRequest, LogConfig
from docker.utils import kwargs_from_env
from docker.utils.socket import frames_iter

from tfrepro.envs.backends import script_variables
from tfrepro.envs.images import ENGINE_ERRORS, Images
from tfrepro.envs.locks import Lock
from tfrepro.model.places import DEVICES, LOCKED_PLATFORM, Device, Place
from tfrepro.util import processes, settings
from tfrepro.util.errors import CannotRun
from tfrepro.util.text import digest, one_line

LABEL = "tfrepro.worker"
_PROCESSES = 4096  # threads count, and TensorFlow starts several for each core
_STDOUT = 1


def connect() -> docker.APIClient:
    try:
        return docker.APIClient(version="auto", timeout=900, max_pool_size=128, **kwargs_from_env())
    except ENGINE_ERRORS as error:
        raise CannotRun(
            f"no Docker engine answers: {one_line(str(error), 200)}",
            "Start Docker or set DOCKER_HOST, or use --backend venv.",
        ) from None


@contextlib.contextmanager
def _engine_errors() -> Iterator[None]:
    try:
        yield
    except ENGINE_ERRORS as error:
        processes.check()
        cause = one_line(str(getattr(error, "explanation", None) or error), 400)
        raise CannotRun(f"Docker failed: {cause}", "`tfrepro doctor` checks the engine.") from None


class DockerBackend:
    platform = LOCKED_PLATFORM

    def __init__(self, find: Callable[[str], Path]) -> None:
        self._find = find
        self._has_gpu = False

    @cached_property
    def _api(self) -> docker.APIClient:
        return connect()

    @cached_property
    def _images(self) -> Images:
        return Images(self._api, self._find)

    def identity(self, device: Device) -> str:
        return self._recipes

    @cached_property
    def _recipes(self) -> str:
        with _engine_errors():
            return digest(self._images.base_id(), *map(self._images.recipe, DEVICES))

    def require(self, place: Place) -> None:
        _ = self._recipes
        if place.device == "gpu" and not self._has_gpu:
            try:
                # Cheaper than finding out after a build of several gigabytes.
                Container(self._api, self._images.base, ["cat"], {}, "gpu", with_card=True).close()
            except CannotRun as error:
                raise CannotRun(
                    f"no usable GPU: {error.cause}",
                    "Install the NVIDIA driver and Container Toolkit, or use --device cpu.",
                ) from None
            self._has_gpu = True

    @contextlib.contextmanager
    def open(self, lock: Lock) -> Iterator["Image"]:
        with _engine_errors():
            tag = self._images.ensure(lock)
        yield Image(self._api, tag, lock.place.device, self._has_gpu)


@dataclass(frozen=True)
class Image:
    api: docker.APIClient
    tag: str
    device: Device
    with_card: bool
    can_fork = False  # the engine's limits, and its word on memory, are per container
    limits_memory = True

    def start(self, env: Mapping[str, str], preload: bool) -> "Container":
        # Sent, not mounted or built in: that works with any engine, and rebuilds nothing.
        worker = (processes.GUEST / "worker.py").read_text(encoding="utf-8")
        command = ["python", "-c", worker, json.dumps({"isolate": False, "preload": preload})]
        env = {**script_variables(self.device), **env}
        with_card = self.with_card and self.device == "gpu"
        volumes = ["tfrepro-cuda-kernels:/opt/tfrepro/kernels"] if with_card else []
        return Container(self.api, self.tag, command, env, self.device, with_card, volumes)


class Container:
    """It ends when its stdin closes and the engine then removes it, even after `kill -9` here."""

    def __init__(
        self,
        api: docker.APIClient,
        image: str,
        command: list[str],
        env: Mapping[str, str],
        device: Device,
        with_card: bool,
        volumes: Sequence[str] = (),
    ) -> None:
        self._api = api
        self._stderr = b""
        self._created = int(time.time())
        memory = settings.memory_limit(device)
        with _engine_errors():
            limits = api.create_host_config(
                auto_remove=True,
                init=True,  # as process 1, an abort would be reported as a segfault
                network_mode="none",
                read_only=True,
                cap_drop=["ALL"],
                security_opt=["no-new-privileges"],
                mem_limit=memory,
                memswap_limit=memory,
                pids_limit=_PROCESSES,
                shm_size="512m",
                tmpfs={"/tmp": "rw,exec,nosuid,nodev,mode=1777"},
                log_config=LogConfig(type="none"),
                device_requests=[DeviceRequest(count=-1, capabilities=[["gpu"]])] * with_card,
                binds=list(volumes),
            )
            self._id = api.create_container(
                image,
                command,
                user="65534:65534",
                environment=dict(env),
                stdin_open=True,
                labels={LABEL: ""},
                host_config=limits,
                use_config_proxy=False,
            )["Id"]
            try:
                streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
                self._socket: Any = api.attach_socket(self._id, streams)
                api.start(self._id)
            except BaseException:
                self._remove()
                raise

    def send(self, data: bytes) -> None:
        getattr(self._socket, "_sock", self._socket).sendall(data)

    def receive(self) -> Iterator[bytes]:
        for stream, data in frames_iter(self._socket, tty=False):
            if stream == _STDOUT:
                yield data
            else:
                self._stderr = (self._stderr + data)[-4000:]

    def hang_up(self) -> None:
        with contextlib.suppress(*ENGINE_ERRORS):
            self._api.kill(self._id)

    def close(self) -> None:
        self._remove()
        with contextlib.suppress(OSError, ValueError):
            getattr(self._socket, "_response", self._socket).close()

    def _remove(self) -> None:
        for _ in range(200):  # refused while the engine's own removal is under way
            try:
                self._api.remove_container(self._id, force=True)
                return
            except NotFound:
                return
            except ENGINE_ERRORS:
                time.sleep(0.05)

    def errors(self) -> str:
        return self._stderr.decode(errors="replace").strip()

    def ran_out_of_memory(self) -> bool:
        # Older engines set OOMKilled only once the container has ended, and by then it is gone.
        with contextlib.suppress(*ENGINE_ERRORS):
            if self._api.inspect_container(self._id)["State"]["OOMKilled"]:
                return True
        with contextlib.suppress(*ENGINE_ERRORS):
            window = {"since": self._created - 60, "until": int(time.time()) + 2}
            kind = {"container": self._id, "event": "oom"}
            return any(self._api.events(filters=kind, decode=True, **window))
        return False
