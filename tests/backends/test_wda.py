"""Replies of WebDriverAgent that the simulator never gives."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from phoneshell_pipeline.device import Device
from phoneshell_pipeline.errors import Interrupted, RigFault
from testkit.phones import phone_for


@pytest.fixture
def replies():
    return {"/session": {"sessionId": "s"}}


@pytest.fixture
def phone(replies):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"value": replies.get(self.path)}).encode())

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield phone_for(Device(name="p", url=f"http://127.0.0.1:{server.server_port}"))
        server.shutdown()


@pytest.mark.parametrize("created", [None, {}, {"sessionId": None}])
def test_a_200_with_no_session_id_is_a_fault_of_the_rig(phone, replies, created):
    replies["/session"] = created
    with pytest.raises(RigFault, match="sessionId"):
        phone.open_session()


@pytest.mark.parametrize(
    ("level", "state", "read"), [(-1, 0, (None, False)), (0, 1, (0, True)), (0.5, 2, (0.5, False))]
)
def test_the_battery_is_read_in_a_session_that_opens_when_needed(phone, replies, level, state, read):
    replies["/session/s/wda/batteryInfo"] = {"level": level, "state": state}
    assert phone.ask(lambda driver: driver.battery()) == read


def test_no_session_opens_for_a_read_once_the_guard_refuses(phone):
    def refuse():
        raise Interrupted

    phone.guard = refuse
    assert not phone.locked()
    with pytest.raises(Interrupted):
        phone.run_state("com.apple.Preferences")


@pytest.mark.parametrize("status", [None, {}, {"build": {}}])
def test_a_server_that_names_no_version_has_none(phone, replies, status):
    replies["/status"] = status
    assert phone.driver.version() == ""
