"""Builds one image per lock, named by its content, and leaves no credential behind."""

import contextlib
import io
import os
import secrets
import tarfile
import threading
from collections.abc import Callable, Mapping
from pathlib import Path

import docker
from docker.errors import DockerException, ImageNotFound
from requests import RequestException

from tfrepro.envs import index, installers
from tfrepro.envs.locks import Lock
from tfrepro.model.places import Device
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


class Images:
    def __init__(self, api: docker.APIClient, find: Callable[[str], Path]) -> None:
        self._api, self._find = api, find
        self._building = threading.Lock()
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
        files = self.recipe(lock.place.device) | {f"matrix/locks/{lock.name}.txt": lock.text}
        base = self.base_id()
        tag = f"{REPOSITORY}:{lock.name}-{digest(base, sorted(files.items()))}"
        with self._building:
            if not self._api.images(tag, quiet=True):
                reporter.note(f"building the image for {lock.place}")
                # Tagged, so that removing the build stage spares the stage that all builds share.
                self._build(lock, files, f"{REPOSITORY}:tools-{digest(base)}", {}, "tools")
                self._build_with_secrets(lock, files, tag)
        return tag

    def _build_with_secrets(self, lock: Lock, files: dict[str, str], tag: str) -> None:
        build_id = secrets.token_hex(8)
        arguments = {
            "BUILD_ID": build_id,
            "TF_VERSION": lock.place.tensorflow,
            "INDEX_URL": index.configured_url() or "",
            "CONDA_CHANNEL": settings.conda_channel(),
            "IMPORT_MAY_FAIL": "" if lock.place.is_release_day else "1",
        }
        if bundle := settings.ca_bundle():
            files = files | {"ca-bundle.crt": bundle.read_text(encoding="utf-8", errors="replace")}
        try:
            self._build(lock, files, tag, arguments, None)
        finally:
            # The engine keeps the build stage as an untagged image, with those settings in it.
            remove_build_stages(self._api, f"{_STAGE_LABEL}={build_id}")

    def _build(
        self,
        lock: Lock,
        files: Mapping[str, str],
        tag: str,
        arguments: Mapping[str, str],
        target: str | None,
    ) -> None:
        processes.check()
        proxies = {name: os.environ[name] for name in _PROXIES if name in os.environ}
        output: list[str] = []
        step: list[str] = []  # the container of the step that is running

        def cancel() -> None:
            self._api.kill(step[-1])

        with processes.on_stop(cancel):
            for event in self._api.build(
                fileobj=_archive(files),
                custom_context=True,
                tag=tag,
                target=target,
                buildargs={"BASE_IMAGE": self.base, **proxies, **arguments},
                network_mode=settings.build_network(),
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


def remove_all(api: docker.APIClient, wanted: Callable[[str], bool]) -> int:
    """Remove the images whose tag is `wanted` and that no container uses. Returns how many."""
    remove_build_stages(api)
    removed = 0
    for image in api.images(REPOSITORY):
        for name in image["RepoTags"] or []:
            repository, _, tag = name.partition(":")
            if repository == REPOSITORY and wanted(tag):
                with contextlib.suppress(*ENGINE_ERRORS):
                    api.remove_image(name)
                    removed += 1
    return removed
