"""Joining the results of a run that was spread over machines."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tfrepro.catalog.manifests import Catalog
from tfrepro.model import SCHEMA, Device, Observation, Result, digest, version_key
from tfrepro.model.verdicts import is_stale, label
from tfrepro.run.plan import Options, Target
from tfrepro.util.errors import BadInput
from tfrepro.util.files import write_atomically

LOST = "no shard reported this cell: its shard was lost or did not finish"


def write_plan(
    folder: Path, targets: Sequence[Target], places: Sequence[tuple[str, Device]], options: Options
) -> None:
    """Record the whole run beside a part of it, so that `merge` can tell what is missing."""
    text = json.dumps(
        {
            "schema": SCHEMA,
            "backend": options.backend,
            "variant": options.variant,
            "places": list(places),
            "cases": [[r and r.name, c.name, c.script_hash, c.setup_hash] for r, c in targets],
        }
    )
    write_atomically(folder / f"plan-{digest(text)}.json", text + "\n")


def planned(folder: Path) -> Iterator[Observation]:
    """Every cell of the plans in `folder`, as not run."""
    for path in sorted(folder.glob("plan-*.json")):
        try:
            plan = json.loads(path.read_text(encoding="utf-8"))
            yield from [
                Observation(
                    repro=repro,
                    case=case,
                    tensorflow=str(version_key(version)),
                    device=device,
                    backend=plan["backend"],
                    variant=plan["variant"],
                    result=Result(outcome="not-run", message=LOST),
                    script=script,
                    setup=setup,
                )
                for version, device in plan["places"]
                for repro, case, script, setup in plan["cases"]
            ]
        except (ValueError, KeyError, TypeError):
            raise BadInput(f"{path} is damaged", "Fetch that shard again, or delete it.") from None


def merge(catalog: Catalog, observations: Iterable[Observation]) -> list[Observation]:
    """One observation per slot, the same in any order. Results that disagree are all kept."""
    slots: dict[tuple[str, ...], list[Observation]] = {}
    for observation in observations:
        slots.setdefault(observation.slot, []).append(observation)
    return [_join(catalog, slots[slot]) for slot in sorted(slots)]


def _join(catalog: Catalog, rivals: list[Observation]) -> Observation:
    repro = catalog.get(rivals[0].repro or "")
    case = repro.cases.get(rivals[0].case) if repro else None

    def standing(item: Observation) -> tuple[bool, bool, bool]:
        current = case is None or not is_stale(case, item)
        return (item.result.measured, current, item.result.message != LOST)

    best = max(map(standing, rivals))
    rivals = [item for item in rivals if standing(item) == best]
    rivals.sort(key=lambda item: (item.mode == "fresh", item.time, repr(item)), reverse=True)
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
