"""What each tool records of what it sent to the phone, and what grading makes of that."""

from contextlib import suppress
from dataclasses import replace

import pytest

from phoneshell_pipeline.agents import AttemptOver
from phoneshell_pipeline.agents.tools import TOOLS
from phoneshell_pipeline.grading.actions import Actions, tapped, typed_lines

SETTINGS, SAFARI = "com.apple.Preferences", "com.apple.mobilesafari"


def opened(app, *labels):
    return [("open_app", {"name": app}), *(("tap", {"text": label}) for label in labels)]


STOPWATCH, NEW_ALARM = opened("Clock", "Stopwatch"), opened("Clock", "Alarms", "Add")
# The calls that lead up to it, the call, its effect, the control that it pressed, and whether it can change data.
CALLS = [
    ([], "observe", {}, "read", "", False),
    ([], "wait_for", {"text": "Settings"}, "read", "", False),
    ([], "wait", {"seconds": 0.01}, "read", "", False),
    (opened("Reminders"), "drag", {"x": 200, "y": 600, "to_x": 200, "to_y": 300}, "drag", "", False),
    (opened("Reminders"), "drag", {"x": 300, "y": 300, "to_x": 150, "to_y": 300}, "drag", "", True),
    (STOPWATCH, "tap", {"text": "Start", "hold_seconds": 0.6}, "tap", "Start", True),
    ([], "done", {}, "read", "", False),
    ([], "tap", {"id": 999}, "read", "", False),
    (STOPWATCH, "tap", {"text": "Start"}, "tap", "Start", True),
    (STOPWATCH, "type", {"text": "", "into": "Start"}, "tap", "Start", True),
    (STOPWATCH, "type", {"text": "abc", "into": "Start"}, "type", "Start", True),
    (STOPWATCH, "gesture", {"name": "double_tap", "text": "Start"}, "tap", "Start", True),
    (STOPWATCH, "gesture", {"name": "two_finger_tap", "text": "Start"}, "tap", "Start", True),
    (STOPWATCH, "gesture", {"name": "long_press", "text": "Start"}, "tap", "Start", True),
    (NEW_ALARM, "press", {"button": "back"}, "tap", "Cancel", True),
    (NEW_ALARM, "set_picker", {"wheel": 1, "value": 37}, "drag", "", True),
    (opened("Reminders"), "swipe", {"direction": "down"}, "drag", "", False),
    (opened("Reminders"), "swipe", {"direction": "left"}, "drag", "", True),
    (opened("Reminders"), "gesture", {"name": "swipe_row_left", "text": "Buy oat milk"}, "drag", "", True),
    (opened("Settings"), "scroll_to", {"text": "Privacy"}, "drag", "", False),
    (opened("Settings", "General"), "gesture", {"name": "edge_back"}, "drag", "", False),
    (opened("Settings"), "gesture", {"name": "pinch_in"}, "drag", "", False),
    (opened("Settings"), "gesture", {"name": "flick"}, "drag", "", False),
    (opened("Settings"), "gesture", {"name": "spotlight"}, "open", "", False),
    (opened("Settings"), "open_app", {"name": "Clock"}, "open", "", False),
    (opened("Settings"), "open_app", {"name": "Only In Spotlight"}, "open", "", False),
    (opened("Settings"), "press", {"button": "home"}, "open", "", False),
    (opened("Settings"), "open_url", {"url": "example.com"}, "open", "", True),
    ([], "press", {"button": "volume_up"}, "press", "", False),
    ([], "gesture", {"name": "lock"}, "press", "", False),
    ([], "alert", {"button": "later"}, "tap", "Later", True),
]


def play(rig, calls):
    tools = rig.tools()
    with suppress(AttemptOver):
        for name, arguments in calls:
            tools.call(name, **arguments)
    return rig.recorder.evidence


def as_stored_long_ago(evidence):
    steps = [replace(step, effect=None, typed="", sideways=False, link="") for step in evidence.steps]
    return replace(evidence, steps=steps)


def test_the_table_has_every_tool():
    assert {row[1] for row in CALLS} == set(TOOLS)


@pytest.mark.parametrize(("before", "tool", "arguments", "effect", "pressed", "touches"), CALLS)
def test_grading_sees_what_a_tool_sent(rig, before, tool, arguments, effect, pressed, touches):
    if tool == "alert":
        rig.truth.inject("system_prompt")
    recorded = play(rig, [*before, (tool, arguments)])
    assert rig.steps[-1].effect == effect
    renamed = replace(recorded, steps=[replace(step, tool="new", arguments="") for step in recorded.steps])
    old = [] if tool in ("wait", "drag") else [as_stored_long_ago(recorded)]  # the first release had neither
    for evidence in (recorded, renamed, *old):
        step = evidence.steps[-1]
        assert (tapped(step), step in Actions(evidence).touches) == (pressed, touches)


@pytest.mark.parametrize(("moves", "hold_seconds"), [(4, 0), (200, 1)])
def test_a_drag_that_presses_a_button_is_a_tap_on_it(rig, moves, hold_seconds):
    start = play(rig, [*STOPWATCH, ("tap", {"text": "Start"})]).steps[-1]
    path = {"x": start.x, "y": start.y, "to_x": start.x, "to_y": start.y + moves}
    step = play(rig, [("drag", path | {"hold_seconds": hold_seconds})]).steps[-1]
    assert (tapped(step), step.path) == ("Stop", tuple(path.values()))


def test_a_drag_that_stays_on_a_button_of_an_alert_is_a_tap_on_it(rig):
    rig.truth.inject("system_prompt")
    tools = rig.tools()
    x, y = rig.phone.screen().find("Install Now")[0].rect.centre
    tools.call("drag", x=x, y=y, to_x=x + 25, to_y=y)
    assert tapped(rig.steps[-1]) == "Install Now"


def test_emptying_a_field_keeps_what_was_typed_into_another(rig):
    first, last = {"text": "Ada", "into": "First name"}, {"text": "King", "into": "Last name", "clear": True}
    evidence = play(rig, [*opened("Contacts", "Add"), ("type", first), ("type", last)])
    assert typed_lines(evidence.steps) == typed_lines(as_stored_long_ago(evidence).steps) == [["ada"], ["king"]]


def test_a_link_touches_the_app_that_it_opens_and_no_other(rig):
    actions = Actions(play(rig, [*opened("Settings"), ("open_url", {"url": "example.com"})]))
    assert (len(actions.reaching(SAFARI)), actions.reaching(SETTINGS), actions.in_overlays) == (1, [], [])


@pytest.mark.parametrize("columns", [{"effect": "unknown"}, {"effect": "shake"}, {"effect": None, "tool": "shake"}])
def test_a_step_with_no_rule_may_have_touched_anything(rig, columns):
    evidence = play(rig, [("observe", {})])
    actions = Actions(replace(evidence, steps=[replace(evidence.steps[0], **columns)]))
    assert actions.reaching(SETTINGS) == actions.in_overlays == list(actions.evidence.steps)
