"""The `Driver` for WebDriverAgent: one HTTP request for each call, each with its own timeout.

facebook-wda's `Client` adopts other people's sessions, unlocks phones and sends taps twice, so only its transport is
used. Most reads need no session and may be retried. An action is sent once, whatever happens.
"""

import base64
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar, cast

import orjson
import pydantic
from wda.usbmux import fetch
from wda.usbmux.exceptions import HTTPError

from phoneshell_pipeline.backends import wda_replies as replies
from phoneshell_pipeline.backends.wda_errors import Absent, Transient, value_of
from phoneshell_pipeline.device.config import Device
from phoneshell_pipeline.device.driver import (
    Battery,
    DeviceInfo,
    NoReply,
    NoSession,
    NotPossible,
    Refused,
    Stroke,
)
from phoneshell_pipeline.device.targets import Point
from phoneshell_pipeline.errors import FaultReason, RigFault
from phoneshell_pipeline.screen import Element, Screen
from phoneshell_pipeline.screen.apps import is_bundle_id

T = TypeVar("T")

_MAX_READS = 3
_RETRY_SECONDS = 0.2
_UNUSED_ATTRIBUTES = "accessible,nativeAccessibilityElement"
_RUN_STATES = {1: "not running", 2: "background", 3: "background", 4: "foreground"}
_BUTTONS = {"volume_up": "volumeUp", "volume_down": "volumeDown"}
_HOME_KEY = {"page": 12, "usage": 64, "duration": 0.05}
_UNPLUGGED = 1
_LONG_VALUE = re.compile(rb'"value":"(?:[^"\\]|\\.){509}')


class WdaDriver:
    def __init__(self, device: Device, url: str) -> None:
        self.url, self._timeouts = url, device.timeouts
        self.settings: Mapping[str, object] = {
            "snapshotMaxDepth": device.max_depth,
            # A running stopwatch is never idle, and we wait for the screen to settle ourselves.
            "waitForIdleTimeout": 1,
            "animationCoolOffTimeout": 1,
            # Of several active apps, the one under this point is in front. By default it is where banners appear.
            "activeAppDetectionPoint": "200,430",
        }
        self._session = ""

    def open_session(self) -> None:
        created = self._send("POST", "/session", {"capabilities": {}}, self._timeouts.action_seconds)
        self._session = f"/session/{self._as(replies.Created, created, '/session').id}"
        self._ask("/appium/settings", {"settings": self.settings})

    def close_session(self) -> None:
        if self._session:
            try:
                self._send("DELETE", self._session)
            finally:
                self._session = ""

    def version(self) -> str:
        match self._retrying(lambda: self._send("GET", "/status")):
            case {"build": {"version": str(version)}}:
                return version
        return ""

    def info(self) -> DeviceInfo:
        # `/status` alone answers while WebDriverAgent's queue is stuck.
        status, about = self._read("/status", replies.Status), self._read("/wda/device/info", replies.About)
        screen = self._read("/wda/screen", replies.ScreenFacts)
        return DeviceInfo(
            identity=about.uuid,
            **status.model_dump(),
            **about.model_dump(exclude={"uuid"}),
            scale=screen.scale,
            status_bar_height=screen.usual_status_bar_height,
        )

    def foreground(self) -> str:
        def named() -> str:
            match self._send("GET", "/wda/activeAppInfo"):
                case {"bundleId": app} if is_bundle_id(app):
                    return str(app)
                case other:
                    raise Transient(f"the phone does not say which app is in front: {self._shown(other):.120}")

        return self._retrying(named)

    def run_state(self, app: str) -> str:
        state = self._retrying(lambda: self._ask("/wda/apps/state", {"bundleId": app}))
        return _RUN_STATES.get(self._as(int, state, "/wda/apps/state"), "unknown")

    def source(self, visibility: bool, xml: bool = False) -> str:
        excluded = _UNUSED_ATTRIBUTES if visibility else f"visible,{_UNUSED_ATTRIBUTES}"
        path = f"/source?format={'xml' if xml else 'json'}&excluded_attributes={excluded}"
        tree = self._retrying(lambda: self._send("GET", path))
        if isinstance(tree, str):
            return tree
        try:
            source = orjson.dumps(self._as(dict, tree, "/source"))
        except orjson.JSONEncodeError as error:
            raise NoReply(FaultReason.WDA_BAD_REPLY, f"the tree from {self.url} cannot be kept: {error}") from None
        if _LONG_VALUE.search(source):
            self._complete_values(tree, Screen(source.decode()))
            source = orjson.dumps(tree)
        return source.decode()

    def focused_text(self) -> str | None:
        with suppress(Absent):
            return self._retrying(lambda: self._text_of(self._focused()))
        return None

    def is_upright(self) -> bool:
        return self._read("/orientation", str).upper() == "PORTRAIT"

    def alert_text(self) -> str:
        with suppress(Absent):
            return self._as(str, self._retrying(lambda: self._send("GET", "/alert/text")) or "", "/alert/text")
        return ""

    def alert_buttons(self) -> list[str] | None:
        with suppress(Absent):
            return self._as(list[str], self._retrying(lambda: self._ask("/wda/alert/buttons")), "/wda/alert/buttons")
        return None

    def handle_of(self, element: Element) -> str | None:
        listed = self._ask("/elements", {"using": "class name", "value": f"XCUIElementType{element.type}"})
        for found in self._as(list[replies.Found], listed, "/elements"):
            if element.rect.holds(
                *self._as(replies.ElementRect, self._ask(f"/element/{found.handle}/rect"), "/rect").centre
            ):
                return found.handle
        return None

    def battery(self) -> Battery:
        power = self._as(replies.Power, self._ask("/wda/batteryInfo"), "/wda/batteryInfo")
        return Battery(power.level if power.level >= 0 else None, power.state == _UNPLUGGED)

    def locked(self) -> bool:
        return self._read("/wda/locked", bool)

    def screenshot(self) -> bytes:
        with suppress(ValueError):
            if png := base64.b64decode(self._read("/screenshot", str)):
                return png
        raise NoReply(FaultReason.WDA_BAD_REPLY, f"/screenshot at {self.url} gave no picture")

    def launch(self, app: str) -> None:
        self._act("/wda/apps/launch", {"bundleId": app})

    def press(self, button: str) -> None:
        if button == "home_key":
            return self._act("/wda/performIoHidEvent", _HOME_KEY)
        try:
            return self._act("/wda/pressButton", {"name": _BUTTONS.get(button, button)})
        except Transient as refusal:  # Xcode's simulators have no volume buttons, and say so with `unknown error`
            raise (NotPossible if button in _BUTTONS else Refused)(refusal.detail) from None

    def touch(self, fingers: Sequence[Sequence[Stroke]]) -> None:
        pointer = {"type": "pointer", "parameters": {"pointerType": "touch"}}
        actions = [{**pointer, "id": f"finger{n}", "actions": list(_w3c(finger))} for n, finger in enumerate(fingers)]
        self._act("/actions", {"actions": actions})

    def relay(self, method: str, path: str, body: dict[str, Any] | None, in_session: bool) -> object:
        return self._send(method, self._in_session(path) if in_session else path, body, self._timeouts.action_seconds)

    def tap(self, point: Point) -> None:
        self._act("/wda/tap", {"x": point[0], "y": point[1]})

    def double_tap(self, point: Point) -> None:
        self._act("/wda/doubleTap", {"x": point[0], "y": point[1]})

    def long_press(self, point: Point, seconds: float) -> None:
        self._act("/wda/touchAndHold", {"x": point[0], "y": point[1], "duration": seconds})

    def drag(self, start: Point, end: Point, hold_seconds: float) -> None:
        body = {"fromX": start[0], "fromY": start[1], "toX": end[0], "toY": end[1], "duration": hold_seconds}
        self._act("/wda/dragfromtoforduration", body)

    def flick(self, direction: str) -> None:
        self._act("/wda/swipe", {"direction": direction})

    def keys(self, text: str) -> None:
        self._act("/wda/keys", {"value": list(text)})

    def clear_field(self) -> None:
        try:
            self._act(f"/element/{self._focused()}/clear")
        except Absent as refusal:
            raise NotPossible(refusal.detail) from None

    def set_value(self, handle: str, value: str) -> None:
        self._act(f"/element/{handle}/value", {"value": [value]})

    def answer_alert(self, button: str) -> None:
        self._act("/alert/accept", {"name": button})

    def open_url(self, url: str) -> None:
        self._act("/url", {"url": url})

    def terminate(self, app: str) -> None:
        self._act("/wda/apps/terminate", {"bundleId": app})

    def home(self) -> None:
        self._send("POST", "/wda/homescreen", None, self._timeouts.action_seconds)

    def lock(self) -> None:
        self._act("/wda/lock")

    def unlock(self) -> None:
        self._send("POST", "/wda/unlock", None, self._timeouts.action_seconds)

    def _focused(self) -> str:
        return self._as(replies.Found, self._ask("/element/active"), "/element/active").handle

    def _text_of(self, handle: str) -> str:
        return self._as(str, self._ask(f"/element/{handle}/text") or "", "/text")

    def _complete_values(self, tree: dict[str, Any], screen: Screen) -> None:
        """A tree holds 512 bytes of a value, and the element gives all of it. One that stays cut counts as unknown."""
        nodes, pending = [], [tree]
        while pending and not screen.problem:
            nodes.append(node := pending.pop())
            pending += reversed(node.get("children") or ())
        for element in (e for e in screen.content if e.is_cut):
            with suppress(NoSession, Refused):
                whole = self._text_of(handle) if (handle := self.handle_of(element)) else ""
                if whole.startswith(element.value[:-1]):
                    nodes[element.number]["value"] = whole

    def _read(self, path: str, shape: type[T]) -> T:
        return self._retrying(lambda: self._as(shape, self._send("GET", path), path))

    def _retrying(self, read: Callable[[], T]) -> T:
        """Reads fail for a moment while an app starts or ends, so those get the time that an effect may take."""
        deadline, failures = time.monotonic() + self._timeouts.effect_seconds, 0
        while True:
            try:
                return read()
            except (NoReply, Transient) as fault:
                failures += 1
                patient = isinstance(fault, Transient) and time.monotonic() < deadline
                # After a timeout the request is still in the queue, and another would pile up.
                if fault.reason is FaultReason.WDA_TIMEOUT or (failures >= _MAX_READS and not patient):
                    raise
            time.sleep(min(_RETRY_SECONDS, self._timeouts.effect_seconds))

    def _ask(self, path: str, body: dict[str, Any] | None = None) -> Any:
        """A read that WebDriverAgent serves only inside a session."""
        return self._send("POST" if body else "GET", self._in_session(path), body)

    def _act(self, path: str, body: dict[str, Any] | None = None) -> None:
        self._send("POST", self._in_session(path), body, self._timeouts.action_seconds)

    def _in_session(self, path: str) -> str:
        if not self._session:
            raise NoSession
        return self._session + path

    def _as(self, shape: type[T], value: object, route: str) -> T:
        try:
            return cast(T, replies.adapter(cast(Any, shape)).validate_python(value))
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            what = f"{'.'.join(map(str, first['loc'])) or 'its value'}: {first['msg']}, in {self._shown(value):.80}"
            detail = f"{route} at {self.url} does not answer as WebDriverAgent does ({what})"
            raise NoReply(FaultReason.WDA_BAD_REPLY, detail) from None

    def _shown(self, value: object) -> str:
        """A reply's value, for an error message."""
        return repr(value)

    def _send(self, method: str, path: str, body: dict[str, Any] | None = None, seconds: float | None = None) -> Any:
        seconds = seconds or self._timeouts.read_seconds
        route = path.removeprefix(self._session).partition("?")[0] or "/session"
        call = f"{method} {route}"
        try:
            reply = fetch(self.url + path, method, body, seconds, chunk_size=1 << 20)
        except HTTPError as error:
            if isinstance(error.args[0], TimeoutError):
                raise NoReply(FaultReason.WDA_TIMEOUT, f"{call} got no answer in {seconds:g} s") from None
            raise NoReply(FaultReason.WDA_UNREACHABLE, f"{call} at {self.url}: {error.args[0]}") from None
        if route == "/status" and replies.is_from_appium(reply.content):
            advice = 'add "backend: appium" and "capabilities" to the device file, or give WebDriverAgent\'s own url'
            raise RigFault(FaultReason.WRONG_BACKEND, f"{self.url} is an Appium server; {advice}")
        return value_of(call, reply.status_code, reply.content)


def _w3c(strokes: Sequence[Stroke]) -> Iterator[dict[str, Any]]:
    """One finger's strokes as W3C pointer actions."""
    place = None
    for start, end, rest_seconds in strokes:
        if place:
            yield {"type": "pause", "duration": 100}
        # Send no needless move: WebDriverAgent adds it to the previous touch, even after the finger has lifted.
        if start != place:
            yield {"type": "pointerMove", "duration": 0, "x": start[0], "y": start[1]}
        place = end or start
        yield {"type": "pointerDown"}
        if end:
            yield {"type": "pointerMove", "duration": 300, "x": end[0], "y": end[1]}
        yield {"type": "pause", "duration": round(rest_seconds * 1000)}
        yield {"type": "pointerUp"}
