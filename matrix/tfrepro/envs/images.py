"""Builds one image per lock, named by its content, and leaves no credential behind."""

import contextlib
import io
import json
import os
import secrets
import tarfile
import tempfile
import threading
import time
from collections.abc import Callable, Container, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import docker
from docker.errors import DockerException, ImageNotFound
from docker.utils import tar
from requests import RequestException

from tfrepro.envs import index, installers, resolving
from tfrepro.envs.locks import Lock
from tfrepro.model.places import LOCKED_PLATFORM, Device
from tfrepro.util import processes, reporter, settings
from tfrepro.util.errors import CannotRun
from tfrepro.util.text import digest

REPOSITORY = "tfrepro"
PLATFORM = "linux/amd64"
ENGINE_ERRORS = (DockerException, RequestException)
_DEFAULT_BASE = "debian:bookworm-slim"
_STAGE_LABEL = "tfrepro.build"
_HELPERS = ("image.sh", "conda.py", "probes/warm_up.py")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
_LAYER = """\
FROM {below}
USER 0:0
COPY layer.py /layer.py
COPY layer /layer
RUN {command}
USER 65534:65534
"""
_LOCAL = "-local"  # ends the tag of an image with the user's own package
_PASSING_SECONDS = 3 * 24 * 60 * 60


class Images:
    def __init__(self, api: docker.APIClient, find: Callable[[str], Path]) -> None:
        self._api, self._find = api, find
        self._building = threading.Lock()
        self._used: set[str] = set()
        self.base = settings.base_image() or _DEFAULT_BASE

    def recipe(self, device: Device) -> dict[str, str]:
        """The files of the build, by their paths in a checkout. No repro script is among them."""
        files = {f"matrix/tfrepro/guest/{name}": processes.GUEST / name for name in _HELPERS}
        files["Dockerfile"] = self._find(f"Dockerfile.{device}")
        return {name: path.read_text(encoding="utf-8") for name, path in files.items()}

    def base_id(self) -> str:
        with contextlib.suppress(ImageNotFound):
            return str(self._api.inspect_image(self.base)["Id"])
        reporter.note(f"pulling {self.base}")
        try:
            self._api.pull(self.base, platform=PLATFORM)
            return str(self._api.inspect_image(self.base)["Id"])
        except ENGINE_ERRORS as error:
            raise CannotRun(
                f"the base image {self.base} could not be pulled: {error}",
                "Set TFREPRO_BASE_IMAGE to a Debian or Ubuntu image that the engine can get.",
            ) from None

    def ensure(self, lock: Lock) -> str:
        """The image's tag, after building it if it is missing."""
        if lock.base and not self._api.images(self._whole_tag(lock), quiet=True):
            try:
                return self._layer(lock, self.ensure(lock.base))
            except installers.NoSolution:
                # It needs a source package, which only a whole build has the tools for.
                if lock.wheels_only:
                    raise
        tag = self._whole_tag(lock)
        with self._missing(lock, tag) as missing:
            if missing:
                if folder := index.local_folder():
                    raise CannotRun(
                        f"an image's build cannot reach the index in {folder}",
                        "Serve that folder over HTTP, or use --backend venv.",
                    )
                # Tagged, so that removing the build stage spares the stage that all builds share.
                tools = f"{REPOSITORY}:tools-{digest(self.base_id())}"
                self._build(lock, _archive(self._files(lock)), tools, self._arguments(), "tools")
                self._build_with_secrets(lock, self._files(lock), tag)
        return tag

    def _files(self, lock: Lock) -> dict[str, str]:
        return self.recipe(lock.place.device) | {f"matrix/locks/{lock.name}.txt": lock.text}

    def _whole_tag(self, lock: Lock) -> str:
        files = sorted(self._files(lock).items())
        return f"{REPOSITORY}:{lock.name}-{digest(self.base_id(), files)}"

    def _arguments(self) -> dict[str, str]:
        proxies = {name: os.environ[name] for name in _PROXIES if name in os.environ}
        return {"BASE_IMAGE": self.base, **proxies}

    @contextlib.contextmanager
    def _missing(self, lock: Lock, tag: str) -> Iterator[bool]:
        """Whether the block has to build the image. Builds take turns."""
        with self._building:
            self._used.add(tag)
            missing = not self._api.images(tag, quiet=True)
            if missing:
                remove_passing(self._api, time.time() - _PASSING_SECONDS, self._used)
                reporter.note(f"building the image for {lock.place}")
            yield missing

    def _layer(self, lock: Lock, below: str) -> str:
        """Add wheels that are unpacked here. The build has no network and runs none of them."""
        if not lock.added and not lock.removed:
            return below
        script = (processes.GUEST / "layer.py").read_text(encoding="utf-8")
        site = f"/opt/tfrepro/env/lib/python{lock.python}/site-packages"
        command = ["/opt/tfrepro/python/bin/python", "-I", "/layer.py", "/layer", site]
        recipe = _LAYER.format(below=below, command=json.dumps([*command, *lock.removed]))
        local = _LOCAL if any(" @ file:" in key for key in lock.added) else ""
        tag = f"{REPOSITORY}:{lock.name}-{digest(recipe, script, lock.text)}{local}"
        with self._missing(lock, tag) as missing:
            if missing:
                with tempfile.TemporaryDirectory(prefix="tfrepro-") as scratch:
                    _unpack(lock, Path(scratch))
                    Path(scratch, "Dockerfile").write_text(recipe, encoding="utf-8")
                    Path(scratch, "layer.py").write_text(script, encoding="utf-8")
                    with tempfile.TemporaryFile() as context:
                        tar(Path(scratch), fileobj=context)
                        self._build(lock, context, tag, None, None)
        return tag

    def _build_with_secrets(self, lock: Lock, files: dict[str, str], tag: str) -> None:
        build_id = secrets.token_hex(8)
        arguments = {
            **self._arguments(),
            "BUILD_ID": build_id,
            "TF_VERSION": lock.place.tensorflow,
            "INDEX_URL": index.configured_url() or "",
            "CONDA_CHANNEL": settings.conda_channel(),
            "IMPORT_MAY_FAIL": "" if lock.place.is_release_day else "1",
        }
        if bundle := settings.ca_bundle():
            files = files | {"ca-bundle.crt": bundle.read_text(encoding="utf-8", errors="replace")}
        try:
            self._build(lock, _archive(files), tag, arguments, None)
        finally:
            # The engine keeps the build stage as an untagged image, with those settings in it.
            remove_build_stages(self._api, f"{_STAGE_LABEL}={build_id}")

    def _build(
        self,
        lock: Lock,
        context: IO[bytes],
        tag: str,
        arguments: Mapping[str, str] | None,
        target: str | None,
    ) -> None:
        """With no `arguments`, it gets no network and no proxy either."""
        processes.check()
        output: list[str] = []
        step: list[str] = []  # the container of the step that is running

        def cancel() -> None:
            self._api.kill(step[-1])

        with processes.on_stop(cancel):
            for event in self._api.build(
                fileobj=context,
                custom_context=True,
                tag=tag,
                target=target,
                buildargs=dict(arguments or {}),
                network_mode=settings.build_network() if arguments else "none",
                use_config_proxy=bool(arguments),
                platform=PLATFORM,
                rm=True,
                forcerm=True,
                decode=True,
            ):
                line = event.get("stream", "")
                if line.startswith(" ---> Running in "):
                    step.append(line.split()[-1])
                elif not line.startswith(("Step ", " ---> ", "Removing intermediate")):
                    output.append(line)
                processes.check()
                if "error" in event:
                    text = "".join(output)[-3000:].strip() + "\n" + event["error"][:200]
                    error = installers.failure(f"build the image for {lock.place}", text)
                    hint = "If builds have no network here, set TFREPRO_BUILD_NETWORK=host."
                    raise CannotRun(error.cause, f"{error.remedy} {hint}")


def _unpack(lock: Lock, folder: Path) -> None:
    (folder / "layer").mkdir()
    (folder / "added.txt").write_text("".join(lock.added.values()), encoding="utf-8")
    installers.uv(
        f"fetch the wheels for {lock.place}",
        *("pip", "sync", folder / "added.txt", f"--target={folder / 'layer'}", "--link-mode=copy"),
        *("--require-hashes", "--only-binary=:all:", "--allow-empty-requirements"),
        *resolving.foreign_target(lock.python, LOCKED_PLATFORM),
    )


def _archive(files: Mapping[str, str]) -> io.BytesIO:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    buffer.seek(0)
    return buffer


def remove_build_stages(api: docker.APIClient, label: str = _STAGE_LABEL) -> None:
    with contextlib.suppress(*ENGINE_ERRORS):
        for image in api.images(quiet=True, filters={"dangling": True, "label": label}):
            api.remove_image(image, force=True)


def remove_passing(api: docker.APIClient, before: float, spared: Container[str]) -> None:
    """Remove the older images of nightlies and of users' packages, which are seldom used twice."""

    def passing(tag: str) -> bool:
        return (".dev" in tag or tag.endswith(_LOCAL)) and f"{REPOSITORY}:{tag}" not in spared

    _remove(api, [image for image in api.images(REPOSITORY) if image["Created"] < before], passing)


def remove_all(api: docker.APIClient, wanted: Callable[[str], bool]) -> int:
    """Remove the images whose tag is `wanted` and that no container uses. Returns how many."""
    remove_build_stages(api)
    return _remove(api, api.images(REPOSITORY), wanted)


def _remove(api: docker.APIClient, images: list[Any], wanted: Callable[[str], bool]) -> int:
    removed = 0
    for image in images:
        for name in image["RepoTags"] or []:
            repository, _, tag = name.partition(":")
            if repository == REPOSITORY and wanted(tag):
                with contextlib.suppress(*ENGINE_ERRORS):
                    api.remove_image(name)
                    removed += 1
    return removed
