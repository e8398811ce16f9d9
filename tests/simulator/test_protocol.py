import base64
import io
import socket
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from PIL import Image

from phoneshell_pipeline.base.yaml import load
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.simulator import SimulatorSpec, serve


def picture(sim):
    return Image.open(io.BytesIO(base64.b64decode(sim.get("/screenshot")))).convert("RGB")


def test_all_conformance_rules_pass(corpus):
    with serve() as running:
        command = [sys.executable, corpus.parent / "tools" / "wda_conformance.py", running.url, "--lock-cycle"]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert "25 passed, 0 failed" in result.stdout, result.stdout


def test_a_trailing_slash_is_unknown(sim):
    for method, path in (("GET", "/status/"), ("DELETE", f"{sim.session}/")):
        status, value = sim.send(method, path)
        assert (status, value["error"]) == (404, "unknown command")


@pytest.mark.parametrize(
    ("path", "body", "expected"),
    [
        ("/wda/apps/launch", {"bundleId": "com.apple.Maps"}, (400, "invalid argument")),
        ("/wda/tap", {"x": 1}, (400, "invalid argument")),
        ("/wda/tap", {"x": "1", "y": 2}, (500, "unknown error")),
        ("/wda/touchAndHold", {"x": 1, "y": 2, "duration": "long"}, (500, "unknown error")),
        ("/wda/keys", {"value": "text"}, (500, "unknown error")),
        ("/wda/pressButton", {"name": "power"}, (500, "unknown error")),
        ("/actions", {"actions": [{"type": "pointer"}]}, (500, "unknown error")),
        ("/appium/settings", {"settings": []}, (500, "unknown error")),
        ("/url", {}, (400, "invalid argument")),
        ("/url", {"url": "prefs:root=DISPLAY"}, (500, "unknown error")),
        ("/alert/accept", {}, (404, "no such alert")),
    ],
)
def test_bad_requests_are_refused_as_wda_refuses_them(sim, path, body, expected):
    assert sim.refusal(path, **body) == expected


def test_identity_follows_the_name(sim):
    with serve(name="sim-01") as same, serve(name="sim-02") as other:
        assert sim.get("/wda/device/info")["uuid"] == same.phone.uuid != other.phone.uuid
    assert sim.get("/wda/device/info")["isSimulator"] is True


def test_a_taken_port_is_bad_input_and_stopping_frees_it():
    with serve() as running:
        port = int(running.url.rpartition(":")[2])
        idle = socket.create_connection(("127.0.0.1", port))
        with pytest.raises(InputError, match="choose another port"), serve(port=port):
            pass
    with idle, serve(port=port) as again:
        assert again.url == running.url


@pytest.mark.parametrize(
    ("block", "problem"),
    [
        ("auto_lock_seconds: 45", "must be 30, 60"),
        ("faults: [{kind: dead_imput}]", 'did you mean "dead_input"'),
        ("faults: [{kind: lock, rate: 0.1, after_actions: 2}]", "not both"),
        ("faults: [{kind: offloaded_app}]", 'needs "app"'),
        ("faults: [{kind: crash, seconds: 2}]", "does not end by itself"),
        ("faults: [{kind: frozen, hidden: true}]", "only for system_prompt"),
    ],
)
def test_a_bad_spec_is_refused_with_its_line(tmp_path, block, problem):
    (path := tmp_path / "sim.yaml").write_text(f"seed: 1\n{block}\n", encoding="utf-8")
    with pytest.raises(InputError, match=f"sim.yaml:2: .*{problem}"):
        load(path, SimulatorSpec)


def test_xml_and_json_hold_the_same_nodes_whatever_was_typed(sim):
    sim.launch("mobilenotes")
    sim.tap("New Note")
    sim.type('<a href="x">&\x01')
    xml = list(ElementTree.fromstring(sim.get("/source")).iter())
    assert [node.tag for node in xml] == [f"XCUIElementType{node['type']}" for node in sim.nodes()]
    assert xml[0].get("bundleId") == "com.apple.mobilenotes"
    assert '<a href="x">&' in [node.get("value") for node in xml]


def test_depth_cuts_the_tree_silently(sim):
    sim.post("/appium/settings", settings={"snapshotMaxDepth": 1})
    assert {node["type"] for node in sim.nodes()} == {"Application", "Window"}


def test_calls_are_priced_without_being_slept(sim):
    sim.phone.calls.clear()
    before = sim.phone.cost_seconds
    sim.get("/source?format=json")
    sim.get("/source?format=json&excluded_attributes=visible,accessible,nativeAccessibilityElement")
    sim.drag(200, 500, 200, 300)
    assert list(sim.phone.calls) == [
        ("GET", "/source", 5.8),
        ("GET", "/source", 0.9),
        ("POST", "/wda/dragfromtoforduration", 1.4),
    ]
    assert sim.phone.cost_seconds - before == pytest.approx(8.1)


def test_latency_sleeps_a_share_of_the_price(start):
    sim = start(latency=0.02)
    before = sim.phone.now()
    sim.tree()
    assert sim.phone.now() - before >= 5.8 * 0.02


def test_screenshots_are_in_pixels_and_follow_the_screen(sim):
    sim.launch("Preferences")
    light = picture(sim)
    sim.data.settings.dark_mode = True
    assert light.size == (804, 1748)
    assert (light.getpixel((4, 900)), picture(sim).getpixel((4, 900))) == ((242, 242, 247), (0, 0, 0))


def test_an_element_goes_stale_with_its_page(sim):
    sim.launch("Preferences")
    element = sim.post("/element", using="accessibility id", value="com.apple.settings.general")["ELEMENT"]
    assert sim.get(f"/element/{element}/attribute/label") == "General"
    assert sim.get(f"/element/{element}/rect") == sim.find("General")["rect"]
    sim.post(f"/element/{element}/click")
    assert "About" in sim.shown()
    assert sim.refusal(f"/element/{element}/click") == (404, "stale element reference")


def test_w3c_actions_tap_with_one_finger_only(sim):
    steps = [{"type": "pointerMove", **sim.centre(sim.find("Notes"))}, {"type": "pointerDown"}, {"type": "pointerUp"}]
    finger = {"type": "pointer", "id": "a", "parameters": {"pointerType": "touch"}, "actions": steps}
    sim.post("/actions", actions=[finger, finger])
    assert sim.phone.foreground == "com.apple.springboard"
    sim.post("/actions", actions=[finger])
    assert sim.phone.foreground == "com.apple.mobilenotes"
