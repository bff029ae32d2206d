"""The user's package index: where it is, and which files it has."""

import configparser
import contextlib
import os
import re
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import platformdirs
from packaging.tags import Tag
from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename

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
class File:
    version: str
    tags: frozenset[Tag]
    """Empty for a source package."""
    uploaded: date | None
    yanked: bool


def configured_url() -> str | None:
    """The index that uv or pip would use, or None for their default."""
    names = ["UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"]
    if os.environ.get("PIP_NO_INDEX", "").lower() in ("1", "true", "yes", "on"):
        names.insert(2, "PIP_FIND_LINKS")
    candidates = [*(os.environ.get(name) for name in names), *_from_uv(), *_from_pip()]
    url = next(filter(None, candidates), None)
    is_path = url and not re.match(r"[a-z]+:", url, re.IGNORECASE)
    return Path(url).expanduser().resolve().as_uri() if url and is_path else url


def local_folder() -> Path | None:
    """The index, if it is a folder on this machine."""
    url = urlsplit(configured_url() or "")
    return Path(unquote(url.path)) if url.scheme == "file" else None


def is_flat(folder: Path) -> bool:
    """Whether it holds the files themselves, as `pip download` leaves them."""
    return any(folder.glob("*.whl"))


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
def wheels(distribution: str) -> dict[str, list[File]]:
    """The wheels of each version from 2.0 on, less the yanked ones."""
    found: dict[str, list[File]] = {}
    for file in files(distribution):
        if file.tags and version_key(file.version).major >= 2 and not file.yanked:
            found.setdefault(file.version, []).append(file)
    return found


def has_upload_times(distribution: str) -> bool:
    return any(file.uploaded for found in wheels(distribution).values() for file in found)


def files(distribution: str) -> list[File]:
    """Every wheel and source package that the index has of a distribution."""
    folder, found = local_folder(), []
    listed = _in_folder(folder, distribution) if folder else _on_server(distribution)
    for filename, uploaded, yanked in listed:
        with contextlib.suppress(ValueError):
            if filename.endswith(".whl"):
                name, version, _, tags = parse_wheel_filename(filename)
            else:
                (name, version), tags = parse_sdist_filename(filename), frozenset()
            if name == canonicalize_name(distribution):
                found.append(File(str(version), tags, uploaded, yanked))
    return found


def _in_folder(folder: Path, distribution: str) -> list[tuple[str, date | None, bool]]:
    import pypi_simple

    if not folder.is_dir():
        raise CannotRun(f"the package index {folder} is not a folder", UNREACHABLE_REMEDY)
    if is_flat(folder):
        return [(path.name, None, False) for path in folder.iterdir()]
    page = folder / distribution / "index.html"
    if not page.is_file():
        return []
    listed = pypi_simple.ProjectPage.from_html(distribution, page.read_bytes()).packages
    return [(file.filename, None, file.is_yanked) for file in listed]


def _on_server(distribution: str) -> list[tuple[str, date | None, bool]]:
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
            listed = client.get_project_page(distribution, timeout=20).packages
    except pypi_simple.NoSuchProjectError:
        return []
    except (
        requests.RequestException,
        ValueError,
        pypi_simple.UnsupportedRepoVersionError,
    ) as error:
        cause = f"the package index {url} could not be reached: {one_line(str(error), 300)}"
        raise CannotRun(redact(cause), UNREACHABLE_REMEDY) from None
    return [(f.filename, f.upload_time and f.upload_time.date(), f.is_yanked) for f in listed]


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
        version: max((wheel.uploaded for wheel in found if wheel.uploaded), default=date.today())
        for version, found in wheels("keras").items()
        if not version_key(version).is_prerelease
    }


def is_locked_platform(tag: Tag) -> bool:
    return tag.platform.startswith("manylinux") and tag.platform.endswith("_x86_64")


def release_day(version: str) -> date | None:
    """The day of the release's last wheel, if the index tells upload times."""
    names = [NIGHTLY] if version_key(version).is_devrelease else ["tensorflow", "tensorflow-cpu"]
    days = [w.uploaded for name in names for w in wheels(name).get(version, []) if w.uploaded]
    return max(days, default=None)
