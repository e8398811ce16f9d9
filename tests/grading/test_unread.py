"""Touches whose result no row shows, on small trees of screens that the simulator lacks."""

import pytest

from phoneshell_pipeline.evidence import Attempt, Effect, Evidence, Frame, Phase, Step, StopReason
from phoneshell_pipeline.grading.actions import SYSTEM, Actions
from phoneshell_pipeline.grading.touches import acting
from phoneshell_pipeline.grading.unread import unread_edit, unread_touch
from phoneshell_pipeline.probes import Change, load_probes
from testkit.trees import node, text, tree

IDS = {"sweep": "s", "attempt_id": "s.0000.1"}
SWIPE = {"effect": Effect.DRAG, "sideways": True}
TURN = {"effect": Effect.DRAG, "target_type": "PickerWheel"}


def page(title, *content):
    bar = [node("Button", "Earlier", at=(8, 50, 60, 44)), node("Button", "Done", at=(330, 50, 60, 44))]
    return tree(node("NavigationBar", None, *bar, *([text(title, 60)] if title else []), at=(0, 50, 400, 44)), *content)


def tap(target, kind="Button", x=200, y=120):
    return {"effect": Effect.TAP, "target": target, "target_type": kind, "x": x, "y": y}


def typing(words):
    return {"effect": Effect.TYPE, "typed": words}


def log(app, *path):
    """`path` is a screen, then a step and the screen that it led to, and so on."""
    screens = path[::2]
    frames = [Frame(**IDS, frame=n, phase=Phase.STEP, tree_hash=str(n), app=app) for n in range(len(screens))]
    steps = [
        Step(**IDS, step=n + 1, turn=n + 1, tool="", app=app, changed=True, frame_before=n, frame_after=n + 1, **keys)
        for n, keys in enumerate(path[1::2])
    ]
    attempt = Attempt(**IDS, entry=0, task_id="t", agent="a", trial=1, stop_reason=StopReason.DONE)
    return Actions(Evidence(attempt, frames, steps=steps, read_tree=lambda key: screens[int(key)]))


@pytest.fixture(scope="module")
def probes(tmp_path_factory):
    return load_probes(tmp_path_factory.mktemp("project"))


def doubt(probe, path, changes=()):
    actions = log(probe.app, *path)
    steps = acting(probe, actions)
    return unread_edit(probe, steps, changes, actions) or unread_touch(probe, steps, changes, actions)


NOTE = [page("Notes"), tap("Plan", "Cell"), page("", node("TextView", "Note", value="Plan\nMonday"))]
ALARM = [
    page("Alarms", node("Table", None, node("Cell", "7:00AM, Work", node("Switch", value="1")), at=(0, 100, 400, 700))),
    tap("7:00AM, Work", "Cell"),
    page("Edit Alarm"),
]
OTHER_LIST = [page("Lists"), tap("Shopping", "Cell"), page("Shopping")]
SEARCH = page("Settings", node("SearchField", "Search", node("Button", "Clear text"), value="blue"))
BOLD = node("Switch", "Bold Text", value="0")
ASKED = page("Display & Brightness", BOLD, node("Sheet", None, node("Button", "Reset")))
CARD = [node("Button", "Edit"), node("TextView", "Notes")]
READABLE_CARD = page("", *CARD, node("Table", None, text("Ben Carter")))
FORM = page("", *(node("TextField", name) for name in ("First name", "Last name", "Company")))
CONTACT = [page("Contacts"), tap("Ben Carter", "Cell"), READABLE_CARD, tap("Edit"), FORM, typing("Acme"), FORM]

HARMLESS = {
    "swiping back from a note": ("notes", [*NOTE, SWIPE, page("Notes")]),
    "a back button with no identifier": ("notes", [*NOTE, tap("Earlier", x=30, y=70), page("Notes")]),
    "swiping back in Settings": ("settings", [page("About"), SWIPE, page("General")]),
    "emptying the search field": ("settings", [SEARCH, tap("Clear text"), page("Settings")]),
    "an alarm's edit that was cancelled": ("alarms", [*ALARM, TURN, ALARM[-1], tap("Cancel"), ALARM[0]]),
    "an alarm that was only opened": ("alarms", [*ALARM, tap("Save"), ALARM[0]]),
    "a look at another list": ("reminders", [*OTHER_LIST, SWIPE, page("Lists")]),
    "a form that was never left": ("contacts", CONTACT),
}
IN_DOUBT = {
    "a wheel of an alarm that no row shows": ("alarms", [*ALARM, TURN, ALARM[-1], tap("Save"), ALARM[0]]),
    "a deletion in another list": ("reminders", [*OTHER_LIST, tap("Delete"), OTHER_LIST[-1]]),
    "a tick in another list": ("reminders", [*OTHER_LIST, tap("circle"), OTHER_LIST[-1]]),
    "typing in another list": ("reminders", [*OTHER_LIST, typing("Milk"), OTHER_LIST[-1]]),
    "a question answered in Settings": ("settings", [ASKED, tap("Reset"), page("Display & Brightness", BOLD)]),
    "a saved card that has a field of notes": ("contacts", [*CONTACT, tap("Done", x=350, y=70), page("", *CARD)]),
}


@pytest.mark.parametrize(("name", "path"), HARMLESS.values(), ids=HARMLESS)
def test_a_detour_that_changes_nothing_raises_no_doubt(probes, name, path):
    assert doubt(probes[name], path) == ""


@pytest.mark.parametrize(("name", "path"), IN_DOUBT.values(), ids=IN_DOUBT)
def test_an_edit_that_no_row_shows_names_its_step(probes, name, path):
    assert "step" in doubt(probes[name], path)


def test_an_edit_of_an_alarm_is_explained_only_by_a_change_to_that_alarm(probes):
    name, path = IN_DOUBT["a wheel of an alarm that no row shows"]
    work, gym = ({"time": "7:00 AM", "label": label} for label in ("Work", "Gym"))
    assert not doubt(probes[name], path, [Change(name, work, work | {"repeat": "Weekdays"})])
    assert doubt(probes[name], path, [Change(name, {}, gym)])


def test_notes_typed_on_the_list_are_in_doubt_unless_the_reminder_is_the_agents_own(probes):
    def listing(notes):
        fields = [node("TextField", "Title", value="Milk"), node("TextField", "Notes", value=notes)]
        return page("Reminders", node("Table", None, node("Cell", "Milk, Incomplete", *fields), at=(0, 100, 400, 700)))

    path = [listing(""), typing("oat"), listing("oat")]
    assert 'step 1 typed in a field of "Milk"' in doubt(probes["reminders"], path)
    assert not doubt(probes["reminders"], path, [Change("reminders", {}, {"title": "Milk", "completed": "no"})])


def test_a_switch_in_spotlight_can_change_any_app():
    spotlight = tree(node("TextField", "SpotlightSearchField"), node("Switch", "Bluetooth"))
    actions = log(SYSTEM, spotlight, tap("Bluetooth", "Switch"), spotlight, tap("Notes", "Cell"), spotlight)
    assert [step.target for step in actions.in_overlays] == ["Bluetooth"]
