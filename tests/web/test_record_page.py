"""The record page's controls, in a browser and with no phone."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from phoneshell_pipeline.authoring.person import Person
from phoneshell_pipeline.web.record_server import serving
from testkit import browser

page = browser.page


class NoField(Person):
    """A phone on which typing fails, and each other action becomes a step."""

    def call(self, tool, arguments):
        if tool == "type":
            return "Error: no field has the keyboard."
        self.steps.append(f"{tool} from {arguments['y']} to {arguments.get('to_y')}")
        return "Done."


@pytest.mark.slow
def test_the_mouse_wheel_scrolls_a_right_click_does_nothing_and_refused_text_is_kept(page):
    Image.new("RGB", (400, 800)).save(png := io.BytesIO(), "PNG")
    person = NoField(png=png.getvalue(), size=(400, 800), at_the_phone=True)
    with serving(person, "phone-1") as address:
        page.goto(address)
        page.locator("#screen").click(button="right")
        page.mouse.wheel(0, 100)
        expect(page.locator("#steps li")).to_have_text(["drag from 500 to 300"], timeout=60_000)
        page.locator("#recorder:not([aria-busy=true])").wait_for()

        page.get_by_label("Text to type").fill("A long note")
        page.get_by_role("button", name="Type").click()
        page.get_by_text("no field has the keyboard").wait_for()
        assert page.get_by_label("Text to type").input_value() == "A long note"

        person.steps += ["tap: General"] * 40
        person.outcome = ["The audit has no finding."]
        expect(page.get_by_text("The audit has no finding.")).to_be_in_viewport(timeout=60_000)
    assert page.errors == []
