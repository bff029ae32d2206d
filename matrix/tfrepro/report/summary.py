"""A run's changes for people (Markdown) and for test dashboards (JUnit)."""

from itertools import groupby
from xml.etree import ElementTree

from tfrepro.model.verdicts import Cell
from tfrepro.report import details
from tfrepro.report import markdown as md
from tfrepro.results.table import Table
from tfrepro.util.text import one_line, plural, scrub

_ROWS_PER_PART = 50


def needs_attention(cell: Cell) -> bool:
    return cell.expected is False or cell.state in ("not-run", "flaky", "stale")


def markdown(table: Table, limit: int) -> str:
    changed = [c for c in table.cells if needs_attention(c) and c.state != "not-run"]
    not_run = details.not_run(table)
    missing = sum(map(len, not_run.values()))
    parts = [
        f"**{plural(len(table.cells), 'cell')}: "
        f"{len(changed)} changed or unsettled, {missing} not run.**"
    ]
    for reason, cells in not_run.items():
        devices = "/".join(sorted({cell.observation.device.upper() for cell in cells}))
        releases = ", ".join(table.matrix.ranges(cell.observation.tensorflow for cell in cells))
        why = md.text(scrub(one_line(reason, 300)))
        parts.append(f"Not run: {plural(len(cells), 'cell')} on {releases} ({devices}): {why}")
    rows = [
        [
            md.text(details.cell_name(cell.observation)),
            md.code(cell.expectation or "none"),
            md.code(scrub("stale" if cell.state == "stale" else details.observed(table, cell))),
            md.code(scrub(details.rerun_command(cell.observation))),
        ]
        for cell in changed
    ]
    for start in range(0, len(rows), _ROWS_PER_PART):
        heading = ["Cell", "Expected", "Observed", "Rerun"]
        parts.append(md.rows(heading, rows[start : start + _ROWS_PER_PART]))
    return md.within(parts, limit)


def junit(table: Table) -> str:
    """A changed outcome is a failure, a cell that did not run is an error, and neither passes."""
    root = ElementTree.Element("testsuites", name="tfrepro")
    for name, cells in groupby(table.cells, lambda cell: cell.observation.repro or "scripts"):
        suite = ElementTree.SubElement(root, "testsuite", name=name)
        for cell in cells:
            item = cell.observation
            title = scrub(details.cell_name(item))
            case = ElementTree.SubElement(
                suite, "testcase", classname=name, name=title, time=str(item.seconds)
            )
            seen = scrub(details.observed(table, cell))
            if cell.expected is False:
                message = f"expected {cell.expectation}, observed {seen}"
                ElementTree.SubElement(case, "failure", message=message).text = scrub(
                    item.result.log
                )
            elif cell.state == "not-run":
                ElementTree.SubElement(case, "error", message=seen)
            elif cell.expected is None:
                why = "no expectation" if cell.settled else cell.state
                ElementTree.SubElement(case, "skipped", message=why)
    counted = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for element in (root, *root):
        for attribute, tag in counted.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"
