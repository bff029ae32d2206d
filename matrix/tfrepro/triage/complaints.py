"""What a reporter says happens, kept apart from what they say should happen."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from tfrepro.model import logs
from tfrepro.triage.blocks import Line
from tfrepro.util import pastes

Stance = Literal["happens", "expected", "aside", "neutral"]

_HEADING = re.compile(
    r"#+ .*|\*\*[^*]+\*\*:?|(?i:(?:expected|actual|current|observed)(?: \w+){0,2}[:?]?)"
)
_SECTIONS: dict[Stance, re.Pattern[str]] = {
    "neutral": re.compile(r"(?i)\bvs\b|reproduc(?:e the|er|tion|ible)|to reproduce|^# "),
    "expected": re.compile(r"(?i)expect|desired"),
    "aside": re.compile(
        r"(?i)issue type|have you |^\W*source\W*$|version|custom code|platform|mobile device"
        r"|gpu model|system info|environment|cause|work-?around|\bfix\b|propos|suggest|severity"
    ),
    "happens": re.compile(r"(?i)actual|current|observed|output|\blogs?\b|result|error|traceback"),
}
_ERROR = r"(?:\w+\.)*[A-Z]\w*(?:Error|Exception)"
_QUOTED = re.compile(rf"`+([^`]+)`+|\"({_ERROR}: [^\"]+)\"|(?<![\w.])({_ERROR}: .*)")
_CLAUSE_END = re.compile(
    r"(?i)(?<=[.!?;]) |\b(?=(?:but|whereas|while|however|instead of|rather than)\b)"
    r"|(?:,|\band\b| [-–—]+ )(?= ?(?:\w+ ){0,2}(?:should|expect))|\((?=should|expect)"
    r"|(?:,| [-–—]+) (?=not |which )"
)
_CONTRAST = re.compile(r"(?i)instead of|rather than|\W+not ")
_EXPECTED = re.compile(
    r"(?i)\b(?:should|expect\w*|ought|supposed to|used to|previously"
    r"|correct(?:ly)?|answer was|work-?around)\b"
)
_PRINTS = re.compile(
    r"(?i)\b(?:print|return|give|output|produce|yield|show|report|get)(?:s|ed)?\b|\b(?:got|gave)\b"
    r"|\b(?:result|actual|observed)\b"
)
_DENIED = r"(?:\bno|\bnot|n't|without|never)(?: \w+){0,2} "
_FAILURE = r"(?:fail|rais|throw|crash|error|exception|abort|segfault)"
_UNCHECKED = (
    rf"(?:{_DENIED}|\b(?:lack|miss|skip)\w* (?:[\w-]+ ){{0,3}})(?:validat|check)"
    r"|\b(?:accept|allow)(?:s|ed) (?:\w+ ){0,2}(?:invalid|negative|out-of)"
    r"|silently (?:accept|allow|(?:\S+ ){1,8}invalid)"
)
_NO_ERROR = re.compile(
    rf"(?i){_DENIED}(?:rais|throw|error|exception|reject)|silently|\baccepts\b|{_UNCHECKED}"
)
_WANTS_AN_ERROR = re.compile(
    rf"(?i){_UNCHECKED}|\b(?:cryptic|low-level|confusing|misleading) (?:\S+ ){{0,2}}\w*error"
)
_FAILS = re.compile(rf"(?i)\b{_FAILURE}|[a-z](?:Error|Exception)\b|\b(?:stops|refuse[sd]|breaks)\b")
_BROKEN = re.compile(r"(?i)Traceback \(most|\b(?:can't|cannot|unable to|broken|(?:not|n't) work)")
_DOES_NOT_FAIL = re.compile(
    rf"(?i){_DENIED}{_FAILURE}\w*(?: \w+){{0,2}}|fails? to \w+|\b\w+ error of\b"
    r"|\b(?:relative|absolute|rounding|point|numerical|precision|squared) errors?"
)
_DIES = re.compile(
    r"(?i)\bseg(?:mentation )?fault|(?<!rendezvous is )\babort(?:s|ed|ing)?\b|core dump"
    r"|check[ -]fail|floating point exception"
    r"|\bkills? the|\b(?:kernel|process|interpreter|session|op) (?:di|crash)e"
    r"|\bsig(?:abrt|segv|fpe)|coredump|(?:terminat|crash)es (?:\w+ ){0,2}(?:process|interpreter)"
)
_WRONG_VALUE = re.compile(
    r"(?i)\b(?:wrong|incorrect|inconsisten|differ|mismatch|diverg|disagree|discrepan|nan\b"
    r"|(?:not|n't) (?:match|agree))"
)
_DIED = re.compile(r"\(core dumped\)|Segmentation fault")
_HANGS = re.compile(
    r"(?i)\b(?:hangs?|hanging|deadlocks?|freezes|never (?:returns|finishes|ends))\b"
)
REFERENCE = re.compile(r"(?i)numpy(?![.(])|\bnp\b|scipy|torch|\bexpected|reference")
"""What gives the right answer, beside which a report puts the wrong one."""
# A value within a sentence, as in "it returns NaN" or "the gradient should be about 0.69".
_STATED = re.compile(
    r"""(?ix)(?<!not[ ])(?<!n't[ ])
    (?: ^\W*?(?=[-\d(\[]|nan|inf|true|false|none)(?P<bare>)
      | \b(?: return|give|gave|print|output|produce|yield|get|got|become|result|gradient|derivative
            | actual|observed|unexpected|spurious|expect|should[ ]be|instead[ ]of|rather[ ]than
          )\w*[`*:=\s]+
        (?:(?!(?:for|when|at|on|with|if|in|where|from|by|than|and|or|not)\b|input)[a-z-]+[`*:\s]+){0,4}?
    )[`*~≈]*(?:tf\.Tensor\()?
    (?P<value> [-+]?\d+(?:\.\d*)?(?:e[-+]?\d+)?(?![\w%/×-]|\.\d) | [-+]?(?:nan|inf)(?=s?\b|init)
      | (?:true|false|none)\b | zero(?=s?\b(?!-)) | \[[-+\w\s.,\[\]]*\] | \((?:\d|none|[, ])*\)
      | (?:b?float|u?int)\d+(?=`?\s*(?:[.,]|$|for|when))
    )"""
)
OUTPUT_NOTE = re.compile(
    r"(?i)\s*(?:[-=]+>|<?tf\.Tensor|[(\[]|(?:output|prints|actual|got)\b.{0,20}:)"
)
_COMMENT = re.compile(r"(?m)^(?:(.*?\S)(?:[ \t]+|(?<=\)))|[ \t]*)#[ ]?(.*)")


@dataclass(frozen=True)
class Clause:
    """A part of a sentence, or one pasted line."""

    text: str
    stance: Stance
    pasted: bool = False
    is_comment: bool = False

    @property
    def quotes(self) -> list[str]:
        return [found[found.lastindex or 0].strip() for found in _QUOTED.finditer(self.text)]

    @property
    def words(self) -> str:
        """The reporter's own, without what they quote."""
        return "" if self.pasted else _QUOTED.sub(lambda q: _named_error(q[0]), self.text)


def _named_error(quote: str) -> str:
    return found[0] if (found := re.match(_ERROR, quote.strip('`"'))) else "…"


@dataclass(frozen=True)
class Complaint:
    text: str = ""
    """All that is said to happen, cleaned by `pastes.unwrap`."""
    error: logs.Raised | None = None
    fails: bool = False
    """Whether the code is said to end in a failure, quoted or not."""
    dies: bool = False
    hangs: bool = False
    should_raise: bool = False
    """Whether an error is asked for, or a clearer one."""
    does_not_raise: bool = False
    is_about_an_error: bool = False
    """Whether a failure is the complaint. One may also be quoted only by contrast."""
    is_about_a_value: bool = False
    outputs: Sequence[Sequence[str]] = ()
    """What it is said to print: in pasted blocks, in the code's comments, and within sentences."""
    expected: Sequence[str] = ()
    wrong_values: Sequence[str] = ()
    """Those that its sentences and comments say that the code gives, with or without backticks."""
    right_values: Sequence[str] = ()

    @property
    def misses_an_error(self) -> bool:
        return self.should_raise and self.does_not_raise


def is_heading(text: str) -> bool:
    return bool(_HEADING.fullmatch(text.strip()))


def clauses(lines: Sequence[Line]) -> Iterator[Clause]:
    """A heading gives the stance of its section, and a sentence that of the block after it."""
    section: Stance = "neutral"
    block: Stance = "neutral"
    for line in lines:
        text = line.text.strip()
        if line.pasted:
            yield Clause(line.text, block, pasted=True)
        elif is_heading(text):
            section = next((s for s, sign in _SECTIONS.items() if sign.search(text)), "neutral")
            block = section
            if text.startswith("# "):  # a title says something too
                yield from sentences(text[2:], "neutral")
        elif text:
            said = list(sentences(text, section))
            yield from said
            introduces = text.rstrip("*").endswith(":") and said[-1].stance == "expected"
            block = "expected" if introduces else section


def sentences(text: str, section: Stance) -> Iterator[Clause]:
    masked = _QUOTED.sub(lambda quote: "_" * len(quote[0]), text)
    ends = [found.start() for found in _CLAUSE_END.finditer(masked)]
    stance = section
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        if section != "aside" and _CONTRAST.match(masked, start):
            follows_a_wish = stance == "expected" and not masked[:start].rstrip().endswith(".")
            stance = "neutral" if follows_a_wish else "expected"
        else:
            is_wished = section != "aside" and _EXPECTED.search(masked, start, end)
            stance = "expected" if is_wished else section
        yield Clause(text[start:end], stance)


def read(said: Sequence[Clause], script: str, title: str) -> Complaint:
    remarks, printed = _comments(script)
    happens = [c for c in [*said, *remarks] if c.stance in ("happens", "neutral")]
    expected = [c for c in [*said, *remarks, *printed] if c.stance == "expected"]
    # An error that is quoted within a sentence is read as if it stood on a line of its own.
    inline = [quote for c in happens if not c.pasted for quote in c.quotes]
    errors = [quote for quote in inline if re.match(rf"{_ERROR}: |Check failed", quote)]
    blocks, prose = ([c.text for c in happens if c.pasted is kind] for kind in (True, False))
    error = logs.first_failure(pastes.unwrap("\n".join([*blocks, "", "_", *errors])))
    pasted = "\n".join(blocks)
    wishes = re.sub(f"(?i){_DENIED}{_FAILURE}.*", "", "\n".join(c.words for c in expected))
    wishes = _DOES_NOT_FAIL.sub("", wishes)
    words = _DOES_NOT_FAIL.sub("", "\n".join(c.words for c in happens))
    in_sentences = (
        quote
        for c in happens
        if not c.pasted
        if c.stance == "happens" or _PRINTS.search(c.words) or _CONTRAST.match(c.text)
        for quote in c.quotes
    )
    says_it_fails = bool(_FAILS.search(words) or _DIES.search(words))
    dies = bool((error and error.signal) or _DIES.search(words) or _DIED.search(pasted))
    does_not_raise = any(_NO_ERROR.search(c.words) for c in happens)
    should_raise = bool(
        re.search(r"(?i)rais|throw|error|reject", wishes)
        or any(_WANTS_AN_ERROR.search(c.words) for c in happens)
        or re.search(r"(?<!only )(?<!longer )\b(?:accepts|allows)\b", title)
    )
    headline = [c for c in sentences(title, "neutral") if c.stance != "expected"]
    title_fails = _FAILS.search(_DOES_NOT_FAIL.sub("", " ".join(c.words for c in headline)))
    is_about_a_value = bool(_WRONG_VALUE.search(words))
    is_incidental = (does_not_raise and should_raise) or (is_about_a_value and not says_it_fails)
    right = stated(c for c in expected if not c.pasted)
    claims = [c for c in [*happens, *printed] if not (c.pasted or c.stance == "expected")]
    wrong = (
        [v for v in stated(some, right=False) if v not in right] for some in (headline, claims)
    )
    return Complaint(
        text=pastes.unwrap("\n".join([*blocks, *prose])),
        error=error,
        fails=bool(error) or says_it_fails or bool(_BROKEN.search(f"{words}\n{pasted}")),
        dies=dies,
        hangs=bool(_HANGS.search(words)),
        should_raise=should_raise,
        does_not_raise=does_not_raise,
        is_about_an_error=dies or bool((error or title_fails) and not is_incidental),
        is_about_a_value=is_about_a_value,
        outputs=(blocks, [c.text for c in printed if c.stance != "expected"], list(in_sentences)),
        expected=[quote for c in expected for quote in c.quotes or [c.text]],
        wrong_values=next(filter(None, wrong), []),
        right_values=right,
    )


def stated(said: Iterable[Clause], *, right: bool = True) -> list[str]:
    """The values that the clauses give, each once. Without `right`, none of NumPy's or the like."""
    found = (
        value["value"].lower().replace("zero", "0")
        for clause in said
        for value in _STATED.finditer(clause.text[:2000])
        if value["bare"] is None or clause.is_comment  # only a comment may begin with one
        if right or not REFERENCE.search(clause.text[: value.start("value")].rpartition(",")[2])
    )
    return list(dict.fromkeys(re.sub(r"\.0*(?:e.00)?$", "", value) for value in found))[:20]


def _comments(script: str) -> tuple[list[Clause], list[Clause]]:
    """The script's comments that speak of an error, and those that say what a line prints."""
    remarks: list[Clause] = []
    printed: list[Clause] = []
    for code, text in _COMMENT.findall(script):
        if _FAILS.search(text) or _NO_ERROR.search(text):
            remarks += sentences(text, "neutral")
        if re.match(r"\s*(?:print|display|_echo)\(", code) or (
            not code and OUTPUT_NOTE.match(text)
        ):
            printed += (replace(c, is_comment=True) for c in sentences(text, "happens"))
    return remarks, printed
