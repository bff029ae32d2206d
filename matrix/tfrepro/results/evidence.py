"""Makes observations fit to publish: private details out, logs short, meaning unchanged."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from tfrepro.model import Observation, Repro, Result
from tfrepro.model.verdicts import applies, is_stale, label
from tfrepro.results.suite import Suite
from tfrepro.util.text import abridge, scrub

_LIMIT = 2400
# These differ in every run and say nothing. Without them most releases can share one log.
_NOISE = [
    (re.compile(r"(?m)^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[.,]\d+:?\s"), ""),
    (re.compile(r"\b([IWEF])\d{4} \d\d:\d\d:[\d.]+ +\d+ "), r"\1 "),
    (re.compile(r"\b0x[0-9a-f]{8,}\b"), "0x..."),
    (re.compile(r"\btmp[a-z0-9_]{8}\b"), "tmp..."),
    (re.compile(r"\bpid=\d+"), "pid=..."),
]


@lru_cache(maxsize=4096)
def _tidy(text: str) -> str:
    text = scrub(text)
    for pattern, replacement in _NOISE:
        text = pattern.sub(replacement, text)
    return text.rstrip()


def _shorten(text: str) -> str:
    return text if len(text) < _LIMIT + 100 else abridge(text, _LIMIT)  # so that twice is once


def _public_result(repro: Repro | None, result: Result) -> Result:
    whole = replace(result, message=_tidy(result.message), log=_tidy(result.log))
    for candidate in (
        replace(whole, message=_shorten(whole.message), log=_shorten(whole.log)),
        replace(whole, log=_shorten(whole.log)),
    ):
        if label(repro, candidate) == label(repro, whole):  # the cut spared the telling part
            return candidate
    return whole


def public(repro: Repro | None, item: Observation) -> Observation:
    return replace(
        item,
        result=_public_result(repro, item.result),
        others=tuple(_public_result(repro, other) for other in item.others),
        key="",
        seconds=0.0,
    )


def publishable(suite: Suite, observations: Iterable[Observation]) -> list[Observation]:
    """One observation per standard cell, a virtualenv's by preference.

    "Not run" is kept only where the matrix says that the release cannot work.
    """
    chosen: dict[tuple[str, ...], tuple[tuple[bool, ...], Observation]] = {}
    for item in observations:
        repro = suite.catalog.get(item.repro or "")
        case = repro.cases.get(item.case) if repro and not repro.draft else None
        if not repro or not case or item.variant:
            continue
        unavailable = suite.matrix.rule_for(item.tensorflow, item.device).unavailable
        if item.result.outcome == "not-run" and not unavailable:
            continue
        if not applies(case, item.tensorflow, item.device):
            item = replace(item, result=Result(outcome="not-applicable"), environment=None)
        if item.tensorflow in suite.matrix.releases:
            cell = (repro.name, case.name, item.tensorflow, item.device)
            standing = (not is_stale(case, item), item.backend == "venv")
            if cell not in chosen or standing > chosen[cell][0]:
                chosen[cell] = (standing, public(repro, item))
    return [item for _, item in chosen.values()]
