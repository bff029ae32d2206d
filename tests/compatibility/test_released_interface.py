"""What commit cf8fb6b offers. It wrote everything in `cf8fb6b/`, and those files never change."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from support.project import ROOT, Project
from tfrepro.cli import application

FROZEN = Path(__file__).parent / "cf8fb6b"
INTERFACE = json.loads((FROZEN / "interface.json").read_text(encoding="utf-8"))


@pytest.fixture
def released(tmp_path):
    shutil.copytree(FROZEN, tmp_path / "copy")
    return Project(tmp_path / "copy/suite", tmp_path / "cache")


def assert_holds(old, new):
    """Every key is still there with its value. New keys may stand beside them."""
    if isinstance(old, dict):
        assert set(old) <= set(new)
        for key in old:
            assert_holds(old[key], new[key])
    elif isinstance(old, list):
        for pair in zip(old, new, strict=True):
            assert_holds(*pair)
    else:
        assert new == old


@pytest.mark.parametrize("name", INTERFACE["flags"])
def test_every_command_keeps_its_flags(name):
    command = typer.main.get_command(application())
    for word in name.split():
        command = command.commands[word]
    assert set(INTERFACE["flags"][name]) <= {flag for p in command.params for flag in p.opts}


@pytest.mark.parametrize("call", INTERFACE["calls"], ids=lambda call: " ".join(call["arguments"]))
def test_exit_codes_json_and_csv(released, call):
    run = released(*call["arguments"], stdin=call["stdin"], code=call["code"])
    if "json" in call:
        assert_holds(call["json"], run.json)
    if "columns" in call:
        assert run.out.splitlines()[0].split(",")[: len(call["columns"])] == call["columns"]


def test_repros_and_cases_keep_their_names(checkout):
    listed = checkout("list", "--json").json["repros"]
    cases = {repro["name"]: {case["name"] for case in repro["cases"]} for repro in listed}
    assert all(set(names) <= cases[repro] for repro, names in INTERFACE["cases"].items())


def test_nox_sessions_and_dockerfile_arguments():
    listing = subprocess.check_output([sys.executable, "-m", "nox", "-l"], cwd=ROOT, text=True)
    assert set(INTERFACE["sessions"]) <= set(re.findall(r"(?m)^[*-] (\S+)", listing))
    for device in ("cpu", "gpu"):
        arguments = re.findall(r"(?m)^ARG (\w+)", (ROOT / f"Dockerfile.{device}").read_text())
        assert set(INTERFACE["dockerfile arguments"]) <= set(arguments)


def test_publishing_again_loses_no_result(released):
    before = released("table", "--json").json
    released("publish", code=1)  # the sample has no fresh run of its workaround
    assert_holds(before, released("table", "--json").json)


def test_a_site_keeps_every_address_and_every_permanent_page(released):
    released.edit("repros/h5-mse-load/repro.toml", "cannot load", "fails to load")
    released("site", "../site", "--base-url", "https://example.org/t/")
    site = released.root.parent / "site"
    for old in (path for path in (FROZEN / "site").rglob("*") if path.is_file()):
        name = old.relative_to(FROZEN / "site")
        assert (site / name).is_file()
        if name.parts[0] in ("assets", "evidence", "runs"):
            assert (site / name).read_bytes() == old.read_bytes()
    (first,) = json.loads((FROZEN / "site/history.json").read_text())["runs"]
    assert f"runs/{first['id']}/" in (site / "changes.html").read_text(encoding="utf-8")
    assert "fails to load" in (site / "h5-mse-load/index.html").read_text(encoding="utf-8")
