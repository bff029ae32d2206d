"""`tfrepro index`: measure which names exist, and add the measurements to the index."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from tfrepro.cli import options as opt
from tfrepro.cli import output
from tfrepro.maintain import names
from tfrepro.run import places
from tfrepro.util.errors import Exit
from tfrepro.util.text import plural


def index(
    results: Annotated[
        Path, Option(metavar="DIR", help="Write a walk here for each place that has none.")
    ],
    tf: opt.Tf = None,
    keras: opt.Keras = None,
    series: opt.SeriesOption = None,
    suite: opt.SuiteOption = None,
) -> None:
    """Measure which names exist at each place, for `api`, `explain` and `check`."""
    found = opt.open_suite(suite)
    chosen = places.select(
        found.matrix, places.Selection(tf=tf or (), keras=keras or (), series=opt.series(series))
    )
    failed = names.walk_all(found, chosen, results)
    output.say(
        f"{results} has walks of {len(chosen) - len(failed)} of {plural(len(chosen), 'place')}"
    )
    raise typer.Exit(Exit.NOT_RUN if failed else Exit.OK)
