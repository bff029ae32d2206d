"""A run of tests for a terminal: each failure, then a row per test and a column per place."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from tfrepro.model.observations import Observation
from tfrepro.model.places import Place
from tfrepro.model.verdicts import Cell
from tfrepro.report import details
from tfrepro.results.table import Table
from tfrepro.util.text import normalise, plural

_MOST = 10  # errors shown with their log
_WIDEST_NAME = 60
_STYLES = {"ok": "green", "FAILED": "bold red", "FLAKY": "bold red"}


def failed(cell: Cell) -> bool:
    return cell.current and cell.state != "ok"


def _word(cell: Cell) -> str:
    if failed(cell):
        return "FLAKY" if cell.state == "flaky" else "FAILED"
    return {"not-applicable": "skipped", "not-run": "not run"}.get(cell.state, "ok")


def show(table: Table, console: Console, cached: int) -> None:
    _failures(table, console)
    details.show_not_run(table, console)
    rows: dict[str, dict[Place, str]] = {}
    for cell in table.cells:
        rows.setdefault(cell.observation.case, {})[cell.observation.place] = _word(cell)
    places = sorted({place for row in rows.values() for place in row}, key=lambda p: p.order)
    console.print(Text("\n").join(_grid(rows, places, console.width)), soft_wrap=True)
    counts = Counter(_word(cell).lower() for cell in table.cells)
    parts = ", ".join(f"{count:,} {word}" for word, count in counts.most_common()) or "nothing ran"
    reused = f" ({cached:,} from the cache)" if cached else ""
    console.print(f"{plural(len(table.cells), 'cell')}: {parts}{reused}")


def _heading(place: Place) -> str:
    return place.tensorflow + (f"/{place.keras}" if place.keras else "")


def _failures(table: Table, console: Console) -> None:
    """Each error once, with all the tests and places that give it."""
    errors: dict[str, dict[str, list[Observation]]] = {}
    for cell in filter(failed, table.cells):
        item = cell.observation
        errors.setdefault(details.observed(table, cell), {}).setdefault(item.case, []).append(item)
    for number, (error, tests) in enumerate(errors.items()):
        for name, items in tests.items():
            where = ", ".join(_heading(item.place) for item in items)
            console.print(f"FAILED: {normalise(name)} on {where}", style="bold red", soft_wrap=True)
        details.wrapped(console, f"  observed  {error}", indent=" " * 12)
        if number < _MOST:
            details.show_log(items[-1], console)
        console.print()


def _parts(name: str) -> tuple[str, str]:
    """A test's file and class, and its own name. A parameter may hold `::` too."""
    group = name.partition("[")[0].rpartition("::")[0]
    return normalise(group), normalise(name[len(group) + 2 :] if group else name)


def _grid(rows: dict[str, dict[Place, str]], places: list[Place], room: int) -> Iterator[Text]:
    """Tests stand under their file and class. Places that do not fit go on in another grid."""
    parts = {name: _parts(name) for name in rows}
    labels = {name: "  " * bool(group) + own for name, (group, own) in parts.items()}
    corner = "TensorFlow/Keras" if any(place.keras for place in places) else "test"
    left = min(max(map(cell_len, [corner, *labels.values()])), _WIDEST_NAME)
    width = max([len("skipped"), *map(len, map(_heading, places))]) + 2
    fit = max((room - left) // width, 1)

    def line(label: str, words: list[str], style: str = "") -> Iterator[Text]:
        if cell_len(label) > left:
            yield Text(label, style)
            label = ""
        cells = [(f"  {word}".ljust(width), _STYLES.get(word, style or "dim")) for word in words]
        text = Text.assemble((set_cell_size(label, left), style), *cells)
        text.rstrip()
        yield text

    for start in range(0, len(places), fit):
        page = places[start : start + fit]
        yield from line(corner, [_heading(place) for place in page], "bold")
        for group, names in groupby(rows, lambda name: parts[name][0]):
            if group:
                yield Text(group)
            for name in names:
                yield from line(labels[name], [rows[name].get(place, "-") for place in page])
        yield Text()
