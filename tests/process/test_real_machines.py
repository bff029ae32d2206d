"""The machines that people have: a relocated Python, a driver off the usual path, Docker contexts.

The driver is a stub and TensorFlow a fake, so nothing here says how a real card behaves.
"""

import contextlib
import hashlib
import json
import shlex
import socketserver
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import stub_driver
from support.project import finish

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it relies on Linux's loader")

# Just enough for the probe to pass, if the driver loads under the scripts' variables.
PROBED = {
    "tensorflow/__init__.py": """
import ctypes, keras
from unittest.mock import MagicMock
__version__ = "2.3.1"
config, device, ones, nn = MagicMock(), MagicMock(), MagicMock(), MagicMock()
config.experimental.list_physical_devices = lambda kind: [ctypes.CDLL("libcuda.so.1")]
right = MagicMock(device="GPU:0")
right.numpy().__eq__ = lambda *_: right
matmul = nn.conv2d = lambda *_: right
function = lambda body: body
""",
    "tensorflow/python/client/device_lib.py": """
from types import SimpleNamespace
list_local_devices = lambda: [SimpleNamespace(device_type="GPU", physical_device_desc="name: Stub")]
""",
}
RANGES = '[[rules]]\ndevice = "gpu"\nreleases = "<2.3"\ncards = "<8.0"\n[releases]'


@pytest.fixture
def with_card(project, index, tmp_path):
    """2.3.1 passes the probe, and the releases before 2.3 cannot use the card."""
    tag = index.projects["tensorflow"][0]["filename"].split("-", 2)[2].removesuffix(".whl")
    index.add("tensorflow", "2.3.1", "2020-05-10", PROBED, ["keras<4"], tag)
    project.edit("matrix/matrix.toml", "[releases]", RANGES)
    driver = stub_driver.build(tmp_path / "driver")
    project.env |= {
        "LD_LIBRARY_PATH": f"{tmp_path / 'another-cuda'}:{driver}",
        "DOCKER_HOST": f"unix://{tmp_path}/absent.sock",
    }
    for name in ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"):
        project.env.pop(name, None)
    return project


def test_scripts_keep_the_drivers_folder_and_the_choice_of_cards(with_card, tmp_path):
    with_card.write("show.py", "import json, os\nprint(json.dumps(dict(os.environ)))")
    command = ("run", "show.py", "--tf", "2.3.1", "--device", "gpu", "--json")
    chosen = {
        "STUB_CARDS": "7.5 9.0",
        "CUDA_VISIBLE_DEVICES": "1",
        "CUDA_DEVICE_ORDER": "PCI_BUS_ID",
    }
    seen = json.loads(with_card(*command, **chosen).cells["show"]["log"])
    assert seen["LD_LIBRARY_PATH"].endswith(f":{tmp_path / 'driver'}")
    assert "another-cuda" not in seen["LD_LIBRARY_PATH"]
    assert (seen["CUDA_VISIBLE_DEVICES"], seen["CUDA_DEVICE_ORDER"]) == ("1", "PCI_BUS_ID")

    def reused(**changed):
        return with_card(*command, **chosen | changed).cells["show"]["cached"]

    assert reused()
    assert not reused(STUB_CARDS="7.5 8.6")
    assert not reused(LD_LIBRARY_PATH=str(stub_driver.build(tmp_path / "newer", "560.2")))


@pytest.mark.parametrize(
    ("env", "reason"),
    [
        ({}, "needs compute capability <8.0, and Stub 9.0 has 9.0"),
        ({"CUDA_VISIBLE_DEVICES": ""}, "CUDA_VISIBLE_DEVICES='' names no card"),
        ({"STUB_CARDS": "mismatch"}, "cuInit gave CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"),
        ({"STUB_CARDS": "crash"}, "the driver crashed"),
    ],
)
def test_a_card_that_cannot_be_used_is_refused_before_any_download(with_card, index, env, reason):
    run = with_card("run", "--tf", "2.2.0", "--device", "gpu", code=3, **env)
    assert reason in " ".join(run.out.split())
    assert index.requests == []


def test_doctor_names_the_card_and_its_releases(with_card):
    out = " ".join(with_card("doctor", "--device", "gpu").out.split())
    assert "Stub 9.0 (compute capability 9.0, 16 GiB, driver 550.1) Its releases: 2.3.0." in out


def test_doctor_reads_a_folder_of_wheels(project, index, tmp_path):
    for name in index.files:
        project.write(f"wheels/{name}", index.files[name])
    offline = {
        "UV_DEFAULT_INDEX": (project.root / "wheels").as_uri(),
        "DOCKER_HOST": f"unix://{tmp_path}/absent.sock",
    }
    out = " ".join(project("doctor", **offline).out.split())
    assert "package index yes 6 TensorFlow 2 versions; it gives no upload times" in out


def test_a_release_that_the_card_cannot_run_leaves_the_schedule_green(with_card):
    gpu = ("--gpu-shards", "2", "--gpu-tf", "2.2.0,2.3.1", "--gpu-results", "gpu-plan")
    jobs = with_card("ci", "plan", "--results", "plan", "--tf", "latest", *gpu).json["gpu"]
    for job in jobs:
        with_card("run", *shlex.split(job["args"]), "--results", job["name"])
    with_card("merge", "gpu-plan", "gpu-1", "gpu-2", "--results", "merged")
    report = with_card("ci", "report", "--results", "merged", "--junit", "junit.xml").out
    assert "2 cells on a GPU with 2.2.0: this card cannot run this release" in report
    junit = ElementTree.parse(with_card.root / "junit.xml").getroot()
    assert [junit.get(count) for count in ("tests", "skipped", "errors")] == ["4", "2", "0"]
    with_card("merge", "gpu-plan", "gpu-1", "--results", "lost", code=3)


def test_a_python_that_cannot_start_without_its_library_path(project, tmp_path):
    """As setup-python's on a self-hosted runner, whose libpython is not where it was built for."""
    library = tmp_path / "lib/libmoved.so"
    stub_driver.compile_c("int moved(void) { return 0; }", library, "-shared", "-fPIC")
    source = f"""
        #include <unistd.h>
        int moved(void);
        int main(int count, char **words) {{
          words[0] = {json.dumps(sys.executable)};
          return moved() + execv(words[0], words);
        }}"""
    python = stub_driver.compile_c(source, tmp_path / "python", f"-L{library.parent}", "-lmoved")
    assert subprocess.run([python, "-V"], env={}, capture_output=True).returncode == 127

    start = f"import runpy, sys; sys.executable = {str(python)!r}; "
    start += "runpy.run_module('tfrepro', run_name='__main__')"
    process = subprocess.Popen(
        [python, "-c", start, "run", "--json"],
        cwd=project.root,
        env=project.env | {"LD_LIBRARY_PATH": str(library.parent)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    assert {cell["expected"] for cell in finish(process, stdin=None).cells.values()} == {True}


@contextlib.contextmanager
def engine(version):
    """Answers only what `doctor` first asks an engine. Yields its address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            known = self.path.endswith("/version")
            answer = {"ApiVersion": "1.43", "Version": version} if known else {"message": "no"}
            body = json.dumps(answer).encode()
            self.send_response(200 if known else 500)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with (
        tempfile.TemporaryDirectory() as folder,  # a socket's path must be short
        socketserver.ThreadingUnixStreamServer(f"{folder}/docker.sock", Handler) as server,
    ):
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"unix://{folder}/docker.sock"
        finally:
            server.shutdown()


def add_context(config: Path, name, host):
    folder = config / "contexts/meta" / hashlib.sha256(name.encode()).hexdigest()
    folder.mkdir(parents=True)
    meta = {"Name": name, "Metadata": {}, "Endpoints": {"docker": {"Host": host}}}
    (folder / "meta.json").write_text(json.dumps(meta) if host else "{")


def test_the_engine_is_the_one_that_docker_would_use(project, tmp_path):
    config = tmp_path / "docker"
    project.env |= {"DOCKER_CONFIG": str(config), "DOCKER_HOST": "", "DOCKER_CONTEXT": ""}

    def doctor(code=0, **env):
        return " ".join(project("doctor", "--backend", "docker", code=code, **env).out.split())

    with engine("1-colima") as colima, engine("2-rootless") as rootless:
        stopped = f"unix://{tmp_path}/absent.sock"
        hosts = {"colima": colima, "rootless": rootless, "stopped": stopped, "torn": None}
        for name, host in hosts.items():
            add_context(config, name, host)
        (config / "config.json").write_text('{"currentContext": "colima"}')
        assert "Docker engine 1-colima" in doctor()
        assert "Docker engine 2-rootless" in doctor(DOCKER_CONTEXT="rootless")
        assert "Docker engine 2-rootless" in doctor(DOCKER_HOST=rootless)
        assert "(context stopped)" in doctor(3, DOCKER_CONTEXT="stopped")
        assert "there is no Docker context 'gone'" in doctor(3, DOCKER_CONTEXT="gone")
        assert "context 'torn' is damaged" in doctor(3, DOCKER_CONTEXT="torn")
