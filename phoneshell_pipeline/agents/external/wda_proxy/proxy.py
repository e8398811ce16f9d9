"""The proxy's sessions, and the table that finds the handler for each request."""

import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from phoneshell_pipeline.agents.external.wda_proxy.elements import ElementHandles
from phoneshell_pipeline.agents.external.wda_proxy.messages import WdaFailure, WdaRequest, number_in, press_seconds
from phoneshell_pipeline.agents.external.wda_proxy.steps import StepLog
from phoneshell_pipeline.device import ActionFailed, Driver
from phoneshell_pipeline.device.driver import Refused
from phoneshell_pipeline.evidence import Effect
from phoneshell_pipeline.screen import Element, Screen

FOCUSED = "FOCUSED"
"""The id of whichever field has the keyboard. A tree does not say which that is."""

_PLAIN_PATH = re.compile(r"(/\w[\w.-]*)+", re.ASCII)
# These would end our session or WebDriverAgent, or leave the phone or our settings in a state that nothing restores.
_NEVER_PASSED_ON = re.compile(
    r"(?i)session|shutdown|settings|timeouts|orientation|rotation|execute|appium|context|window"
)
_HANDLE = re.compile(rf"(?<=/)([0-9A-F]{{8}}-[0-9A-F-]{{27}}|{FOCUSED})(?=/|$)")


class Proxy:
    def __init__(self, steps: StepLog, scale: int | None) -> None:
        self.steps, self.phone, self.handles = steps, steps.phone, ElementHandles()
        self.info = steps.info  # asking Appium again would replace a lost session unnoticed
        self.scale = scale or self.info.scale
        """The pixels per point in the screenshots that the program gets."""
        self.has_begun = False
        """The program has requested something other than `/status`."""
        self.sessions: list[str] = []
        self.settings: dict[str, Any] = dict(self.phone.driver.settings)
        """What the program believes the settings to be."""

    def new_session(self) -> str:
        self.sessions.append(str(uuid.uuid4()).upper())
        return self.sessions[-1]

    def serve(self, request: WdaRequest) -> None:
        """Answer one request. A fault is raised, with the request left unanswered."""
        self.has_begun |= request.path != "/status"
        try:
            if request.session and request.session not in self.sessions:
                raise WdaFailure("invalid session id", "Session does not exist")
            value = _handler_for(request)(self, request)
        except WdaFailure as failure:
            value = failure
        latest = self.sessions[-1] if self.sessions else None
        request.answer(value, request.session if request.session in self.sessions else latest)

    def element(self, screen: Screen, handle: str) -> Element:
        if handle != FOCUSED:
            return self.handles.element(screen, handle)
        fields = [element for element in screen.shown if element.is_field]
        if (text := self.phone.ask(lambda driver: driver.focused_text())) is not None:
            holding = [field for field in fields if text in (field.value, field.value or field.label)]
            if len(found := holding or fields) == 1:
                return found[0]
        raise WdaFailure("stale element reference", "the tree does not show which field has the keyboard")

    def pass_on(self, request: WdaRequest) -> object:
        """Inside a step: send the phone an action whose effect we do not know."""
        if self.phone.device.allowed_apps is not None:
            raise ActionFailed(f"{request.route} could reach any app, and this phone allows only some")
        for key in request.body:
            if key.lower().endswith("duration"):
                press_seconds(number_in(request.body, key, 0))
        path, replies = self._path_on_the_phone(request), []
        self.steps.note(effect=Effect.UNKNOWN)
        self.steps.send(lambda driver: replies.append(_relayed(request, path, driver)))
        return _value_of(replies[0]) if replies else None

    def pass_on_read(self, request: WdaRequest) -> object:
        """Relay a request that is known to change nothing, and for which `Driver` has no method."""
        return _value_of(self.phone.ask(partial(_relayed, request, self._path_on_the_phone(request))))

    def _path_on_the_phone(self, request: WdaRequest) -> str:
        def theirs(ours: re.Match[str]) -> str:
            element = self.element(self.steps.recent_tree(), ours[0])
            if not (handle := self.phone.ask(lambda driver: driver.handle_of(element))):
                raise WdaFailure("stale element reference", "the phone cannot find that element")
            return handle

        if not _PLAIN_PATH.fullmatch(request.path) or _NEVER_PASSED_ON.search(request.path):
            raise WdaFailure("unsupported operation", f"{request.route} is not passed on to the phone")
        return _HANDLE.sub(theirs, request.path)


def _relayed(request: WdaRequest, path: str, driver: Driver) -> object:
    """If the phone refuses a request that we do not understand, the program is told. It is not a fault of the rig."""
    try:
        return driver.relay(request.method, path, request.body or None, bool(request.session))
    except Refused as refusal:
        code, _, message = refusal.detail.partition(": ")
        return WdaFailure(code if message else "unknown error", message or code)


def _value_of(reply: object) -> object:
    if isinstance(reply, WdaFailure):
        raise reply
    return reply


Handler = Callable[[Proxy, WdaRequest], object]


@dataclass(frozen=True)
class _ProxyRoute:
    pattern: re.Pattern[str]
    handler: Handler


_ROUTES: list[_ProxyRoute] = []


def route(*routes: str) -> Callable[[Handler], Handler]:
    """Serve these with or without a session's prefix. The handler makes no step unless it asks for one."""

    def register(handler: Handler) -> Handler:
        for each in routes:
            _ROUTES.append(_ProxyRoute(re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", each)), handler))
        return handler

    return register


def action(name: str, *routes: str) -> Callable[[Handler], Handler]:
    """Serve these as one step, which is stored under `name`."""

    def register(handler: Handler) -> Handler:
        return route(*routes)(lambda proxy, request: proxy.steps.act(name, request, lambda: handler(proxy, request)))

    return register


def _handler_for(request: WdaRequest) -> Handler:
    for each in _ROUTES:
        if found := each.pattern.fullmatch(request.route):
            request.parts = found.groupdict()
            return each.handler
    # A back end may ignore the method or the letter case, so changing those must not bypass a route's rules.
    alike = [f"{method} {request.path}" for method in ("GET", "POST")]
    if any(re.fullmatch(each.pattern.pattern, route, re.IGNORECASE) for each in _ROUTES for route in alike):
        raise WdaFailure("unknown command", f"{request.route} has the wrong method or letter case")
    return unknown_route


unknown_route = action("unknown")(Proxy.pass_on)
