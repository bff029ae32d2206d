"""The cache of interpreters and environments: built once, shared safely, kept within a budget.

Its folder may hold other things too. Only what tfrepro made is ever counted or removed.
"""

import contextlib
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from tfrepro.envs import installers
from tfrepro.util import processes, settings
from tfrepro.util.errors import CannotRun

KINDS = ("envs", "pythons")
_READY = ".tfrepro-ready"  # written last and removed first; its time is the entry's last use
# The rest of what tfrepro makes in the cache, and can make again.
_LEFTOVERS = {
    "logs": r".+-2\.\d+\.[\w.]+-[0-9a-f]{6}\.log",
    "reads": r"[0-9a-f]{16}\.json",
    "reductions": r"[0-9a-f]{16}",
    "wheels": r"[0-9a-f]{16}",
}
_LARGEST_DOWNLOADS = ("tensorflow", "tensorflow-cpu", "tensorflow-gpu", "tf-nightly")


@contextlib.contextmanager
def guard(name: str, *, shared: bool = False, wait: bool = True) -> Iterator[bool]:
    """Hold a lock that the OS drops if this process dies. Yields whether it was obtained.

    This is flock itself, because filelock's plain locks cannot be shared.
    """
    import fcntl  # absent on Windows, where the commands that only read still work

    path = settings.cache_folder() / "guards" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        while True:
            try:
                fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
                obtained = True
            except BlockingIOError:
                obtained = False
            if obtained or not wait:
                break
            processes.check()
            time.sleep(0.05)
        yield obtained


@contextlib.contextmanager
def entry(
    kind: str,
    name: str,
    *,
    size: int,
    install: Callable[[Path], None],
    finish: Callable[[Path], None] = lambda _: None,
) -> Iterator[Path]:
    """A complete folder with a `bin/python`, which nothing evicts until the block ends.

    `size` is a generous guess. Installs take turns, so that the budget holds; `finish` does not.
    """
    folder = settings.cache_folder() / kind / name
    if os.path.lexists(folder) and not _is_ours(folder):
        raise CannotRun(
            f"{folder} is in the way, and tfrepro did not make it",
            "Move it, or point TFREPRO_CACHE at a folder of its own.",
        )
    with guard(f"{name}.use", shared=True):
        with guard(f"{name}.build"):
            if not is_ready(folder):
                try:
                    with guard("install"):
                        _remove(folder)
                        folder.parent.mkdir(parents=True, exist_ok=True)
                        used = make_room(size)
                        install(folder)
                        # Bytecode and downloads may double it. Many overlays are far smaller.
                        _ledger().write_text(str(used + min(size, 2 * disk_usage(folder))))
                    finish(folder)
                except BaseException:
                    _remove(folder)
                    raise
            (folder / _READY).touch()
        yield folder


def is_ready(folder: Path) -> bool:
    return (folder / _READY).exists() and (folder / "bin/python").exists()


def _is_ours(folder: Path) -> bool:
    """The guard of its build is made before an entry is, so even a half-built one has that."""
    built = settings.cache_folder() / "guards" / f"{folder.name}.build"
    return built.exists() or (folder / _READY).exists()


def entries() -> list[Path]:
    """Half-built entries first, then the least recently used."""

    def last_use(folder: Path) -> float:
        with contextlib.suppress(OSError):
            return (folder / _READY).stat().st_mtime
        return 0

    root = settings.cache_folder()
    found = (path for kind in KINDS for path in root.glob(f"{kind}/*"))
    return sorted(filter(_is_ours, found), key=last_use)


def _leftovers() -> Iterator[Path]:
    for kind, pattern in _LEFTOVERS.items():
        found = settings.cache_folder().glob(f"{kind}/*")
        yield from (path for path in found if re.fullmatch(pattern, path.name))


def clear_leftovers() -> None:
    for path in list(_leftovers()):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)


def usage() -> int:
    """Bytes of all that tfrepro keeps in the cache and can remove."""
    downloads = (installers.downloads() / name for name in ("uv", "conda", "cuda-kernels"))
    return disk_usage(*entries(), *downloads, *_leftovers())


def evict(folder: Path) -> bool:
    """Remove an entry unless a run is using it."""
    with guard(f"{folder.name}.use", wait=False) as unused:
        if unused:
            _remove(folder)
    return unused


def _remove(folder: Path) -> None:
    (folder / _READY).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)


def disk_usage(*folders: Path) -> int:
    """Bytes under the folders. uv links environments to its downloads: such files count once."""
    sizes = {}
    pending = list(map(str, folders))
    while pending:
        with contextlib.suppress(OSError), os.scandir(pending.pop()) as listing:
            for item in listing:
                if (inode := item.inode()) not in sizes:
                    sizes[inode] = item.stat(follow_symlinks=False).st_blocks * 512
                if item.is_dir(follow_symlinks=False):
                    pending.append(item.path)
    return sum(sizes.values())


def _ledger() -> Path:
    """An upper bound of `usage`, which walks every file and so waits until that is the budget."""
    return settings.cache_folder() / "guards/usage"


def make_room(needed: int) -> int:
    """Evict until `needed` more bytes fit the budget and the disk. Hold the install guard.

    Returns at least what is then used.
    """
    root = settings.cache_folder()
    budget = settings.cache_budget()
    try:
        used = int(_ledger().read_text())
    except (OSError, ValueError):
        used = budget + 1

    def excess() -> int:
        return max(used + needed - budget, needed - shutil.disk_usage(root).free)

    if excess() > 0:
        used = usage()
    while excess() > 0:
        goal, evicted = excess() + budget // 10, False  # or the next install would be back here
        for folder in entries():
            size = disk_usage(folder)
            if evict(folder):
                goal, evicted = goal - size, True
            if goal <= 0:
                break
        # What is still installed keeps its own links to these files. Small packages are worth
        # keeping for the next environment, until nothing else is left to remove.
        clear_downloads(*(_LARGEST_DOWNLOADS if evicted else ()))
        used = usage()
        if not evicted:
            break
    _ledger().write_text(str(used + needed))
    return used


def trim() -> None:
    """Return to the budget after a run, whose environments in use may have exceeded it."""
    with guard("install", wait=False) as obtained:
        if obtained:
            make_room(0)


def clear_downloads(*packages: str) -> None:
    for name in ("conda/repodata", "conda/packages"):
        shutil.rmtree(installers.downloads() / name, ignore_errors=True)
    if (installers.downloads() / "uv/CACHEDIR.TAG").exists():  # uv's own mark
        installers.uv("clear the downloads", "cache", "clean", *packages)
