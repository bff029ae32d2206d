import csv
import re
from dataclasses import replace
from html.parser import HTMLParser
from urllib.parse import urlsplit
from xml.etree import ElementTree

from support.stored import BROKEN, OK, as_expected, observe, save
from tfrepro.model.observations import Result

ATOM = "{http://www.w3.org/2005/Atom}"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.ids, self.links, self.assets = set(), set(), set()
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        values = dict(attributes)
        self.ids.add(values.get("id"))
        (self.links if tag == "a" else self.assets).update(
            filter(None, map(values.get, ("href", "src")))
        )


def broken_links(site):
    pages = {path: Page(path) for path in site.rglob("*.html")}
    assert pages
    broken = []
    for path, page in pages.items():
        assert not [url for url in page.assets if urlsplit(url).netloc], "an outside asset"
        for url in map(urlsplit, page.links | page.assets):
            target = (path.parent / url.path).resolve() if url.path else path
            if not url.scheme and not (
                url.fragment in pages[target].ids
                if url.fragment and target in pages
                else target.is_file()
            ):
                broken.append((path, url.geturl()))
    return broken


def contents(site):
    return {path: path.read_bytes() for path in site.rglob("*") if path.is_file()}


def test_the_real_site_has_no_broken_link(real_site):
    assert broken_links(real_site) == []


def test_a_second_publication_changes_no_permanent_page_and_adds_only_the_change(project):
    site = project.root / "site"
    project.add_demo("other")
    save(project, as_expected(project) + as_expected(project, repro="other"))
    project("site", site, "--results", "results")
    permanent = contents(site / "runs") | contents(site / "evidence")

    later = {"time": "2026-03-01T00:00:00Z"}
    save(project, [replace(item, **later) for item in as_expected(project)])
    project("site", site, "--results", "results")
    assert contents(site / "runs") | contents(site / "evidence") == permanent

    save(project, [observe(project, "trigger", "2.3.0", OK, **later)])
    project("site", site, "--results", "results", TFREPRO_SITE_URL="https://example.org/t")
    now = contents(site / "runs") | contents(site / "evidence")
    assert permanent.items() < now.items()
    assert len(now) - len(permanent) == 3  # the run, the repro, and its one release
    assert broken_links(site) == []
    assert "went from <code>broken</code> to <code>ok</code>" in (site / "changes.html").read_text()
    newest, _ = ElementTree.parse(site / "feed.xml").findall(f"{ATOM}entry")
    assert newest.find(f"{ATOM}link").get("href").startswith("https://example.org/t/runs/")
    assert "2.3.0" in newest.find(f"{ATOM}content").text
    assert (
        ElementTree.parse(site / "demo/badge.svg").getroot().get("aria-label")
        == "demo: not affected on TF 2.3.0"
    )
    with (site / "results.csv").open() as file:
        assert len(list(csv.DictReader(file))) == 20


def test_no_unsettled_cell_looks_like_a_pass(project):
    project.edit(
        "repros/demo/repro.toml", 'role = "trigger"', 'role = "trigger"\nreleases = "!=2.1.0"'
    )
    items = [
        observe(project, "trigger", "2.1.1", OK, script="older"),
        observe(project, "trigger", "2.2.0", OK, others=(BROKEN,)),
        observe(project, "trigger", "2.3.0", Result(outcome="exception", type="OSError")),
        observe(
            project, "trigger", "2.3.0", Result(outcome="not-run", message="no GPU"), device="gpu"
        ),
    ]
    project("site", "site", "--results", save(project, items))
    statuses = re.findall(r'data-status="([\w-]+)"', (project.root / "site/index.html").read_text())
    assert statuses[:5] == ["unmatched", "flaky", "not-run", "stale", "not-applicable"]
    assert statuses[5:] == ["not-run"] * 4 + ["not-applicable"]


def test_text_stays_text_and_private_details_stay_out(project):
    tag = "<img src=x onerror=alert(1)>"
    for old in ("It breaks", "It raises.", "A little.", "Because"):
        project.edit("repros/demo/repro.toml", old, tag)
    project.edit("repros/demo/fix.py", "    return", f"    # </pre>{tag}\n    return")
    private = f"{tag} /home/ann/x.py ghp_{'a' * 36} \x1b[31m\x00"
    failure = replace(BROKEN, message=f"{BROKEN.message} {private}", log=private)
    project(
        "site",
        "site",
        "--results",
        save(project, [*as_expected(project), observe(project, "trigger", "2.3.0", failure)]),
    )
    for path, content in contents(project.root / "site").items():
        assert not re.search(rb"/home/ann|ghp_a|\x1b|\x00", content), path
        assert path.suffix in (".json", ".csv") or b"<img src=x" not in content, path
