"""Joining the results of a run that was spread over machines."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from tfrepro.model.claims import Case, Repro
from tfrepro.model.observations import Observation, Result, Slot
from tfrepro.model.places import Place
from tfrepro.model.verdicts import Cell, judge, label
from tfrepro.results import precedence, records
from tfrepro.run.plan import Options
from tfrepro.util.errors import BadInput
from tfrepro.util.files import write_atomically
from tfrepro.util.text import digest

LOST = "no shard reported this cell: its shard was lost or did not finish"


def write_plan(
    folder: Path, cells: Iterable[tuple[Repro | None, Case, Place]], options: Options
) -> None:
    """Record the whole run beside a part of it, so that `merge` can tell what is missing."""
    cases: dict[tuple[str | None, ...], int] = {}
    places: dict[Place, list[int]] = {}
    for repro, case, place in cells:
        row = (repro.name if repro else None, case.name, case.script_hash, case.setup_hash)
        places.setdefault(place, []).append(cases.setdefault(row, len(cases)))
    text = json.dumps(
        {
            "schema": records.FORMAT,
            "backend": options.backend,
            "settings": options.settings,
            "cases": list(cases),
            "places": [records.place_record(p) | {"cases": rows} for p, rows in places.items()],
        }
    )
    write_atomically(folder / f"plan-{digest(text)}.json", text + "\n")


def planned(folder: Path) -> Iterator[Observation]:
    """Every cell of the plans in `folder`, as not run."""
    for path in sorted(folder.glob("plan-*.json")):
        try:
            plan = _upgraded(json.loads(path.read_text(encoding="utf-8")))
            yield from [
                Observation(
                    repro=repro,
                    case=case,
                    place=records.read_place(place),
                    backend=plan["backend"],
                    settings=tuple(plan["settings"]),
                    result=Result(outcome="not-run", message=LOST),
                    script=script,
                    setup=setup,
                )
                for place in plan["places"]
                for repro, case, script, setup in (plan["cases"][row] for row in place["cases"])
            ]
        except (ValueError, LookupError, TypeError):
            raise BadInput(f"{path} is damaged", "Fetch that shard again, or delete it.") from None


def _upgraded(plan: records.Record) -> records.Record:
    """In schema 1, every case ran at every release, and all shared one text of flags."""
    if plan["schema"] != 1:
        return plan
    shared = records.from_variant(plan["variant"]) | {"cases": range(len(plan["cases"]))}
    places = [{"tensorflow": v, "device": device, **shared} for v, device in plan["places"]]
    return plan | {"places": places, "settings": shared["settings"]}


def latest(catalog: Mapping[str, Repro], observations: Iterable[Observation]) -> list[Observation]:
    """What one folder says: its own earlier tries are no rivals of its later ones."""
    return [precedence.choose(cells).observation for cells in _rivals(catalog, observations)]


def merge(catalog: Mapping[str, Repro], observations: Iterable[Observation]) -> list[Observation]:
    """One observation per slot, the same in any order. Results that disagree are all kept."""
    slots = _rivals(catalog, sorted(observations, key=repr))
    joined = (_join(catalog.get(cells[0].observation.repro or ""), cells) for cells in slots)
    return sorted(joined, key=lambda item: repr(item.slot))


def _rivals(catalog: Mapping[str, Repro], items: Iterable[Observation]) -> Iterable[list[Cell]]:
    slots: dict[Slot, list[Cell]] = {}
    for item in items:
        slots.setdefault(item.slot, []).append(judge(catalog.get(item.repro or ""), item))
    return slots.values()


def _join(repro: Repro | None, cells: list[Cell]) -> Observation:
    winner = precedence.choose(cells)
    equals = (cell for cell in cells if precedence.standing(cell) == precedence.standing(winner))
    rivals = [winner.observation, *(cell.observation for cell in equals)]
    if not rivals[0].result.measured:
        return rivals[0]
    seen = [{label(repro, r): r for r in (item.result, *item.others)} for item in rivals]
    results = {name: result for labels in reversed(seen) for name, result in labels.items()}
    # Runs disagree unless one of them, being flaky, saw all the outcomes itself.
    flaky = any(
        len(s) == len(results) and not i.conflict for s, i in zip(seen, rivals, strict=True)
    )
    del results[label(repro, rivals[0].result)]
    others = tuple(results[name] for name in sorted(results))
    return replace(rivals[0], others=others, conflict=bool(others) and not flaky)
