"""Settings that come from environment variables. docs/commands.md lists them."""

import os
import re
from pathlib import Path

import platformdirs

from tfrepro.util.errors import BadInput

GIB = 1 << 30
_CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "CURL_CA_BUNDLE")


def cache_folder() -> Path:
    chosen = os.environ.get("TFREPRO_CACHE") or platformdirs.user_cache_dir("tfrepro")
    return Path(chosen).expanduser().resolve()


def cache_budget() -> int:
    return _size("TFREPRO_CACHE_BUDGET", 10 * GIB)


def memory_limit(device: str) -> int:
    return _size("TFREPRO_MEMORY", (16 if device == "gpu" else 4) * GIB)


def conda_channel() -> str:
    return os.environ.get("TFREPRO_CONDA_CHANNEL") or "conda-forge"


def base_image() -> str | None:
    return os.environ.get("TFREPRO_BASE_IMAGE") or None


def build_network() -> str | None:
    return os.environ.get("TFREPRO_BUILD_NETWORK") or None


def site_url() -> str | None:
    return os.environ.get("TFREPRO_SITE_URL") or None


def ca_bundle() -> Path | None:
    for name in _CA_VARIABLES:
        if value := os.environ.get(name):
            if not Path(value).is_file():
                raise BadInput(f"{name} names {value}, which is not a file", "Correct or unset it.")
            return Path(value)
    return None


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _size(name: str, default: int) -> int:
    text = os.environ.get(name, "").strip()
    if not text:
        return default
    found = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([kmgt])(?:i?b)?", text, re.IGNORECASE)
    if not found:
        raise BadInput(
            f"{name}={text} is not a size", "Give a number and a unit, as in 500M or 8G."
        )
    return int(float(found[1]) * (1 << 10 * ("kmgt".index(found[2].lower()) + 1)))
