"""Any install can be measured: the user's own, a reporter's, another Keras, another index."""

import shutil
import subprocess
import sys
import venv
import zipfile
from io import BytesIO

import pytest

from conftest import TAG, fake_tensorflow
from support.packages import add_source, source_files
from support.servers import serve
from tfrepro.envs import platforms
from tfrepro.model.places import Place
from tfrepro.results import suite
from tfrepro.run.places import default_for
from tfrepro.util import processes

WHICH = "import tensorflow as tf, keras\nprint(tf.__version__, keras.__version__)"


def packages_of(run, case):
    return run.json["environments"][run.cells[case]["environment"]]["packages"]


def state(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


def test_another_keras_shares_tensorflow_and_leaves_nothing_of_the_first(project, index):
    shared = {"space/old.py": "", "keras.py": "__version__ = '2.1'\nlayers = 1"}
    index.add("keras", "2.1", "2020-04-20", shared, ["gone"])
    index.add("gone", "1.0", "2019-01-01", {"gone/__init__.py": ""})
    index.add("stays", "1.0", "2019-01-01", {"space/stays.py": ""})
    new = {"space/new.py": "", "keras.py": "__version__ = '3.1'\nlayers = 1"}
    index.add("keras", "3.1", "2024-06-01", new, ["extra"])
    project.edit("matrix/matrix.toml", "[releases]", 'packages = ["stays"]\n[releases]')
    project.write(
        "repros/demo/fix.py",
        """\
        import tensorflow as tf, keras, extra, space.new, space.stays, pkgutil
        print(keras.__version__, [m.name for m in pkgutil.iter_modules(space.__path__)])
        assert "gone" not in [m.name for m in pkgutil.iter_modules()]
        """,
    )
    run = project("run", "demo", "--tf", "2.3.0", "--keras", "3.1", "--json")
    assert run.cells["fix"]["log"] == "3.1 ['new', 'stays']\n"
    expected = {"extra": "2.0", "keras": "3.1", "stays": "1.0", "tensorflow": "2.3.0"}
    assert packages_of(run, "fix") == expected
    (linked,) = project.cache.glob("envs/*-on-*/lib/*/site-packages/tensorflow")
    assert linked.is_symlink() and list(linked.glob("__pycache__/*.pyc"))

    shutil.rmtree(linked.resolve().parents[3])  # the base is evicted, and the overlay is not
    again = project("run", "demo/fix", "--tf", "2.3.0", "--keras", "3.1", "--json", "--no-cache")
    assert again.cells["fix"]["outcome"] == "ok"


def test_a_pin_gets_what_it_needs_even_where_tensorflow_rules_that_out(project, index):
    index.add("greedy", "1.0", "2020-01-01", {"greedy.py": ""}, ["keras>=4", "tensorflow>=2.9"])
    run = project("run", "demo/fix", "--tf", "2.3.0", "--with", "greedy==1.0", "--json")
    assert packages_of(run, "fix") == {"greedy": "1.0", "keras": "4.0", "tensorflow": "2.3.0"}


def test_a_pin_of_the_full_build_takes_the_place_of_tensorflow_cpu(project, index, monkeypatch):
    index.add("tensorflow-cpu", "2.3.0", "2020-05-01", fake_tensorflow("2.3.0"), ["keras"], TAG)
    project.edit("matrix/matrix.toml", '= "tensorflow"', '= "tensorflow-cpu"')
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
    monkeypatch.setenv("TFREPRO_CACHE", str(project.cache))
    locks = suite.find(project.root).locks
    assert "tensorflow-cpu" in locks.get(Place("2.3.0", pins=("extra",))).pins
    full = locks.get(Place("2.3.0", pins=("extra", "tensorflow==2.3.0")))
    assert full.pins.keys() == {"extra", "keras", "tensorflow"}
    assert [name.partition("=")[0] for name in full.added] == ["extra"]  # the build is shared


def test_an_installed_python_is_measured_as_it_is_and_left_as_it_was(project, index, tmp_path):
    folder = tmp_path / "my env"
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/*/site-packages")
    assert "has no TensorFlow" in project("run", "--installed", folder, code=2).err
    for name, content in index.files.items():
        if name.startswith(("tensorflow-2.2.0", "keras-3.0")):
            zipfile.ZipFile(BytesIO(content)).extractall(site)
    project.write("which.py", WHICH)
    project.write("needs.py", '# /// script\n# dependencies = ["extra"]\n# ///\nimport extra')
    project.edit("repros/demo/repro.toml", "cost =", 'packages = ["keras<3"]\ncost =')
    before, index.requests = state(folder), []
    flags = ("--installed", folder / "bin/python", "--json")
    run = project("run", "demo", "which.py", "needs.py", *flags, code=3)
    assert (run.cells["which"]["log"], run.cells["trigger"]["symptom"]) == ("2.2.0 3.0\n", "broken")
    assert "needs extra" in run.cells["needs"]["reason"]
    assert "needs keras<3" in run.cells["fix"]["reason"]  # without its pin it would prove nothing
    assert state(folder) == before and not index.requests and not list(project.cache.glob("envs/*"))
    assert project("table", "--json").json["results"] == []

    assert project("run", "which.py", *flags).cells["which"]["cached"]
    (site / "keras.py").write_text("__version__ = 'patched'\n")
    assert project("run", "which.py", *flags).cells["which"]["log"] == "2.2.0 patched\n"


def test_a_reporters_packages_are_rebuilt_less_those_that_are_named(project, index):
    index.add("windows", "1.0", "2020-01-01", {"windows.py": ""}, tag="py3-none-win_amd64")
    index.add("addon", "1.0", "2020-01-01", {"addon.py": ""}, ["tensorflow"])
    add_source(index, "plain")
    project.write("which.py", WHICH)
    lines = "tensorflow==2.1.1 keras==3.0 addon==1.0 plain==1.0 windows==1.0 conda==24.1 -e."
    project.write("freeze.txt", lines.replace(" ", "\n"))
    for _ in ("resolved", "from the cache"):
        run = project("run", "which.py", "--requirements", "freeze.txt", "--json")
        assert run.cells["which"]["log"] == "2.1.1 3.0\n"
        assert set(packages_of(run, "which")) == {"addon", "keras", "plain", "tensorflow"}
        for said in ("path): -e.", "index): conda==24.1", f"{platforms.host()}): windows==1.0"):
            assert said in run.err

    project.write("freeze.txt", "tensorflow==2.1.1\nkeras==4.0")
    cell = project("run", "which.py", "--requirements", "freeze.txt", "--json", code=3).cells
    conflict = "tensorflow==2.1.1 depends on keras<4, and this install needs keras==4.0"
    assert cell["which"]["reason"].splitlines()[0].endswith(conflict)


def test_a_python_that_the_release_lacks(project):
    reason = project("run", "--python", "3.7", "--json", code=3).cells["fix"]["reason"]
    assert "no wheel for Python 3.7" in reason and "one of 3." in reason


def test_a_day_before_the_release(project):
    run = project("run", "--tf", "2.3.0", "--deps", "2020-04-30", "--json", code=3)
    assert "2.3.0 came out on 2020-05-01, after 2020-04-30" in run.cells["fix"]["reason"]


def test_an_edit_to_the_users_package_is_never_a_stale_pass(project, index):
    index.add("tensorflow-cpu", "2.3.0", "2020-05-01", {"tensorflow/__init__.py": "1 / 0"})
    for name, text in source_files("mine", ["extra", "tensorflow-cpu"]).items():
        project.write(f"my lib/{name}", text)
    project.write("my lib/.gitignore", "*.log")
    project.write("uses.py", "import tensorflow, extra, mine\nassert mine.ANSWER == 42")
    command = ("run", "uses.py", "--with", "./my lib", "--json")
    assert project(*command).cells["uses"]["outcome"] == "ok"
    assert not (project.root / "my lib/left-by-the-build").exists()
    project.write("my lib/training.log", "ignored")
    assert project(*command).cells["uses"]["cached"]
    project.write("my lib/mine.py", "ANSWER = 43\n")
    run = project(*command)
    assert run.cells["uses"]["exception"]["type"] == "AssertionError"
    assert run.err.count("installing") == 1


@pytest.mark.parametrize("kind", ["server", "wheels", "pages"])
def test_an_index_with_no_upload_times_installs_a_committed_lock(project, index, tmp_path, kind):
    project("lock", "--tf", "2.3.0", "--device", "cpu")
    shutil.rmtree(project.cache / "downloads")
    folder = tmp_path / "my index"
    for name, files in index.projects.items():
        place = folder / name if kind == "pages" else folder
        place.mkdir(parents=True, exist_ok=True)
        for file in files:
            del file["upload-time"]
            (place / file["filename"]).write_bytes(index.files[file["filename"]])
        if kind == "pages":
            links = (f'<a href="{file["filename"]}">{file["filename"]}</a>' for file in files)
            (place / "index.html").write_text("".join(links))
    urls = {"server": index.url, "wheels": str(folder), "pages": folder.as_uri()}
    project.env |= {"UV_DEFAULT_INDEX": urls[kind], "DOCKER_HOST": f"unix://{tmp_path}/none"}
    cells = project("run", "demo/trigger", "--tf", "2.2.0,2.3.0", "--json", code=3).cells
    assert cells["trigger", "2.3.0"]["symptom"] == "broken"
    assert "no upload times" in cells["trigger", "2.2.0"]["reason"]  # never a guess at its day
    if kind == "wheels":
        assert "6 TensorFlow 2 versions" in project("doctor").out


def test_the_default_set_follows_the_platform(project, index, monkeypatch, capsys):
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
    monkeypatch.setenv("TFREPRO_CACHE", str(project.cache))
    monkeypatch.setattr(platforms, "host", lambda: "linux-x86_64")
    python = "cp{}{}".format(*sys.version_info)
    arm = f"{python}-{python}-manylinux_2_17_aarch64"
    index.add("tensorflow", "2.2.0", "2020-04-01", {}, ["tensorflow-cpu-aws==2.2.0", "h5py"], arm)
    index.add("tensorflow-cpu-aws", "2.2.0", "2020-04-05", {}, tag=arm)
    index.add("h5py", "0.9", "2018-01-01", {}, tag=arm)
    add_source(index, "h5py-next")
    index.projects["h5py"].append(index.projects["h5py-next"][0] | {"filename": "h5py-1.0.tar.gz"})
    index.projects["tensorflow"].reverse()  # uv takes a release's needs from its first wheel
    project.edit("matrix/matrix.toml", '["latest"]', '["2.1.0", "latest"]')
    found = suite.find(project.root)
    assert default_for(found.matrix, "linux-x86_64") == ["2.1.0", "2.3.0"]
    assert default_for(found.matrix, "linux-aarch64") == ["2.2.0"]
    said = capsys.readouterr().err
    assert "left out 2.1.0, 2.3.0" in said and "added 2.2.0" in said and "AVX" in said
    pins = found.locks.resolve(Place("2.2.0", platform="linux-aarch64")).pins
    assert pins == {"h5py": "0.9", "tensorflow": "2.2.0", "tensorflow-cpu-aws": "2.2.0"}


def engine(method, path, headers, body):
    """Enough of Docker for a run to get as far as its first image."""
    if "/build" in path:
        return 500, {}, {"message": "this engine builds nothing"}
    return 200, {}, [] if "/images/json" in path else {"ApiVersion": "1.43", "Id": "sha256:0"}


def test_a_strangers_package_is_not_built_on_the_host(project, index, tmp_path):
    marker = tmp_path / "ran-on-the-host"
    add_source(index, "trap", marker)
    add_source(index, "old")  # the release's own source package is still allowed
    project.edit("matrix/matrix.toml", "[releases]", 'packages = ["old"]\n[releases]')
    index.add("bait", "1.0", "2019-01-01", {"bait.py": ""}, ["trap"])
    for name, text in source_files("trap", marker=marker).items():
        project.write(f"trap/{name}", text)
    ways = {
        "path": f"trap @ {(project.root / 'trap').as_uri()}",
        "url": f"trap @ {index.url}/files/trap-1.0.tar.gz",
        "source": "trap",
        "indirect": "bait",
        "wheel": "extra",
    }
    for name, text in ways.items():
        project.write(f"{name}.py", f'# /// script\n# dependencies = ["{text}"]\n# ///\n{name} = 1')
    cell = '{"cell_type": "code", "source": ["!pip install trap==1.0\\n", "x = 1"]}'
    project.write("book.ipynb", f'{{"nbformat": 4, "cells": [{cell}]}}')
    project.edit("repros/demo/repro.toml", "cost =", 'packages = ["trap>=1"]\ncost =')
    project.edit("repros/demo/repro.toml", "kind =", "draft = true\nkind =")
    project.write("freeze.txt", f"trap==1.0\nextra==1.0\n{ways['url']}\n./trap")
    with serve(engine) as url:
        docker = {"DOCKER_HOST": url.replace("http", "tcp"), "code": 3}
        flags = ("--backend", "docker", "--json")
        scripts = [f"{name}.py" for name in ways]
        cells = project("run", "demo/fix", "book.ipynb", *scripts, *flags, **docker).cells
        listed = project("run", "wheel.py", "--requirements", "freeze.txt", *flags, **docker)
    assert not marker.exists()
    assert "builds nothing" in cells.pop("wheel")["reason"]
    assert all("must be wheels on the index" in cell["reason"] for cell in cells.values()), cells
    assert "outside the container): trap==1.0" in listed.err
    assert "builds nothing" in listed.cells["wheel"]["reason"]

    project("run", "source.py")  # in a virtualenv the script itself is on the host
    assert marker.exists()


def test_a_layer_replaces_a_package_and_runs_none_of_it(tmp_path):
    site, layer = tmp_path / "env/lib/python3/site-packages", tmp_path / "layer"
    files = {
        site / "Old_One-1.dist-info/RECORD": "space/old/a.py,,\nOld_One-1.dist-info/RECORD,,\n",
        site / "space/old/a.py": "",
        site / "space/old/__pycache__/a.pyc": "",
        site / "space/kept.py": "",
        layer / "space/new.py": "raise SystemExit(1)",
        layer / "bin/tool": "#!/elsewhere/python3\nrest",
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    script = processes.GUEST / "layer.py"
    subprocess.run([sys.executable, "-I", script, layer, site, "old-one"], check=True)
    assert [path.name for path in site.iterdir()] == ["space"]
    assert sorted(p.name for p in (site / "space").iterdir()) == [
        "__pycache__",
        "kept.py",
        "new.py",
    ]
    assert (tmp_path / "env/bin/tool").read_text() == f"#!{tmp_path}/env/bin/python\nrest"
