"""A bare HTTP client for the simulator, which shares no code with the pipeline's driver."""

import http.client
import json
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from phoneshell_pipeline.simulator import SimulatorSpec, serve


def walk(node):
    yield node
    for child in node.get("children", []):
        yield from walk(child)


class Client:
    def __init__(self, running):
        self.url, self.phone, self.data = running.url, running.phone, running.phone.data
        self.connect()

    def send(self, method, path, body=None, timeout=20):
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=timeout)
        try:
            connection.request(method, path, None if body is None else json.dumps(body))
            reply = connection.getresponse()
            return reply.status, json.loads(reply.read())["value"]
        finally:
            connection.close()

    def ok(self, method, path, body=None, timeout=20):
        status, value = self.send(method, path, body, timeout)
        assert status == 200, value
        return value

    def connect(self):
        self.session = "/session/" + self.ok("POST", "/session", {"capabilities": {}})["sessionId"]

    def get(self, path):
        return self.ok("GET", self.session + path)

    def post(self, path, timeout=20, **body):
        return self.ok("POST", self.session + path, body, timeout)

    def refusal(self, path, **body):
        status, value = self.send("POST", self.session + path, body)
        return status, value["error"]

    def launch(self, app):
        self.post("/wda/apps/launch", bundleId=f"com.apple.{app}")

    def restart(self, app):
        self.post("/wda/apps/terminate", bundleId=f"com.apple.{app}")
        self.launch(app)

    def tree(self):
        return self.ok("GET", "/source?format=json")

    def nodes(self, kind=None, under=None):
        return [node for node in walk(under or self.tree()) if kind in (None, node["type"])]

    def shown(self, kind=None):
        return [node["label"] or node["value"] for node in self.nodes(kind) if node["isVisible"] == "1"]

    def find(self, text, kind=None):
        """The first visible node with this label or name, scrolling down to it if need be."""
        for _ in range(12):
            found = [node for node in self.nodes(kind) if text in (node["label"], node["name"])]
            if visible := [node for node in found if node["isVisible"] == "1"]:
                return visible[0]
            self.drag(200, 540, 200, 200)
        raise AssertionError(f"{text!r} is not among {self.shown()}")

    def centre(self, node):
        rect = node["rect"]
        return {"x": rect["x"] + rect["width"] / 2, "y": rect["y"] + rect["height"] / 2}

    def tap(self, *texts, kind=None):
        for text in texts:
            self.post("/wda/tap", **self.centre(self.find(text, kind)))

    def flip(self, label):
        self.post("/wda/tap", **self.centre(self.nodes("Switch", self.find(label, "Switch"))[-1]))

    def hold(self, text):
        self.post("/wda/touchAndHold", duration=1, **self.centre(self.find(text)))

    def drag(self, x, y, to_x, to_y, hold=0.3):
        self.post("/wda/dragfromtoforduration", fromX=x, fromY=y, toX=to_x, toY=to_y, duration=hold)

    def swipe_left(self, text):
        y = self.centre(self.find(text))["y"]
        self.drag(300, y, 150, y)

    def type(self, text):
        self.post("/wda/keys", value=list(text))

    def elements(self, kind):
        found = self.post("/elements", using="class name", value=f"XCUIElementType{kind}")
        return [element["ELEMENT"] for element in found]

    def dial(self, *values):
        for wheel, value in zip(self.elements("PickerWheel"), values, strict=True):
            self.post(f"/element/{wheel}/value", value=value)

    def open_display_settings(self):
        self.restart("Preferences")
        self.drag(200, 600, 200, 200)
        self.tap("com.apple.settings.displayAndBrightness")


@pytest.fixture
def start():
    with ExitStack() as stack:
        yield lambda **keys: Client(stack.enter_context(serve(SimulatorSpec(**keys))))


@pytest.fixture
def sim(start):
    return start(auto_lock_seconds=-1)
