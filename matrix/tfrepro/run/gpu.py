"""The checks that a GPU environment passes before any of its cells counts."""

import re
from collections.abc import Mapping, Sequence

from tfrepro.envs.backends import Launcher
from tfrepro.model.observations import Result
from tfrepro.model.payloads import Payload
from tfrepro.model.verdicts import describe
from tfrepro.run import workers
from tfrepro.util import processes, settings
from tfrepro.util.errors import CannotRun
from tfrepro.util.text import one_line

_KERNEL_COMPILATION = 3600  # an old release on a newer card compiles its kernels on first use


def _run(launcher: Launcher, probe: str, env: Mapping[str, str], timeout: float) -> Result:
    source = (processes.GUEST / "probes" / f"{probe}.py").read_text(encoding="utf-8")
    memory = settings.memory_limit("gpu")
    with workers.start(launcher, env) as worker:
        return worker.run(Payload(name="probe", source=source, timeout=timeout), memory)[0]


def _ending(result: Result) -> str:
    return f"{describe(result)}: {one_line(result.message or result.log[-300:], 300)}"


def probe(launcher: Launcher, env: Mapping[str, str]) -> str:
    """The card and driver on which a real operation has just run."""
    result = _run(launcher, "gpu", env, _KERNEL_COMPILATION)
    found = re.search(r"(?m)^gpu: (.+)$", result.log)
    if result.outcome != "ok" or not found:
        raise CannotRun(
            f"no usable GPU: the probe ended with {_ending(result)}",
            "`tfrepro doctor --device gpu --tf RELEASE` checks the driver and the CUDA libraries.",
        )
    return found[1]


def load_libraries(launcher: Launcher, names: Sequence[str]) -> dict[str, str]:
    """For each library, why it does not load, or an empty string if it does."""
    result = _run(launcher, "cuda_libraries", {"TFREPRO_LIBRARIES": " ".join(names)}, 600)
    if result.outcome != "ok":
        raise CannotRun(f"the check ended with {_ending(result)}")
    return dict(re.findall(r"(?m)^library: (\S+) (?:loads|fails: (.*))$", result.log))
