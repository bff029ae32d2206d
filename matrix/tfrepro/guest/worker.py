"""Runs scripts inside an environment. Executed, never imported: standard library, Python 3.7.

Three processes take part, so that nothing a script does can reach the next one:

    server     reads JSON requests on stdin and writes JSON events on stdout. With `preload` it
               imports TensorFlow once. It ends everything below it when stdin closes.
    monitor    one per request. Collects output, enforces limits, and ends leftover processes.
    script     runs the source as `__main__`.

Before a request, the server may be sent the files that go beside its script, piece by piece.

It is one file because a container receives it as the argument of `python -c`.
"""

from __future__ import annotations

import sys

if not getattr(sys.flags, "safe_path", False):
    del sys.path[0]  # this folder's module names must not shadow the standard library's

import ast
import atexit
import binascii
import contextlib
import ctypes
import faulthandler
import fcntl
import gc
import json
import os
import platform
import select
import shutil
import signal
import socket
import struct
import sysconfig
import tempfile
import threading
import time
import types
from typing import Any, Dict, NoReturn

Message = Dict[str, Any]

LINUX = sys.platform == "linux"
HEAD, TAIL = 16 << 10, 48 << 10
TICK = 0.25
QUIET_TICKS = 4  # a script that has used no CPU for this many ticks gives its core back
PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000
MS_RDONLY, MS_REMOUNT, MS_BIND, MS_REC, MS_PRIVATE = 1, 32, 4096, 16384, 1 << 18
SIOCSIFFLAGS, IFF_UP = 0x8914, 1

libc = ctypes.CDLL(None)


def send(fd: int, message: Message) -> None:
    write_all(fd, json.dumps(message).encode() + b"\n")


def write_all(fd: int, data: bytes) -> None:
    with contextlib.suppress(OSError):  # the reader has gone, and its watcher will end this process
        while data:
            data = data[os.write(fd, data) :]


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


def describe_environment() -> Message:
    packages = {}
    for entry in sorted(os.listdir(sysconfig.get_paths()["purelib"]), key=str.lower):
        if entry.endswith(".dist-info"):
            name, _, version = entry[: -len(".dist-info")].rpartition("-")
            packages[name.lower().replace("_", "-").replace(".", "-")] = version
    # The kernel puts idle tunnel devices in every namespace; they are down and have no route.
    routes = []
    with contextlib.suppress(OSError), open("/proc/net/route") as file:
        routes = [line.split()[0] for line in file][1:] or ["lo"]
    return {
        "python": platform.python_version(),
        "platform": f"{sys.platform}-{platform.machine()}",
        "packages": packages,
        "network": "loopback" if set(routes) == {"lo"} else "host",
    }


def preload() -> bool:
    try:
        import tensorflow

        tensorflow.keras.layers  # noqa: B018  (Keras loads on first use)
    except Exception:
        return False
    gc.freeze()  # spares every fork the collection, and so the copying, of these objects
    return True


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


def enter(folder: str) -> None:
    os.chdir(folder)
    os.environ.update(HOME=folder, TMPDIR=folder, PWD=folder)
    tempfile.tempdir = None


def receive(piece: Message, scratch: str, failures: dict[str, str]) -> None:
    """Add to a file of a bundle. A failure is told to the scripts that need the bundle."""
    path = os.path.join(scratch, piece["bundle"], piece["file"])
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "ab") as file:
            file.write(binascii.a2b_base64(piece["data"]))
        os.chmod(path, piece["mode"])
    except OSError as error:
        failures[piece["bundle"]] = f"{piece['file']} could not be copied: {error.strerror}"


def furnish(request: Message) -> None:
    """Make the script's folder. Forks share a bundle, so each gets a copy."""
    folder = request["folder"]
    bundle = os.path.join(os.path.dirname(folder), request["bundle"])
    if request["failure"]:
        raise OSError(request["failure"])
    if not request["bundle"]:
        os.mkdir(folder)
    elif request["preloaded"]:
        shutil.copytree(bundle, folder)
    else:
        os.rename(bundle, folder)
    enter(folder)
    for name in request["folders"]:
        os.makedirs(name, exist_ok=True)
    with open(request["name"], "w", encoding="utf-8") as file:
        file.write(request["source"])
    for name, target in request["links"]:
        with contextlib.suppress(FileExistsError):
            os.symlink(target, name)


def serve(config: Message) -> tuple[Message, int]:
    """The server. Returns only in a new monitor, with its request and the pipe for its events."""
    requests, events = os.dup(0), os.dup(1)
    if config["isolate"]:
        isolate(config.get("shared", []))
    scratch = os.path.realpath(tempfile.mkdtemp(prefix="tfrepro-"))
    enter(scratch)
    null = os.open(os.devnull, os.O_RDWR)
    for fd in (0, 1, 2):
        os.dup2(null, fd)
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    preloaded = config["preload"] and preload()
    send(events, {"event": "ready", "preloaded": preloaded, **describe_environment()})

    monitors: dict[int, tuple[int, int]] = {}  # pipe: (pid, request id)
    buffers = {requests: b""}
    failures: dict[str, str] = {}
    while True:
        for fd in select.select(list(buffers), [], [])[0]:
            data = os.read(fd, 1 << 20)
            *lines, buffers[fd] = (buffers[fd] + data).split(b"\n")
            if fd != requests:
                write_all(events, b"".join(line + b"\n" for line in lines))
                if not data:
                    pid, number = monitors.pop(fd)
                    del buffers[fd]
                    os.close(fd)
                    if os.waitpid(pid, 0)[1] != 0:
                        end_descendants(spare=[pid for pid, _ in monitors.values()])
                        send(events, {"event": "lost", "id": number})
                continue
            if not data:
                shut_down([pid for pid, _ in monitors.values()], list(monitors), scratch)
            for request in map(json.loads, lines):
                if "file" in request:
                    receive(request, scratch, failures)
                    continue
                reading, writing = os.pipe()
                pid = os.fork()
                if pid == 0:
                    for other in (*buffers, events, reading):
                        os.close(other)
                    folder = os.path.join(scratch, str(request["id"]))
                    request.update(
                        folder=folder,
                        preloaded=preloaded,
                        failure=failures.get(request["bundle"]),
                        shared=config.get("shared", []),
                    )
                    return request, writing
                os.close(writing)
                monitors[reading], buffers[reading] = (pid, request["id"]), b""


def shut_down(monitors: list[int], pipes: list[int], scratch: str) -> NoReturn:
    for fd in pipes:
        os.close(fd)
    for pid in monitors:
        os.kill(pid, signal.SIGTERM)
        os.kill(pid, signal.SIGCONT)
    for pid in monitors:
        os.waitpid(pid, 0)
    end_descendants()
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


class Capped:
    """The head and the tail of a stream of any length."""

    def __init__(self) -> None:
        self.head, self.tail, self.size = b"", b"", 0

    def add(self, data: bytes) -> None:
        room = HEAD - len(self.head)
        self.head += data[:room]
        self.tail = (self.tail + data[room:][-TAIL:])[-TAIL:]
        self.size += len(data)

    def text(self) -> str:
        dropped = self.size - len(self.head) - len(self.tail)
        gap = f"\n[... {dropped} bytes left out ...]\n".encode() if dropped else b""
        return (self.head + gap + self.tail).decode(errors="replace")


def monitor(request: Message, events: int) -> int:
    """Returns only in the script's process, with the pipe for its report."""
    furnish(request)
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    output, output_end = os.pipe()
    report, report_end = os.pipe()
    journal, journal_end = os.pipe()
    pid = os.fork()
    if pid == 0:
        os.setsid()
        prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        os.dup2(output_end, 1)
        os.dup2(output_end, 2)
        for fd in (output, output_end, report, journal, events):
            os.close(fd)
        watch_tests(request, journal_end)
        return report_end
    for fd in (output_end, report_end, journal_end):
        os.close(fd)
    result = Watch(request, pid, (output, report, journal), events).run()
    os.chdir("/")
    shutil.rmtree(request["folder"], ignore_errors=True)
    send(events, {"event": "done", "id": request["id"], **without_paths(result, request)})
    os._exit(0)


def watch_tests(request: Message, journal: int) -> None:
    """Load `testing.py` where it was sent, to write a line for each step of each test."""
    if not request["testing"]:
        os.close(journal)
        return
    module = sys.modules["tfrepro_testing"] = types.ModuleType("tfrepro_testing")
    exec(compile(request["testing"], "<tfrepro>", "exec"), module.__dict__)
    dumps, getpid, pid = json.dumps, os.getpid, os.getpid()  # a test may mock them

    def report(step: Message) -> None:
        if getpid() == pid:
            write_all(journal, dumps(step).encode() + b"\n")

    module.install(request, report)


def without_paths(result: Message, request: Message) -> Message:
    aliases = dict.fromkeys(request["shared"], "<env>")
    aliases.update({request["folder"]: ".", sys.base_prefix: "<python>", sys.prefix: "<env>"})
    for key in ("message", "log"):
        for path in sorted(aliases, key=len, reverse=True):
            result[key] = result.get(key, "").replace(path, aliases[path])
    return result


class Watch:
    """Follows one script's process until it has ended, and says how it did."""

    def __init__(self, request: Message, pid: int, pipes: tuple[int, ...], events: int) -> None:
        self.request, self.pid, self.events = request, pid, events
        self.log, self.report = Capped(), bytearray()
        self.sinks: dict[int, Any] = dict(zip(pipes, (self.log.add, self.report.extend, self.step)))
        self.journal, self.since = b"", time.monotonic()
        self.server = os.getppid()
        self.cpu, self.quiet = 0, 0
        self.ended_by = ""

    def run(self) -> Message:
        wakeup, wakeup_end = os.pipe()
        os.set_blocking(wakeup_end, False)
        signal.set_wakeup_fd(wakeup_end)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: self.end("not-run"))
        self.sinks[wakeup] = len
        start = tick = self.since = time.monotonic()
        while True:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            if pid:
                break
            self.read(TICK)
            if time.monotonic() - tick >= TICK and not self.ended_by:
                tick = time.monotonic()
                self.check(tick - self.since)
        seconds = time.monotonic() - start
        self.end(self.ended_by)
        with contextlib.suppress(ChildProcessError):  # the usual case: nothing was left behind
            os.waitpid(-1, os.WNOHANG)
            end_descendants()
        for _ in range(64):
            if not self.read(0):
                break
        return {**self.outcome(status), "log": self.log.text(), "seconds": seconds}

    def read(self, patience: float) -> bool:
        ready = select.select(list(self.sinks), [], [], patience)[0]
        for fd in ready:
            data = os.read(fd, 1 << 20)
            self.sinks[fd](data)
            if not data:
                del self.sinks[fd]
        return bool(ready)

    def step(self, data: bytes) -> None:
        """Pass on what the tests do as it happens, so that a crash loses none of it."""
        *lines, self.journal = (self.journal + data).split(b"\n")
        for line in lines:
            step = without_paths(json.loads(line), self.request)
            send(self.events, {"event": "test", "id": self.request["id"], **step})
            if self.request["per_test"]:
                self.since = time.monotonic()

    def check(self, elapsed: float) -> None:
        family = descendants(os.getpid())
        if os.getppid() != self.server:
            self.end("not-run")
        elif self.request["memory"] and sum(map(private_memory, family)) > self.request["memory"]:
            self.end("out-of-memory")
        elif elapsed > self.request["timeout"]:
            os.kill(self.pid, signal.SIGUSR1)  # faulthandler prints where the script is stuck
            time.sleep(0.2)
            self.end("timeout")
        elif family and self.quiet < QUIET_TICKS:
            cpu = sum(int(ticks) for fields in family.values() for ticks in fields[11:15])
            busy = cpu > self.cpu + 1 or any(f[0] in (b"R", b"D") for f in family.values())
            self.cpu, self.quiet = cpu, 0 if busy else self.quiet + 1
            if self.quiet == QUIET_TICKS:
                send(self.events, {"event": "idle", "id": self.request["id"]})

    def end(self, reason: str) -> None:
        self.ended_by = reason
        with contextlib.suppress(OSError):
            os.killpg(self.pid, signal.SIGKILL)

    def outcome(self, status: int) -> Message:
        try:
            report: Message = json.loads(self.report)
        except ValueError:
            report = {}
        if report.get("outcome", "ok") != "ok":
            return report  # the first failure counts, whatever then went wrong on the way out
        if self.ended_by == "not-run":
            return {"outcome": "not-run", "message": "the run was interrupted"}
        if self.ended_by:
            return {"outcome": self.ended_by}
        if os.WIFSIGNALED(status):
            return {"outcome": "signal", "signal": os.WTERMSIG(status)}
        if report and os.WEXITSTATUS(status) == 0:
            return report
        return {"outcome": "exit", "exit_code": os.WEXITSTATUS(status)}


def exit_is_the_last_step(error: SystemExit, path: str, source: str) -> bool:
    """True for a closing `sys.exit(main())`; false for an exit that may have skipped a check."""
    lines, entry = [], error.__traceback__
    while entry:
        if entry.tb_frame.f_code.co_filename == path:
            lines.append(entry.tb_lineno)
        entry = entry.tb_next
    last = ast.parse(source).body[-1]
    if isinstance(last, ast.If) and "__main__" in ast.dump(last.test):
        last = last.body[-1]
    return isinstance(last, (ast.Expr, ast.Raise)) and len(lines) == 1 and lines[0] >= last.lineno


def run_script(request: Message, report: int) -> NoReturn:
    path, pid = os.path.abspath(request["name"]), os.getpid()
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed()  # forks must not share one random stream
    try:
        code = compile(request["source"], path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        reason = f"Python {platform.python_version()} cannot parse the script: {error}"
        send(report, {"outcome": "not-run", "message": reason})
        os._exit(1)
    module = types.ModuleType("__main__")
    module.__file__ = path
    sys.modules["__worker__"], sys.modules["__main__"] = sys.modules["__main__"], module
    sys.argv = [path, *request["arguments"]]
    sys.path.insert(0, os.path.dirname(path))
    # The script may change any module, so hold on to what the report needs.
    dumps, getpid, leave = json.dumps, os.getpid, os._exit
    status = 0
    result: Message = {"outcome": "ok"}
    try:
        exec(code, module.__dict__)
    except SystemExit as error:
        status = error.code if isinstance(error.code, int) else int(error.code is not None)
        if not isinstance(error.code, (int, type(None))):
            print(error.code, file=sys.stderr)
        if status or not exit_is_the_last_step(error, path, request["source"]):
            result = {}
    except BaseException as error:
        status, message = 1, Capped()
        with contextlib.suppress(Exception):
            message.add(str(error).encode(errors="replace"))
        result = {"outcome": "exception", "type": type(error).__name__, "message": message.text()}
        frames = error.__traceback__.tb_next if error.__traceback__ else None
        sys.__excepthook__(type(error), error.with_traceback(frames), frames)
    if result and getpid() == pid:  # a fork of the script may get here too
        write_all(report, dumps(result).encode())
    if not request["preloaded"]:
        raise SystemExit(status)
    # What an exit does, less the slow teardown of TensorFlow's modules.
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    module.__dict__.clear()  # runs the destructors of the script's own objects
    gc.collect()
    leave(status)


def main() -> None:
    request, events = serve(json.loads(sys.argv[1]))
    try:
        report = monitor(request, events)
    except OSError as error:
        reason = f"the script could not be started: {error}"
        send(
            events, {"event": "done", "id": request["id"], "outcome": "not-run", "message": reason}
        )
        os._exit(0)
    run_script(request, report)


if __name__ == "__main__":
    main()
