"""Finds the catalog's symptoms in a pasted error. It needs no TensorFlow and no network.

People's logs are wrapped anywhere, even inside a word, and Markdown eats their backticks. So both
the text and the regexes are compared with all white space and backticks taken out.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from tfrepro.model.claims import Failure, Symptom

_TOKEN = re.compile(r"(\\.|\[\^?\]?(?:\\.|[^\]])*\]|.)((?:[*+?]|\{\d*,?\d*\})\??)?", re.DOTALL)
_DROPPED = {" ", r"\ ", r"\s", r"\n", r"\t", "`", r"\`", "^", "$", r"\b", r"\A", r"\Z"}
_FRAME = re.compile(r'File"([^"]+)",line\d+')
_FRAME_REACH = 400
_CONTEXT_REACH = 6000


@dataclass(frozen=True)
class Match:
    repro: Failure
    symptom: Symptom
    certain: bool
    """False for a warning, which other causes may print too."""
    score: tuple[bool, bool, int]


def _squeeze(text: str) -> str:
    return re.sub(r"\\(?=[_*\[\]'<>()])", "", "".join(text.replace("`", "").split()))


def _squeezed_regex(pattern: str) -> re.Pattern[str]:
    kept = "".join(found[0] for found in _TOKEN.finditer(pattern) if found[1] not in _DROPPED)
    try:
        return re.compile(kept)
    except re.error:  # such as a look-behind that has lost its fixed width
        return re.compile(pattern)


def explain(failures: Iterable[Failure], text: str) -> list[Match]:
    """The symptoms in text that `logs.unwrap` has cleaned, best first."""
    squeezed = _squeeze(text)
    found = (
        _match(repro, symptom, squeezed)
        for repro in failures
        for symptom in repro.symptoms.values()
    )
    return sorted(filter(None, found), key=lambda match: match.score, reverse=True)


def _match(repro: Failure, symptom: Symptom, text: str) -> Match | None:
    if symptom.message and (symptom.distinctive or symptom.context):
        hits = [h for h in _squeezed_regex(symptom.message).finditer(text) if _fits(symptom, h)]
        if hits:
            named = symptom.type is None or symptom.type in text
            return Match(repro, symptom, True, (True, named, len(hits[-1][0])))
    if symptom.pasted and (hit := _squeezed_regex(symptom.pasted).search(text)):
        return Match(repro, symptom, False, (False, False, len(hit[0])))
    return None


def _fits(symptom: Symptom, hit: re.Match[str]) -> bool:
    """Whether what surrounds the message agrees that it is this failure, and not a look-alike."""
    text, start = hit.string, hit.start()
    before = text[max(start - _FRAME_REACH, 0) : start]
    if not hit[0] or (symptom.type == "AssertionError" and "AssertionError:" not in before[-120:]):
        return False  # the words alone are also in the script's source
    if symptom.raised_in and (frames := _FRAME.findall(before)):
        return bool(re.search(symptom.raised_in, frames[-1]))
    if symptom.distinctive or not symptom.context:
        return symptom.distinctive
    nearby = text[max(start - _CONTEXT_REACH, 0) : hit.end() + _FRAME_REACH]
    return bool(_squeezed_regex(symptom.context).search(nearby))
