"""What only Appium has: capabilities, credentials, a session to look after, and facts that it may withhold."""

import time
from contextlib import ExitStack

import pytest

from phoneshell_pipeline.backends.connection import connect
from phoneshell_pipeline.device import Device, Phone, verbs
from phoneshell_pipeline.device.apps import SETTINGS
from phoneshell_pipeline.errors import InputError, RigFault
from phoneshell_pipeline.evidence import DeviceKind
from phoneshell_pipeline.simulator import serve
from testkit.appium import PREFIX, UDID
from testkit.cloud import KEY, USER
from testkit.lab import free_port

FILE = "name: p\nbackend: appium\nurl: http://127.0.0.1:4723\n"


@pytest.fixture
def running():
    with serve() as running:
        yield running


@pytest.fixture
def reach():
    with ExitStack() as stack:

        def reach(**keys):
            device = Device(name="p", **{"backend": "appium", "timeouts": {"effect_seconds": 0.3}, **keys})
            return Phone(device, stack.enter_context(connect(device)))

        yield reach


def fault_of(call, *arguments):
    with pytest.raises(RigFault) as raised:
        call(*arguments)
    return raised.value


def test_capabilities_keep_their_types_and_a_version_stays_as_typed(lab):
    typed = "{appium:platformVersion: 26.10, appium:wdaLocalPort: 8101, x:options: {osVersion: 17, debug: true}}"
    lab.write("device_pool/p.yaml", f"{FILE}capabilities: {typed}")
    assert lab.project.devices["p"].capabilities == {
        "appium:platformVersion": "26.10",
        "appium:wdaLocalPort": 8101,
        "x:options": {"osVersion": "17", "debug": True},
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FILE + "capabilities:\n  x:options:\n    accessKey: hunter2", r'p.yaml:6: .*"accessKey" looks like a secret'),
        (FILE + "capabilities: {appium:app: 'https://me:hunter2@host/a.ipa'}", "looks like a secret"),
        (FILE.replace("//", "//me:hunter2@"), '"user_env" and "key_env"'),
        (FILE.replace("4723", "4723/wd/hub?accessKey=hunter2"), '"user_env" and "key_env"'),
        (FILE.replace("127.0.0.1:4723", "me:hunter2"), 'p.yaml:3: "url" must look like'),
        (FILE.replace("4723", "${PORT}"), "only in its host or its path"),
        (FILE.replace("appium", "wda").replace("127.0.0.1", "${HOST}"), 'p.yaml:3: .* needs "backend: appium"'),
        (FILE + "user_env: ME\nkey_env: hunter2", "the name of an environment variable"),
        (FILE + "capabilities: {appium:keychainPassword: 1234}", "looks like a secret"),
        (FILE + "capabilities: {alwaysMatch: {appium:udid: a}}", 'with no "alwaysMatch"'),
        (FILE + "key_env: KEY", "give both"),
        (FILE + "udid: a\nforward: true", '"forward" is not for "backend: appium"'),
        (FILE + "udid: a\ncapabilities: {appium:udid: b}", "differ"),
        (FILE.replace("appium", "wda") + "capabilities: {a: b}", 'p.yaml:4: .* needs "backend: appium"'),
        (FILE.replace("appium", "apium"), "appium"),
    ],
)
def test_a_wrong_device_file_is_refused_without_showing_a_secret(lab, text, cause):
    lab.write("device_pool/p.yaml", text)
    with pytest.raises(InputError, match=cause) as raised:
        _ = lab.project.devices
    assert "hunter2" not in str(raised.value)


def test_files_may_share_a_server_but_not_a_phone(lab):
    for name, keys in {"a": "udid: one", "b": "", "c": "capabilities: {appium:udid: auto}"}.items():
        lab.write(f"device_pool/{name}.yaml", FILE.replace("name: p", f"name: {name}") + keys)
    assert [device.takes_any_phone for device in lab.project.devices.values()] == [False, True, True]
    lab.write("device_pool/p.yaml", FILE + "capabilities: {appium:options: {udid: one}}")
    with pytest.raises(InputError, match='same udid as "a"'):
        _ = lab.project.devices


def test_a_server_that_is_down_is_named_without_the_token_in_its_path(reach, monkeypatch):
    monkeypatch.setenv("TOKEN", KEY)
    fault = fault_of(reach(url=f"http://127.0.0.1:{free_port()}/${{TOKEN}}/wd/hub").info)
    assert fault.reason == "appium_unreachable" and "refused" in fault.detail and KEY not in fault.detail


def test_a_variable_that_is_not_set_is_named(reach):
    fault = fault_of(reach(url=f"http://127.0.0.1:{free_port()}", user_env="NO_USER", key_env="NO_KEY").info)
    assert fault.reason.policy.needs_person and "NO_USER is not set" in fault.detail


def test_webdriveragent_in_appiums_place_is_recognised_before_its_session_is_ended(reach, running):
    reach(backend="wda", url=running.url).open_session()
    session, fault = running.phone.session, fault_of(reach(url=running.url).info)
    assert fault.reason == "wrong_backend" and "is WebDriverAgent" in fault.detail
    assert running.phone.session is session


@pytest.mark.slow
class TestWithTheRealServer:
    @pytest.mark.parametrize("path", [PREFIX, ""])
    def test_appium_in_webdriveragents_place_is_recognised(self, reach, appium, path):
        fault = fault_of(reach(backend="wda", url=appium.url.removesuffix(PREFIX) + path).info)
        assert fault.reason == "wrong_backend" and "backend: appium" in fault.detail

    def test_a_missing_path_prefix_is_suggested(self, reach, appium, running):
        fault = fault_of(reach(**appium.device(running.url) | {"url": appium.url.removesuffix(PREFIX)}).info)
        assert fault.reason == "session_refused" and "/wd/hub" in fault.detail

    def test_a_path_that_the_server_does_not_serve_is_named(self, reach, appium, running):
        fault = fault_of(reach(**appium.device(running.url) | {"url": f"{appium.url}/more"}).info)
        assert 'nothing under /wd/hub/more; take that out of "url"' in fault.detail

    def test_a_capability_without_its_prefix_is_named(self, reach, appium, running):
        keys = appium.device(running.url)
        keys["capabilities"]["deviceName"] = "iPhone"
        assert 'deviceName; write "appium:" in front' in fault_of(reach(**keys).info).detail

    def test_refused_capabilities_are_a_fault_in_appiums_words_less_the_secrets(self, reach, appium, monkeypatch):
        monkeypatch.setenv("ODD", KEY)
        fault = fault_of(reach(**appium.device("${ODD}")).tap, (1, 1))
        assert fault.reason == "session_refused" and "'${ODD}' is given instead" in fault.detail

    def test_a_phone_whose_facts_appium_cannot_give_is_driven_without_them(self, reach, appium, running):
        appium.usbmuxd.lockdown_answers = False
        phone = reach(**appium.device(running.url))
        info = phone.info()
        assert (info.udid, info.ios_version, info.locale, info.thermal_state) == (UDID, "26.4", "", None)
        assert "locale, time zone or heat" in info.unavailable and info.kind is DeviceKind.BUILT_IN
        phone.launch(SETTINGS)
        assert running.phone.foreground == SETTINGS
        assert reach(**appium.device(running.url, locale="de_DE")).info().locale == "de_DE"

    def test_an_idle_session_is_kept_alive_at_no_cost_to_the_phone(self, reach, appium, running):
        phone = reach(**appium.device(running.url, newCommandTimeout=2))
        phone.open_session()
        calls = len(running.phone.calls)
        time.sleep(4)  # Appium's own clock must pass the limit
        assert len(running.phone.calls) == calls
        assert not phone.locked() and not phone.sessions_lost

    def test_a_lost_session_is_a_fault_even_on_a_read_and_is_then_open_again(self, reach, appium, running):
        phone = reach(**appium.device(running.url))
        phone.open_session()
        running.phone.inject("lost_session")
        assert fault_of(phone.read).reason == "session_lost"
        assert running.phone.session and not phone.locked()

    def test_the_session_ends_with_the_connection(self, appium, running):
        with connect(Device(name="p", **appium.device(running.url))) as driver:
            driver.open_session()
            assert running.phone.session
        assert not running.phone.session

    def test_a_cloud_gets_the_credentials_and_the_capabilities(self, reach, cloud, running):
        cloud.add(running.url, "A")
        own = {"x:options": {"user": "${CLOUD_USER}", "tags": ["${CLOUD_KEY}!", 1]}, "appium:noReset": False}
        assert reach(**cloud.device, capabilities=own).info().udid == "A"
        [asked] = cloud.asked
        assert asked["x:options"] == {"user": USER, "tags": [f"{KEY}!", 1]}
        assert (asked["platformName"], asked["appium:noReset"], asked["appium:newCommandTimeout"]) == (
            "iOS",
            False,
            120,
        )

    def test_credentials_that_a_cloud_refuses_and_repeats_are_not_shown(self, reach, cloud, monkeypatch):
        monkeypatch.setenv("CLOUD_KEY", "an-old-key")
        fault = fault_of(reach(**cloud.device).info)
        assert fault.reason == "bad_credentials" and "Unknown account ${CLOUD_USER}:${CLOUD_KEY}" in fault.detail

    def test_a_command_that_a_cloud_bars_is_done_without_or_is_a_fault_of_the_rig(self, reach, cloud, running):
        cloud.add(running.url, "A")
        cloud.barred = {"mobile: deviceInfo", "mobile: batteryInfo", "mobile: backgroundApp", "mobile: tap", "url"}
        phone = reach(**cloud.device)
        assert "Not on this plan" in phone.info().unavailable and phone.driver.battery().level is None
        phone.launch(SETTINGS)
        phone.home()
        assert running.phone.foreground != SETTINGS
        assert fault_of(phone.tap, (5, 400)).reason == fault_of(verbs.open_url, phone, "a.org").reason == "wda_error"

    def test_a_gateways_own_answer_shows_no_secret_and_a_busy_one_refuses_nothing(self, reach, cloud, running):
        cloud.add(running.url, "A")
        phone, excuse = reach(**cloud.device), (200, b'{"value": {"message": "No minutes for %s"}}' % KEY.encode())
        cloud.answers = {"mobile: isLocked": excuse, "mobile: activeAppInfo": excuse}
        assert all("No minutes for ${CLOUD_KEY}" in fault_of(call).detail for call in (phone.locked, phone.foreground))
        cloud.answers = {"mobile: deviceInfo": (429, b"Slow down")}
        assert fault_of(phone.info).reason == "appium_unreachable"

    def test_a_driver_never_acts_on_a_second_phone(self, reach, cloud, running):
        with serve(name="second") as second:
            cloud.add(running.url, "A")
            cloud.add(second.url, "B")
            phone = reach(**cloud.device)
            phone.info()
            running.phone.inject("lost_session")
            assert {fault_of(call).reason for call in (phone.home, phone.info, phone.lock)} == {"phone_changed"}
            assert len(cloud.asked) == 2 and not second.phone.session and not second.phone.faults.actions
