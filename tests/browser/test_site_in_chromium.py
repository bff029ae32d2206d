import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.browser

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser(unavailable):
    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not path:
        unavailable("browser", "there is no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser, real_site):
    contexts, errors = [], []

    def open_page(path, **options):
        contexts.append(
            browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
        )
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{real_site.as_uri()}/{path}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


def test_search_finds_words_and_pasted_errors_and_stays_in_the_url(visit):
    page = visit("index.html")
    rows = page.locator("tbody tr:visible")
    page.fill("#search", "paddings non-negative: 0 -7")
    expect(rows).to_have_attribute("data-repro", "negative-padding")
    page.fill("#search", 'File "mine.py", line 9\nTypeError: The dataset length is unknown.')
    page.reload()
    expect(rows).to_have_attribute("data-repro", "unknown-length")
    page.fill("#search", "xyzzy")
    expect(page.locator("#summary")).to_have_text("No failure matches that text.")


def test_the_release_filter_stays_in_the_url_and_follows_links(visit):
    page = visit("index.html")
    page.select_option("#release", "2.2.0")
    assert page.url.endswith("?tf=2.2.0")
    page.reload()
    expect(page.locator("[data-repro=zero-step-logs] td:visible")).to_contain_text("crashes")
    expect(page.locator("[data-repro=predict-classes] td:visible")).to_contain_text("not affected")
    page.click("[data-repro=zero-step-logs] th a")
    expect(page.locator(".answer:visible h2")).to_contain_text("2.2.0 on the CPU: affected")


def test_a_minor_expands_by_keyboard_and_a_patch_leads_to_its_evidence(visit):
    page = visit("index.html")
    patch = page.locator("[data-repro=zero-step-logs] a[title^='2.2.0:']")
    expect(patch).to_be_hidden()
    page.focus("th[data-minor='2.2'] button")
    page.keyboard.press("Enter")
    patch.press("Enter")
    cell = page.locator("#empty_split")
    expect(cell).to_contain_text("local variable 'logs' referenced before assignment")
    expect(cell).to_contain_text("tfrepro run zero-step-logs/empty_split --tf 2.2.0")
    expect(cell).to_contain_text("Python 3.7")


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("tf=2.5", "2.5.3 on the CPU: not affected"),
        ("tf=2.6.0", "2.6.0 on the CPU: affected, crashes"),
        ("tf=2.99.0", "2.99.0: not run"),
        ("tf=2.6.0&device=gpu", "not run"),
    ],
)
def test_a_deep_link_leads_with_the_answer(visit, query, answer):
    heading = visit(f"predict-classes/index.html?{query}").locator(".answer:visible h2")
    expect(heading).to_contain_text(answer)
    expect(heading).to_be_in_viewport()


def test_copying_the_workaround(visit):
    page = visit("predict-classes/index.html")
    page.click(".answer:visible .copy")
    expect(page.locator("#announce")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").startswith(
        "def predict_classes(model, x):\n"
    )


def test_the_tables_read_without_javascript(visit):
    page = visit("index.html", java_script_enabled=False)
    expect(page.locator("[data-repro=zero-step-logs] a[title='2.2.0: crashes']")).to_be_visible()
    page = visit("zero-step-logs/index.html", java_script_enabled=False)
    expect(page.locator(".answer:visible")).to_contain_text("What to paste")


@pytest.mark.parametrize(
    "path", ["index.html", "index.html?tf=2.15.1", "zero-step-logs/index.html"]
)
def test_nothing_overflows_a_phone(visit, path):
    page = visit(path, viewport={"width": 360, "height": 740}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
