"""Which jobs a workflow runs."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from tfrepro.model import BackendName, Device, version_key
from tfrepro.results.suite import Suite
from tfrepro.run import plan, shards
from tfrepro.util.errors import BadInput


def jobs(
    suite: Suite,
    targets: Sequence[str],
    versions: Sequence[str],
    device: Device,
    backend: BackendName,
    count: int,
    results: Path,
) -> list[dict[str, str]]:
    """One entry per shard. The whole plan goes to `results`, so even losing all shards shows.

    `versions` are exact, so that the shards agree even if a nightly appears between them.
    """
    runnable = [v for v in versions if not suite.matrix.rule_for(v, device).unavailable]
    count = min(count, len(runnable))
    if not count:
        return []
    chosen = plan.choose_targets(lambda: suite.catalog, targets, trusted=False, extras=True)
    shards.write_plan(
        results, chosen, [(v, device) for v in runnable], plan.Options(backend=backend)
    )
    common = [*targets, "--tf", ",".join(runnable), "--device", device, "--backend", backend]
    common += ["--extras", "--fresh", "--no-cache"]
    return [
        {"name": f"{device}-{number}", "args": " ".join([*common, "--shard", f"{number}/{count}"])}
        for number in range(1, count + 1)
    ]


def changed(suite: Suite, base: str) -> tuple[list[str], list[str]]:
    """The repros changed since `base`, and the releases to run them on."""
    command = ["git", "diff", "--name-only", "--relative", "--merge-base", "--end-of-options", base]
    finished = subprocess.run(command, cwd=suite.root, capture_output=True, text=True, check=False)
    if finished.returncode:
        raise BadInput(
            f"git cannot compare with {base!r}: {finished.stderr.strip().partition(chr(10))[0]}",
            "Name a commit that this checkout has fetched.",
        )
    paths = [Path(line).parts for line in finished.stdout.splitlines()]
    folders = {parts[1] for parts in paths if len(parts) > 2 and parts[0] == "repros"}
    repros = [r for r in suite.catalog.values() if r.name in folders and not r.draft]
    reported = {v for repro in repros for v in repro.reported_on if v in suite.matrix.releases}
    versions = sorted({*suite.matrix.select([]), *reported}, key=version_key)
    return [repro.name for repro in repros], versions
