"""What a notebook's magics and shell lines mean, as ordinary Python and as dependencies."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from tfrepro.catalog.releases import is_tensorflow
from tfrepro.util import decoding
from tfrepro.util.text import one_line

AROUND_PYTHON = ("time", "timeit", "capture", "prun", "memit")
"""Magics that only watch the Python that they are given."""
LEFT_OUT = "# left out: "
"""Marks a line that the sandbox cannot carry out, and without which a pass proves nothing."""

_SHELLS = ("bash", "sh", "shell", "system", "sx")
_NOT_CODE = (
    "html",
    "HTML",
    "markdown",
    "javascript",
    "js",
    "latex",
    "svg",
    "false",
    "true",
    "echo",
)
_SHELL_ALIASES = ("ls", "cat", "cp", "mv", "rm", "mkdir", "rmdir", "pip", "conda", "mamba", "uv")
_START = r"(?:^|[;&|(]\s*)(?:sudo )?"
_PIP = re.compile(
    r"(?:\S*python[\d.]* -m |\S*sys\.executable\S* -m |uv )?pip[\d.]* +(?:-\S+ +)*(\w+)"
)
_INSTALLER = re.compile(rf"{_START}(?:apt|apt-get|dpkg|yum|brew|conda|mamba)\b")
_DOWNLOAD = re.compile(rf"{_START}(?:wget|curl|gdown|kaggle|gsutil|git (?:clone|pull)|aws s3)\b")
_PYTHON = re.compile(rf"{_START}(?:\w+=\S* )*(?:python[\d.]*|pytest) ")
_STEP = re.compile(r"""(&&|\|\|)?(?:'[^'\n]*'|"[^"\n]*"|(?!&&|\|\|)[^;\n])+""")
_OPTIONS_OF_TIMERS = re.compile(r"(?:-[nrpls] ?\w+ +|-[a-z] +|--[\w-]+ +)*")
_PIP_OPTIONS_WITH_A_VALUE = {
    *("-i", "--index-url", "--extra-index-url", "-f", "--find-links", "-c", "--constraint"),
    *("-t", "--target", "--upgrade-strategy", "--progress-bar", "--trusted-host", "--no-binary"),
    *("--only-binary", "--root-user-action", "--use-deprecated", "--use-feature", "--timeout"),
}
_DISPLAY = """\
def display(*objects, **options):
    for item in objects:
        print(repr(item))
"""
_EXPANDED = '''\
def expanded(text, names):
    """Fills in {expression} and $name, as IPython does."""

    def value(found):
        try:
            return str(eval(found[1] or found[2], globals(), names))
        except Exception:
            return found[0]

    return re.sub(r"\\{(.+?)\\}|\\$(\\w+)", value, text)
'''


@dataclass
class Session:
    """Gathers what the lines of one notebook ask for. Each method returns Python for a line."""

    folder: Path | None
    packages: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    modules: set[str] = field(default_factory=set)
    captures: set[str] = field(default_factory=set)
    written: dict[str, str] = field(default_factory=dict)

    def line(self, name: str, argument: str, target: str) -> str:
        """`target` is the start of an assignment, as in `x = %time f()`, or empty."""
        if name in AROUND_PYTHON:
            return target + _OPTIONS_OF_TIMERS.sub("", argument, count=1)
        if name in _SHELLS or name in _SHELL_ALIASES:
            return self.shell(argument if name in _SHELLS else f"{name} {argument}", target)
        if name in ("env", "set_env") and (pair := re.fullmatch(r"(\w+)\s*[= ]\s*(.*)", argument)):
            return f"{self._use('os')}.environ[{pair[1]!r}] = {self._text(pair[2])}"
        if name == "env" and target:
            return f"{target}{self._use('os')}.environ" + f"[{argument!r}]" * bool(argument)
        if name == "pwd" and target:
            return f"{target}{self._use('os')}.getcwd()"
        if name == "cd" and (words := _words(argument.removeprefix("-q "))):
            if words[0].rstrip("/") not in ("/content", "/kaggle/working"):  # where they start
                return f"{self._use('os')}.chdir({self._text(' '.join(words))})"
        elif name == "run" and (words := _words(argument.removeprefix("-i "))):
            script = words[0].removesuffix(".py") + ".py"
            if words[0].startswith("-") or words[0].endswith(".ipynb"):
                return self.leave_out(f"%run {argument}")
            return (
                f"{self._use('sys')}.argv = [{', '.join(map(self._text, [script, *words[1:]]))}]\n"
                f"globals().update({self._use('runpy')}.run_path(sys.argv[0], None, '__main__'))"
            )
        return self.set_aside(f"%{name} {argument}".strip()) or (target and f"{target}None")

    def around(self, name: str, argument: str) -> str:
        """The first line of a cell whose body is Python."""
        rest = _OPTIONS_OF_TIMERS.sub("", f"{argument} ", count=1).strip()
        if name == "capture" and rest:
            self.captures.add(rest)
        return f"{rest}\n" if rest and name == "timeit" else ""

    def cell(self, name: str, argument: str, body: str) -> str:
        words = _words(argument)
        if name == "script" and words:
            name = words[0]
        if name in ("writefile", "file") and words:
            append = words[0] in ("-a", "--append")
            self.written[words[-1]] = self.written.get(words[-1], "") * append + body
            opened = f"open({self._text(words[-1])}, {'a' if append else 'w'!r}, encoding='utf-8')"
            return f"with {opened} as _file:\n    _file.write({body!r})\n"
        if name in _SHELLS:
            script, marks = self._commands(body.replace("\\\n", " "))
            if script:
                marks.append(
                    f"{self._use('subprocess')}.run(['bash', '-c', {script!r}], check=True)"
                )
            return "\n".join(marks)
        if name in ("python", "python3"):
            return f"{self._use('subprocess')}.run(['python', '-c', {body!r}], check=True)"
        whole = f"%%{name} {argument}".strip() + " (the whole cell)"
        return self.set_aside(whole) if name in _NOT_CODE else self.leave_out(whole)

    def shell(self, command: str, target: str) -> str:
        """As in Jupyter, a command's failure is ignored; but not that of a Python program."""
        command, marks = self._commands(command)
        if not command:
            return "\n".join([*marks, f"{target}[]"] if target else marks)
        module, text = self._use("subprocess"), self._text(command)
        check = ", check=True" * bool(_PYTHON.search(command))
        call = f"{target}{module}.getoutput({text}).splitlines()"
        return "\n".join([call if target else f"{module}.run({text}, shell=True{check})", *marks])

    def set_aside(self, what: str, why: str = "") -> str:
        self.notes.append(f"set aside `{one_line(what, 80)}`{why}")
        return ""

    def leave_out(self, what: str) -> str:
        self.notes.append(f"left out `{one_line(what, 80)}`, which cannot be done in the sandbox")
        return LEFT_OUT + one_line(what, 200)

    def _commands(self, script: str) -> tuple[str, list[str]]:
        """The shell script with `true` for each step that is not run, and the marks for those."""
        marks: list[str] = []

        def step(found: re.Match[str]) -> str:
            bare = found[0].strip(" \t&|").removeprefix("sudo ")
            if pip := _PIP.match(bare):
                marks.extend(self._pip(pip[1], bare[pip.end() :], f"!{bare}"))
            elif _INSTALLER.match(bare):
                self.set_aside(f"!{bare}", "; --with adds Python packages")
            elif _DOWNLOAD.search(bare):
                marks.append(self.leave_out(f"!{bare}"))
            else:
                return found[0]
            return f"{found[1] or ''}true"

        script = _STEP.sub(step, script).strip()
        return "" if re.fullmatch(r"(?:true|[\s;&|])*", script) else script, marks

    def _pip(self, action: str, rest: str, whole: str) -> Iterator[str]:
        if action != "install":
            self.set_aside(whole)
            return
        words = iter(_words(re.split(r"\s(?:#|\||[\d&]?>+ *[/&a-z])", rest)[0]))
        for word in words:
            if word in ("-r", "--requirement"):
                yield from self._requirements_file(next(words, ""), whole)
            elif word in _PIP_OPTIONS_WITH_A_VALUE:
                next(words, "")
            elif not word.startswith("-") and not self._require(word):
                yield self.leave_out(f"!pip install {word}")
            elif re.fullmatch(r"--upgrade|-q*Uq*|--pre", word) and "==" not in rest:
                self.set_aside(word, " of a pip line; --deps today gives the newest packages")

    def _requirements_file(self, name: str, whole: str) -> Iterator[str]:
        text = self.written.get(name)
        if text is None and self.folder and _may_be_read(self.folder, name):
            text = decoding.read_input(self.folder / name, "Check that it is a requirements file.")
        lines = [re.split(r"(?:^|\s)(?:#|--|\\$)", line)[0] for line in (text or "").split("\n")]
        unusable = [line for line in lines if line.strip() and not self._require(line)]
        if text is None or unusable:
            yield self.leave_out(whole)

    def _require(self, text: str) -> bool:
        """Whether it names a package. As with pip, a later version replaces an earlier one."""
        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            return False
        name = canonicalize_name(requirement.name)
        if requirement.name.endswith((".whl", ".gz", ".zip")):
            return False
        if is_tensorflow(requirement):
            self.set_aside(f"pip install {requirement}", ", because --tf chooses the release")
        elif name != "pip" and (requirement.specifier or name not in self.packages):
            self.packages[name] = str(requirement)
        return True

    def _use(self, module: str) -> str:
        self.modules.add(module)
        return module

    def _text(self, text: str) -> str:
        if not re.search(r"\{.+\}|\$\w", text):
            return repr(text)
        self._use("re")
        return f"expanded({text!r}, locals())"


def definitions(session: Session, body: str) -> list[str]:
    """What goes above the cells. It also gives the session what Jupyter itself would supply."""
    if re.search(r"(?m)^[ \t]*(?:from|import) IPython\b", body):
        session.packages.setdefault("ipython", "ipython")
    read = [name for name in session.captures if re.search(rf"\b{re.escape(name)}[.(]", body)]
    return [
        *(session.leave_out(f"%%capture {name}") for name in sorted(read)),
        "\n".join(f"import {module}" for module in sorted(session.modules)),
        _EXPANDED * ("re" in session.modules),
        _DISPLAY * bool(re.search(r"(?<![\w.])display\(", body)),
    ]


def _may_be_read(folder: Path, name: str) -> bool:
    """A stranger's notebook must not have just any file of the host's sent to the index."""
    if not os.path.isfile(folder / name):
        return False
    path = (folder / name).resolve()
    beside = path.is_relative_to(folder.resolve()) and path.suffix in (".txt", ".in")
    return beside or path.match("requirements*.txt")


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()
