"""Commands that only show what is stored: list, table, site and comment."""

import json as json_
import sys
import textwrap
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from tfrepro.catalog import manifests
from tfrepro.cli import options as opt
from tfrepro.cli import output
from tfrepro.model import SCHEMA
from tfrepro.report import data, facts, markdown, terminal
from tfrepro.report.comment import comment as write_comment
from tfrepro.report.site.addresses import Edition
from tfrepro.util.errors import BadInput
from tfrepro.util.text import one_line, plural


def list_(
    cases: Annotated[bool, Option("--cases", help="Also list each repro's cases.")] = False,
    suite: opt.SuiteOption = None,
    json: opt.Json = False,
) -> None:
    """List the catalog and the releases."""
    found = opt.open_suite(suite)
    matrix, repros = found.matrix, found.catalog.values()
    if json:
        listing = [
            {
                "name": repro.name,
                "title": repro.title,
                "kind": repro.kind,
                "draft": repro.draft,
                "cases": [{"name": case.name, "role": case.role} for case in repro.cases.values()],
            }
            for repro in repros
        ]
        releases = {"releases": matrix.versions, "default": matrix.select([])}
        print(json_.dumps({"schema": SCHEMA, "repros": listing, **releases}))
        return
    output.say(plural(len(repros), "repro"))
    for repro in repros:
        output.say(f"  {repro.name:<24} {one_line('(draft) ' * repro.draft + repro.title, 73)}")
        for case in repro.cases.values() if cases else ():
            output.say(f"    {case.name:<28} {case.role:<10} {one_line(case.summary, 56)}")
    output.say(
        f"\n{plural(len(matrix.stable), 'release')}; default: {', '.join(matrix.select([]))}"
    )
    for minor, patches in matrix.minors.items():
        output.say(textwrap.fill(f"  {minor:<5} {' '.join(patches)}", 100))


def table(
    repros: Annotated[list[str] | None, Argument(help="Only these repros.")] = None,
    format_: Annotated[
        Literal["terminal", "markdown", "json", "csv"], Option("--format")
    ] = "terminal",
    tf: opt.Tf = None,
    results: opt.Results = None,
    suite: opt.SuiteOption = None,
    json: opt.Json = False,
) -> None:
    """Print the compatibility table."""
    found = opt.open_suite(suite)
    names = [manifests.find(found.catalog, name).name for name in repros or []]
    shown = found.table(results, tf, names)
    if json or format_ == "json":
        data.write_json(shown, sys.stdout)
    elif format_ == "csv":
        data.write_csv(shown, sys.stdout)
    elif format_ == "markdown":
        print("\n\n".join(markdown.table(shown)))
    else:
        terminal.show(shown, output.stdout())
    if format_ in ("terminal", "markdown") and not json and not shown.versions("gpu"):
        print("\nGPU: not run.")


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


def comment(
    repro: Annotated[str, Argument(help="The repro's name.")],
    tf: Annotated[
        str | None, Option("--tf", metavar="RELEASE", help="Default: the newest affected one.")
    ] = None,
    device: opt.DeviceOption = "cpu",
    base_url: opt.BaseUrl = None,
    results: opt.Results = None,
    suite: opt.SuiteOption = None,
) -> None:
    """Print Markdown for a GitHub thread. Nothing is posted."""
    found = opt.open_suite(suite)
    chosen = manifests.find(found.catalog, repro)
    edition = Edition(found, (o for o in found.observations(results) if o.repro == repro))
    measured = facts.measured(edition.table, chosen, device)
    if not measured:
        raise BadInput(
            f"{repro} has no results on the {device.upper()}",
            f"First: tfrepro run {repro}" + " --device gpu" * (device == "gpu"),
        )
    affected = facts.affected(edition.table, chosen, device)
    version = found.one_release(tf) if tf else facts.newest_stable(affected or measured)

    link = None
    if base := opt.base_url(base_url):
        # Every site has the committed results' pages, so prefer those where they say the same.
        committed = Edition(found, (o for o in found.published.read() if o.repro == repro))
        same = committed.outcomes(chosen) == edition.outcomes(chosen)
        if not same:
            output.note("the link works once `tfrepro site` has published these same results")
        page = (committed if same else edition).snapshot(chosen)
        link = f"{base}{page}?tf={version}" + "&device=gpu" * (device == "gpu")
    else:
        output.note("there is no permalink, because neither --base-url nor TFREPRO_SITE_URL is set")
    sys.stdout.write(write_comment(edition.table, chosen, version, device, link))
