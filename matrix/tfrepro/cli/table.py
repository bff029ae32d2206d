"""`tfrepro table`. The store and the manifests are imported only if they must be read."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from tfrepro.cli import options as opt
from tfrepro.cli import output
from tfrepro.explain.index import Knowledge
from tfrepro.model.places import Device
from tfrepro.report.comparison import Comparison, Side
from tfrepro.results.suite import Suite
from tfrepro.util.errors import BadInput

if TYPE_CHECKING:
    from tfrepro.results.selection import Filter
    from tfrepro.results.table import Table


def table(
    repros: Annotated[list[str] | None, Argument(help="Only these repros.")] = None,
    format_: Annotated[
        Literal["terminal", "markdown", "json", "csv"], Option("--format")
    ] = "terminal",
    tf: opt.Tf = None,
    keras: opt.Keras = None,
    series: opt.SeriesOption = None,
    deps: Annotated[
        str, Option("--deps", metavar="DAY", help="`today` shows the Today series.")
    ] = "release-day",
    changes: Annotated[
        bool, Option("--changes", help="Only what differs between two places, as in --tf A,B.")
    ] = False,
    device: Annotated[Device | None, Option(help="Default: both; with --changes, cpu.")] = None,
    results: opt.Results = None,
    suite: opt.SuiteOption = None,
    json: opt.Json = False,
) -> None:
    """Print the compatibility table."""
    found = opt.open_suite(suite)
    format_ = "json" if json else format_
    only_releases = not (repros or keras or series or results or device or opt.day(deps))
    in_words = format_ in ("terminal", "markdown")
    if changes and only_releases and in_words and (compared := _from_the_index(found, tf or [])):
        _print(compared, format_)
        return

    from tfrepro.report import markdown, terminal
    from tfrepro.results import selection

    names = [found.catalog.find(name).name for name in repros or []]
    wanted = selection.Filter(tf or [], keras or [], opt.day(deps), device, series or [])
    # Whether a workaround's pin leaves TensorFlow working is told by the checks of the install.
    read = [*names, *(found.catalog.install_checks if changes else ())] if names else None
    whole = found.table(results, read, selection.releases(found.matrix, wanted))
    if changes:
        _changes(whole, names, wanted, format_)
        return
    shown = selection.part(whole, wanted, everything=results is not None)
    if format_ in ("json", "csv"):
        _data(shown, format_)
        return
    if format_ == "markdown":
        print("\n\n".join(markdown.table(shown)))
    else:
        terminal.show(shown, output.stdout())
    if device != "cpu" and not any(cell.observation.place.device == "gpu" for cell in shown.cells):
        print("\nGPU: not run.")


def _data(shown: "Table", format_: str, **more: object) -> None:
    from tfrepro.report import data

    if format_ == "json":
        data.write_json(shown, sys.stdout, (), True, **more)
    else:
        data.write_csv(shown, sys.stdout)


def _from_the_index(suite: Suite, tf: list[str]) -> Comparison | None:
    """Two release days, if the compiled index is current and this machine has run neither."""
    known = Knowledge(suite, suite.root / "matrix/results")
    listed = {patch: patch for patches in known.minors.values() for patch in patches}
    listed |= {minor: patches[-1] for minor, patches in known.minors.items()}
    listed["latest"] = list(known.minors.values())[-1][-1]
    ends = [listed.get(name.strip()) for text in tf for name in text.split(",")]
    if len(ends) != 2 or None in ends or ends[0] == ends[1]:
        return None
    if any(any(suite.local_folder.glob(f"{version}-*")) for version in ends):
        return None
    pairs = []
    for facts in known.on_release_days(ends):
        first, second = (Side(facts, r) for end in ends for r in facts.rows if r.tensorflow == end)
        pairs.append((first, second))
    return Comparison(pairs) if pairs else None


def _changes(whole: "Table", names: list[str], wanted: "Filter", format_: str) -> None:
    from tfrepro.results import selection
    from tfrepro.results.gathering import Gatherer

    ends = selection.two_places(whole, wanted)
    repros = [whole.catalog[name] for name in names or whole.catalog]
    gathered = list(map(Gatherer(whole, ends).facts, (r for r in repros if not r.draft)))
    if not gathered:
        raise BadInput("there is no repro to compare", "Name one that is not a draft.")
    compared = Comparison([(Side(f, f.rows[0]), Side(f, f.rows[1])) for f in gathered])
    if format_ in ("json", "csv"):
        changed = {change.after.facts.name for change in compared.changes}
        rows = whole.only(lambda item: item.repro in changed and item.place in ends)
        _data(rows, format_, changes=compared.as_json())
    else:
        _print(compared, format_)


def _print(compared: Comparison, format_: str) -> None:
    output.say(compared.markdown() if format_ == "markdown" else "\n".join(compared.terminal()))
