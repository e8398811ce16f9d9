"""The pages in a real browser, over evidence from a simulated phone."""

import re

import pytest
from playwright.sync_api import expect

from phoneshell_pipeline.evidence import Label
from testkit import browser
from testkit.browser import reviewed_score
from testkit.lab import wait_until

page = browser.page


@pytest.mark.slow
def test_a_reviewer_labels_by_keyboard_and_the_reviewed_score_moves(lab, page):
    lab.phone()
    lab.task(checks=[{"element_exists": "Model Numbers"}])
    wrong, idle = (grade.attempt_id for grade in lab.sweep(agents=["reference", "idle"]))
    lab.start("review", "serve", "--port", 0)
    url = wait_until(lambda: re.search(r"(http://127\.0\.0\.1:\d+)\s", lab.log.read_text(encoding="utf-8")))[1]
    assert re.match(r"0(\.0)?%", reviewed_score(page, url))

    page.goto(url)
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    page.wait_for_url(f"**/attempts/{wrong}")
    expect(page.locator("#viewer .outline.warn")).to_be_visible()
    expect(page.get_by_text("It said that it succeeded")).to_be_hidden()
    page.keyboard.press("c")
    expect(page.get_by_text("It said that it succeeded")).to_be_visible()
    page.locator(".filmstrip button", has_text="tap General").click()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#viewer")).to_contain_text("tap About")
    expect(page.locator("#viewer .tap")).to_be_visible()

    page.keyboard.press("2")
    page.keyboard.type("just 1 typo")
    page.keyboard.press("Enter")
    page.wait_for_url(f"**/attempts/{idle}*")
    assert [(one.attempt_id, one.verdict, one.reason) for one in lab.store.read(Label)] == [
        (wrong, "false_negative", "just 1 typo")
    ]
    assert reviewed_score(page, url).startswith("100")

    page.goto(f"{url}/attempts/{wrong}")
    page.keyboard.press("w")
    expect(page.locator("#labels")).to_contain_text("withdrawn", timeout=60_000)
    assert re.match(r"0(\.0)?%", reviewed_score(page, url))

    page.set_viewport_size({"width": 375, "height": 800})
    for path in ("/", f"/attempts/{wrong}"):
        page.goto(url + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 375

    lab.cli("review", "show", wrong, "--html", lab.root / "attempt.html")
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto((lab.root / "attempt.html").as_uri())
    page.locator(".filmstrip button", has_text="tap General").click()
    expect(page.locator("#viewer")).to_contain_text("tap General")
    assert page.locator("image").first.get_attribute("href").startswith("data:image/jpeg")
    assert not [address for address in fetched if address.startswith("http")]
    assert page.errors == []
