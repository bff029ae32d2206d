"""Parts a bug report into its Python, its `pip install` lines and the rest. Nothing is executed.

Reporters nest fences, leave them open, put code on a fence's own line, or use none. So a fence only
separates one stretch of text from the next, and what is code is decided by parsing it.
"""

import ast
import contextlib
import re
import shlex
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from tfrepro.catalog import notebooks

_FENCE = re.compile(r"(?m)(?:`{3,}+|^[ \t]*~{3,}+(?=\w*[ \t]*$))(?:[ \t]?[\w+-]*[ \t]*$)?")
_MARKUP = re.compile(r"(?m)^(?:>(?!>>) ?)+|</?(?:details|pre|code)>|<summary>.{0,200}?</summary>")
_SECTION = re.compile(
    r"(?i)\s*(?:#+ |\*\*).{0,60}?(?:(?P<code>to reproduce|reproduc(?:er|tion|ible)|minimal)"
    r"|behaviou?r|log output|\blogs\b|work-?around|system info|have you )"
)
_WORKS = re.compile(r"(?i)work-?around|\bworks\b|\bfix(?:es|ed)? (?:it|this|by)\b|\bsolution\b")
_FAILS = re.compile(r"(?i)fail|error|crash|raise|\bnot\b|n't|\bbut\b")
_SHOWS_FAILURE = re.compile(r"(?i)fail|error|crash|raise|\bbut\b|however|(?:not|n't) work|n't:")
_INSTALL = re.compile(r"(?:\S*[$>] |[!%] ?)?(?:python[\d.]* -m |uv )?pip3? (install .*)")
_COMMAND = re.compile(r"(?:\S*[$>] |! ?)?(?:\w+=\S+ )*python[\d.]* (?:-\w )*-c +(?=[\"'])")
_VARIABLE = re.compile(r"(?:[$>] )?(?:export |set )?(?:TF|KERAS|XLA|JAX|OMP)_\w+=")
_PROMPT = re.compile(r"\s*(?:>>>|In ?\[[ \d]*\]:) ?(.*)")
_MORE = re.compile(r"\s*\.\.\.:?(?: |$)(.*)")
_STARTS_CODE = re.compile(
    r"import \w|from [\w.]+ import |def \w+\(|class \w+[(:]|@[\w.]+|(?:for|with|if|try)\b.*:$"
    r"|\w+(?:, ?\w+)* ?= ?[^=]|[a-z_][\w.]*\(|%%?[a-z]+ |![a-z]"
)
_OPENS_A_BLOCK = re.compile(r"(?:def|class|for|with) .*:$")
_CONTINUES = re.compile(r"[\s)\]}#]|$|(?:else|elif|except|finally)\b")
_OUTPUT = re.compile(r"(?m)^(?:tf\.Tensor|array|TensorShape)\(|^<(?:tf\.|KerasT)|^Out ?\[\d+\]:")
_LOGGED = re.compile(r"\W*(?:\d{4}-\d\d-\d\d [\d:.]+: [IWEF]|[IWEF]\d{4} [\d:.]+) ")
_ERROR = re.compile(
    r"Traceback \(most recent|File \".*\", line \d|[\w.]*(?:Error|Exception|Warning)(?::| +Trace)"
    r"|WARNING:|\S+:\d+: \w*Warning:"
)
_ACTIVE = (
    *(ast.Call, ast.Import, ast.ImportFrom, ast.Assign, ast.AugAssign, ast.Assert),
    *(ast.FunctionDef, ast.ClassDef),
)
_MOST_TRIES = 40  # unindented lines in one statement
_LONGEST_STATEMENT = 2000


@dataclass(frozen=True)
class Block:
    source: str
    offered: bool = False
    """Whether it stands under a heading such as "code to reproduce"."""
    works: bool = False
    """Whether the words before it say that this is the way that works."""


@dataclass(frozen=True)
class Line:
    """A line that is not code."""

    text: str
    pasted: bool
    """Whether it is a program's output, and not the reporter's own words."""


@dataclass
class Post:
    """All that one post holds."""

    blocks: list[Block] = field(default_factory=list)
    inline: list[Block] = field(default_factory=list)
    """Statements in backticks, within a sentence."""
    packages: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was set aside, and why."""
    lines: list[Line] = field(default_factory=list)


@lru_cache(maxsize=1)  # one source is asked about several times in a row, and its tree is large
def parse(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def read(markdown: str) -> Post:
    reader = _Reader()
    for number, stretch in enumerate(_FENCE.split(_MARKUP.sub("", markdown))):
        reader.read(textwrap.dedent(stretch).strip("\n"), fenced=number % 2 == 1)
    return reader.post


def _is_code(source: str) -> bool:
    """A word, a version number or `eager: tf.Tensor(1)` parses too, but does nothing."""
    statements = tree.body if (tree := parse(source)) else []
    active = (s for s in statements if not isinstance(s, ast.AnnAssign) or s.value)
    return any(isinstance(node, _ACTIVE) for statement in active for node in ast.walk(statement))


class _Reader:
    """Goes through a post from the top, and remembers what its prose last said."""

    def __init__(self) -> None:
        self.post = Post()
        self._offered = self._works = False

    def read(self, stretch: str, fenced: bool) -> None:
        stretch = re.sub(r"(?i)\A\s*python3?[ \t]*\n", "", stretch)  # a fence's word, a line late
        whole = fenced and not _OUTPUT.search(stretch) and not _VARIABLE.match(stretch)
        first, _, rest = stretch.partition("\n")  # a form strips the indent of only the first line
        ways = dict.fromkeys([stretch, f"{first}\n{textwrap.dedent(rest)}"])
        if whole and not _PROMPT.match(stretch) and any(self._add([way]) for way in ways):
            return
        lines = [_without_lone_backtick(line) for line in stretch.split("\n")]
        at = 0
        while at < len(lines):
            line = lines[at].strip()
            if _ERROR.match(line):
                start, at = at, _end_of_error(lines, at, fenced)
                self.post.lines += [Line(text, True) for text in lines[start:at]]
            elif (prompt := _PROMPT.match(line)) and prompt[1]:
                at = self._session(lines, at, fenced)
            elif _INSTALL.match(line) or _COMMAND.match(line):
                self.post.lines.append(Line(line, True))  # it may give a version or a variable
                at = self._command(lines, at)
            elif _VARIABLE.match(line):
                self.post.lines.append(Line(line, True))
                at += 1
            elif _STARTS_CODE.match(line) and (end := _end_of_code(lines, at)) > at:
                is_answered = any(map(_OUTPUT.match, lines[end : end + 1]))  # as a cell is
                self._add([textwrap.dedent("\n".join(lines[at:end]))], echo=is_answered)
                at = end
            else:
                if _is_broken_code(line):
                    self.post.notes.append(
                        f"left out `{line[:80]}`, which does not begin valid Python"
                    )
                pasted = fenced or bool(_OUTPUT.match(line) or _LOGGED.match(line))
                self.post.lines.append(Line(lines[at], pasted))
                self._prose(line)
                at += 1

    def _add(self, cells: Sequence[str], echo: bool = False) -> bool:
        """Keep text that is a notebook's cells or plain Python, and say whether it was."""
        plain = notebooks.convert(cells, echo=echo)
        is_code = _is_code(plain.source)
        if is_code:
            self.post.blocks.append(Block(plain.source, self._offered, self._works))
        elif not (plain.packages and parse(plain.source)):
            return False
        if not self._works:
            self.post.packages += plain.packages
            self.post.notes += plain.notes
        self._works = False
        return True

    def _prose(self, line: str) -> None:
        if section := _SECTION.match(line):
            self._offered = bool(section["code"])
        if line:
            said = [part for part in re.split(r"(?<=[.!?]) ", line) if _WORKS.search(part)]
            after = line.partition(said[-1])[2] if said else ""
            self._works = bool(said) and not (
                _FAILS.search(said[-1]) or _SHOWS_FAILURE.search(after)
            )
        for span in line.split("`")[1::2]:
            if _COMMAND.match(span) or (_INSTALL.match(span) and self._offered):
                self._command([span], 0)
            elif re.search(r"^(?:import|from) |\([^)]", span) and _is_code(span):
                self.post.inline.append(Block(f"{span}\n", self._offered, self._works))

    def _command(self, lines: list[str], at: int) -> int:
        """A shell line that installs packages, or that gives Python a program with `-c`."""
        line, works = lines[at].strip(), self._works
        if install := _INSTALL.match(line):
            words = install[1]
            while words.endswith("\\") and at + 1 < min(len(lines), _LONGEST_STATEMENT):
                at += 1
                words = words[:-1] + " " + lines[at].strip()
            self._add([f"!pip {words}"])
            self._works = works
            return at + 1
        shell = shlex.shlex("\n".join([line, *lines[at + 1 : at + 200]]), posix=True)
        shell.whitespace_split = True
        with contextlib.suppress(ValueError):  # the quote is never closed
            program = next((next(shell, "") for word in shell if word == "-c"), "")
            self._add([textwrap.dedent(program)])
            return at + 1 + program.count("\n")
        return at + 1

    def _session(self, lines: list[str], at: int, fenced: bool) -> int:
        """What was typed at Python's or IPython's prompt, apart from what came back."""
        typed: list[list[str]] = []
        answers: list[str] = []
        open_statement = False
        while at < len(lines) and (fenced or lines[at].strip()):
            if prompt := _PROMPT.match(lines[at]):
                typed.append([prompt[1]])
            elif open_statement and (more := _MORE.match(lines[at])):
                typed[-1].append(more[1])
            elif lines[at].strip():
                answers.append(re.sub(r"^Out ?\[\d+\]: ?", "", lines[at]))
            open_statement = bool(prompt or (open_statement and _MORE.match(lines[at])))
            at += 1
        statements = list(filter(_was_run, ("\n".join(lines).rstrip() for lines in typed)))
        if any(map(_ERROR.match, answers)) and _is_only_numpy("\n".join(statements)):
            return at  # it shows NumPy's error by contrast, and would end the script
        self.post.lines += [Line(answer, True) for answer in answers]
        if answers and not _ERROR.match(answers[0]):
            self._add(statements, echo=True)
        else:
            self._add(["\n".join(statements)])
        return at


def _is_broken_code(line: str) -> bool:
    """Whether a line that could not be used was meant as code. Without it, a script may pass."""
    if _OPENS_A_BLOCK.match(line):
        return parse(f"{line} pass") is not None
    return bool(re.match(r"(?:[\w., ]+= ?)?\w+(?:\.\w+)+\(", line)) and not _OUTPUT.match(line)


def _is_only_numpy(source: str) -> bool:
    nodes = ast.walk(parse(source) or ast.Module([], []))
    return {node.id for node in nodes if isinstance(node, ast.Name)} in ({"np"}, {"numpy"})


def _was_run(statement: str) -> bool:
    if re.fullmatch(r"(?:exit|quit)(?:\(\))?", statement) or _OUTPUT.match(statement):
        return False
    return statement.startswith(("%", "!")) or parse(statement) is not None


def _without_lone_backtick(line: str) -> str:
    """Many put one backtick before the first line of their code, and one after the last."""
    return line.strip("`") if line.count("`") == 1 else line


def _end_of_error(lines: list[str], start: int, fenced: bool) -> int:
    """An error quotes code, in its frames and in its advice. None of that is the script."""
    for at in range(start + 1, len(lines)):
        line = lines[at]
        if _SECTION.match(line) or _PROMPT.match(line) or line.startswith("import "):
            return at
        if not fenced and not lines[at - 1].strip() and re.match(r"[^\s/~<-]", line):
            return at
    return len(lines)


def _end_of_code(lines: list[str], start: int) -> int:
    """Take statements for as long as they are code, and return the line after the last."""
    indent = lines[start][: len(lines[start]) - len(lines[start].lstrip())]
    good, tries = start, 0
    for end in _statement_ends(lines, start, indent):
        if _SECTION.match(lines[good]) or _OUTPUT.match(lines[good].strip()):
            break
        text = "\n".join(line.removeprefix(indent) for line in lines[good:end])
        if tries and _is_unfinished(text):  # counting brackets is far quicker than parsing
            if (tries := tries + 1) > _MOST_TRIES:
                break
        elif _is_code(text) or re.match(r"%%?[a-z]|![a-z]|del \w|[\w.]+[.\[].*[\w\]]\s*$", text):
            if not text.startswith(("%", "!")) and not parse(text):
                break
            good, tries = end, 0
        elif _is_unfinished(text):
            tries += 1
        else:
            break
    return good


def _statement_ends(lines: list[str], start: int, indent: str) -> Iterator[int]:
    last = start
    for end in range(start + 1, len(lines)):
        line = lines[end].removeprefix(indent)
        if not _CONTINUES.match(line) or (line.startswith("##") and _SECTION.match(line)):
            yield (last := end)
        elif end - last > _LONGEST_STATEMENT:
            return
    yield len(lines)


def _is_unfinished(text: str) -> bool:
    unclosed = sum(map(text.count, "([{")) > sum(map(text.count, ")]}"))
    in_a_string = text.count('"""') % 2 or text.count("'''") % 2
    return bool(unclosed or in_a_string or text.startswith(("@", '"""')) or text.endswith("\\"))
