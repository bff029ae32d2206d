"""Turns the flags that choose installs into places."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from tfrepro.catalog.releases import Matrix
from tfrepro.envs import index
from tfrepro.model.places import SERIES, Device, Place, Series
from tfrepro.util.errors import BadInput, CannotRun


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The flags, checked but not yet looked up."""

    tf: Sequence[str] = ()
    keras: Sequence[str] = ()
    series: Sequence[Series] = ()
    device: Device = "cpu"
    as_of: str = ""
    pins: tuple[str, ...] = ()


def select(matrix: Matrix, chosen: Selection) -> list[Place]:
    """Oldest first."""
    if chosen.series:
        places = _published(matrix, chosen)
    elif chosen.keras and not chosen.tf:
        days = keras_releases(matrix, chosen.keras)
        places = [matrix.keras_place(version, day) for version, day in days.items()]
    else:
        versions = matrix.select(chosen.tf, index.versions)
        keras = list(keras_releases(matrix, chosen.keras)) if chosen.keras else [""]
        places = [Place(version, keras=other) for version in versions for other in keras]
    return [
        replace(place, device=chosen.device, pins=chosen.pins, as_of=chosen.as_of or place.as_of)
        for place in places
    ]


def _published(matrix: Matrix, chosen: Selection) -> list[Place]:
    if chosen.as_of:
        raise BadInput("a series has its own dates", "Give either --series or --deps.")
    versions = matrix.select(chosen.tf) if chosen.tf else None
    keras = matrix.select_keras(chosen.keras) if chosen.keras else None
    places = [
        place
        for series in SERIES
        if series in chosen.series
        for place in matrix.places(series)
        if (versions is None or place.tensorflow in versions)
        and (keras is None or place.keras in keras)
    ]
    if not places:
        raise BadInput("that series has no such place", "`tfrepro list` shows the series.")
    return places


def keras_releases(matrix: Matrix, selectors: Sequence[str]) -> dict[str, date]:
    """The chosen Keras releases and their days. The index is asked only for unlisted ones."""
    unlisted: dict[str, date] = {}
    try:
        if any("new" in selector.lower() for selector in selectors):
            unlisted = index.keras_days()
        versions = matrix.select_keras(selectors, unlisted)
    except BadInput as error:
        try:
            unlisted = index.keras_days()
        except CannotRun:
            raise error from None
        versions = matrix.select_keras(selectors, unlisted)
    return {version: (unlisted | matrix.keras)[version] for version in versions}
