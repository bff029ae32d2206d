"""Which cells a fork is not enough for. `run --confirm`, `publish` and the audit all ask here."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from tfrepro.model.claims import OK, Case, Repro
from tfrepro.model.places import Place, Series
from tfrepro.results.table import alike

Outcomes = Callable[[Case, Place], str | None]
"""A cell's label, as expected or as observed, or None where it has none."""

AT_A_CHANGE = "is beside a change point"
AT_AN_END = "ends a verified range"


def must_be_fresh(
    repro: Repro, case: Case, series: Series, places: Sequence[Place], outcome: Outcomes
) -> dict[Place, str]:
    """Those of a series' places where the case needs a fresh process, and why."""

    def verified(place: Place) -> bool:
        triggers = (outcome(repro.cases[name], place) for name in case.fixes)
        return outcome(case, place) == OK and any(label in repro.symptoms for label in triggers)

    found: dict[Place, str] = {}
    if series != "today":  # whose neighbours are alternatives, and not a history
        labels = [(place, label) for place in places if (label := outcome(case, place))]
        for (before, old), (after, new) in pairwise(labels):
            found |= dict.fromkeys((before, after) if old != new else (), AT_A_CHANGE)
    if case.role == "workaround":
        for is_verified, run in alike(places, verified):
            found |= dict.fromkeys((run[0], run[-1]) if is_verified else (), AT_AN_END)
    return found
