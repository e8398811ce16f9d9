"""Replies of WebDriverAgent that the simulator never gives."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from phoneshell_pipeline.device import Device
from phoneshell_pipeline.device.driver import NotPossible, Stroke
from phoneshell_pipeline.errors import Interrupted, RigFault
from phoneshell_pipeline.screen import Screen
from testkit.phones import phone_for
from testkit.trees import node, text, tree


@pytest.fixture
def replies():
    return {"/session": {"sessionId": "s"}}


@pytest.fixture
def phone(replies):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            replies.setdefault("sent", []).append(body and json.loads(body))
            reply = replies.get(self.path.partition("?")[0], replies.get("*"))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(reply if isinstance(reply, bytes) else json.dumps({"value": reply}).encode())

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield phone_for(
            Device(name="p", url=f"http://127.0.0.1:{server.server_port}", timeouts={"effect_seconds": 0.001})
        )
        server.shutdown()


@pytest.mark.parametrize("created", [None, {}, {"sessionId": None}])
def test_a_200_with_no_session_id_is_a_fault_of_the_rig(phone, replies, created):
    replies["/session"] = created
    with pytest.raises(RigFault, match=r"/session at .* does not answer as WebDriverAgent does"):
        phone.open_session()


@pytest.mark.parametrize(
    ("level", "state", "read"), [(-1, 0, (None, False)), (0, 1, (0, True)), (0.5, 2, (0.5, False))]
)
def test_the_battery_is_read_in_a_session_that_opens_when_needed(phone, replies, level, state, read):
    replies["/session/s/wda/batteryInfo"] = {"level": level, "state": state}
    assert phone.ask(lambda driver: driver.battery()) == read


def test_no_session_opens_for_a_read_once_the_guard_refuses(phone, replies):
    def refuse():
        raise Interrupted

    phone.guard, replies["/wda/locked"] = refuse, False
    assert not phone.locked()
    with pytest.raises(Interrupted):
        phone.run_state("com.apple.Preferences")


@pytest.mark.parametrize("status", [None, {}, {"build": {}}])
def test_a_server_that_names_no_version_has_none(phone, replies, status):
    replies["/status"] = status
    assert phone.driver.version() == ""


READS = {
    "info": (), "foreground": (), "run_state": ("app",), "source": (False,), "focused_text": (), "is_upright": (),
    "alert_text": (), "alert_buttons": (), "handle_of": (Screen(tree(text("A"))).elements[1],), "battery": (),
    "locked": (), "screenshot": (), "version": (), "clear_field": (),
}  # fmt: skip


@pytest.mark.parametrize("value", [None, 7, "é", [None], [{"ELEMENT": 1}], {"bundleId": 1, "build": 2}, b"[]", b"<p>"])
def test_no_reply_on_any_route_is_a_traceback(phone, replies, value):
    phone.open_session()
    replies["*"], faults = value, set(READS)
    for verb, arguments in READS.items():
        with suppress(RigFault):
            getattr(phone.driver, verb)(*arguments)
            faults.remove(verb)
    assert faults >= {"info", "foreground", "focused_text", "alert_buttons", "handle_of", "battery", "screenshot"}


@pytest.mark.parametrize("reply", [None, b"<html>"])
def test_a_200_that_makes_no_sense_is_not_blamed_on_the_cable(phone, replies, reply):
    replies["/screenshot"] = reply
    with pytest.raises(RigFault) as raised:
        phone.screenshot()
    assert raised.value.reason == "wda_bad_reply"


@pytest.mark.parametrize("app", [None, "", "local.pid.0"])
def test_a_phone_that_never_names_the_app_in_front_is_at_fault(phone, replies, app):
    replies["/wda/activeAppInfo"] = {"bundleId": app}
    with pytest.raises(RigFault, match="does not say which app"):
        phone.foreground()


@pytest.mark.parametrize("literal", ["1.797693134862316e+308", "Infinity"])
def test_one_infinite_rectangle_leaves_the_rest_of_the_screen_readable(phone, replies, literal):
    source = tree(text("Kept"), node("Button", "Lost", at=(0, 0, 12345, 12345))).replace("12345", literal)
    replies["/source"] = f'{{"value": {source}}}'.encode()
    for screen in (phone.read(), Screen(source)):
        assert ([e.label for e in screen.shown[1:]], [e.label for e in screen.unplaced]) == (["Kept"], ["Lost"])


@pytest.mark.parametrize(("height", "given", "used"), [(874, 62, 62), (874, 0, 54), (667, 0, 20)])
def test_a_status_bar_that_is_hidden_for_now_still_has_a_height(phone, replies, height, given, used):
    replies["/status"] = {"os": {"version": "26.4"}}
    replies["/wda/device/info"] = {"uuid": "u", "currentLocale": "en", "timeZone": "UTC", "isSimulator": False}
    replies["/wda/screen"] = {"scale": 3, "screenSize": {"height": height}, "statusBarSize": {"height": given}}
    assert phone.info().status_bar_height == used


def test_a_triple_tap_moves_once_and_pauses_between_its_touches(phone, replies):
    phone.ask(lambda driver: driver.touch([[Stroke((5, 5))] * 3]))
    sent = [(item["type"], item.get("duration")) for item in replies["sent"][-1]["actions"][0]["actions"]]
    touch = [("pointerDown", None), ("pause", 40), ("pointerUp", None)]
    assert sent == [("pointerMove", 0), *touch, ("pause", 100), *touch, ("pause", 100), *touch]


def test_a_missing_volume_button_is_no_fault_of_the_rig(phone, replies):
    replies["/session/s/wda/pressButton"] = {"error": "unknown error", "message": "not supported"}
    with pytest.raises(NotPossible):
        phone.ask(lambda driver: driver.press("volume_up"))
