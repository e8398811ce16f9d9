from random import Random

import pytest

from phoneshell_pipeline.simulator.apps import INSTALLED
from phoneshell_pipeline.simulator.data import Notification


def test_gestures_keep_the_phone_awake_and_reads_do_not(start):
    sim = start(auto_lock_seconds=300)
    sim.launch("Preferences")
    sim.phone.advance(200)
    sim.post("/wda/tap", x=5, y=5)
    sim.phone.advance(200)
    sim.tree()
    assert not sim.phone.locked
    sim.phone.advance(101)
    assert sim.get("/wda/locked") is True
    assert "proud-lock" in [node["name"] for node in sim.nodes()]


def test_a_locked_phone_accepts_input_and_ignores_it(sim):
    sim.launch("Preferences")
    general = sim.centre(sim.find("General"))
    sim.post("/wda/lock")
    sim.post("/wda/tap", **general)
    sim.launch("mobilenotes")
    assert sim.phone.foreground == "com.apple.springboard"
    sim.post("/wda/unlock")
    assert sim.phone.foreground == "com.apple.Preferences"
    assert "Airplane Mode" in sim.shown()


def test_speed_runs_the_phones_clock_faster(start):
    sim = start(speed=10_000)
    while sim.phone.now() < 60:
        sim.get("/wda/locked")
    assert sim.phone.locked


def test_spotlight_finds_an_app(sim):
    sim.drag(200, 400, 200, 600)
    sim.type("calc")
    assert "Clock" not in sim.shown()
    sim.tap("Calculator")
    assert sim.phone.foreground == "com.apple.calculator"


def test_notification_centre_opens_only_from_the_top_edge(sim):
    sim.drag(60, 100, 60, 500)
    assert "No Notifications" not in sim.shown()
    sim.drag(60, 2, 60, 500)
    assert "No Notifications" in sim.shown()
    assert "Clear" not in sim.shown()
    sim.data.notifications.append(Notification("Parcel", "Delivered"))
    sim.tap("Clear")
    assert sim.data.notifications == []


def test_control_centre_changes_settings_and_gives_the_app_back(sim):
    sim.launch("mobilenotes")
    sim.drag(380, 2, 380, 500)
    assert sim.phone.foreground == "com.apple.springboard"
    sim.tap("Airplane Mode")
    sim.drag(200, 700, 200, 300)
    assert sim.data.settings.airplane_mode
    assert sim.phone.foreground == "com.apple.mobilenotes"


def test_an_app_keeps_its_page_until_it_is_terminated(sim):
    sim.launch("Preferences")
    sim.tap("General")
    sim.post("/wda/pressButton", name="home")
    assert sim.post("/wda/apps/state", bundleId="com.apple.Preferences") == 2
    sim.launch("Preferences")
    assert "About" in sim.shown()
    sim.restart("Preferences")
    assert "About" not in sim.shown()


def test_only_a_drag_that_holds_first_scrolls_exactly(sim):
    sim.launch("Preferences")
    top = sim.find("General")["rect"]["y"]
    sim.drag(200, 500, 200, 400, hold=0.3)
    assert sim.find("General")["rect"]["y"] == top - 100
    sim.drag(200, 500, 200, 400, hold=0)
    assert top - 226 <= sim.find("General")["rect"]["y"] < top - 200


def test_rows_off_the_screen_have_children_at_made_up_places(sim):
    sim.launch("Preferences")
    cell = sim.nodes("Cell")[-1]
    button = cell["children"][0]
    assert (button["label"], button["isVisible"]) == ("Developer", "0")
    assert button["rect"]["y"] < 874 < cell["rect"]["y"]


def test_a_long_list_shows_a_window_of_its_rows(start):
    sim = start(extra_alarms=636)
    sim.launch("mobiletimer")
    sim.tap("Alarms")
    first = [cell["label"] for cell in sim.nodes("Cell")]
    sim.drag(200, 700, 200, -9000)
    later = [cell["label"] for cell in sim.nodes("Cell")]
    assert (len(sim.data.alarms), len(first), len(later)) == (640, 60, 60)
    assert not set(first) & set(later)


def test_the_keyboard_types_and_covers_rows(sim):
    sim.launch("Preferences")
    sim.type("lost")
    sim.tap("Search", kind="SearchField")
    assert "Accessibility" not in sim.shown()
    sim.tap("shift", "W", "i", "x", "delete")
    assert sim.find("Search", "SearchField")["value"] == "Wi"


@pytest.mark.parametrize("app", INSTALLED)
@pytest.mark.slow
def test_random_touches_never_break_an_app(sim, app):
    chance, screens = Random(app), set()
    for step in range(80):
        sim.post("/wda/apps/activate", bundleId=app)
        targets = [node for node in sim.nodes() if node["isVisible"] == "1" and node["label"] and node["type"] != "Key"]
        screens.add(tuple(node["label"] for node in targets))
        point = sim.centre(chance.choice(targets))
        sim.drag(
            point["x"],
            point["y"],
            point["x"] + chance.choice((0, 0, 0, 0, -150)),
            point["y"] + chance.choice((0, 0, 0, 0, 0, -200, 200)),
            hold=chance.choice((0, 0, 0, 1)),
        )
        sim.type(chance.choice(("", "a", "é 7\n", "\b")))
        if step % 40 == 39:
            sim.get("/screenshot")
    assert len(screens) > 5  # and the client has insisted on 200 for every call
