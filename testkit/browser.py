"""A page in a real, headless Chromium: `open_page`, or as a fixture, `page = browser.page`."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=120_000)  # for the whole process, so no test file may set its own

FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip


@contextmanager
def open_page(width=1280, height=900, **options):
    """Script errors gather in `page.errors`."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=FLAGS) as browser:
        page = browser.new_context(viewport={"width": width, "height": height}, **options).new_page()
        page.set_default_timeout(60_000)
        page.errors = []
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        yield page


@pytest.fixture
def page():
    with open_page() as page:
        yield page


def reviewed_score(page, url):
    page.goto(f"{url}/report")
    table = page.locator("table", has=page.get_by_role("columnheader", name="Reviewed")).first
    column = [text.strip() for text in table.locator("th").all_text_contents()].index("Reviewed")
    return table.locator("tbody tr", has_text="reference").locator("td").nth(column).inner_text()
