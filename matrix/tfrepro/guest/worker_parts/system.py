"""What the worker asks of the OS: namespaces, and the processes below it."""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import os
import signal
import socket
import struct
import sys
import time
from typing import Any

LINUX = sys.platform == "linux"
PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000
MS_RDONLY, MS_REMOUNT, MS_BIND, MS_REC, MS_PRIVATE = 1, 32, 4096, 16384, 1 << 18
SIOCSIFFLAGS, IFF_UP = 0x8914, 1

libc = ctypes.CDLL(None)


def prctl(option: int, value: int) -> None:
    if LINUX:
        libc.prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def isolate(shared: list[str]) -> None:
    """Leave only loopback, and make the environment read-only, where the OS allows it."""
    if not LINUX:
        return
    uid, gid, spaces = os.getuid(), os.getgid(), CLONE_NEWNET | CLONE_NEWNS
    if libc.unshare(spaces) != 0:
        if not user_namespace_works(spaces) or libc.unshare(CLONE_NEWUSER | spaces) != 0:
            return
        map_user(uid, gid)
    raise_loopback()
    if libc.mount(None, b"/", None, MS_REC | MS_PRIVATE, None) == 0:
        for folder in map(os.fsencode, {sys.prefix, sys.base_prefix, *shared}):
            locked = os.statvfs(folder).f_flag & (os.ST_NOSUID | os.ST_NODEV)
            libc.mount(folder, folder, None, MS_BIND | MS_REC, None)
            libc.mount(None, folder, None, MS_BIND | MS_REMOUNT | MS_RDONLY | locked, None)


def user_namespace_works(spaces: int) -> bool:
    """Tried in a child, because AppArmor may grant the namespace and then deny its set-up."""
    uid, gid, pid = os.getuid(), os.getgid(), os.fork()
    if pid == 0:
        with contextlib.suppress(OSError):
            if libc.unshare(CLONE_NEWUSER | spaces) == 0:
                map_user(uid, gid)
                raise_loopback()
                os._exit(0)
        os._exit(1)
    return os.waitpid(pid, 0)[1] == 0


def map_user(uid: int, gid: int) -> None:
    maps = {"setgroups": "deny", "uid_map": f"{uid} {uid} 1", "gid_map": f"{gid} {gid} 1"}
    for name, text in maps.items():
        with open("/proc/self/" + name, "w") as file:
            file.write(text)


def raise_loopback() -> None:
    with socket.socket() as sock:
        fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def descendants(root: int, spare: Any = ()) -> dict[int, list[bytes]]:
    """The /proc stat fields, from the state on, of every process below `root`."""
    children: dict[int, dict[int, list[bytes]]] = {}
    for name in os.listdir("/proc") if LINUX else []:
        if name.isdigit() and int(name) not in spare:
            with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
                fields = file.read().rpartition(b")")[2].split()
                children.setdefault(int(fields[1]), {})[int(name)] = fields
    found: dict[int, list[bytes]] = {}
    parents = [root]
    while parents:
        family = children.pop(parents.pop(), {})
        found.update(family)
        parents.extend(family)
    return found


def private_memory(pid: int) -> int:
    with contextlib.suppress(OSError, ValueError), open(f"/proc/{pid}/statm") as file:
        resident, shared = map(int, file.read().split()[1:3])
        return (resident - shared) * os.sysconf("SC_PAGE_SIZE")
    return 0


def end_descendants(spare: Any = ()) -> None:
    """As a subreaper this process inherits orphans, so even daemons are found."""
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        found = descendants(os.getpid(), spare)
        if not found:
            return
        for pid in found:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, os.WNOHANG)
        time.sleep(0.005)
