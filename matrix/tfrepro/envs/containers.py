"""Scripts in Docker containers: one locked-down container for each."""

import contextlib
import json
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

import docker
from docker.context import ContextAPI
from docker.context.config import get_current_context_name
from docker.errors import NotFound
from docker.types import DeviceRequest, LogConfig
from docker.utils import kwargs_from_env
from docker.utils.socket import frames_iter

from tfrepro.envs import cuda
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
_CARD_QUERY = "--query-gpu=name,compute_cap,memory.total,driver_version"
_CARD_ANSWER = re.compile(r"(.+), (\d+\.\d+), (?:(\d+) MiB|\[.*\]), (\S+)")


def connect() -> docker.APIClient:
    """The engine that `docker` itself would use: DOCKER_HOST, or else the current context."""
    where = ""
    try:
        address = kwargs_from_env()
        if "base_url" not in address and (context := _context()).name != "default":
            address = {"base_url": context.Host, "tls": context.TLSConfig}
            where = f" at {context.Host} (context {context.name})"
        return docker.APIClient(version="auto", timeout=900, max_pool_size=128, **address)
    except ENGINE_ERRORS as error:
        raise CannotRun(
            f"no Docker engine answers{where}: {one_line(str(error), 200)}",
            "Start Docker, choose an engine with `docker context use` or DOCKER_HOST, "
            "or use --backend venv.",
        ) from None


def _context() -> Any:
    """A context that cannot be read is an error: the default engine may be another machine's."""
    name = os.environ.get("DOCKER_CONTEXT") or get_current_context_name() or "default"
    remedy = "Choose one that `docker context ls` lists with `docker context use`."
    try:
        context = ContextAPI.get_context(name)
    except Exception as error:  # the SDK raises nothing narrower for a damaged file
        cause = f"the Docker context {name!r} is damaged: {one_line(str(error), 200)}"
        raise CannotRun(cause, remedy) from None
    if context is None:
        raise CannotRun(f"there is no Docker context {name!r}", remedy)
    return context


def _chosen_cards() -> DeviceRequest:
    """The cards that CUDA_VISIBLE_DEVICES names. As in CUDA, the list ends at an invalid entry."""
    if cuda.VISIBLE not in os.environ:
        return DeviceRequest(count=-1, capabilities=[["gpu"]])
    entries = map(str.strip, os.environ[cuda.VISIBLE].split(","))
    cards = list(takewhile(re.compile(r"\d+|(GPU|MIG)-\S+").fullmatch, entries))
    if not cards:
        raise cuda.hidden()
    return DeviceRequest(device_ids=cards, capabilities=[["gpu"]])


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
        self._card: cuda.Card | None = None

    @cached_property
    def _api(self) -> docker.APIClient:
        return connect()

    @cached_property
    def _images(self) -> Images:
        return Images(self._api, self._find)

    def identity(self, device: Device) -> str:
        if device == "gpu":
            return f"{self._recipes} {self.card()} {os.environ.get(cuda.VISIBLE)}"
        return self._recipes

    @cached_property
    def _recipes(self) -> str:
        with _engine_errors():
            return digest(self._images.base_id(), *map(self._images.recipe, DEVICES))

    def require(self, place: Place) -> None:
        _ = self._recipes
        if place.device == "gpu":
            self.card()

    def card(self) -> cuda.Card:
        """Asked in the base image, which is cheaper than finding out after a build of gigabytes."""
        if self._card is None:
            cards = _chosen_cards()
            _ = self._recipes
            try:
                self._card = _ask_for_the_card(self._api, self._images.base, cards)
            except CannotRun as error:
                raise CannotRun(
                    f"no usable GPU: {error.cause}",
                    "Install a current NVIDIA driver and the Container Toolkit, "
                    "or use --device cpu.",
                ) from None
        return self._card

    @contextlib.contextmanager
    def open(self, lock: Lock) -> Iterator["Image"]:
        with _engine_errors():
            tag = self._images.ensure(lock)
        with_card = self._card and lock.place.device == "gpu"  # `doctor` opens one without
        yield Image(self._api, tag, lock.place.device, _chosen_cards() if with_card else None)


def _ask_for_the_card(api: docker.APIClient, image: str, cards: DeviceRequest) -> cuda.Card:
    command = ["nvidia-smi", _CARD_QUERY, "--format=csv,noheader"]
    with contextlib.closing(Container(api, image, command, {}, "gpu", cards)) as container:
        answer = b"".join(container.receive()).decode(errors="replace")
    if not (found := _CARD_ANSWER.search(answer)):
        raise CannotRun(f"nvidia-smi said: {one_line(answer + container.errors(), 300)}")
    return cuda.Card(found[1], found[2], int(found[3] or 0) << 20, found[4])


def worker_in_one_piece(preload: bool) -> list[str]:
    """Python's arguments. Sent, not mounted or built in, it suits any engine and any image."""
    parts = sorted((processes.GUEST / "worker_parts").glob("*.py"))
    sources = {path.stem: path.read_text(encoding="utf-8") for path in parts}
    config = {"isolate": False, "preload": preload, "sources": sources}
    return ["-c", (processes.GUEST / "worker.py").read_text(encoding="utf-8"), json.dumps(config)]


@dataclass(frozen=True)
class Image:
    api: docker.APIClient
    tag: str
    device: Device
    cards: DeviceRequest | None
    can_fork = False  # the engine's limits, and its word on memory, are per container
    limits_memory = True

    def start(self, env: Mapping[str, str], preload: bool) -> "Container":
        command = ["python", *worker_in_one_piece(preload)]
        env = {**script_variables(self.device), **env}
        volumes = []
        if self.cards:
            env.setdefault(
                "CUDA_DEVICE_ORDER", "PCI_BUS_ID"
            )  # so GPU:0 is the card that `card` saw
            volumes.append("tfrepro-cuda-kernels:/opt/tfrepro/kernels")
        return Container(self.api, self.tag, command, env, self.device, self.cards, volumes)


class Container:
    """It ends when its stdin closes and the engine then removes it, even after `kill -9` here."""

    def __init__(
        self,
        api: docker.APIClient,
        image: str,
        command: list[str],
        env: Mapping[str, str],
        device: Device,
        cards: DeviceRequest | None,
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
                device_requests=[cards] if cards else [],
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
