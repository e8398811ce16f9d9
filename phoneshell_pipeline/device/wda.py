"""One HTTP request for each call to WebDriverAgent, each with its own timeout.

facebook-wda's `Client` adopts other people's sessions, unlocks phones and sends taps twice, so only its transport is
used. Reads need no session and may be retried. An action is sent once, whatever happens.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import orjson
from wda.usbmux import fetch
from wda.usbmux.exceptions import HTTPError

from phoneshell_pipeline.device.config import Device
from phoneshell_pipeline.errors import RigFault

_READ_TRIES = 3
_RETRY_SECONDS = 0.2


class Refused(RigFault):
    """WebDriverAgent answered with an error. Callers that expect one branch on `code`: messages change."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__("wda_error", f"{code}: {detail}")
        self.code = code


class NoReply(RigFault):
    """No answer came. If the call was an action, it may still have landed."""


class SessionLost(RigFault):
    """The action was turned away because the session had ended. A new one is open."""


class Wda:
    def __init__(self, device: Device, url: str) -> None:
        self.url, self._timeouts = url, device.timeouts
        self.settings = {
            "snapshotMaxDepth": device.max_depth,
            # A running stopwatch is never idle, and we wait for the screen to settle ourselves.
            "waitForIdleTimeout": 1,
            "animationCoolOffTimeout": 1,
            "respectSystemAlerts": True,
        }
        self.guard: Callable[[], None] = lambda: None
        """Runs before every action, and raises if this process may no longer drive the phone."""
        self.events: list[str] = []
        """What went wrong and was got past, until someone takes it for the record."""
        self._session = ""

    def read(self, path: str) -> Any:
        for _ in range(_READ_TRIES - 1):
            try:
                return self._send("GET", path)
            except NoReply as fault:
                if fault.reason == "wda_timeout":  # the first request is still in the queue; another would pile up
                    raise
            except Refused as refusal:
                if refusal.code not in ("stale element reference", "unknown error", "unable to capture screen"):
                    raise
            time.sleep(_RETRY_SECONDS)
        return self._send("GET", path)

    def ask(self, path: str, body: dict[str, Any] | None = None) -> Any:
        """A read that WebDriverAgent serves only inside a session."""
        with suppress(SessionLost):
            return self._in_session("POST" if body else "GET", path, body, self._timeouts.read_seconds)
        return self._in_session("POST" if body else "GET", path, body, self._timeouts.read_seconds)

    def act(self, path: str, body: dict[str, Any] | None = None, session: bool = True) -> Any:
        """Send an action. A 200 means only that it was accepted."""
        self.guard()
        send = self._in_session if session else self._send
        return send("POST", path, body, self._timeouts.action_seconds)

    def open_session(self) -> None:
        """Ends whatever session is open, so only the phone's owner may call it. It has no app, so it ends none."""
        self.guard()
        created = self._send("POST", "/session", {"capabilities": {}}, self._timeouts.action_seconds)
        self._session = f"/session/{created['sessionId']}"
        self._send("POST", f"{self._session}/appium/settings", {"settings": self.settings})

    def close_session(self) -> None:
        if self._session:
            with suppress(RigFault):
                self.guard()
                self._send("DELETE", self._session)
        self._session = ""

    def _in_session(self, method: str, path: str, body: dict[str, Any] | None, seconds: float) -> Any:
        if not self._session:
            self.open_session()
        try:
            return self._send(method, self._session + path, body, seconds)
        except Refused as refusal:
            if refusal.code != "invalid session id":
                raise
        self.open_session()
        self.events.append("the WebDriverAgent session was lost, and a new one opened")
        raise SessionLost("session_lost", f"the session ended before {path}")

    def _send(self, method: str, path: str, body: dict[str, Any] | None = None, seconds: float | None = None) -> Any:
        seconds = seconds or self._timeouts.read_seconds
        call = f"{method} {path.removeprefix(self._session).partition('?')[0] or '/session'}"
        try:
            reply = fetch(self.url + path, method, body, seconds, chunk_size=1 << 20)
        except HTTPError as error:
            if isinstance(error.args[0], TimeoutError):
                raise NoReply("wda_timeout", f"{call} got no answer in {seconds:g} s") from None
            raise NoReply("wda_unreachable", f"{call} at {self.url}: {error.args[0]}") from None
        try:
            value = orjson.loads(reply.content)["value"]
        except (ValueError, KeyError, TypeError):
            raise NoReply(
                "wda_unreachable", f"{call}: HTTP {reply.status_code}, and not a WebDriverAgent reply"
            ) from None
        if reply.status_code != 200:
            failure = value if isinstance(value, dict) else {}
            raise Refused(
                failure.get("error") or f"HTTP {reply.status_code}", f"{call}: {failure.get('message', '')}"[:300]
            )
        return value
