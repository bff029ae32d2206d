"""Writes the site. Permanent pages are written once and never touched again."""

import io
import shlex
from collections.abc import Callable
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from tfrepro.report import data, details, grid
from tfrepro.report.markdown import CODE_SPAN
from tfrepro.report.site import views
from tfrepro.report.site.addresses import Edition
from tfrepro.report.site.history import History, Run
from tfrepro.util.errors import BadInput
from tfrepro.util.files import write_atomically
from tfrepro.util.scrubbing import scrub
from tfrepro.util.text import digest

_STATIC = Path(__file__).parent / "static"
_RESERVED = ("assets", "evidence", "runs")


def _prose(value: str) -> Markup:
    parts = CODE_SPAN.split(scrub(value))
    code = Markup("<code>%s</code>")
    return Markup().join(code % part if i % 2 else escape(part) for i, part in enumerate(parts))


class Site:
    def __init__(self, folder: Path, base_url: str | None) -> None:
        self._folder = folder
        self._history = History.load(folder)
        self._templates = Environment(
            loader=PackageLoader(__package__),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters.update(prose=_prose, clean=scrub, quote=shlex.quote)
        self._templates.globals.update(
            base_url=base_url or "",
            facts=facts,
            details=details,
            word=grid.word,
            keras_version=data.keras_version,
            cell_status=views.cell_status,
            SIGNS=views.SIGNS,
            WORDS=views.WORDS,
        )

    def publish(self, edition: Edition, committed: Edition) -> Run:
        """Make `edition` the latest run. `comment` links to the pages of `committed`."""
        for name in edition.table.catalog:
            if name.lower() in _RESERVED:
                raise BadInput(f"the site uses the folder {name} itself", "Rename that repro.")
        self._history.save(self._folder)  # marks the folder as a site, should this be interrupted
        self._assets()
        self._permanent_pages(views.Views(committed))
        view = views.Views(edition)
        self._permanent_pages(view)
        run = self._history.record(edition)
        self._page(f"runs/{run.id}/index.html", "run.html", view, permanent=True, run=run)
        self._history.save(self._folder)
        self._latest_pages(view, run)
        return run

    def _assets(self) -> None:
        """Named by content, so that a permanent page keeps the style that it was written for."""
        names = {}
        for kind in ("css", "js"):
            text = (_STATIC / f"site.{kind}").read_text(encoding="utf-8")
            names[kind] = f"assets/site-{digest(text)[:8]}.{kind}"
            write_atomically(self._folder / names[kind], text)
        self._templates.globals["assets"] = names

    def _permanent_pages(self, view: views.Views) -> None:
        for repro, pages in view.edition.evidence.items():
            for (version, device), path in pages.items():
                place = {"repro": repro, "version": version, "device": device}
                self._page(path, "evidence.html", view, permanent=True, **place)
            self._page(
                view.edition.snapshot(repro), "repro.html", view, permanent=True, repro=repro
            )

    def _latest_pages(self, view: views.Views, run: Run) -> None:
        for repro in view.table.catalog.values():
            self._page(f"{repro.name}/index.html", "repro.html", view, repro=repro)
            self._page(f"{repro.name}/badge.svg", "badge.svg", view, repro=repro)
        runs = self._history.runs[::-1]
        self._page("changes.html", "changes.html", view, runs=runs)
        self._page("feed.xml", "feed.xml", view, runs=runs)
        self._download("results.json", lambda out: data.write_json(view.table, out, logs=False))
        self._download("results.csv", lambda out: data.write_csv(view.table, out))
        self._page("index.html", "index.html", view, run=run)

    def _download(self, name: str, write: Callable[[io.StringIO], None]) -> None:
        out = io.StringIO()
        write(out)
        write_atomically(self._folder / name, out.getvalue())

    def _page(
        self, path: str, template: str, view: views.Views, permanent: bool = False, **values: object
    ) -> None:
        if permanent and (self._folder / path).exists():
            return
        text = self._templates.get_template(template).render(
            root="../" * path.count("/"),
            permanent=permanent,
            view=view,
            edition=view.edition,
            table=view.table,
            **values,
        )
        write_atomically(self._folder / path, text + "\n", durable=False)
