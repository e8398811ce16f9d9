"""What every `Driver` must do, tried on WebDriverAgent and on the real Appium server, each before a simulated phone.

The tests marked `harmless` know the phone only through the driver and change nothing on it, so `make test-phone` runs
them on anyone's. It prints their names, which must therefore read as sentences.
"""

import io
import re
from contextlib import ExitStack, suppress

import pytest
from PIL import Image

from phoneshell_pipeline.backends.connection import connect
from phoneshell_pipeline.device import ActionFailed, Device, Phone, health, verbs
from phoneshell_pipeline.device.apps import SETTINGS, SPRINGBOARD
from phoneshell_pipeline.device.driver import NoReply, NoSession, NotPossible, Refused, SessionLost, Stroke
from phoneshell_pipeline.device.phone import NotInstalled
from phoneshell_pipeline.device.targets import Target
from phoneshell_pipeline.errors import RigFault
from phoneshell_pipeline.evidence import DeviceKind
from phoneshell_pipeline.screen import Match, Screen
from phoneshell_pipeline.simulator import SimulatorSpec, serve

GENERAL = Target("com.apple.settings.general", alternatives=("General",), match=Match.EXACT)
NO_SUCH_APP = "org.example.not-installed"
harmless = pytest.mark.harmless


def pytest_generate_tests(metafunc):
    backends = ["wda", pytest.param("appium", marks=pytest.mark.slow)]
    metafunc.parametrize("backend", ["named"] if metafunc.config.getoption("phone") else backends)


@pytest.fixture
def running():
    with serve(SimulatorSpec(ios=26, auto_lock_seconds=-1)) as running:
        yield running


@pytest.fixture
def truth(running):
    return running.phone


@pytest.fixture
def phone(backend, request):
    """On the home screen, with a session open."""
    with ExitStack() as stack:
        if backend == "named":
            phone = request.getfixturevalue("named_phone")
            phone.info()  # which gives up a session that an earlier test found broken
            stack.callback(_tidy, phone)
        else:
            url = request.getfixturevalue("running").url
            keys = request.getfixturevalue("appium").device(url) if backend == "appium" else {"url": url}
            device = Device(name="p", timeouts={"effect_seconds": 0.3, "read_seconds": 3}, **keys)
            phone = Phone(device, stack.enter_context(connect(device)))
        phone.open_session()
        phone.home()
        yield phone


def _tidy(phone):
    with suppress(RigFault, ActionFailed):
        phone.terminate(SETTINGS)
        phone.home()
        verbs.press(phone, "home")


def open_settings(phone):
    """Returns the title of its first page. Settings may reopen where it was left."""
    phone.launch(SETTINGS)
    for _ in range(8):
        if phone.screen().find("BackButton", Match.EXACT):
            verbs.press(phone, "back")
    return phone.screen().title


def type_in_spotlight(phone, text):
    assert verbs.pull_down_spotlight(phone).changed, "Spotlight did not open"
    with suppress(ActionFailed):  # an empty field may refuse
        phone.act(lambda driver: driver.clear_field())
    phone.keys(text)


def posts(truth, route):
    return sum(call.method == "POST" and call.route == route for call in truth.calls)


@harmless
def test_the_phone_gives_its_ios_version_and_tells_itself_from_others(phone):
    first, again = phone.info(), phone.info()
    assert re.match(r"\d+", first.ios_version), f"the version is {first.ios_version!r}"
    assert (first.udid or first.identity) == (again.udid or again.identity) != "unknown"


@harmless
def test_the_phone_gives_its_locale_and_time_zone(phone):
    if (info := phone.info()).unavailable:
        pytest.skip(info.unavailable)
    assert re.match(r"[a-z]{2}", info.locale) and info.time_zone


@harmless
def test_the_battery_can_be_read(phone):
    if (level := phone.driver.battery().level) is None:
        pytest.skip("the phone gives no level")
    assert 0 < level <= 1


@harmless
def test_the_phone_is_upright_and_unlocked_with_no_alert(phone):
    driver = phone.driver
    assert (driver.is_upright(), driver.locked(), driver.alert_text(), driver.alert_buttons()) == (
        True,
        False,
        "",
        None,
    )


@harmless
def test_the_screenshot_is_the_size_of_the_tree_times_the_scale(phone):
    pixels, scale = Image.open(io.BytesIO(phone.screenshot())).size, phone.info().scale
    assert pixels == pytest.approx([side * scale for side in phone.screen().bounds[2:]], abs=3)


@harmless
def test_the_tree_and_the_screenshot_and_the_app_in_front_agree(phone):
    open_settings(phone)
    frame = phone.frame(visibility=True, apps=[SETTINGS])
    assert (frame.app, frame.app_states) == (SETTINGS, {SETTINGS: "foreground"})


@harmless
def test_the_tree_has_the_same_rows_as_json_and_as_xml(phone):
    open_settings(phone)
    as_json, as_xml = (Screen(phone.driver.source(False, xml)).of_type("Cell") for xml in (False, True))
    assert as_json and [(e.label, e.rect) for e in as_json] == [(e.label, e.rect) for e in as_xml]


@harmless
def test_the_slow_visibility_attribute_is_read_only_when_asked_for(phone):
    assert ['"isVisible"' in phone.driver.source(visibility) for visibility in (False, True)] == [False, True]


@harmless
def test_an_app_is_launched_and_sent_to_the_background_and_ended(phone):
    states = []
    for step in (phone.launch, lambda _: phone.home(), phone.terminate):
        step(SETTINGS)
        states.append(phone.run_state(SETTINGS))
    assert states == ["foreground", "background", "not running"]


@harmless
def test_an_app_that_is_not_installed_is_no_fault_of_the_rig(phone):
    with pytest.raises(NotInstalled):
        phone.launch(NO_SUCH_APP)


def goes_home(phone, action):
    open_settings(phone)
    phone.act(action)
    return any(phone.foreground() == SPRINGBOARD for _ in phone.until())


@harmless
def test_the_home_screen_command_goes_home(phone):
    assert goes_home(phone, lambda driver: driver.home()), "Settings stayed in front"


@harmless
def test_the_home_button_goes_home(phone):
    assert goes_home(phone, lambda driver: driver.press("home")), "Settings stayed in front"


@harmless
def test_the_home_key_event_goes_home(phone):
    assert goes_home(phone, lambda driver: driver.press("home_key")), "Settings stayed in front"


@harmless
def test_a_tap_opens_a_page_and_a_drag_from_the_edge_leaves_it(phone):
    first = open_settings(phone)
    verbs.tap(phone, GENERAL)
    assert phone.screen().title != first, "the tap opened no page"
    verbs.edge_back(phone)
    assert phone.screen().title == first


@harmless
def test_a_tap_sent_as_w3c_actions_opens_a_page(phone):
    first, (_, point) = open_settings(phone), verbs.locate(phone, GENERAL)
    phone.act(lambda driver: driver.touch([[Stroke(point)]]), point)
    assert phone.screen().title != first, "the tap opened no page"


@harmless
def test_a_drag_and_a_flick_scroll_a_list(phone):
    open_settings(phone)
    verbs.scroll(phone, "up")
    assert verbs.scroll(phone, "down", 0.3), "the drag moved nothing"
    assert phone.act(lambda driver: driver.flick("down")).changed, "the flick moved nothing"


@harmless
def test_text_with_accents_is_typed_and_read_back_and_cleared(phone):
    type_in_spotlight(phone, "zqé 7ü")
    assert phone.driver.focused_text() == "zqé 7ü"
    phone.act(lambda driver: driver.clear_field())
    assert "zq" not in phone.driver.focused_text()


@harmless
def test_with_no_keyboard_no_field_has_the_focus(phone):
    open_settings(phone)
    assert phone.driver.focused_text() is None
    with pytest.raises(NotPossible):
        phone.driver.clear_field()


@harmless
def test_an_element_of_the_tree_is_found_again_by_its_place(phone):
    open_settings(phone)
    assert phone.driver.handle_of(phone.screen().of_type("NavigationBar")[0]), "no element was found"


@harmless
def test_the_check_for_dead_input_passes(phone):
    health.prove_input(phone)
    assert phone.foreground() == SPRINGBOARD


@harmless
def test_a_new_session_leaves_the_app_in_front(phone):
    if phone.device.takes_any_phone:
        pytest.skip("a new session may come with another phone")
    open_settings(phone)
    phone.close_session()
    with pytest.raises(NoSession):
        phone.driver.tap((1, 1))
    phone.open_session()
    assert phone.foreground() == SETTINGS


def test_the_built_in_phone_is_known_as_such(phone):
    assert phone.info().kind is DeviceKind.BUILT_IN


def test_a_session_has_our_settings_and_ends_when_closed(phone, truth):
    assert truth.detection_point == (200, 430)
    phone.close_session()
    assert truth.session is None


def test_the_phone_locks_and_unlocks(phone, truth):
    phone.lock()
    assert truth.locked
    phone.unlock()
    assert not truth.locked


def test_an_alert_is_read_and_answered_by_its_label(phone, truth):
    truth.inject("system_prompt", text="Trust?\nThis computer", buttons=("Trust", "Don’t", "Later"))
    assert (phone.alert(), phone.driver.alert_buttons()) == ("Trust?\nThis computer", ["Trust", "Don’t", "Later"])
    with pytest.raises(NotPossible):
        phone.driver.answer_alert("Never")
    phone.driver.answer_alert("Don’t")
    assert truth.alert() is None


def test_a_wheel_takes_a_value(phone):
    verbs.open_app(phone, "Clock")
    for label in ("Alarms", "Add"):
        verbs.tap(phone, Target(label, "Button"))
    verbs.set_value(phone, verbs.wheels(phone.screen())[1], "37 minutes")
    assert verbs.wheels(phone.screen())[1].value == "37 minutes"


def test_a_link_opens_and_one_that_no_app_takes_is_no_fault_of_the_rig(phone, truth):
    with pytest.raises(ActionFailed, match="would not open"):
        verbs.open_url(phone, "nothing://here")
    verbs.open_url(phone, "example.com")
    assert truth.foreground == "com.apple.mobilesafari"


@pytest.mark.parametrize(
    ("verb", "arguments", "route"),
    [
        ("double_tap", [(5, 400)], "/wda/doubleTap"),
        ("long_press", [(5, 400), 1.5], "/wda/touchAndHold"),
        ("press", ["volume_up"], "/wda/pressButton"),
        ("touch", [[[Stroke((90, 400), (40, 400))], [Stroke((110, 400), (160, 400))]]], "/actions"),
    ],
)
def test_each_other_gesture_reaches_the_phone_once(phone, truth, verb, arguments, route):
    before = posts(truth, route)
    getattr(phone.driver, verb)(*arguments)
    assert posts(truth, route) == before + 1


def test_a_relayed_request_may_leave_out_what_webdriveragent_has_a_default_for(phone, truth):
    assert Screen(phone.driver.relay("GET", "/source", None, False)).of_type("Icon")
    truth.inject("system_prompt")
    phone.driver.relay("POST", "/alert/accept", None, True)
    assert truth.alert() is None
    with pytest.raises(Refused):
        phone.driver.relay("POST", "/wda/no/such/route", None, True)


def test_an_action_whose_reply_is_lost_is_not_sent_again(phone, truth):
    truth.inject("dropped_reply")
    with pytest.raises(NoReply):
        phone.driver.tap((5, 400))
    assert posts(truth, "/wda/tap") == 1


def test_a_session_that_another_program_took_is_noticed_and_counted(phone, truth):
    truth.inject("lost_session")
    with pytest.raises(RigFault) as raised:
        phone.tap((5, 400))
    assert (raised.value.reason, phone.sessions_lost) == ("session_lost", 1)
    phone.launch(SETTINGS)
    assert truth.foreground == SETTINGS


def test_the_driver_opens_no_session_by_itself(phone, truth):
    truth.inject("lost_session")
    with pytest.raises(SessionLost):
        phone.driver.run_state(SETTINGS)
    assert truth.session is None


def test_a_read_outlasts_a_moment_of_failed_reads(phone, truth):
    truth.inject("failed_reads", seconds=0.1)
    assert phone.foreground() == SPRINGBOARD


def test_a_dead_webdriveragent_is_a_fault_until_it_is_back(phone, truth):
    phone.info()
    truth.inject("crash")
    with pytest.raises(RigFault) as raised:
        phone.read()
    assert raised.value.reason == "wda_unreachable"
    truth.restart_wda()
    phone.info()
    phone.open_session()
    phone.launch(SETTINGS)
    assert truth.foreground == SETTINGS


@pytest.mark.slow
def test_the_health_probe_fails_on_a_phone_that_hangs(phone, truth):
    truth.inject("stuck_queue")
    with pytest.raises(RigFault) as raised:
        phone.info()
    truth.clear("stuck_queue")
    assert raised.value.reason == "wda_timeout"


def test_infinite_rectangles_leave_the_rest_of_a_tree_readable(phone, truth):
    open_settings(phone)
    whole = len(phone.read().elements)
    truth.inject("broken_rects")
    assert phone.read().unplaced and len(phone.read().elements) == whole
