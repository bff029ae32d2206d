"""The scheduled workflow's commands, and the rules that its YAML must keep."""

import json
import shlex
import subprocess
from fnmatch import fnmatch
from xml.etree import ElementTree

import pytest
import yaml

from support.project import ROOT
from support.servers import serve
from support.stored import OK, as_expected, observe, save


@pytest.fixture
def shards(project, tmp_path):
    output = tmp_path / "output"
    plan = project("ci", "plan", "--results", "plan", "--shards", "3", GITHUB_OUTPUT=str(output))
    assert output.read_text() == f"cpu={json.dumps(plan.json['cpu'])}\ngpu=[]\n"
    for job in plan.json["cpu"]:
        project("run", *shlex.split(job["args"]), "--results", job["name"])
    return [job["name"] for job in plan.json["cpu"]]


def test_three_shards_merge_to_one_run_and_a_lost_one_fails(project, shards):
    project("run", "--tf", "all,new,nightly", "--results", "whole")
    project("merge", "plan", *shards, "--results", "merged")
    project("merge", *reversed(shards), "--results", "reversed")
    assert project("table", "--results", "merged").out == project("table", "--results", "whole").out
    documents = [project("table", "--json", "--results", name) for name in ("merged", "reversed")]
    assert documents[0].out == documents[1].out
    assert {cell["mode"] for cell in documents[0].cells.values()} == {"fresh"}
    assert len(documents[0].cells) == 14

    assert "its shard was lost" in project("merge", *shards[:2], "--results", "part", code=3).out
    project("ci", "report", "--results", "part", "--junit", "junit.xml", code=3)
    junit = ElementTree.parse(project.root / "junit.xml").getroot()
    assert (junit.get("tests"), junit.get("errors"), junit.get("failures")) == ("14", "4", "0")
    project("merge", "plan", "--results", "none", code=3)
    project("merge", shards[2], "--results", "part")  # a late shard fills its gap


def test_the_schedule_refreshes_today_and_finds_a_new_keras(project):
    """The index has Keras 2.0 from 2020, 3.0 from 2024 and 4.0 from 2025."""
    matrix = (project.root / "matrix/matrix.toml").read_text().partition("[releases]")[0]
    listed = '[releases]\n"2.3.0" = 2020-05-01\n[keras]\n"3.0" = 2024-01-01\n'
    project.write("matrix/matrix.toml", f"today = 2023-01-01\n{matrix}{listed}")
    project.edit("repros/demo/trigger.py", '>= "2.2"', '>= "2.2" and tf.keras.__version__ != "3.0"')
    project("run", "--series", "today,keras", "--fresh")
    project("publish", code=1)  # the release day is not measured

    jobs = project("ci", "plan", "--results", "plan", "--tf", "all").json["cpu"]
    assert [job["name"] for job in jobs] == ["cpu-1", "today-1", "keras-1", "keras-2"]
    for job, code in zip(jobs, [0, 1, 0, 1], strict=True):
        project("run", *shlex.split(job["args"]), "--results", job["name"], code=code)
    project("merge", "plan", *(job["name"] for job in jobs), "--results", "merged", code=1)
    report = project("ci", "report", "--results", "merged", code=1).out
    assert "2 changed or unsettled, 0 not run" in report
    assert "dependencies of 2023-01-01: keras 2.0 → 3.0." in report
    assert "with Keras 3.0, dependencies of 2024-01-01: keras 3.0 → 4.0." in report

    project("merge", "plan", "cpu-1", "keras-1", "--results", "part", code=3)
    report = project("ci", "report", "--results", "part", code=3).out
    assert "on Keras 4.0; today's install of 2.3: no shard reported" in report


def test_conflicting_results_are_both_kept(project):
    save(project, as_expected(project), "a")
    save(project, [observe(project, "trigger", "2.2.0", OK, time="2026-02-01T00:00:00Z")], "b")
    assert "conflict: ok and broken" in project("merge", "a", "b", "--results", "c", code=1).out
    assert (
        project("table", "--json", "--results", "c").cells["trigger", "2.2.0"]["state"]
        == "conflict"
    )


def test_one_tracking_issue_is_updated_in_place(project, tmp_path):
    issues = []

    def github(method, path, headers, body):
        assert headers["Authorization"] == "Bearer t"
        if method == "POST":
            issues.append({"number": 7, "state": "open", **json.loads(body)})
        elif method == "PATCH":
            assert path == "/repos/o/r/issues/7"
            issues[0].update(json.loads(body))
        return (
            200,
            {},
            [{"number": 1, "body": "another"}, *issues] if method == "GET" else issues[0],
        )

    save(project, as_expected(project), "good")
    save(project, [observe(project, "trigger", "2.3.0", OK)], "fixed")
    summary = tmp_path / "summary.md"
    with serve(github) as url:
        env = {"GITHUB_API_URL": url, "GITHUB_TOKEN": "t", "GITHUB_STEP_SUMMARY": str(summary)}
        states = []
        for name, code in [("good", 0), ("fixed", 1), ("fixed", 1), ("good", 0), ("fixed", 1)]:
            project("ci", "report", "--results", name, "--issue", "o/r", code=code, **env)
            states.append([issue["state"] for issue in issues])
    assert states == [[], ["open"], ["open"], ["closed"], ["open"]]
    assert "demo/trigger on 2.3.0" in issues[0]["body"]
    assert "demo/trigger on 2.3.0" in summary.read_text()


def test_a_gpu_report_leaves_the_cpus_issue_alone(project):
    calls = []

    def github(method, path, headers, body):
        calls.append((method, body and json.loads(body)))
        theirs = {"number": 1, "body": "<!-- tfrepro: tracking issue -->"}
        return 200, {}, [theirs] if method == "GET" else {"number": 2}

    save(project, [observe(project, "trigger", "2.3.0", OK, device="gpu")], "gpu")
    with serve(github) as url:
        env = {"GITHUB_API_URL": url, "GITHUB_TOKEN": "t"}
        project("ci", "report", "--results", "gpu", "--issue", "o/r", code=1, **env)
    assert [method for method, _ in calls] == ["GET", "POST"]
    assert "GPU matrix" in calls[1][1]["title"]


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run(
        ["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True
    )


def test_a_pull_request_runs_the_changed_repros(project):
    project.add_demo("other")
    for step in (["init"], ["add", "."], ["commit", "-m", "base"]):
        git(project.root, *step)
    assert "no repro has changed" in project("ci", "changed", "HEAD").out
    project.write("repros/other/fix.py", "raise OSError")
    run = project("ci", "changed", "HEAD", code=1)
    assert "other/fix" in run.out and "demo" not in run.out
    assert "cannot compare" in project("ci", "changed", "nonsense", code=2).err


def test_the_site_branch_keeps_earlier_runs(project, tmp_path):
    git(tmp_path, "init", "--bare", "remote")
    git(project.root, "init")
    git(project.root, "remote", "add", "origin", (tmp_path / "remote").as_uri())
    for folder, versions in {"first": ["2.2.0"], "second": ["2.2.0", "2.3.0"]}.items():
        results = save(project, as_expected(project, versions), f"results-{folder}")
        script = ["bash", ROOT / ".ci/site-branch"]
        subprocess.run([*script, "fetch", folder], cwd=project.root, check=True)
        project("site", folder, "--results", results)
        subprocess.run([*script, "push", folder], cwd=project.root, check=True)
    assert len(list((project.root / "second/runs").iterdir())) == 2


def workflow(name):
    return yaml.safe_load((ROOT / ".github/workflows" / name).read_text())


def test_self_hosted_runners_get_no_pull_request_and_no_write_token():
    assert {job["runs-on"] for job in workflow("pull-request.yml")["jobs"].values()} == {
        "ubuntu-latest"
    }
    scheduled = workflow("scheduled.yml")
    assert set(scheduled[True]) == {"schedule", "workflow_dispatch"}  # YAML reads `on` as true
    assert scheduled["permissions"] == {"contents": "read"}
    (gpu,) = [job for job in scheduled["jobs"].values() if "self-hosted" in job["runs-on"]]
    assert "permissions" not in gpu
    assert "token" not in str(gpu).lower() and "secrets" not in str(gpu)


def test_the_cpu_report_waits_for_no_gpu_and_finds_a_lone_artifact():
    jobs = workflow("scheduled.yml")["jobs"]

    def inputs(job, action):
        return [step["with"] for step in jobs[job]["steps"] if action in step.get("uses", "")]

    uploads = [item for job in ("plan", "cpu", "gpu") for item in inputs(job, "upload-artifact")]
    for report, runs in {"report": "cpu", "gpu-report": "gpu"}.items():
        assert jobs[report]["needs"] == ["plan", runs]
        (download,) = inputs(report, "download-artifact")
        assert download["merge-multiple"]  # so one artifact unpacks as several do
        fetched = [item for item in uploads if fnmatch(item["name"], download["pattern"])]
        assert fetched[1:] == inputs(runs, "upload-artifact") and "plan" in fetched[0]["name"]
    (upload,), (deploy,) = inputs("site", "upload-pages"), inputs("site", "deploy-pages")
    assert "run_attempt" in upload["name"] and deploy["artifact_name"] == upload["name"]
