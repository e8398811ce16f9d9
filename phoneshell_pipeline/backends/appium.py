"""The `Driver` for an Appium server with the XCUITest driver, whether your own or a device cloud's.

Appium passes each call on to WebDriverAgent, so the verbs and the rules for retrying are those of `WdaDriver`. What
differs is the session: every call needs it, it is slow to open, it ends when idle, and it may come with any phone.
"""

import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from phoneshell_pipeline.backends import wda_replies as replies
from phoneshell_pipeline.backends.appium_routes import command_for
from phoneshell_pipeline.backends.appium_server import AppiumServer
from phoneshell_pipeline.backends.wda import WdaDriver
from phoneshell_pipeline.backends.wda_errors import Transient
from phoneshell_pipeline.base.hashing import built_in_identity
from phoneshell_pipeline.device.capabilities import capability
from phoneshell_pipeline.device.config import Device
from phoneshell_pipeline.device.driver import (
    NO_IDENTITY,
    Battery,
    DeviceInfo,
    NoSession,
    NotPossible,
    Refused,
    SessionLost,
)
from phoneshell_pipeline.errors import FaultReason, RigFault

# A session that `kill -9` leaves behind ends after this long, and so stops costing money.
_IDLE_SECONDS = 120
_KEEP_ALIVE_SECONDS = 20  # a cloud may have a shorter limit of its own
_DEFAULTS = {"automationName": "XCUITest", "noReset": True, "skipLogCapture": True, "newCommandTimeout": _IDLE_SECONDS}
_SIMULATORS_UDID = re.compile(r"[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}")


@contextmanager
def through_appium(device: Device) -> Iterator["AppiumDriver"]:
    """A driver whose session is kept alive for the length of a block, and then ended."""
    server, stop = AppiumServer(device), threading.Event()
    driver, idle = AppiumDriver(device, server), device.capability("newCommandTimeout")
    pause = min(_KEEP_ALIVE_SECONDS, idle / 3) if isinstance(idle, int | float) and idle > 0 else _KEEP_ALIVE_SECONDS

    def keep_alive() -> None:
        while not stop.wait(pause):
            driver.keep_alive()

    threading.Thread(target=keep_alive, name=f"session of {device.name}", daemon=True).start()
    try:
        yield driver
    finally:
        stop.set()
        with suppress(RigFault):
            driver.close_session()
        server.close()


def _why_refused(said: str, url: str) -> str:
    if said.startswith("unknown command"):
        if path := urlsplit(url).path:
            return f'it serves nothing under {path}; take that out of "url", unless it is the server\'s --base-path'
        return f'it serves nothing at {url}; does "url" lack a path such as /wd/hub?'
    return said + '; write "appium:" in front of each, as in "appium:udid"' * ("vendor prefix" in said)


class AppiumDriver(WdaDriver):
    """It drives only the phone that its first session came with. Another phone needs another driver."""

    def __init__(self, device: Device, server: AppiumServer) -> None:
        super().__init__(device, device.url)
        self._device, self._server = device, server
        self._info: DeviceInfo | None = None
        """What the open session's phone said of itself. It is None until the session has answered."""
        self._wanted: dict[str, Any] = {}
        self._granted: dict[str, Any] = {}
        self._udid = self._version = self._phone_change = ""
        self._broken_session = ""
        """The id of a session that has stopped working, and has yet to be deleted."""
        self._was_lost = False

    def open_session(self) -> None:
        """If this replaces a session that was lost, it opens the new one and then raises.

        Appium may start WebDriverAgent or the app anew for a session. So the screen is no longer the agent's work,
        and an attempt must not go on as if nothing had happened.
        """
        if self._phone_change:
            raise RigFault(FaultReason.PHONE_CHANGED, self._phone_change)
        if self._session:
            return
        with suppress(RigFault):
            self.close_session()
        self._version = self.version()
        self._create_session()
        try:
            self._require_the_same_phone()
            self._send("POST", "/appium/settings", {"settings": self.settings}, self._timeouts.action_seconds)
        except RigFault:
            with suppress(RigFault):
                self.close_session()
            raise
        if self._was_lost:
            self._was_lost = False
            raise RigFault(FaultReason.SESSION_LOST, "the Appium session was lost, and a new one may reset the screen")

    def close_session(self) -> None:
        session, self._session, self._broken_session = self._session or self._broken_session, "", ""
        if session:
            self._server.send("DELETE /session", "DELETE", session, None, self._timeouts.action_seconds)

    def keep_alive(self) -> None:
        """Send a command that Appium answers without the phone. Errors are left for the next real call to find."""
        if session := self._session:
            with suppress(RigFault):
                self._server.send("GET /timeouts", "GET", f"{session}/timeouts", None, self._timeouts.read_seconds)

    def version(self) -> str:
        try:
            status = self._server.send("GET /status", "GET", "/status", None, self._timeouts.read_seconds)
        except RigFault as fault:
            if isinstance(fault, Refused) or fault.reason is FaultReason.WDA_BAD_REPLY:  # a cloud need not serve it
                return ""
            raise
        match status:
            case {"message": str(message)} if message.startswith("WebDriverAgent"):
                advice = 'remove "backend" and "capabilities" from the device file, or give Appium\'s url'
                raise RigFault(FaultReason.WRONG_BACKEND, f"{self.url} is WebDriverAgent, not Appium; {advice}")
            case {"build": {"version": str(version)}}:
                return version
        return ""

    def info(self) -> DeviceInfo:
        """A session that once worked and now fails is given up, since a new one makes Appium start WebDriverAgent."""
        self._was_lost = False  # the caller is starting afresh, so a reset screen does no harm
        try:
            self.locked()  # Appium remembers some of the facts, so they would not show that the phone hangs
            self._info = self._describe()
        except RigFault as fault:
            # A session outlives a break in the network, and on a cloud a new one may bring another phone.
            if fault.reason is FaultReason.APPIUM_UNREACHABLE:
                raise
            self._give_up_session()
            self._was_lost = False
            if not self._info:
                raise
            self._info = None
            raise NoSession from None
        return self._info

    def battery(self) -> Battery:
        with suppress(Refused):  # a cloud need not offer it
            return super().battery()
        return Battery(None, unplugged=False)

    def open_url(self, url: str) -> None:
        """A link that the phone refuses is the agent's problem, but a server that blocks all links is not."""
        try:
            super().open_url(url)
        except (Transient, NotPossible):
            raise
        except Refused as refusal:
            raise RigFault(FaultReason.WDA_ERROR, refusal.detail) from None

    def _create_session(self) -> None:
        device = self._device
        defaults = _DEFAULTS | ({"udid": device.udid} if device.udid else {})
        if device.capability("fullReset"):  # Appium refuses the two together
            del defaults["noReset"]
        unset = {f"appium:{name}": value for name, value in defaults.items() if device.capability(name) is None}
        wanted = {"platformName": "iOS", **unset, **self._server.expand(device.capabilities)}
        body = {"capabilities": {"alwaysMatch": wanted, "firstMatch": [{}]}}
        try:
            created = self._server.send("POST /session", "POST", "/session", body, self._timeouts.session_seconds)
        except (Refused, SessionLost) as refusal:
            why = _why_refused(refusal.detail, device.url)
            raise RigFault(FaultReason.SESSION_REFUSED, f"Appium opened no session: {why}") from None
        match created:
            case {"sessionId": str(session), "capabilities": dict(granted)} if re.fullmatch(r"[\w.:=-]+", session):
                self._session, self._info = f"/session/{session}", None
                self._granted, self._wanted = granted, wanted
            case _:  # the reply is not shown, since it may repeat the capabilities with their secrets
                raise RigFault(FaultReason.SESSION_REFUSED, f"{self.url} did not answer with a W3C session")

    def _require_the_same_phone(self) -> None:
        udid = (self._fact("udid") or self._fact("deviceUDID")).upper()
        if udid in ("", "AUTO"):
            udid = self._name_without_a_udid()
        if self._udid not in ("", udid):
            self._phone_change = f"the session on {self._udid} ended, and the next one came with {udid}"
            raise RigFault(FaultReason.PHONE_CHANGED, self._phone_change)
        self._udid = udid

    def _name_without_a_udid(self) -> str:
        """A phone that nothing identifies must count as a new one in each session."""
        with suppress(Refused):
            if (identity := self._about().uuid) != NO_IDENTITY:
                return identity
        return f"unnamed-{secrets.token_hex(4)}"

    def _about(self) -> replies.About:
        """Requested only once, because it always fails for a phone that is not on the USB of Appium's host."""
        return self._as(replies.About, self._send("GET", "/wda/device/info"), "mobile: deviceInfo")

    def _describe(self) -> DeviceInfo:
        screen = self._read("/wda/screen", replies.ScreenFacts)
        ours = screen.built_in_name
        known = DeviceInfo(
            identity=built_in_identity(ours) if ours else NO_IDENTITY,
            udid=self._udid,
            name=ours or self._fact("deviceName") or self._udid,
            ios_version=self._fact("platformVersion"),
            wda_version=f"Appium {self._version}".strip(),
            locale=self._fact("locale"),
            time_zone="",
            simulated=bool(ours or _SIMULATORS_UDID.fullmatch(self._fact("udid").upper())),
            thermal_state=None,
            scale=screen.scale,
            status_bar_height=screen.usual_status_bar_height,
        )
        try:
            about = self._about()
        except Refused as refusal:
            lacking = "time zone or heat" if known.locale else "locale, time zone or heat"
            return replace(known, unavailable=f"Appium does not give the phone's {lacking} ({refusal.detail})")
        return replace(known, identity=about.uuid, **about.model_dump(exclude={"uuid"}))

    def _fact(self, name: str) -> str:
        """A capability as the server granted it, or else as it was asked for."""
        return str(self._granted.get(name) or capability(self._granted, name) or capability(self._wanted, name) or "")

    def _shown(self, value: object) -> str:
        return self._server.reword(repr(value))

    def _give_up_session(self) -> None:
        self._session, self._broken_session = "", self._session or self._broken_session

    def _send(self, method: str, path: str, body: dict[str, Any] | None = None, seconds: float | None = None) -> Any:
        name, method, route, body = command_for(method, path.removeprefix(self._session), body)
        try:
            return self._server.send(
                name, method, self._in_session(route), body, seconds or self._timeouts.read_seconds
            )
        except SessionLost:  # Appium's own, or WebDriverAgent's behind it, which Appium never opens again
            self._give_up_session()
            self._was_lost = True
            raise
