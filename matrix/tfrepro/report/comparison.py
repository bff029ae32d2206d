"""`table --changes`: what breaks, is fixed or changes between two installs."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from tfrepro.model.places import in_releases
from tfrepro.report import markdown as md
from tfrepro.results.facts import FAILING, Facts, Install, Row, Status, describe, for_release, plus

Kind = Literal["breaks", "changes", "fixed", "unknown"]
_NOTHING = ": nothing in the catalog changes."


class Side(NamedTuple):
    """One repro at one of the two installs."""

    facts: Facts
    row: Row

    @property
    def status(self) -> Status:
        return self.row.status(self.facts.triggers)

    @property
    def failures(self) -> dict[str, str]:
        """Each failing trigger's symptom."""
        endings = self.row.outcome.endings
        return {name: endings[name].detail for name in self.row.failing(self.facts.triggers)}

    @property
    def workarounds(self) -> list[str]:
        """Those verified here, less any whose pin leaves TensorFlow broken."""
        verified = self.facts.workarounds(self.row, self.facts.triggers)
        return [fix.name for fix in verified if fix.name not in self.row.outcome.unproven]


class Change(NamedTuple):
    kind: Kind
    before: Side
    after: Side


class Comparison:
    """`pairs` has each repro at the first install and at the second."""

    def __init__(self, pairs: Sequence[tuple[Side, Side]]) -> None:
        changes = (Change(kind, *pair) for pair in pairs if (kind := _kind(*pair)))
        self.changes = sorted(changes, key=lambda change: get_args(Kind).index(change.kind))
        first, second = (_install(sides) for sides in zip(*pairs, strict=True))
        self._title = f"From {first} to {second}"
        self._end = ":" if self.changes else _NOTHING

    def terminal(self) -> Iterator[str]:
        def filled(line: str) -> str:
            fits = len(line) <= 100 and line.isprintable()  # most do, and wrapping is slow
            return line if fits else textwrap.fill(line, 100, subsequent_indent=" " * 11)

        listed, gaps = self._comparable()
        yield textwrap.fill(self._title + self._end, 100)
        for change in listed:
            facts = change.after.facts
            yield "\n" + filled(f"{change.kind:<8} {facts.name}: {facts.title}")
            yield filled(" " * 9 + " → ".join(_states(change)))
            if remedy := _remedy(change):
                yield filled(" " * 9 + remedy)
        yield from ("\n" + textwrap.fill(gap, 100, break_on_hyphens=False) for gap in gaps)

    def markdown(self) -> str:
        listed, gaps = self._comparable()
        rows = (
            map(md.prose, (c.after.facts.title, c.kind, *_states(c), _remedy(c))) for c in listed
        )
        columns = ["Failure", "Change", "Before", "After", "What to do"]
        table = [md.rows(columns, map(list, rows))] if listed else []
        return "\n\n".join([md.text(self._title) + self._end, *table, *map(md.prose, gaps)])

    def as_json(self) -> list[dict[str, object]]:
        return [
            {
                "repro": after.facts.name,
                "kind": kind,
                "before": before.status,
                "after": after.status,
                "workarounds": after.workarounds,
            }
            for kind, before, after in self.changes
        ]

    def _comparable(self) -> tuple[list[Change], list[str]]:
        """Those with an answer on both sides, and a sentence for each reason for none."""
        listed, gaps = [], dict[str, list[str]]()
        for change in self.changes:
            sides = {"first": change.before, "second": change.after}
            unmeasured = [s for s in sides.values() if s.status in ("not-run", "stale")]
            if broken := [name for name, side in sides.items() if not side.row.outcome.imports]:
                where = "either place" if len(broken) > 1 else f"the {broken[0]} place"
                lead = f"TensorFlow does not import at {where}, so its failures cannot be compared."
                gaps[lead] = []
            elif change.kind == "unknown" and unmeasured:
                for side in unmeasured:
                    lead = f"Unknown until `{_command('REPRO', side.row.install)}` is run:"
                    gaps.setdefault(lead, []).append(side.facts.name)
            else:
                listed.append(change)
        return listed, [f"{lead} {', '.join(names)}".rstrip() for lead, names in gaps.items()]


def _kind(before: Side, after: Side) -> Kind | None:
    """None where a reader would see no difference, or the repro is not about both places."""
    statuses = {before.status, after.status}
    if "not-applicable" in statuses:
        return "breaks" if after.failures else "unknown" if after.status == "not-run" else None
    if not statuses <= {*FAILING, "ok", "blocked"}:
        return "unknown"
    if (before.status, before.failures) == (after.status, after.failures):
        return None
    if "blocked" in statuses:  # another failure hides whether this one is there
        return "changes"
    return "breaks" if before.status == "ok" else "fixed" if after.status == "ok" else "changes"


def _install(sides: Sequence[Side]) -> str:
    measured = [side.row for side in sides if side.row.measured(side.facts.triggers)]
    if not measured:
        return describe(sides[0].row.install._replace(when=""), (), "")
    return describe(measured[0].install, (), measured[0].outcome.card)


def _command(target: str, install: Install) -> str:
    return f"tfrepro run {target} {install.flags}"


def _states(change: Change) -> tuple[str, str]:
    return _state(change.before, change.after), _state(change.after, change.before)


def _state(side: Side, other: Side) -> str:
    """Where both sides have the same symptoms, it names the scripts that only this one fails."""
    names = list(dict.fromkeys(side.failures.values()))
    if set(names) == set(other.failures.values()):
        own = (item for item in side.failures.items() if item not in other.failures.items())
        names = [f"{symptom} in {script}" for script, symptom in own] or names
    forced = side.facts.forced(side.row.ran(side.facts.triggers))
    added = plus([for_release(item, side.row.tensorflow) for item in forced])
    return side.facts.verdict(side.row) + (f" ({', '.join(names)})" if names else "") + added


def _remedy(change: Change) -> str:
    kind, before, after = change
    if kind == "unknown":
        unsettled = before if after.status in (*FAILING, "ok", "blocked") else after
        return f"Measure it: `{_command(after.facts.name, unsettled.row.install)}`"
    if not after.failures:
        return ""
    release, scripts = after.row.tensorflow, after.facts.scripts
    for fix in map(scripts.__getitem__, after.workarounds[:1]):
        command = for_release(fix.paste, release).replace("\n", " && ")
        return f"Workaround: `{command}`" if fix.language == "sh" else f"Workaround: {fix.summary}"
    reasons = (
        reason
        for name in after.failures
        for releases, reason in scripts[name].no_workaround
        if in_releases(releases, release)
    )
    return " ".join(["No workaround is verified.", *dict.fromkeys(reasons)])
