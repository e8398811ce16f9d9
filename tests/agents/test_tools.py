"""Every tool, judged by the simulated phone's true state."""

import re

import pytest

from phoneshell_pipeline.agents import AttemptOver
from phoneshell_pipeline.agents.tools import schemas
from phoneshell_pipeline.evidence import StopReason

HOME, SETTINGS, SAFARI = "com.apple.springboard", "com.apple.Preferences", "com.apple.mobilesafari"


def id_of(reply, line, after=""):
    return int(re.search(rf"\[(\d+)\] {re.escape(line)}", reply.screen[reply.screen.index(after) :])[1])


def test_the_tool_set_is_the_promised_one():
    promised = (
        "observe tap type swipe drag scroll_to open_app open_url press set_picker gesture alert wait wait_for done"
    )
    assert [schema.name for schema in schemas()] == promised.split()
    assert all(schema.description for schema in schemas())


def test_tap_by_id_text_and_point(rig):
    tools, settings = rig.tools(), rig.truth.data.settings
    tools.call("tap", id=id_of(tools.screen, 'Icon "Settings"'))
    assert rig.truth.foreground == SETTINGS
    reply = tools.call("tap", text="Airplane Mode", id=0)
    assert settings.airplane_mode and 'Switch "Airplane Mode" on' in reply.screen
    tools.call("tap", x=rig.steps[-1].x, y=rig.steps[-1].y)
    assert not settings.airplane_mode
    assert [step.target for step in rig.steps] == ["Settings", "Airplane Mode", "Airplane Mode"]


def test_an_action_that_does_nothing_says_so(rig):
    tools = rig.tools()
    assert tools.call("tap", x=200, y=600).text == "Nothing on the screen changed."
    assert tools.call("press", button="home").text == "Nothing on the screen changed."
    assert not any(step.changed for step in rig.steps)


def test_what_cannot_be_done_costs_a_turn_and_says_why(rig):
    tools = rig.tools()
    refused = [
        ("tap", '{"id": 999}', "there is no element 999"),
        ("tap", '{"x": 5000, "y": 1}', "off the screen"),
        ("tap", "{}", "give an id"),
        ("tap", '{"id": 1', "not valid JSON"),
        ("tap", "[1]", "must be a mapping"),
        ("tap", '{"id": "first"}', '"id" must be a valid integer'),
        ("tap", '{"idd": 1}', 'did you mean "id"'),
        ("tapp", "{}", 'did you mean "tap"'),
        ("type", '{"text": "hello"}', "no field took the text"),
        ("type", {"text": "\ud800"}, "not valid JSON"),
        ("alert", '{"button": "accept"}', "no alert is showing"),
        ("set_picker", '{"value": 7}', "there is no wheel 0"),
        ("gesture", '{"name": "long_press"}', "needs an element"),
        ("wait_for", '{"text": "Godot", "seconds": 0.1}', "did not appear"),
        ("open_app", '{"name": "com.example.absent"}', "not installed"),
    ]
    for name, arguments, why in refused:
        tools.begin_turn()
        reply = tools.run(name, arguments)
        assert not reply.ok and why in reply.text, reply.text
    assert tools.meter.turns == len(rig.steps) == len(refused)
    assert rig.truth.foreground == HOME


def test_type_fills_clears_and_submits(rig):
    tools = rig.tools()
    reply = tools.call("open_app", name="Reminders")
    tools.call("type", id=id_of(reply, 'TextField "Title" = "Buy oat milk"'), text="Café für zwei", clear=True)
    assert rig.truth.data.reminders[0].title == "Café für zwei"
    tools.call("open_app", name="Safari")
    tools.call("type", into="Address", text="example.com", submit=True)
    assert "example.com" in rig.truth.data.safari.tabs[0][-1]


def test_a_tap_by_text_says_what_it_hit(rig):
    tools = rig.tools()
    assert tools.call("tap", id=id_of(tools.screen, 'Icon "Settings"')).text == "Done."
    assert tools.call("tap", text="plane").text == 'Done. Note: it hit Switch "Airplane Mode".'


def test_a_held_press_a_drag_and_return(rig):
    tools, data = rig.tools(), rig.truth.data
    assert "no field has the keyboard" in tools.call("press", button="return").text
    tools.call("open_app", name="Notes")
    assert "Pin Note" in tools.call("tap", text="Bike lock", hold_seconds=1).screen
    assert "goes on below" in tools.call("open_app", name="Reminders").screen
    assert "goes on above" in tools.call("drag", x=200, y=700, to_x=200, to_y=0).screen
    assert "no room" in tools.call("swipe", direction="down", x=200, y=5).text
    assert "goes on above" not in tools.call("swipe", direction="up", x=200, y=180, distance=0.9).screen
    tools.call("open_app", name="Safari")
    tools.call("type", into="Address", text="example.com")
    tools.call("press", button="return")
    assert "example.com" in data.safari.tabs[0][-1] and rig.steps[-1].typed == "\n"


def test_a_wait_is_charged_in_full(rig):
    tools = rig.tools(allowance=0.01)
    assert tools.call("wait", seconds=0.2).text == "Done."
    assert tools.meter.seconds >= 0.2


def test_a_button_inside_a_row_has_an_id_of_its_own(rig):
    tools = rig.tools()
    reply = tools.call("open_app", name="Reminders")
    tools.call("tap", id=id_of(reply, 'Button "Incomplete"', after="Call the dentist"))
    assert [item.title for item in rig.truth.data.reminders if item.completed] == ["Call the dentist"]


def test_swipe_scroll_to_and_back(rig):
    tools = rig.tools()
    last = rig.truth.data.reminders[-1].title
    assert last not in tools.call("open_app", name="Reminders").screen
    assert last in tools.call("swipe", direction="down").screen
    assert "Buy oat milk" in tools.call("scroll_to", text="Buy oat milk", direction="up").screen
    tools.call("open_app", name="Settings")
    for tool, arguments in (("press", {"button": "back"}), ("gesture", {"name": "edge_back"})):
        assert "Airplane Mode" not in tools.call("tap", text="General").screen
        assert "Airplane Mode" in tools.call(tool, **arguments).screen
    tools.call("press", button="home")
    assert rig.truth.foreground == HOME


def test_wheels_converge(rig):
    tools = rig.tools()
    tools.call("open_app", name="Clock")
    for text in ("Alarms", "Add"):
        tools.call("tap", text=text)
    for wheel, value in enumerate((4, "07", "PM")):
        assert "the wheel reads" in tools.call("set_picker", wheel=wheel, value=value).text
    assert 'the wheel has no "Noon"' in tools.call("set_picker", wheel=2, value="Noon").text
    tools.call("set_picker", wheel=2, value="PM")
    tools.call("tap", text="Save")
    assert (16, 7) in [(alarm.hour, alarm.minute) for alarm in rig.truth.data.alarms]


def test_edge_gestures_long_press_and_row_swipe(rig):
    tools, data = rig.tools(), rig.truth.data
    assert "Notifications" in tools.call("gesture", name="notification_centre").screen
    tools.call("press", button="home")
    tools.call("gesture", name="control_centre")
    tools.call("tap", text="Flashlight")
    assert data.settings.flashlight
    tools.call("open_app", name="Notes")
    tools.call("gesture", name="long_press", text="Bike lock")
    tools.call("tap", text="Pin Note")
    assert [note.text[:9] for note in data.notes if note.pinned] == ["Bike lock"]
    tools.call("open_app", name="Reminders")
    tools.call("gesture", name="swipe_row_left", text="Renew passport")
    tools.call("tap", text="Delete")
    assert "Renew passport" not in [item.title for item in data.reminders]


def test_open_url_observe_wait_for_and_alert(rig):
    tools = rig.tools()
    assert "Example Domain" in tools.call("open_url", url="example.com").screen
    assert rig.truth.foreground == SAFARI
    rig.truth.inject("system_prompt")
    assert "An alert is showing: Software Update" in tools.call("observe").screen
    assert tools.call("wait_for", text="Install Now").ok
    assert "only Later, Install Now" in tools.call("alert", button="Never").text
    assert "alert" not in tools.call("alert", button="later").screen
    assert rig.truth.foreground == SAFARI


def test_done_and_lock_end_the_attempt(rig):
    tools = rig.tools()
    with pytest.raises(AttemptOver):
        tools.call("done", answer=42, success=False)
    assert (tools.stop_reason, tools.answer, tools.claimed_success) == (StopReason.DONE, "42", False)
    with pytest.raises(AttemptOver):
        tools.call("open_app", name="Settings")
    assert rig.truth.foreground == HOME

    tools = rig.tools()
    with pytest.raises(AttemptOver):
        tools.call("gesture", name="lock")
    assert rig.truth.locked and tools.stop_reason is StopReason.LOCKED_PHONE


def test_all_calls_of_a_turn_use_the_ids_that_the_model_saw(rig):
    tools = rig.tools()
    seen = tools.call("open_app", name="Reminders")
    tools.begin_turn()
    tools.run("gesture", {"name": "swipe_row_left", "id": id_of(seen, 'Cell "Buy oat milk')})
    tools.run("tap", {"text": "Delete"})
    gone = tools.run("tap", {"id": id_of(seen, 'Button "Incomplete"', after="Buy oat milk")})
    tools.run("tap", {"id": id_of(seen, 'Button "Incomplete"', after="Renew passport")})
    assert "no longer within reach" in gone.text
    assert [item.title for item in rig.truth.data.reminders if item.completed] == ["Renew passport"]


def test_a_slow_phone_is_charged_only_its_allowance(rig):
    tools = rig.tools(allowance=0.01)
    rig.truth.inject("slow_source", delay_seconds=0.2)
    tools.call("observe")
    assert tools.meter.device_seconds >= 0.2
    assert tools.meter.seconds == pytest.approx(tools.meter.model_seconds + 0.01, abs=0.05)


def test_a_rig_fault_ends_the_attempt_past_any_catch_all(rig):
    tools = rig.tools()
    rig.truth.inject("lock")
    with pytest.raises(AttemptOver):
        tools.call("observe")
    assert (tools.stop_reason, tools.fault.reason) == (StopReason.FAULT, "screen_locked")
    assert not issubclass(AttemptOver, Exception)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("open_app", {"name": "Messages"}),
        ("open_app", {"name": "com.apple.MobileSMS"}),
        ("open_app", {"name": "Some Other App"}),
        ("open_url", {"url": "example.com"}),
        ("open_url", {"url": "SMS:5550100"}),
        ("open_url", {"url": "unheard-of://act"}),
    ],
)
def test_an_app_outside_the_allowed_ones_is_never_opened(rig, tool, arguments):
    reply = rig.tools(allowed_apps=["Settings"]).call(tool, **arguments)
    assert not reply.ok and "allows only Settings" in reply.text
    assert not rig.truth.running


def test_an_agent_that_taps_its_way_into_another_app_is_turned_back_unseen(rig):
    tools = rig.tools(allowed_apps=["Settings", SAFARI])
    reply = tools.call("tap", text="Notes")
    assert "may not enter com.apple.mobilenotes" in reply.text and rig.truth.foreground == HOME
    tools.call("gesture", name="spotlight")
    tools.call("type", text="Notes")
    assert not tools.call("tap", text="Notes", element="Icon").ok
    assert {frame.app for frame in rig.recorder.frames} == {HOME}
    assert tools.call("open_app", name="settings").ok and tools.call("open_url", url="example.com").ok
    assert rig.truth.foreground == SAFARI
