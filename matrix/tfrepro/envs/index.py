"""The user's package index: where it is, and which TensorFlow wheels it has."""

import configparser
import contextlib
import os
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

import platformdirs
from packaging.tags import Tag
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from tfrepro.model.places import version_key
from tfrepro.util import settings
from tfrepro.util.errors import CannotRun
from tfrepro.util.scrubbing import redact
from tfrepro.util.text import one_line

NIGHTLY = "tf-nightly"
UNREACHABLE_REMEDY = (
    "Check the network, or set UV_DEFAULT_INDEX (or PIP_INDEX_URL) and SSL_CERT_FILE. "
    "Environments that are already built work offline."
)


@dataclass(frozen=True)
class Wheel:
    tags: frozenset[Tag]
    uploaded: date | None


def configured_url() -> str | None:
    """The index that uv or pip would use, or None for their default."""
    names = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL")
    candidates = [*(os.environ.get(name) for name in names), *_from_uv(), *_from_pip()]
    return next(filter(None, candidates), None)


def _from_uv() -> Iterator[str | None]:
    user = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    for path in (os.environ.get("UV_CONFIG_FILE"), user / "uv/uv.toml", "/etc/uv/uv.toml"):
        with contextlib.suppress(OSError, ValueError):
            config = tomllib.loads(Path(path or "").read_text(encoding="utf-8"))
            yield from (item.get("url") for item in config.get("index", []) if item.get("default"))
            yield config.get("index-url") or config.get("pip", {}).get("index-url")


def _from_pip() -> Iterator[str | None]:
    paths = [
        *(Path(folder, "pip.conf") for folder in ("/etc/xdg/pip", "/etc", Path.home() / ".pip")),
        Path.home() / ".config/pip/pip.conf",
        platformdirs.user_config_path("pip") / "pip.conf",
        Path(sys.prefix, "pip.conf"),
        Path(os.environ.get("PIP_CONFIG_FILE", "")),
    ]
    config = configparser.RawConfigParser()
    with contextlib.suppress(configparser.Error, UnicodeError):
        config.read(paths, encoding="utf-8")
    for section in ("install", "global"):
        yield config.get(section, "index-url", fallback=None)


@cache
def wheels(distribution: str) -> dict[str, list[Wheel]]:
    """The wheels of each version from 2.0 on, less the yanked ones."""
    # Imported here because a run of locked releases never asks the index, and starts faster.
    import pypi_simple
    import requests
    from urllib3.util import Retry

    url = configured_url() or pypi_simple.PYPI_SIMPLE_ENDPOINT
    session = requests.Session()
    session.verify = str(settings.ca_bundle() or "") or True
    retries = Retry(
        total=2,
        backoff_factor=0.5,
        status_forcelist=(429, 500, 502, 503, 504),
        respect_retry_after_header=False,
    )
    for scheme in ("http://", "https://"):
        session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retries))
    try:
        with pypi_simple.PyPISimple(url, session=session) as client:
            files = client.get_project_page(distribution, timeout=20).packages
    except pypi_simple.NoSuchProjectError:
        return {}
    except (
        requests.RequestException,
        ValueError,
        pypi_simple.UnsupportedRepoVersionError,
    ) as error:
        cause = f"the package index {url} could not be reached: {one_line(str(error), 300)}"
        raise CannotRun(redact(cause), UNREACHABLE_REMEDY) from None
    found: dict[str, list[Wheel]] = {}
    for file in files:
        with contextlib.suppress(InvalidWheelFilename):
            _, version, _, tags = parse_wheel_filename(file.filename)
            if version.major >= 2 and not file.is_yanked:
                uploaded = file.upload_time.date() if file.upload_time else None
                found.setdefault(str(version), []).append(Wheel(tags, uploaded))
    return found


def versions(nightly: bool) -> list[str]:
    """A `releases.Lookup`."""
    distribution = NIGHTLY if nightly else "tensorflow"
    if not wheels(distribution):
        raise CannotRun(f"the package index has no {distribution}", UNREACHABLE_REMEDY)
    found = wheels(distribution)
    # A night's Linux build may fail or come late, and `nightly` should still name one that runs.
    on_linux = [
        v for v in found if any(map(is_locked_platform, (t for w in found[v] for t in w.tags)))
    ]
    return on_linux if nightly and on_linux else list(found)


def keras_days() -> dict[str, date]:
    """Each stable Keras, and the day of its last wheel. With no upload times, that is today."""
    return {
        version: max((wheel.uploaded for wheel in files if wheel.uploaded), default=date.today())
        for version, files in wheels("keras").items()
        if not version_key(version).is_prerelease
    }


def is_locked_platform(tag: Tag) -> bool:
    return tag.platform.startswith("manylinux") and tag.platform.endswith("_x86_64")


def release_day(version: str) -> date | None:
    """The day of the release's last wheel, if the index tells upload times."""
    names = [NIGHTLY] if version_key(version).is_devrelease else ["tensorflow", "tensorflow-cpu"]
    days = [w.uploaded for name in names for w in wheels(name).get(version, []) if w.uploaded]
    return max(days, default=None)
