"""`tfrepro site`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from tfrepro.cli import options as opt
from tfrepro.cli import output
from tfrepro.report.site.addresses import Edition
from tfrepro.util.errors import BadInput


def site(
    folder: Annotated[Path, Argument(metavar="DIR", help="New, empty, or an earlier site.")],
    base_url: opt.BaseUrl = None,
    results: opt.Results = None,
    suite: opt.SuiteOption = None,
) -> None:
    """Write the static site. Earlier runs in DIR are kept."""
    from tfrepro.report.site.build import Site

    found = opt.open_suite(suite)
    target = Site(folder, opt.base_url(base_url))
    edition = Edition(found, found.observations(results))
    if not edition.table.cells:
        raise BadInput("there are no results of the catalog to show", "Run `tfrepro run` first.")
    run = target.publish(edition, Edition(found, found.published.read()))
    output.say(f"wrote {folder / 'index.html'}; this run stays at runs/{run.id}/index.html")
