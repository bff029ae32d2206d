"""Turns a table's cells into each repro's `Facts`. Every text is scrubbed on the way."""

import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cached_property

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tfrepro.catalog.releases import Matrix
from tfrepro.model.claims import Case, Repro, Symptom
from tfrepro.model.observations import Environment, Result
from tfrepro.model.places import TODAY, Place, minor_of
from tfrepro.model.verdicts import NO_IMPORT, Cell, State, describe
from tfrepro.results import facts
from tfrepro.results.answers import run_command
from tfrepro.results.facts import Ending, Facts, Form, Install, Line, Outcome, Row, Script
from tfrepro.results.table import Table
from tfrepro.util.scrubbing import scrub, shown_value
from tfrepro.util.text import abridge, one_line

_LONGEST_SCRIPT = 8000
_LONGEST_PROSE = 2000
_LONGEST_ERROR = 400


class Gatherer:
    """One serves all the repros of a table.

    The table should also hold the repro with an `install_check`, or no upgrade can be offered.
    With `only`, the facts have just those places, which serves to compare them and not to advise.
    """

    def __init__(self, table: Table, only: Sequence[Place] = ()) -> None:
        self._only = only
        self._table, self._matrix = table, table.matrix
        self._added = table.context.packages

    def facts(self, repro: Repro) -> Facts:
        rows = {
            place: Row(install, self._outcome(repro, place, install))
            for place, install in self.installs.items()
        }
        return Facts(
            name=repro.name,
            title=_prose(repro.title),
            kind=repro.kind,
            family=_prose(repro.family),
            cause=_prose(repro.cause),
            threads=tuple(map(scrub, repro.issues)),
            open_threads=tuple(map(scrub, repro.open_issues)),
            same_message=tuple(map(scrub, repro.same_message)),
            reported_on=repro.reported_on,
            symptoms={name: self._form(repro, s, rows) for name, s in repro.symptoms.items()},
            scripts={name: _script(repro, case, self._added) for name, case in repro.cases.items()},
            lines=self.lines,
            rows=tuple(rows.values()),
        )

    @cached_property
    def lines(self) -> tuple[Line, ...]:
        lines = []
        for series, device in self._matrix.tracks:
            lead = heading = self._matrix.all_series[series].title
            if device == "gpu":
                lead, heading = "a GPU with", "TensorFlow on a GPU"
            elif series == "release-day":
                heading = "TensorFlow, as of its release day"
            elif series == "today":
                days = (place.as_of for place in self._table.places(series))
                heading = f"TensorFlow, as installed on {next(days, self._matrix.today)}"
            lines.append(Line(series, device, lead, heading))
        return tuple(lines)

    @cached_property
    def installs(self) -> dict[Place, Install]:
        numbers = {line[:2]: number for number, line in enumerate(self.lines)}
        found = {}
        for place in self._only or [p for line in self.lines for p in self._places_of(line)]:
            check = self._checks.get(place)
            found[place] = install_of(place, self._environments.get(place), self._matrix)._replace(
                line=numbers.get((self._matrix.series(place) or "", place.device), 0),
                label=self._matrix.span([place]),
                works=bool(check and check.state == "ok"),
                broken_by=(check and check.blocked_by) or "",
            )
        return found

    def _places_of(self, line: Line) -> list[Place]:
        """Those that the matrix lists, and any others of the series that have cells."""
        places = set(self._table.places(line.series, line.device))
        days = {place.as_of for place in places}
        for listed in self._matrix.places(line.series):
            if line.series != "today" or not days or listed.as_of in days:
                places.add(Place(listed.tensorflow, "gpu") if line.device == "gpu" else listed)
        return sorted(places, key=lambda place: place.order)

    @cached_property
    def _environments(self) -> dict[Place, Environment]:
        """Each install's own, where some script ran with no packages added."""
        cells = [cell for cell in self._table.standard_cells() if cell.current and cell.case]
        cells.sort(key=lambda cell: not (cell.case and cell.case.packages))
        items = (cell.observation for cell in cells)
        return {item.place: item.environment for item in items if item.environment}

    @cached_property
    def _checks(self) -> dict[Place, Cell]:
        """The cells of the script that only imports, fits, saves and loads."""
        return {
            cell.observation.place: cell
            for cell in self._table.standard_cells()
            if cell.case and cell.case.install_check
        }

    def _outcome(self, repro: Repro, place: Place, install: Install) -> Outcome:
        table, cases = self._table, repro.cases.values()
        cells = {c: cell for c in cases if (cell := table.get(repro, c, place)) and cell.current}
        environments = [cell.observation.environment for cell in cells.values()]
        forced = (
            cell.observation.environment.keras
            for case, cell in cells.items()
            if case.role == "trigger" and case.packages and cell.observation.environment
        )
        return Outcome(
            endings={
                case.name: _ending(cells.get(case), table.state(repro, case, place))
                for case in cases
            },
            imports=not any(cell.label == NO_IMPORT for cell in cells.values()),
            day=max((cell.observation.time[:10] for cell in cells.values()), default=""),
            card=card_of(next(filter(None, environments), None)),
            keras=next((keras for keras in forced if keras and keras != install.keras), ""),
            local=any(cell.local for cell in cells.values()),
            beside=tuple(other_result(other) for cell in cells.values() for other in cell.beside),
            unproven=tuple(c.name for c in cells if c.command and not self._proves(c, place)),
        )

    def _proves(self, workaround: Case, place: Place) -> bool:
        """Whether a working install of the release meets its pins, or lacks their packages."""
        try:
            pins = list(_pins(facts.for_release(workaround.command, place.tensorflow)))
        except ValueError:
            return False
        working = (
            cell.observation.environment.packages
            for other, cell in self._checks.items()
            if other.tensorflow == place.tensorflow
            and cell.state == "ok"
            and cell.observation.environment
        )
        return not pins or any(
            all(
                pin.specifier.contains(packages[name], prereleases=True)
                for pin in pins
                if (name := canonicalize_name(pin.name)) in packages
            )
            for packages in working
        )

    def _form(self, repro: Repro, symptom: Symptom, rows: dict[Place, Row]) -> Form:
        """Its example is the newest on the CPU, or else on a GPU."""
        newest_first = sorted(
            rows, key=lambda p: (p.device == "cpu", p.order[1], p.is_release_day), reverse=True
        )
        shown = (
            (cell, case, rows[place])
            for place in newest_first
            for case in repro.with_role("trigger")
            if (cell := self._table.get(repro, case, place))
            and cell.state == "symptom"
            and cell.label == symptom.name
        )
        error = error_on = ""
        if found := next(shown, None):
            cell, case, row = found
            error = _error(cell.observation.result)
            error_on = facts.describe(row.install, forced_by(case, self._added), row.outcome.card)
        return Form(
            name=symptom.name,
            effect=symptom.effect,
            summary=_prose(symptom.summary),
            sign=_prose(symptom.sign),
            other_causes=tuple(map(_prose, symptom.other_causes)),
            error=error,
            error_on=error_on,
        )


def install_of(place: Place, environment: Environment | None, matrix: Matrix) -> Install:
    return Install(
        tensorflow=place.tensorflow,
        keras=place.keras or (environment and environment.keras) or "",
        device=place.device,
        day=place.as_of,
        pins=" ".join(place.public().pins),
        when=dependencies(place, matrix),
        flags=run_command("", place).partition("'' ")[2],
        python=minor_of(environment.python) if environment else "",
    )


def dependencies(place: Place, matrix: Matrix) -> str:
    if place.installed:
        return "as installed"
    if place.as_of:
        return "as installed " + ("today" if place.as_of == TODAY else f"on {place.as_of}")
    day = matrix.releases.get(place.tensorflow)
    return "as installed on its release day" + (f", {day}" if day else "")


def card_of(environment: Environment | None) -> str:
    return environment.gpu.partition(", driver")[0] if environment else ""


def forced_by(case: Case, added: tuple[str, ...] = ()) -> tuple[str, ...]:
    """`added` is what the suite installs for every script."""
    variables = (f"{name}={shown_value(name, value)}" for name, value in case.env.items())
    return tuple(map(scrub, (*added, *case.packages, *variables)))


def other_result(cell: Cell) -> str:
    """A result that did not replace the one in the table."""
    item = cell.observation
    words = [
        f"{'a published' if item.published else 'a local'} run of {item.case}",
        "in a container" if item.backend == "docker" else "",
        "with another lock" if cell.other_lock else "",
        f"on {item.time[:10]} gave {cell.label}",
    ]
    return " ".join(filter(None, words))


def _pins(command: str) -> Iterator[Requirement]:
    """Raises `ValueError` for a `pip install` line that holds more than requirements."""
    for arguments in re.findall(r"pip install (.*)", command):
        yield from map(Requirement, shlex.split(arguments, comments=True))


def _ending(cell: Cell | None, state: State) -> Ending:
    if state == "symptom":
        assert cell and cell.symptom
        return Ending(cell.symptom.effect, cell.symptom.name)
    if cell and state == "unmatched":
        return Ending(state, _error(cell.observation.result))
    return Ending(state, (cell and cell.blocked_by) or "")


def _error(result: Result) -> str:
    message = one_line(scrub(result.message), _LONGEST_ERROR)
    return f"{describe(result)}: {message}" if message else describe(result)


def _prose(text: str) -> str:
    return one_line(scrub(text), _LONGEST_PROSE)


def _script(repro: Repro, case: Case, added: tuple[str, ...]) -> Script:
    quoted = case.role == "trigger" or not repro.with_role("trigger")
    return Script(
        name=case.name,
        role=case.role or "",
        summary=_prose(case.summary),
        releases=case.releases,
        forces=forced_by(case, added),
        checks=case.checks,
        source=abridge(scrub(case.source), _LONGEST_SCRIPT) if quoted else "",
        fixes=case.fixes,
        paste=abridge(scrub(case.paste), _LONGEST_SCRIPT),
        language=case.paste_language,
        cost=_prose(case.cost),
        price=case.price,
        why=_prose(case.why),
        no_workaround=tuple((item.releases, _prose(item.reason)) for item in case.no_workaround),
    )
