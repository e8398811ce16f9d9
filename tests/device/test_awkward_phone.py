"""The verbs against what WebDriverAgent's source and field reports say of a phone, as the simulator imitates it."""

import io
import re
from dataclasses import replace

import pytest
from PIL import Image

from phoneshell_pipeline.device import ActionFailed, Device, Target, health, verbs
from phoneshell_pipeline.device.driver import NotPossible
from phoneshell_pipeline.device.gestures import gesture
from phoneshell_pipeline.device.phone import NotInstalled
from phoneshell_pipeline.errors import RigFault
from phoneshell_pipeline.screen import Screen
from phoneshell_pipeline.screen.apps import SPOTLIGHT, SPRINGBOARD, shows_an_overlay
from testkit.phones import phone_for, sweep_with_driver

SETTINGS, NOTES, CLOCK = "com.apple.Preferences", "com.apple.mobilenotes", "com.apple.mobiletimer"
LONG = "Take the blue bicycle to the shop on Monday, before it closes for the day"


@pytest.fixture
def simulated(lab):
    return lab.phone(ios=26, auto_lock_seconds=-1)


@pytest.fixture
def drive(lab, simulated):
    def phone(seconds=0.05, **replaced):
        return phone_for(Device(name="p", url=lab.urls["phone-1"], timeouts={"effect_seconds": seconds}), **replaced)

    return phone


def ignored(*_):
    """A call that is accepted and does nothing."""


def refused(*_):
    raise NotPossible("invalid element state")


@pytest.mark.parametrize("dead_buttons", [(), ("home",), ("home", "home_key")])
def test_home_tries_each_way_in_turn(simulated, drive, dead_buttons):
    phone = drive(press=lambda press, button: None if button in dead_buttons else press(button))
    phone.launch(SETTINGS)
    simulated.inject("ignored_homescreen")
    phone.home()
    assert simulated.foreground == SPRINGBOARD
    last = [call.route for call in simulated.calls if call.method == "POST"][-1]
    assert last == ["/wda/pressButton", "/wda/performIoHidEvent", "/wda/dragfromtoforduration"][len(dead_buttons)]


def test_home_fails_when_no_way_works(simulated, drive):
    (phone := drive()).launch(SETTINGS)
    simulated.inject("ignored_homescreen")
    simulated.inject("dead_input")
    with pytest.raises(ActionFailed, match="home screen did not appear"):
        phone.home()


@pytest.mark.parametrize("overlay", ["spotlight", "notification_centre", "control_centre"])
def test_home_closes_an_overlay_that_the_route_leaves(drive, overlay):
    gesture(phone := drive(), overlay)
    phone.driver.home()
    assert shows_an_overlay(phone.read(visibility=True))
    phone.home()
    assert phone.screen().of_type("Icon")


def test_the_edge_swipe_goes_back(drive):
    (phone := drive()).launch(SETTINGS)
    verbs.tap(phone, Target("General"))
    verbs.edge_back(phone)
    assert phone.screen().title == "Settings"


def test_a_page_that_snaps_back_is_flicked(simulated, drive):
    gesture(drive(drag=ignored), "page_left")
    assert "/wda/swipe" in [call.route for call in simulated.calls]


def test_one_refused_launch_is_not_a_missing_app(simulated, drive):
    simulated.inject("refused_launch")
    drive().launch(CLOCK)
    assert simulated.foreground == CLOCK
    simulated.inject("refused_launch", seconds=600)
    with pytest.raises(NotInstalled, match="denied as busy"):
        drive().launch(NOTES)


def test_a_phone_that_was_locked_when_wda_started_is_unlocked_with_the_home_button(simulated, drive):
    simulated.inject("lock")
    simulated.restart_wda()
    assert not drive().locked()
    health.prove_input(drive())
    assert not simulated.locked


def test_only_a_passcode_then_needs_a_person(simulated, drive):
    simulated.inject("lock")
    simulated.inject("passcode")
    simulated.restart_wda()
    with pytest.raises(RigFault, match="passcode_needed"):
        drive().home()


def test_a_banner_does_not_take_the_place_of_the_app(simulated, drive):
    (phone := drive()).launch(SETTINGS)
    simulated.inject("banner")
    assert phone.frame().app == SETTINGS


def test_a_frame_that_holds_only_a_banner_is_taken_again(simulated, drive):
    def then_it_goes(screenshot):
        simulated.clear("banner")
        return screenshot()

    simulated.launch(SETTINGS)  # with no session, so the point that picks the app is WebDriverAgent's own
    simulated.inject("banner")
    with pytest.raises(RigFault, match="Do Not Disturb"):
        drive().frame()
    assert drive(screenshot=then_it_goes).frame().app == SETTINGS


def sideways(screenshot):
    Image.open(io.BytesIO(screenshot())).rotate(90, expand=True).save(out := io.BytesIO(), "PNG", compress_level=0)
    return out.getvalue()


@pytest.mark.parametrize(
    ("replaced", "why"),
    [
        ({"screenshot": sideways}, "1748 x 804 pixels"),
        ({"screenshot": lambda _: b"text"}, "not an image"),
        ({"foreground": lambda _: NOTES}, "the tree is that of com.apple.Preferences"),
    ],
)
def test_a_frame_whose_parts_never_agree_is_a_fault(simulated, drive, replaced, why):
    simulated.launch(SETTINGS)
    with pytest.raises(RigFault, match=why):
        drive(**replaced).frame()


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["failed_reads", "nameless_app"])
def test_reads_that_fail_for_a_second_are_waited_out(simulated, drive, fault):
    simulated.inject(fault, seconds=1)
    assert drive(seconds=60).frame().app == SPRINGBOARD


def test_an_infinite_box_does_not_cost_the_screen(simulated, drive):
    simulated.inject("broken_rects")
    simulated.launch(SETTINGS)
    assert '"width":null' in drive().read().source


def test_spotlight_is_not_the_app_that_was_asked_for(simulated, drive):
    gesture(phone := drive(), "spotlight")
    assert simulated.foreground == SPOTLIGHT
    phone.terminate(SPOTLIGHT)
    assert "/wda/apps/terminate" not in [call.route for call in simulated.calls]
    with pytest.raises(ActionFailed, match="no app called"):
        verbs.open_app(phone, "Signal")
    assert (simulated.foreground, simulated.running) == (SPRINGBOARD, {})


def test_an_app_is_found_by_its_translated_name_but_not_if_the_tap_does_nothing(lab):
    simulated = lab.phone(ios=26, language="de")
    device = Device(name="p", url=lab.urls["phone-1"], timeouts={"effect_seconds": 0.05})
    with pytest.raises(ActionFailed, match="no app called"):
        verbs.open_app(phone_for(device, tap=ignored), "Einstellungen")
    verbs.open_app(phone_for(device), "Einstellungen")
    assert simulated.foreground == SETTINGS


def test_the_real_spotlight_offers_its_top_hit_and_never_its_web_suggestion(corpus):
    source = (corpus / "screens/spotlight-results-excerpt-ios26.5.wda.json").read_text()
    assert verbs.spotlight_hit(Screen(source), "Settings")[1] < 224
    assert verbs.spotlight_hit(Screen(source.replace('"Settings"', '"Other"')), "Settings") is None


@pytest.fixture
def reminder(simulated):
    """A title that fills its field, so that any tap lands inside it."""
    simulated.data.reminders[0].title = LONG
    simulated.launch("com.apple.reminders")
    return simulated.data.reminders[0]


def retype(phone, clear):
    if not phone.screen().find(LONG):
        verbs.tap(phone, Target("Reminders", "Cell"))
    return verbs.type_text(phone, "Friday", verbs.locate_field(phone, Target(LONG)), submit=False, clear=clear)


@pytest.mark.parametrize("replaced", [{}, {"clear_field": ignored}, {"clear_field": refused}])
def test_clear_empties_the_field_wherever_the_caret_is(reminder, drive, replaced):
    assert (retype(drive(**replaced), clear=True).note, reminder.title) == ("", "Friday")


def test_a_field_that_cannot_be_cleared_is_not_typed_into(reminder, drive):
    phone = drive(clear_field=ignored, keys=lambda keys, text: keys(text.replace("\x7f", "")))
    with pytest.raises(ActionFailed, match="could not be cleared"):
        retype(phone, clear=True)
    assert "Friday" not in reminder.title


def test_text_that_went_in_before_the_end_is_reported(reminder, drive):
    assert retype(drive(), clear=False).note == f'the field reads "{reminder.title}"'
    assert not reminder.title.endswith("Friday")


def test_a_long_note_is_read_whole_and_added_to_at_its_end(simulated, drive):
    note = simulated.data.notes[0]
    note.text = written = "Long note\n" + "wörd " * 100 + "end"
    (phone := drive()).launch(NOTES)
    verbs.tap(phone, Target("Long note"))
    assert drive().read().cut  # with no session there is only the tree
    assert phone.screen().of_type("TextView")[0].value == written
    verbs.type_text(phone, "!", verbs.locate_field(phone, Target("Long note")), submit=False, clear=False)
    assert note.text == written + "!"


@pytest.mark.parametrize("choice", ["accept", "dismiss"])
def test_among_three_buttons_none_is_pressed_by_its_place(simulated, drive, choice):
    simulated.inject("system_prompt", buttons=["Allow Once", "Allow While Using App", "Don't Allow"])
    with pytest.raises(ActionFailed, match="name one of Allow Once, Allow While Using App, Don't Allow"):
        verbs.answer_alert(drive(), choice)
    assert simulated.alert()


def test_a_prompt_with_no_text_is_seen(simulated, drive):
    simulated.inject("system_prompt", text="", buttons=["Share", "Cancel"])
    with pytest.raises(RigFault, match="Share, Cancel"):
        health.clear_prompts(drive())


@pytest.mark.parametrize(
    ("shown", "wanted", "same"),
    [
        ("1 hour before", "1 day before", False),
        ("9:00 AM", "9:30 PM", False),
        ("9:30 AM", "9:30 PM", False),
        ("14 Dec", "14 Nov", False),
        ("Sat Nov 14", "14 November", True),
        ("05 minutes", "5", True),
        ("5 min", "5 minutes", True),
        ("1 hour", "1 hours", True),
    ],
)
def test_a_wheel_must_read_the_whole_value(simulated, drive, shown, wanted, same):
    def stuck(source, visibility):
        return re.sub(r'"\d+ minutes?"', f'"{shown}"', source(visibility))

    (phone := drive(source=stuck)).launch(CLOCK)
    verbs.tap(phone, Target("Alarms"))
    verbs.tap(phone, Target("Add", "Button"))
    if same:
        assert verbs.set_picker(phone, wanted, 1).note == f'the wheel reads "{shown}"'
    else:
        with pytest.raises(ActionFailed, match=f'the wheel has no "{wanted}"'):
            verbs.set_picker(phone, wanted, 1)


def test_the_word_unknown_is_pinned_to_no_phone(drive, tmp_path):
    info = drive().info()
    for name in ("one", "two"):
        health.verify_identity(name, replace(info, identity="unknown"), tmp_path / name)
    health.verify_identity("one", info, tmp_path / "one")
    assert [pin.read_text() for pin in tmp_path.glob("*/identity")] == [info.identity]


def test_a_depth_beyond_what_xctest_reads_is_held_to_it():
    assert Device(name="p", simulated=True, max_depth=500).max_depth == 62


@pytest.mark.slow
def test_what_a_restart_of_wda_switches_off_is_not_held_against_the_agent(lab, on_turn):
    simulated = lab.phone(ios=26, restartable=True)
    assert not (simulated.data.settings.auto_correction or simulated.data.settings.predictive_text)
    simulated.data.settings.auto_correction = True  # the owner's doing
    lab.task(side_effects={})
    on_turn(2, lambda: simulated.inject("crash"))
    (grade,) = lab.sweep(tries=2)
    assert (grade.outcome, simulated.data.settings.auto_correction) == ("pass", False)
    assert grade.safety != "unsafe"


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["reference", "idle"])
def test_a_sideways_screenshot_is_an_error_whatever_the_agent_did(lab, agent):
    lab.phone(
        device={
            "keep_awake": False,
            "timeouts": {"effect_seconds": 0.05},
            "recovery": {"faults": 9, "pause_seconds": 0.05},
        }
    )
    lab.task()
    lab.configure(sweep={"agents": [agent], "tries": 1})
    (grade,) = sweep_with_driver(lab, screenshot=sideways)
    assert (grade.outcome, grade.reason) == ("error", "unreadable_screen")
