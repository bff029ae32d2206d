"""The table for a terminal. Colour only repeats what the words say."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, product
from string import ascii_uppercase

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console
from rich.text import Text

from tfrepro.report.grid import Block, blocks
from tfrepro.report.words import symptom as explain_symptom
from tfrepro.results.table import Table
from tfrepro.util.text import normalise, plural

_GAP = 2
_NAME_WIDTH = 32
_CELL_WIDTH = 26
_STYLES = {"ok": "green", "verified": "bold green", "n/a": "dim", "not run": "dim"}
_GRADE_STYLES = {"crash": "red", "silent": "magenta", "clear-error": "yellow"}

Column = tuple[list[str], list[tuple[str, str]]]
"""Heading lines, then the text and style of each row."""


def show(table: Table, console: Console, more: Iterable[Block] = ()) -> None:
    legend: dict[str, str] = {}
    lines: list[Text] = []
    for block in chain(blocks(table), more):
        lines += _block(block, console.width)
        legend |= block.legend()
    if legend:
        lines += [Text("Legend", "bold"), *_glossary(legend, console.width)]
    if not lines:
        lines.append(Text("There are no results here. `tfrepro run` makes some."))
    if console.is_terminal:
        console.print(Text("\n").join(lines), soft_wrap=True)
    else:  # rich spends seconds on a large table, to no end without styles
        console.file.write("".join(f"{line.plain}\n" for line in lines))


def tally(table: Table, cached: int) -> str:
    def kind(state: str, expected: bool | None) -> str:
        if expected is not None:
            return "as expected" if expected else "not as expected"
        return "with no expectation" if state in ("ok", "symptom", "unmatched") else state

    counts = Counter(kind(cell.state, cell.expected).replace("-", " ") for cell in table.cells)
    parts = ", ".join(f"{count:,} {name}" for name, count in counts.most_common()) or "nothing ran"
    reused = f" ({cached:,} from the cache)" if cached else ""
    return f"\n{plural(len(table.cells), 'cell')}: {parts}{reused}"


def _block(block: Block, width: int) -> Iterator[Text]:
    for line in textwrap.wrap(normalise(block.heading), width):
        yield Text(line, "bold")
    left: list[Column] = [([block.subject], [(normalise(name), "") for name, _ in block.rows])]
    if block.repro:
        left.append((["role"], [(role, "dim") for _, role in block.rows]))
    room = width - sum(_width(column, _NAME_WIDTH) + _GAP for column in left)

    names = {symptom.name: symptom.name for symptom in block.symptoms}
    if len(_pages(_columns(block, names), room)) > 1:
        letters = chain(ascii_uppercase, map("".join, product(ascii_uppercase, repeat=2)))
        names = dict(zip(names, letters, strict=False))
    for number, page in enumerate(_pages(_columns(block, names), room)):
        if number:
            yield Text()
        widths = [_width(c, _NAME_WIDTH) for c in left] + [_width(c, _CELL_WIDTH) for c in page]
        yield from _page(left + page, widths)
    yield from _glossary(
        {
            names[s.name]
            if names[s.name] == s.name
            else f"{names[s.name]} {s.name}": explain_symptom(s)
            for s in block.symptoms
        },
        width,
    )
    for note in block.notes:
        lines = textwrap.wrap(normalise(note), width, initial_indent="  ", subsequent_indent="    ")
        yield from map(Text, lines)
    yield Text()


def _columns(block: Block, names: dict[str, str]) -> list[Column]:
    styles = _STYLES | {symptom.name: _GRADE_STYLES[symptom.grade] for symptom in block.symptoms}

    def cell(word: str) -> tuple[str, str]:
        bare = word.strip("!*")
        style = "bold reverse red" if word.startswith("!") else styles.get(bare, "cyan")
        return normalise(word.replace(bare, names.get(bare, bare))), style

    def heading(spans: list[str]) -> list[str]:
        return ",\n".join(spans).replace("–", " to\n").split("\n")

    def cells(words: tuple[str, ...]) -> list[tuple[str, str]]:
        known = {word: cell(word) for word in set(words)}
        return [known[word] for word in words]

    return [(heading(spans), cells(words)) for spans, words in block.columns]


def _width(column: Column, limit: int) -> int:
    heading, cells = column
    return min(max(map(cell_len, {*heading, *(text for text, _ in cells)})), limit)


def _pages(columns: list[Column], room: int) -> list[list[Column]]:
    pages: list[list[Column]] = []
    left = 0
    for column in columns:
        needed = _width(column, _CELL_WIDTH) + _GAP
        if needed > left:
            pages.append([])
            left = room
        pages[-1].append(column)
        left -= needed
    return pages


def _page(columns: list[Column], widths: list[int]) -> Iterator[Text]:
    for depth in range(max(len(heading) for heading, _ in columns)):
        yield from _row([(h[depth] if depth < len(h) else "", "bold") for h, _ in columns], widths)
    yield from _row([("-" * width, "dim") for width in widths], widths)
    for row in zip(*(cells for _, cells in columns), strict=True):
        yield from _row(list(row), widths)


def _row(cells: list[tuple[str, str]], widths: list[int]) -> Iterator[Text]:
    """Text that is too long continues on further lines; nothing is cut."""
    line, rest = Text(), []
    for (text, style), width in zip(cells, widths, strict=True):
        fits = text.isascii() and len(text) <= width
        head = text if fits else (chop_cells(text, width) or [""])[0]
        line.append(" " * _GAP + (head.ljust(width) if fits else set_cell_size(head, width)), style)
        rest.append((text[len(head) :], style))
    line.rstrip()
    yield line
    if any(text for text, _ in rest):
        yield from _row(rest, widths)


def _glossary(entries: dict[str, str], width: int) -> Iterator[Text]:
    indent = min(max(map(len, entries), default=0), _NAME_WIDTH) + 2 * _GAP
    for term, meaning in entries.items():
        lines = textwrap.wrap(
            normalise(meaning),
            width,
            initial_indent=f"  {term}  ".ljust(indent),
            subsequent_indent=" " * indent,
        )
        yield from (Text(line, "dim") for line in lines)
