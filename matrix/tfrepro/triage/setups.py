"""A reporter's set-up: the releases, Python, packages and variables that the report names."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from tfrepro.catalog import requirements
from tfrepro.explain import versions
from tfrepro.triage.assembly import WELL_KNOWN, outline
from tfrepro.triage.complaints import Clause, sentences

# Only the libraries' own settings: a stranger may not set LD_PRELOAD or PYTHONPATH.
_VARIABLE = re.compile(
    r"\b((?:TF|XLA|JAX|OMP)_[A-Z_0-9]+|KERAS_BACKEND|PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION)"
    r"""(?:=|`? (?:is )?set to `?)["']?([\w=,-]+(?:\.\w+)*)"""
)
_COMMAND = re.compile(r"\s*(?:[$>] )?(?:export |set )?[A-Z_]+=")
_HELPS = re.compile(
    r"(?i)\b(?:works?|worked|fine|ok|fix\w*|solv\w*|avoid\w*|goes away|disappears?|passes)\b"
)
_DOES_NOT_HELP = re.compile(r"(?i)(?:\bnot|n't|no longer) work")
_BACKENDS = "jax|torch|pytorch|numpy|openvino|tensorflow|tf|all|every|any"
_BACKEND = re.compile(
    rf"(?i)\b((?:(?:{_BACKENDS})(?:\W{{1,5}}|,? and )){{0,4}}(?:{_BACKENDS}))\W{{0,3}} "
    r"(?:as (?:\w+ )?)?back-?ends?\b"
    rf"|\bback-?end(?:\W{{1,6}}| is | set to )({_BACKENDS})\b"
    r"|\b(?:on|under) (jax|(?:py)?torch|openvino|tensorflow(?! ?v?\d))\b"
)
_SETS_THE_BACKEND = re.compile(
    r"""(?m)^([^#\n]*KERAS_BACKEND["']\] *= *)["'](\w+)["'] *(?:#.*)?$"""
)
_BACKEND_PACKAGES = {"jax": "jax", "numpy": "jax", "torch": "torch", "openvino": "openvino"}
_PYTHON = re.compile(r"(?i)(?<![/\\\w])python(?:[ _]version)?[\s:*=|`#]{0,8}v?3\.(\d\d?)\b")
_BUILD = re.compile(r"(?i)\b(?:tensorflow|tf)[-_][\w-]+")
_OTHER_RELEASE = re.compile(
    r"(?i)\b(?:in|on|try|since|until|under) (?:(?:tf|tensorflow) ?)?v?(2\.\d\d?(?:\.\d)?)(?!\.?\d)"
)
_MACHINES = {
    "a GPU": re.compile(r"(?i)(?<!no )(?<!without )\b(?:gpus?|cuda|cudnn)\b"),
    "a TPU": re.compile(r"\bTPUs?\b"),
    "a special build of TensorFlow": re.compile(r"(?i)debug build|--config=|saniti[sz]er|\basan\b"),
}
_CARD = re.compile(r"(?i)\b(?:[rg]tx ?a?\d{3}|geforce|tesla [a-z]\d|[avh]100\b)")
_PLATFORMS = {
    "Windows": re.compile(r"(?i)\bwindows(?: 1[01]| server|\s*$)|\bon windows\b", re.MULTILINE),
    "macOS": re.compile(r"(?i)\bmac ?os|\bmacbook|apple (?:silicon|m\d)"),
    "an Arm processor": re.compile(r"(?i)\b(?:aarch64|arm64|raspberry pi|jetson)\b"),
}


@dataclass(frozen=True)
class Setup:
    tensorflow: Sequence[str]
    """The releases on which it is said to fail. One may be only a minor, such as `2.15`."""
    keras: str
    """The Keras 3 that goes with the first of them. A Keras 2 comes with its TensorFlow."""
    needs_keras_3: bool
    """Whether the report is about it, though it may give no version."""
    worked: Sequence[str]
    """The other TensorFlow releases that the report says work, or asks about."""
    worked_keras: Sequence[str]
    python: str
    packages: tuple[str, ...]
    env: tuple[tuple[str, str], ...]
    other_build: str
    """A TensorFlow that cannot be run here at all, such as tensorflow-rocm."""
    machine: Sequence[str]
    """What the reporter has that a Linux CPU lacks, and that may be why a run shows nothing."""
    essential: Sequence[str]
    """Those of `machine` that the title names. Without them, an output shows only one side."""

    @property
    def package_names(self) -> list[str]:
        return list(map(_name, self.packages))


def read(
    text: str, title: str, said: Sequence[Clause], script: str, installs: Sequence[str]
) -> Setup:
    """`text` is the whole report, cleaned by `pastes.unwrap`."""
    named = versions.named(text)
    failing = _failing(said)
    prose = "\n".join(c.text for c in failing if not c.pasted)
    story = "\n".join(c.words for c in failing if c.stance != "aside")
    env = dict(_variables(failing))
    backends = _backends(_failing(list(sentences(title, "neutral")))) or _backends(failing)
    backends = backends or re.findall(r"keras/src/backend/(jax|torch|openvino)/", text)[:1]
    needs_keras_3 = "keras" in script and bool(
        _BACKEND_PACKAGES.keys() & backends
        or re.search(r"(?i)\bkeras[ _-]?(?:3\b|core)", f"{title}\n{story}")
        or re.search(r"\bkeras[._](?:ops|core)\b", text)
    )
    is_keras_3 = needs_keras_3 or "keras" in outline(script).imports
    can_choose = is_keras_3 and "KERAS_BACKEND" not in script
    if can_choose and backends and set(backends) <= _BACKEND_PACKAGES.keys():
        env.setdefault("KERAS_BACKEND", backends[0])  # if only others than TensorFlow fail
    machine = [name for name, sign in _MACHINES.items() if sign.search(story)]
    has_a_card = "device:GPU:0" in text or _CARD.search(prose)
    machine += ["a GPU"] if has_a_card and "a GPU" not in machine else []
    machine += [name for name, sign in _PLATFORMS.items() if sign.search(prose)]
    essential = [name for name in machine if name == "a GPU" and _MACHINES[name].search(title)]
    setting = _SETS_THE_BACKEND.search(script)
    if is_keras_3 and (setting[2] if setting else env.get("KERAS_BACKEND")) in (None, "tensorflow"):
        untried = [
            name for name in ("jax", "torch", "openvino") if name in f"{backends} {title}".lower()
        ]
        machine += [f"the {name} backend" for name in untried]
        essential += [f"the {name} backend" for name in untried if name in title.lower()]
    packages = {_name(line): line for line in _implied(script, env)}
    if "jax" in packages:  # older releases do not ask for it
        packages["jaxlib"] = "jaxlib"
    packages |= {_name(line): line for line in _with_versions(text, [*packages, "numpy"])}
    # A later line for the same package replaces an earlier one, as it would in a shell.
    packages |= {_name(line): line for line in installs}
    builds = (*packages, *_BUILD.findall(prose))
    python = _PYTHON.search(text)
    asked = _OTHER_RELEASE.findall("\n".join(c.words for c in said if c.stance != "aside"))
    # In "the answer was 3 in 2.15.1", no word says that the release works.
    right = _OTHER_RELEASE.findall("\n".join(c.words for c in said if c.stance == "expected"))
    releases = [version for version in named.tensorflow if version not in right] or named.tensorflow
    others = [v for v in asked if not any(f"{t}.".startswith(f"{v}.") for t in releases)]
    return Setup(
        tensorflow=releases,
        keras=next((version for version in named.keras[:1] if version.startswith("3.")), ""),
        needs_keras_3=needs_keras_3,
        worked=list(dict.fromkeys([*named.worked, *others])),
        worked_keras=[version for version in named.worked_keras if version.startswith("3.")],
        python=f"3.{python[1]}" if python and int(python[1]) >= 7 else "",
        packages=tuple(packages.values()),
        env=tuple(sorted(env.items())),
        other_build=next(filter(requirements.is_other_build, map(_name, builds)), ""),
        machine=machine,
        essential=essential,
    )


def _helps(words: str) -> bool:
    return bool(_HELPS.search(words)) and not _DOES_NOT_HELP.search(words)


def _name(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0].lower().replace("_", "-")


def without_versions(packages: Sequence[str]) -> tuple[str, ...]:
    """The same packages, as `pip install` gives them when no version is asked for."""
    # The index may have a stranger's package under the name of one that comes from an address.
    bare = (line if "@" in line else re.split(r"[^\w.,\[\]-]", line)[0] for line in packages)
    return tuple(line for line in bare if _name(line) not in ("keras", "keras-nightly", "numpy"))


def _variables(said: Sequence[Clause]) -> Iterator[tuple[str, str]]:
    """Those of a sentence or a command. TensorFlow's own log lines suggest variables too."""
    for clause in said:
        if _COMMAND.match(clause.text) or not (clause.pasted or "round-off" in clause.text):
            yield from _VARIABLE.findall(clause.text)


def _backends(said: Iterable[Clause]) -> list[str]:
    found = _BACKEND.findall("\n".join(clause.text for clause in said if not clause.pasted))
    names = re.findall(rf"\b(?:{_BACKENDS})\b", " ".join(map("".join, found)).lower())
    return [name.removeprefix("py") for name in names]


def _failing(said: Sequence[Clause]) -> list[Clause]:
    return [c for c in said if c.stance != "expected" and not _helps(c.words)]


def on_the_failing_backend(script: str, said: Sequence[Clause]) -> str:
    """A script may be posted with the backend that the report says works."""
    if not (setting := _SETS_THE_BACKEND.search(script)):
        return script
    failing = [
        name for name in _backends(_failing(said)) if name in (*_BACKEND_PACKAGES, "tensorflow")
    ]
    working = _backends(clause for clause in said if _helps(clause.words))
    if not failing or setting[2] in failing or setting[2] not in working:
        return script
    backend = "tensorflow" if "tensorflow" in failing else failing[0]
    line = f'{setting[1]}"{backend}"  # the report has "{setting[2]}", which it says works'
    return script.replace(setting[0], line)


def _implied(script: str, env: dict[str, str]) -> Iterator[str]:
    """The packages that the script's imports and settings need."""
    yield from (WELL_KNOWN[name] for name in sorted(outline(script).imports & WELL_KNOWN.keys()))
    settings = dict(re.findall(r"""(?m)^[^#\n]*\[["'](\w+)["']\] *= *["'](\w+)""", script)) | env
    if backend := _BACKEND_PACKAGES.get(settings.get("KERAS_BACKEND", "")):
        yield backend
    if settings.get("TF_USE_LEGACY_KERAS", "").lower() in ("1", "true"):
        yield "tf-keras"


def _with_versions(text: str, names: Collection[str]) -> Iterator[str]:
    for name in names:
        spelled = name.replace("-", "[-_ ]?")
        given = (
            rf"(?i)(?<![\w/-]){spelled}(?: version)?[ :=*|`]{{1,20}}v?(\d+\.\d+\.\d+)(?![\w.]*\w)"
        )
        if len(found := set(re.findall(given, text))) == 1:
            yield f"{name}=={found.pop()}"
