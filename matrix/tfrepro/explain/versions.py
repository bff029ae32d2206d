"""Reads which TensorFlow and Keras a report's author has, from prose or from a tool's output."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from tfrepro.model.places import version_key

_MOST_MENTIONS = 200
_REACH = 200
_VERSION = r"v?(\d+\.\d+(?:\.\d+)?(?:[-.]?(?:rc|dev|post)\d+)?)(?![A-Za-z0-9_]|\.\d)"
_NAMED = re.compile(
    r"""(?ix)(?=[tk])(?<![a-z0-9_/.-])
    (keras(?:[-_]nightly)? | tf[-_]nightly(?:[-_][cg]pu)? | tf
      | tensorflow(?:[-_](?:cpu|gpu|macos|intel|base|rocm|aarch64))?(?:\[[\w-]+\])?)
    (?:
        [<>=~!,.\d]*[ ]in[ ]\S+[ ](?:\(from[ ][^)\n]{1,200}\)[ ])?\(  # pip: already satisfied
      | (?:\.__version__|\.version\.(?:git_)?version|\.version\(\))?\)?
        (?:[\s_*:-]{0,4}(?:ver[sz]\w*|wersja|s.r.m\w*|phi.n[ ]b.n|[^\x00-\x7f]{1,12})){0,2}
        (?:[ ]?\([^)\d][^)\n]{0,40}\))?
        (?:[ ](?:is|ist|est|es|was|used|installed|from|to))?
        [\s:=*`'"|(#-]{0,80}(?:tf|tensorflow)?[ ]?
        (?:v[\d.]+(?:-rc\d)?-\d+-g[0-9a-f]+(?:['",\s]+))?  # the git version, before the real one
    )"""
    + _VERSION
)
_ANY_VERSION = re.compile(r"(?<![\w.])" + _VERSION + r"(?! ?(?:[GM]i?B|s|ms|x|times)\b|%)")
_LEADS_TO_A_VERSION = re.compile(
    r"(?i)(?:\b(?:on|in|with|to|from|under|since|and|or|not|but|using)(?: version)?|,|->)[ `*]*$"
)
_GIT_TAG = re.compile(r"-\d+-g[0-9a-f]{6}")
_NOT_THE_READERS = re.compile(
    r"(?i)(?:(?:removed|deprecated|introduced|added|fixed) in|before|until|as of|requires"
    r"|upgrade to|starting (?:from|with|in)|existing installation:|uninstall(?:ing|ed))\s*$"
)
_ONLY_IF_IT_FAILS = re.compile(r"(?i)(?:since|after)\s*$")
_MOVED_FROM = re.compile(r"(?i)\b(?:up(?:grad|dat)|mov|migrat|switch)\w* (?:\S+ ){0,3}from\b")
_MOVED_BACK = re.compile(r"(?i)\b(?:downgrad|revert|roll\w* back|(?:go|went)\w* back).*\bto\b")
_FOR_NOW = r"\b(?:for now|for the moment|meanwhile|meantime|stopgap|workaround|temporarily)\b"
_HELD = r"\b(?:pin|stay|stick|stuck|keep|kept|remain)"
_BOTH_THEN_BOTH = re.compile(
    r"(?i)\b(tensorflow|tf|keras) ?(?:and|&|/) ?(keras|tensorflow|tf)\b(?: [a-z]+){0,4}? "
    r"(\d+\.[\d.]*\d) ?(?:and|&|/|,) ?(\d+\.[\d.]*\d)"
)
_AS_A_COMPANION_SAYS = r"Detected an installation of version|TensorFlow you are currently using is"
_NO_TROUBLE = re.compile(
    r"(?i)\b(?:no|not|\w+n't|without|never) (?:\w+ ){0,2}"
    r"(?:errors?|problems?|issues?|fail\w*|crash\w*|happen\w*|occur\w*|reproduc\w*|affected)\b"
)
_FAILS = re.compile(
    r"(?i)\b(?:fail|broke|break|crash|stopped|regress|raise|throw|hang|error)|n't\b"
    r"|\b(?:not|no longer|cannot|nicht)\b"
)
_WORKS = re.compile(
    r"(?i)\b(?:work(?:s|ed)|work$|(?:is|was|were|last) working|to work|fine|ok|okay|pass(?:es|ed)"
    r"|succeed\w*|correctly|as expected|(?:fix|solv)e[sd] (?:it|th)\w*|known good"
    r"|funktioniert\w*|fonctionn\w+|funciona\w*)\b"
)
_CLAUSE_END = re.compile(r"(?i)[.!?;](?= )|\b(?:but|while|whereas|however|although|yet|aber)\b")
_PART_END = re.compile(r"(?i),|\band\b")
_ONLY_VERSIONS = re.compile(
    r"(?i)(?:[\W\d]|\b(?:on|in|with|under|using|or|both|version|v|rc|tf|tensorflow|keras)(?![a-z]))*"
)


@dataclass(frozen=True)
class Named:
    """Versions as the text gives them, in order. Some may be only a minor, such as `2.15`."""

    tensorflow: list[str]
    keras: list[str]
    worked: list[str]
    """The TensorFlow releases that it says do not have the problem."""
    worked_keras: list[str]


def named(text: str) -> Named:
    """What the author has, from text that `pastes.unwrap` has cleaned."""
    verdicts: dict[str, dict[str, set[bool | None]]] = {"tensorflow": {}, "keras": {}}
    text = re.sub(_AS_A_COMPANION_SAYS, ". TensorFlow", text)
    for package, version, fails in _mentions(_BOTH_THEN_BOTH.sub(r"\1 \3, \2 \4", text)):
        parsed = version_key(version)
        if parsed.major == 2 or (package == "keras" and parsed.major == 3):
            verdicts[package].setdefault(str(parsed), set()).add(fails)
    failing = {package: _failing(said) for package, said in verdicts.items()}
    worked = {
        package: [v for v in said if False in said[v] and v not in failing[package]]
        for package, said in verdicts.items()
    }
    return Named(failing["tensorflow"], failing["keras"], worked["tensorflow"], worked["keras"])


def _failing(verdicts: dict[str, set[bool | None]]) -> list[str]:
    """Those never said to work; or else those that are also named in another way."""
    found = [version for version, said in verdicts.items() if True in said or False not in said]
    found = found or [version for version, said in verdicts.items() if None in said]
    return [v for v in found if not any(other.startswith(f"{v}.") for other in found)]


def _mentions(text: str) -> Iterator[tuple[str, str, bool | None]]:
    """Each package and version, and whether the text says that it fails there."""
    found = list(islice(_NAMED.finditer(text), _MOST_MENTIONS))
    # A git tag names the release before, so it counts only where nothing else does.
    found = [one for one in found if not _GIT_TAG.match(text, one.end())] or found
    owners = {one.end(): "keras" if one[1][0] in "kK" else "tensorflow" for one in found}
    for one in found:
        package = owners[one.end()]
        start = max(one.start() - _REACH, 0)
        start = max(start, text.rfind("\n", start, one.start()) + 1)
        end = one.end() + len(text[one.end() : one.end() + _REACH].partition("\n")[0])
        # In "it worked on TF 2.15, and fails on 2.16", the second version has no name of its own.
        before = reversed(list(_ANY_VERSION.finditer(text, start, one.start())))
        after = _ANY_VERSION.finditer(text, one.end(), end)
        places = [(one.start(), one.end(), one[2])]
        for neighbours in (before, after):
            for other in neighbours:
                lead = text[max(other.start() - 20, start) : other.start()]
                if other.end() in owners or not _LEADS_TO_A_VERSION.search(lead):
                    break
                if other[1][0] == one[2][0] or package == "keras":
                    places.append((other.start(), other.end(), other[1]))
        for first, last, version in sorted(places):
            fails = _verdict(text[start:last], text[last:end])
            lead = text[max(first - 30, start) : first]
            if not _NOT_THE_READERS.search(lead) and (fails or not _ONLY_IF_IT_FAILS.search(lead)):
                yield package, version, fails


def _verdict(before: str, after: str) -> bool | None:
    """Whether the words around a version, which ends `before`, say that it fails there."""
    *earlier, left = _PART_END.split(_CLAUSE_END.split(before)[-1])
    right, *later = _PART_END.split(_CLAUSE_END.split(after)[0])
    if _MOVED_BACK.search(left):
        return False
    sentence = _CLAUSE_END.split(before)[-1] + _CLAUSE_END.split(after)[0]
    if re.search(_HELD, left, re.IGNORECASE) and re.search(_FOR_NOW, sentence, re.IGNORECASE):
        return False
    if (moved := _MOVED_FROM.search(left)) and " to " not in left[moved.end() :]:
        return False
    own = left + right
    if not _ONLY_VERSIONS.fullmatch(own):
        return _says(own)
    # One of a list, as in "it works on 2.14, 2.15 and 2.16", shares the verdict of the list.
    for parts in (reversed(earlier), later):
        part = next((part for part in parts if not _ONLY_VERSIONS.fullmatch(part)), "")
        if (verdict := _says(part)) is not None:
            return verdict
    return None


def _says(part: str) -> bool | None:
    if _NO_TROUBLE.search(part):
        return False
    if _FAILS.search(part):
        return True
    return False if _WORKS.search(part.strip(" .")) else None
