"""The one reader of bug reports, which `new` and `triage` share. It only parses."""

import ast
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tfrepro.catalog import notebooks
from tfrepro.triage import assembly, blocks, complaints, datasets, setups
from tfrepro.triage.assembly import outline
from tfrepro.triage.complaints import Clause, Complaint
from tfrepro.triage.outputs import Printed
from tfrepro.triage.reports import Report
from tfrepro.triage.setups import Setup
from tfrepro.util import pastes
from tfrepro.util.scrubbing import scrub
from tfrepro.util.text import one_line

_FIELD = re.compile(r"[^:]{0,40}:.{0,20}\d")  # such as "Keras version: 3.5.0"
_STEP = re.compile(r"(?i)(?<![\w/\\])(fit|predict|save|load|export)(?!ion)")
_MOST_SCRIPTS = 5
_MOST_NOTES = 10


@dataclass(frozen=True)
class Reading:
    report: Report
    title: str
    scripts: Sequence[str]
    fragments: Sequence[str]
    """The report's other code."""
    notes: Sequence[str]
    """What was set aside, and why."""
    setup: Setup
    complaint: Complaint

    def gaps(self, script: str) -> list[str]:
        error = self.complaint.error
        return list(assembly.gaps(script, error.call if error else "", self.setup.packages))

    def doubts(self, script: str) -> list[str]:
        """Why the script may pass, though the report is true."""
        found = [f"this run {note}" for note in self.notes if note.startswith("left out")]
        found += [f"the script {gap}" for gap in self.gaps(script)]
        found += ["this run made up its images"] if datasets.NAME in script else []
        for step in sorted({step.lower() for step in _STEP.findall(self.complaint.text)}):
            if step not in script.lower():
                found.append(f"the report speaks of `{step}`, which the script does not call")
        return found


def read(report: Report) -> Reading:
    report = report.cleaned()
    # Each post is read apart, so that a reply's advice does not join the reporter's script.
    posts = [blocks.read(text) for text in (report.text, *report.replies)]
    said = [clause for post in posts for clause in complaints.clauses(post.lines)]
    said += complaints.clauses([blocks.Line(f"# {report.title}", False)] if report.title else [])
    if report.cells:
        plain = notebooks.convert(report.cells, echo=True)
        scripts, fragments = [plain.source], list[str]()
        installs, notes = list(plain.packages), list(plain.notes)
    else:
        scripts, fragments, post = _scripts(posts)
        installs, notes = post.packages, post.notes
    title = report.title or _title(report.text, said)
    # Keras Core was the preview of Keras 3, and its own package gets no fixes.
    scripts = [re.sub(r"\bkeras_core\b", "keras", script) for script in scripts]
    scripts = [setups.on_the_failing_backend(_echoing_commented(s), said) for s in scripts]
    complaint = complaints.read(said, "\n".join(scripts), title)
    # What is left of an address with a password in it cannot be installed.
    notes += [f"left out {line}, which needs a password" for line in installs if _is_cut(line)]
    notes = list(dict.fromkeys(notes))
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"{len(notes) - _MOST_NOTES} more lines were set aside"]
    text = pastes.unwrap("\n\n".join([report.text, *report.replies, *report.cells, report.title]))
    usable = [line for line in installs if not _is_cut(line)]
    return Reading(
        report=report,
        title=scrub(one_line(title, 120)),
        scripts=[datasets.made_up(_echoing(script, complaint)) for script in scripts],
        fragments=fragments,
        notes=[scrub(note) for note in notes],
        setup=setups.read(text, title, said, scripts[0] if scripts else "", usable),
        complaint=complaint,
    )


def _is_cut(requirement: str) -> bool:
    return bool(re.search(r"<[a-z]+>", requirement))


def _scripts(posts: Sequence[blocks.Post]) -> tuple[list[str], list[str], blocks.Post]:
    """The scripts, the other code, and the post that has the first script."""
    assembled = [assembly.scripts(post.blocks) for post in posts]
    everything = [source for some, rest in assembled for source in (*some, *rest)]
    for candidates in (assembled, [assembly.scripts(posts[0].inline)]):
        whole = [
            (source, post)
            for (some, _), post in zip(candidates, posts, strict=False)
            for source in some
            if outline(source).uses_tensorflow
        ]
        if whole:
            break
    scripts = list(dict.fromkeys(source for source, _ in whole))[:_MOST_SCRIPTS] or everything[:1]
    fragments = [source for source in dict.fromkeys(everything) if source not in scripts]
    return scripts, fragments, whole[0][1] if whole else posts[0]


def _echoed(script: str, is_shown: Callable[[ast.Expr], bool]) -> str:
    """The script, with those of its bare expressions printed as the end of a cell is."""
    tree, lines = blocks.parse(script), script.split("\n")
    bare = (node for node in (tree.body if tree else ()) if isinstance(node, ast.Expr))
    silent = (node for node in bare if not re.search(r"(?:print|_echo)\(", lines[node.lineno - 1]))
    ends = sorted({node.end_lineno or 0 for node in silent if is_shown(node)})
    cells = ["\n".join(lines[start:end]) for start, end in pairwise([0, *ends])]
    if not cells:
        return script
    rest = "\n".join(lines[ends[-1] :]).strip("\n")
    return notebooks.convert(cells, echo=True).source + (rest and f"{rest}\n")


def _echoing_commented(script: str) -> str:
    """In `x.shape  # (2, 3)`, the comment gives a value that the script would not print."""
    lines = script.split("\n")

    def is_noted(node: ast.Expr) -> bool:
        end = node.end_lineno or 0
        beside, below = lines[end - 1].partition(" #")[2], "".join(lines[end : end + 1])
        notes = (beside, below[1:] if below.startswith("#") else "")
        return bool(
            any(map(complaints.OUTPUT_NOTE.match, notes))
            or (beside and assembly.is_a_value(node))
            or complaints.stated([Clause(beside, "happens", is_comment=True)])
        )

    return _echoed(script, is_noted) if "#" in script else script


def _echoing(script: str, complaint: Complaint) -> str:
    """Cells that were pasted from a notebook showed their values, which a script would not."""
    known = outline(script)
    is_silent = not complaint.fails and not {"print", "display", "_echo"} & set(known.calls)
    gives_values = complaint.wrong_values or Printed(script, []).comparable(complaint.outputs)
    if is_silent and gives_values:
        return _echoed(script, lambda node: not isinstance(node.value, ast.Constant))
    return _echoed(script, assembly.is_a_value) if known.ends_in_a_value else script


def _title(text: str, said: Sequence[Clause]) -> str:
    """The report's first heading, if it is no field of a form; else its first sentence."""
    if heading := re.match(r"\s*(?:Source: \S+\s+)?# (.+)", text):
        return heading[1]
    own = (c.text.strip("-*# \t") for c in said if not c.pasted and c.stance != "aside")
    return next((words for words in own if words.count(" ") > 1 and not _FIELD.match(words)), "")
