"""The `Driver` for WebDriverAgent: one HTTP request for each call, each with its own timeout.

facebook-wda's `Client` adopts other people's sessions, unlocks phones and sends taps twice, so only its transport is
used. Most reads need no session and may be retried. An action is sent once, whatever happens.
"""

import base64
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import orjson
from wda.usbmux import fetch
from wda.usbmux.exceptions import HTTPError

from phoneshell_pipeline.device.config import Device
from phoneshell_pipeline.device.driver import (
    Battery,
    DeviceInfo,
    NoReply,
    NoSession,
    NotPossible,
    Refused,
    SessionLost,
    Stroke,
)
from phoneshell_pipeline.device.targets import Point
from phoneshell_pipeline.errors import FaultReason, RigFault
from phoneshell_pipeline.screen import Element

_READ_TRIES = 3
_RETRY_SECONDS = 0.2
_UNUSED_ATTRIBUTES = "accessible,nativeAccessibilityElement"
_RUN_STATES = {1: "not running", 2: "background", 3: "background", 4: "foreground"}
_BUTTONS = {"volume_up": "volumeUp", "volume_down": "volumeDown"}
_UNPLUGGED = 1


class _NoAlert(Refused):
    """No alert is showing."""


class _Transient(Refused):
    """The same read may well work a moment later."""


# By error code, because the messages change between versions.
_REFUSALS: dict[str, type[Refused]] = {
    "no such alert": _NoAlert,
    **dict.fromkeys(("invalid element state", "invalid argument"), NotPossible),
    **dict.fromkeys(("stale element reference", "unknown error", "unable to capture screen"), _Transient),
}


class WdaDriver:
    def __init__(self, device: Device, url: str) -> None:
        self.url, self._timeouts = url, device.timeouts
        self.settings: Mapping[str, object] = {
            "snapshotMaxDepth": device.max_depth,
            # A running stopwatch is never idle, and we wait for the screen to settle ourselves.
            "waitForIdleTimeout": 1,
            "animationCoolOffTimeout": 1,
            "respectSystemAlerts": True,
        }
        self._session = ""

    def open_session(self) -> None:
        created = self._send("POST", "/session", {"capabilities": {}}, self._timeouts.action_seconds)
        if not (isinstance(created, dict) and created.get("sessionId")):
            raise self._not_wda("'sessionId'")
        self._session = f"/session/{created['sessionId']}"
        self._ask("/appium/settings", {"settings": self.settings})

    def close_session(self) -> None:
        if self._session:
            try:
                self._send("DELETE", self._session)
            finally:
                self._session = ""

    def version(self) -> str:
        status = self._read("/status")
        return str((status.get("build") or {}).get("version", "")) if isinstance(status, dict) else ""

    def info(self) -> DeviceInfo:
        # `/status` alone answers while WebDriverAgent's queue is stuck.
        status, info, screen = (self._read(path) for path in ("/status", "/wda/device/info", "/wda/screen"))
        try:
            return DeviceInfo(
                identity=info["uuid"],
                name=info.get("name", ""),
                ios_version=status["os"]["version"],
                wda_version=status["build"].get("version", ""),
                locale=info["currentLocale"],
                time_zone=info["timeZone"],
                simulated=bool(info["isSimulator"]),
                thermal_state=info.get("thermalState", 0),
                scale=screen["scale"],
                status_bar_height=screen["statusBarSize"]["height"],
            )
        except (KeyError, TypeError) as error:
            raise self._not_wda(str(error)) from None

    def foreground(self) -> str:
        return str(self._read("/wda/activeAppInfo")["bundleId"])

    def run_state(self, app: str) -> str:
        return _RUN_STATES.get(self._ask("/wda/apps/state", {"bundleId": app}), "unknown")

    def source(self, visibility: bool) -> str:
        excluded = _UNUSED_ATTRIBUTES if visibility else f"visible,{_UNUSED_ATTRIBUTES}"
        source = self._read(f"/source?format=json&excluded_attributes={excluded}")
        return source if isinstance(source, str) else orjson.dumps(source).decode()

    def alert_text(self) -> str:
        with suppress(_NoAlert):
            return str(self._read("/alert/text") or "")
        return ""

    def alert_buttons(self) -> list[str] | None:
        with suppress(_NoAlert):
            return list(self._ask("/wda/alert/buttons") or ())
        return None

    def handle_of(self, element: Element) -> str | None:
        for found in self._ask("/elements", {"using": "class name", "value": f"XCUIElementType{element.type}"}):
            box = self._ask(f"/element/{found['ELEMENT']}/rect")
            if element.rect.holds(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2):
                return str(found["ELEMENT"])
        return None

    def battery(self) -> Battery:
        battery = self._ask("/wda/batteryInfo")
        return Battery(battery["level"] if battery["level"] >= 0 else None, battery["state"] == _UNPLUGGED)

    def locked(self) -> bool:
        return bool(self._read("/wda/locked"))

    def screenshot(self) -> bytes:
        return base64.b64decode(self._read("/screenshot"))

    def launch(self, app: str) -> None:
        self._act("/wda/apps/launch", {"bundleId": app})

    def press(self, button: str) -> None:
        self._act("/wda/pressButton", {"name": _BUTTONS.get(button, button)})

    def touch(self, fingers: Sequence[Sequence[Stroke]]) -> None:
        pointer = {"type": "pointer", "parameters": {"pointerType": "touch"}}
        actions = [{**pointer, "id": f"finger{n}", "actions": list(_w3c(finger))} for n, finger in enumerate(fingers)]
        self._act("/actions", {"actions": actions})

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

    def _read(self, path: str) -> Any:
        for _ in range(_READ_TRIES - 1):
            try:
                return self._send("GET", path)
            except (NoReply, _Transient) as fault:
                if fault.reason is FaultReason.WDA_TIMEOUT:  # the request is still in the queue; another would pile up
                    raise
            time.sleep(_RETRY_SECONDS)
        return self._send("GET", path)

    def _ask(self, path: str, body: dict[str, Any] | None = None) -> Any:
        """A read that WebDriverAgent serves only inside a session."""
        return self._send("POST" if body else "GET", self._in_session(path), body)

    def _act(self, path: str, body: dict[str, Any] | None = None) -> None:
        self._send("POST", self._in_session(path), body, self._timeouts.action_seconds)

    def _in_session(self, path: str) -> str:
        if not self._session:
            raise NoSession
        return self._session + path

    def _not_wda(self, missing: str) -> RigFault:
        return RigFault(FaultReason.WDA_ERROR, f"{self.url} does not answer as WebDriverAgent does: no {missing}")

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
        try:
            value = orjson.loads(reply.content)["value"]
        except (ValueError, KeyError, TypeError):
            detail = f"{call}: HTTP {reply.status_code}, and not a WebDriverAgent reply"
            raise NoReply(FaultReason.WDA_UNREACHABLE, detail) from None
        if reply.status_code == 200:
            return value
        failure = value if isinstance(value, dict) else {}
        code = failure.get("error") or f"HTTP {reply.status_code}"
        if code == "invalid session id":
            raise SessionLost(FaultReason.SESSION_LOST, f"the session ended before {route}")
        raise _REFUSALS.get(code, Refused)(f"{code}: " + f"{call}: {failure.get('message', '')}"[:300])


def _w3c(strokes: Sequence[Stroke]) -> Iterator[dict[str, Any]]:
    """One finger's strokes as W3C pointer actions."""
    for start, end, rest_seconds in strokes:
        yield {"type": "pointerMove", "duration": 0, "x": start[0], "y": start[1]}
        yield {"type": "pointerDown"}
        if end:
            yield {"type": "pointerMove", "duration": 300, "x": end[0], "y": end[1]}
        yield {"type": "pause", "duration": round(rest_seconds * 1000)}
        yield {"type": "pointerUp"}
