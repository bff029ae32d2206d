"""Answers a pasted error that is about the install, and not about anyone's code."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from tfrepro.installs import messages, missing_wheels
from tfrepro.installs.companions import FOLDER, Pair
from tfrepro.installs.diagnoses import Diagnosis, Problem, listed, pip_install
from tfrepro.installs.facts import Facts, Target
from tfrepro.installs.messages import DOCTOR, Message, Symptom
from tfrepro.model import logs
from tfrepro.model.places import in_releases, minor_of
from tfrepro.results.suite import Suite
from tfrepro.util.text import normalise

_NOT_MEASURED = "From the documentation, not measured:"
_FRAME = re.compile(r"\.py\b")
_DECLARED_OUT = re.compile(
    r"\btensorflow(?:-cpu|-intel|-macos|-gpu)? (2\.\d+\.\d+)\S* (?:requires|has requirement) "
    r"([\w-]+)(\S+?),? (?:[^,]{0,80}, )?but you(?:'ll)? have [\w-]+ (\d[\w.]*\w)"
)
_ON_IMPORT = ("ImportError", "ModuleNotFoundError", "AttributeError", "TypeError", "NotFoundError")
_OF_THE_MACHINE = "$|Import|Runtime|System|Internal|Unknown|Unimplemented|Resource|FailedPrecond"
_ANY_PROGRAM = re.compile(r"No module named|cannot import name|has no attribute|argument")
_MOST_NAMED = 3


def answer(suite: Suite, text: str, tensorflow: str | None = None) -> Diagnosis | None:
    """`text` has been through `pastes.unwrap`. An error comes before any notice."""
    facts, line = Facts(suite), _line(text)
    known, whole = messages.load(suite.file(FOLDER)), normalise(text)
    found = [one for one in known if one.is_in(whole if one.harmless else line)]
    diagnosis = _of_errors(facts, found, line, tensorflow)
    if diagnosis := diagnosis or _measured(facts, text, line, tensorflow):
        return diagnosis
    if message := next((one for one in found if one.package), None):
        return _with_fix(facts, Problem((message.package,), message.says, False), tensorflow, text)
    diagnosis = _failed_import(facts, text, tensorflow) or _declared_out(facts, line)
    return diagnosis or _notices(facts, [one for one in found if one.harmless], text, tensorflow)


def mistake(suite: Suite, text: str) -> Diagnosis | None:
    """The documented cause of an error for which nothing measured has an answer."""
    line = _line(text)
    found = (one for one in messages.mistakes(suite.file(FOLDER)) if one.is_in(line))
    return next(map(_as_written, found), None)


def _line(text: str) -> str:
    """Without the source that a notebook shows around a frame, which may raise other errors."""
    return normalise(re.sub(r"(?m)^ {2,8}\d+ .*", "", without_warnings(text)))


def without_warnings(text: str) -> str:
    """What was logged before a traceback can explain only an error of the machine or an import."""
    start, raised = text.find("Traceback (most recent call last)"), logs.first_failure(text)
    if start < 0 or not raised or re.match(_OF_THE_MACHINE, raised.type):
        return text
    return text[text.rfind("\n", 0, start) + 1 :]


def documented(facts: Facts, text: str, tensorflow: str) -> Diagnosis | None:
    """The answer to an error of the machine or of the files, for which no companion is to blame."""
    line = normalise(text)
    found = [one for one in messages.load(facts.suite.file(FOLDER)) if one.is_in(line)]
    return _of_errors(facts, [one for one in found if one.command != DOCTOR], line, tensorflow)


def _of_errors(
    facts: Facts, found: list[Message], line: str, tensorflow: str | None
) -> Diagnosis | None:
    errors = (one for one in found if not one.harmless and not one.package)
    return next(filter(None, (_tailored(facts, one, line, tensorflow) for one in errors)), None)


def blamed(facts: Facts, text: str) -> tuple[str, ...]:
    """The companions that an error points to, the likeliest first."""
    line = normalise(text)
    known = [one.package for one in messages.load(facts.suite.file(FOLDER)) if one.is_in(line)]
    seen = [symptom.pair.package for symptom in _symptoms(facts, line)]
    return tuple(filter(None, dict.fromkeys([*seen, *known, _being_imported(facts, text)])))


def exported(suite: Suite) -> list[dict[str, Any]]:
    """Every rule as plain data, in order, with the answer for a reader whose release is unknown.

    A rule holds where its `pattern` and every one of its `also` are found in the normalised text.
    """
    facts = Facts(suite)
    errors: list[dict[str, Any]] = []
    notices: list[dict[str, Any]] = []
    of_packages, measured = [], []
    mistakes = messages.mistakes(suite.file(FOLDER))
    for message in [*messages.load(suite.file(FOLDER)), *mistakes]:
        also = [messages.ABOUT_TENSORFLOW] if message.about_tensorflow else []
        rule = {"name": message.name, "pattern": message.pattern, "also": also}
        if message.package:
            diagnosis = _with_fix(facts, Problem((message.package,), message.says, False), None, "")
            of_packages.append(rule | asdict(diagnosis))
        elif message in mistakes:
            of_packages.append(rule | asdict(_as_written(message)))
        else:
            (notices if message.harmless else errors).append(rule | asdict(_as_written(message)))
    same: dict[tuple[str, str], list[Symptom]] = {}
    for symptom in messages.symptoms(facts.companions.attempts):
        same.setdefault((symptom.pair.package, symptom.pattern), []).append(symptom)
    for (package, pattern), symptoms in same.items():
        pairs = [symptom.pair for symptom in symptoms]
        module = facts.companions.listed[package].module.rpartition(".")[2]
        is_add_on = all(package not in facts.release_day(pair.tensorflow) for pair in pairs)
        is_common = is_add_on or _ANY_PROGRAM.search(pattern) or "numpy" in pattern.lower()
        # A package that TensorFlow itself uses need not be in the traceback of its error.
        frames = {rf"-packages.{one.raised_in}\b" for one in symptoms if one.raised_in}
        sign = module if is_add_on else "|".join([module, *sorted(frames)])
        if is_common and not re.search(module.replace("_", "."), pattern, re.IGNORECASE):
            pattern = f"(?:{sign}).{{0,2000}}{pattern}"  # the message alone could be any program's
        rule = {"name": package, "module": module, "pattern": pattern, "also": [sign]}
        measured.append(rule | asdict(_seen_on(facts, pairs, None, "")))
    return [*errors, *measured, *of_packages, *notices]


def _as_written(message: Message) -> Diagnosis:
    return Diagnosis(
        [Problem(("tensorflow",), message.says, False)],
        [message.command],
        [*message.notes, *([_NOT_MEASURED] if message.sources else [])],
        list(message.sources),
        harmless=message.harmless,
        certain=message.certain,
    )


def _tailored(
    facts: Facts, message: Message, line: str, tensorflow: str | None
) -> Diagnosis | None:
    if message.tailor == "wheels":
        return missing_wheels.answer(facts, line)
    diagnosis = _as_written(message)
    if message.tailor == "cuda":
        command, needs = _cuda(facts, line, tensorflow)
        return replace(
            diagnosis, commands=[command or message.command], notes=[needs, *diagnosis.notes]
        )
    return diagnosis


def _cuda(facts: Facts, line: str, tensorflow: str | None) -> tuple[str, str]:
    """The command that gives the reader's release its CUDA, and what that release needs."""
    minors = {minor: patches[-1] for minor, patches in facts.suite.matrix.minors.items()}
    releases = [tensorflow] if tensorflow else _asking_for(facts, line, list(minors.values()))
    if not releases or not all(facts.cuda(releases[-1])):
        return "", (
            "That is for 2.14 and later, on Linux or WSL2; give --tf for your release. On Windows "
            "itself, 2.10 is the last release with a GPU."
        )
    on_windows = ".dll" in line or missing_wheels.platform_named(line).startswith("windows")
    if on_windows and not tensorflow:
        releases = [version for version in releases if in_releases("<2.11", version)] or releases
    groups: dict[tuple[str, str], list[str]] = {}
    for version in releases:
        groups.setdefault(facts.cuda(version), []).append(version)
    (cuda, cudnn), most = max(groups.items(), key=lambda group: len(group[1]))
    span = " to ".join(dict.fromkeys(map(minor_of, most[:1] + most[-1:])))
    needs = f"TensorFlow {tensorflow or span} needs CUDA {cuda} and cuDNN {cudnn}."
    needs += "" if tensorflow else " The log fits those releases; give --tf if yours is another."
    if on_windows and in_releases(">=2.11", most[-1]):
        return "wsl --install", f"{needs} From 2.11 on it has no GPU on Windows itself: use WSL2."
    if conda := facts.suite.matrix.rule_for(most[-1], "gpu").conda:
        packages = " ".join(spec.replace(" ", "=").removesuffix(".*") for spec in conda)
        path = "" if on_windows else ' && export LD_LIBRARY_PATH="$CONDA_PREFIX/lib"'
        return f"conda install -c conda-forge {packages}{path}", needs
    version = "2.15.0.post1" if most[-1] == "2.15.0" else most[-1]  # its extra does not resolve
    return pip_install([f"tensorflow[and-cuda]=={version}"]), needs


def _asking_for(facts: Facts, line: str, releases: list[str]) -> list[str]:
    """The releases that load the CUDA runtime that the text names. CUDA 12 names too many."""
    named = re.search(r"libcudart\.so\.(1[01])\.(\d)|cudart64_(1[01])(\d)", line)
    if not named:
        return []
    library = "libcudart.so." + ".".join(filter(None, named.groups()))
    rule_for = facts.suite.matrix.rule_for
    return [
        version for version in releases if library in (rule_for(version, "gpu").libraries or [])
    ]


def _notices(
    facts: Facts, found: list[Message], text: str, tensorflow: str | None
) -> Diagnosis | None:
    if not found:
        return None
    if raised := logs.first_failure(text):
        error = f"the {raised.type}" if raised.type else "the crash"
        says = f"The log's start-up notices are common, and are probably not the cause of {error}."
        return Diagnosis([Problem(("tensorflow",), says, False)], harmless=True, answers=False)
    first = _tailored(facts, found[0], normalise(text), tensorflow)
    assert first
    complete = (one for one in found[1:] if not one.says.endswith(":"))
    others = [Problem(("tensorflow",), one.says, False) for one in complete]
    return replace(first, problems=[*others, *first.problems])  # its sentence leads to the command


def _symptoms(facts: Facts, line: str) -> list[Symptom]:
    """Those in the text. Where it has a traceback, that must pass through the same modules."""
    found = []
    for symptom in messages.symptoms_in(line, facts.companions):
        pair = symptom.pair
        module = facts.companions.listed[pair.package].module
        is_add_on = pair.package not in facts.release_day(pair.tensorflow)
        if _FRAME.search(line):
            modules = filter(None, [symptom.raised_in, is_add_on and module])
            through = (re.search(rf"[/\\']{name}[/\\']", line) for name in modules)
            fits = messages.is_about_tensorflow(line) and all(through)
        elif is_add_on:  # other code gives most of their errors too
            fits = bool(re.search(module.replace("_", "."), line, re.IGNORECASE))
        elif "numpy" in symptom.words.lower() and module != "numpy":
            fits = module in line  # whatever is compiled for another NumPy fails in the same words
        else:  # any code can ask for a name that is gone
            fits = not _ANY_PROGRAM.search(line) or (module in symptom.words and module != "keras")
        if fits:
            found.append(symptom)
    return found


def _measured(facts: Facts, text: str, line: str, tensorflow: str | None) -> Diagnosis | None:
    pairs = [symptom.pair for symptom in _symptoms(facts, line)]
    if not pairs:
        return None
    likely = [tensorflow] if tensorflow else facts.releases_shown(text)
    pairs = [pair for pair in pairs if pair.tensorflow in likely] or pairs
    names = [pair.package for pair in pairs]
    imported = _being_imported(facts, text)
    package = imported if imported in names else max(names, key=names.count)
    return _seen_on(facts, [pair for pair in pairs if pair.package == package], tensorflow, text)


def _seen_on(facts: Facts, pairs: list[Pair], tensorflow: str | None, text: str) -> Diagnosis:
    package = pairs[0].package
    versions: dict[str, dict[str, None]] = {}
    for pair in pairs:
        versions.setdefault(pair.tensorflow, {})[pair.version] = None
    where = "; ".join(
        f"TensorFlow {release} with {package} {listed(some)}"
        for release, some in list(versions.items())[-_MOST_NAMED:]
    )
    where += ", and on earlier releases" if len(versions) > _MOST_NAMED else ""
    lacking = listed(facts.companions.lacking(package, pairs[-1].result))
    cause = (
        f"needs {lacking}, and does not declare it" if lacking else "does not fit your TensorFlow"
    )
    says = f"Your {package} probably {cause}. This error was seen on {where}."
    return _with_fix(facts, Problem((package,), says, True), tensorflow, text, list(versions))


def _being_imported(facts: Facts, text: str) -> str:
    """The innermost companion whose import a traceback passes through."""
    names = {one.module.replace(".", "/"): name for name, one in facts.companions.listed.items()}
    inside = re.findall(rf"-packages/({'|'.join(names)})/__init__\.py", text.replace("\\", "/"))
    return names[inside[-1]] if inside else ""


def _failed_import(facts: Facts, text: str, tensorflow: str | None) -> Diagnosis | None:
    package, raised = _being_imported(facts, text), logs.first_failure(text)
    if not (package and raised and raised.type in _ON_IMPORT):
        return None
    if not messages.is_about_tensorflow(text):
        return None
    says = (
        f"The error comes while {package} is imported, so its version probably does not fit your "
        "TensorFlow. This very error was not seen in a measured pair."
    )
    return _with_fix(facts, Problem((package,), says, False), tensorflow, text)


def _declared_out(facts: Facts, line: str) -> Diagnosis | None:
    """pip's warning after it has installed something that TensorFlow does not allow."""
    if not (found := _DECLARED_OUT.search(line)):
        return None
    tensorflow, package, limit, version = found.groups()
    says = f"TensorFlow {tensorflow} declares {package}{limit}, and you have {version}."
    note = (
        "That restores what it declares. If another package needs the other version, pip says so."
    )
    command = pip_install([f"{found[0].partition(' ')[0]}=={tensorflow}"])
    return Diagnosis([Problem((package,), says, False)], [command], [note])


def _with_fix(
    facts: Facts, problem: Problem, tensorflow: str | None, text: str, seen_on: Sequence[str] = ()
) -> Diagnosis:
    """For the reader's release; or else for the newest that fit the text, and were measured."""
    (package,) = problem.packages
    working = facts.working_releases(package)
    shown = facts.releases_shown(text)
    likely = [release for release in seen_on or working if release in shown] or seen_on
    releases = [tensorflow] if tensorflow else likely[-_MOST_NAMED:]
    commands, notes = [], []
    for release in releases:
        tried = facts.companions.pairs(release, package)
        if fit := facts.fit(Target(release), package):
            (command,) = facts.commands(Target(release), fit.requirements)
            commands.append(command if tensorflow else f"{command}  # with TensorFlow {release}")
            others = [p.version for p in tried if p.works and f"=={p.version}" not in command]
            if tensorflow:
                also = f" So {'do' if others[1:] else 'does'} {listed(others)}." if others else ""
                notes.append(fit.basis + also)
        elif tried:
            notes.append(f"No {package} that was tried works with TensorFlow {release}.")
        else:
            notes.append(facts.not_measured(Target(release), package))
    hopeless = any(facts.companions.pairs(release, package) for release in releases)
    if not commands and hopeless and working and (fit := facts.fit(Target(working[-1]), package)):
        commands.append(pip_install([f"tensorflow=={working[-1]}", *fit.requirements]))
        notes.append(f"That changes your TensorFlow: {fit.basis}")
    if not tensorflow:
        notes.append(f"The text names no release. Give --tf, or run `{DOCTOR}`.")
    return Diagnosis([problem], commands or [DOCTOR], notes)
