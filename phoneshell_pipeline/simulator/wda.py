"""How WebDriverAgent handles a request: routing, the session, its single queue, and the faults that affect those."""

import re
import threading
import time
from contextlib import nullcontext, suppress
from typing import Any
from urllib.parse import parse_qsl

import orjson

from phoneshell_pipeline.simulator.costs import SECONDS, Call
from phoneshell_pipeline.simulator.phone import SimulatedPhone
from phoneshell_pipeline.simulator.routes.device import DEFAULT_SETTINGS
from phoneshell_pipeline.simulator.routing import ROUTES, Request, Route, WdaError
from phoneshell_pipeline.simulator.spec import FaultKind

_SESSION = re.compile(r"/session/([^/]+)(.*)")
_PARAMETERS = {
    "e": re.compile(r"(^/element/(?!active$)|^/wda/pickerwheel/)([^/]+)"),
    "a": re.compile(r"(/attribute/)([^/]+)"),
}


class HangUp(Exception):
    """The connection closes with no reply."""


class WebDriverAgent:
    def __init__(self, phone: SimulatedPhone) -> None:
        self.phone = phone
        self._settings: dict[str, Any] = dict(DEFAULT_SETTINGS)
        self._queue = threading.Lock()

    def respond(self, method: str, target: str, body: bytes) -> tuple[int, bytes]:
        path, _, query = target.partition("?")
        request = Request(self.phone, self._settings, _arguments(body), dict(parse_qsl(query)))
        session = None
        if found := _SESSION.fullmatch(path):
            session, path = found.groups()
        for name, pattern in _PARAMETERS.items():
            if found := pattern.search(path):
                request.path[name] = found[2]
                path = pattern.sub(rf"\1{{{name}}}", path)
        route = ROUTES.get((method, path))
        if route and route.scope == ("free" if session else "session"):
            route = None
        cost = SECONDS["trivial"]
        with suppress(WdaError):  # the handler will refuse it too
            cost = route.price(request) if route else cost

        phone = self.phone
        with phone.guard:
            phone.calls.append(Call(method, path or "/session", cost))
            phone.cost_seconds += cost
            run = phone.wda_run
            self._wait(run, 0, FaultKind.FROZEN)
        if not route:
            with phone.guard:
                error = WdaError("unknown command", f"Unhandled endpoint: {target}")
                return self._envelope(error.status, error.value)
        with self._queue if route.queued else nullcontext(), phone.guard:
            delay = cost * phone.spec.latency
            self._wait(run, 0, FaultKind.FROZEN, *([FaultKind.STUCK_QUEUE] if route.queued else []))
            if route.action and (late := phone.faults.take(FaultKind.LATE_ACTION)):
                delay += late.delay_seconds
            if path == "/source" and (slow := phone.faults.active(FaultKind.SLOW_SOURCE)):
                delay += slow.delay_seconds
            # The session is checked first: an action that is under way lands even if its session then ends.
            if session and not (phone.session and phone.session.id == session):
                error = WdaError("invalid session id", "Session does not exist")
                return self._envelope(error.status, error.value)
            self._wait(run, delay)
            return self._run(route, request)

    def _run(self, route: Route, request: Request) -> tuple[int, bytes]:
        faults = self.phone.faults
        try:
            reply = self._envelope(200, route.handle(request))
        except WdaError as error:
            reply = self._envelope(error.status, error.value)
        except Exception as error:  # as in WebDriverAgent, where a wrongly typed argument ends up here
            reply = self._envelope(500, WdaError("unknown error", repr(error)).value)
        if route.action:
            dropped = faults.take(FaultKind.DROPPED_REPLY)
            faults.count_action()
            if dropped:
                raise HangUp
        return reply

    def _wait(self, run: int, seconds: float, *blockers: FaultKind) -> None:
        """Let time pass, and wait out the blocking faults. Hang up if WebDriverAgent is, or goes, down."""
        phone, until = self.phone, time.monotonic() + seconds
        while True:
            phone.catch_up()
            if phone.wda_run != run or phone.faults.active(FaultKind.OUTAGE, FaultKind.CRASH):
                raise HangUp
            blocker = phone.faults.active(*blockers)
            left = phone.faults.seconds_left(blocker) if blocker else until - time.monotonic()
            if left <= 0 and not blocker:
                return
            phone.guard.wait(min(left, 3600))

    def _envelope(self, status: int, value: object) -> tuple[int, bytes]:
        session = self.phone.session
        return status, orjson.dumps({"value": value, "sessionId": session.id if session else None})


def _arguments(body: bytes) -> dict[str, Any]:
    with suppress(orjson.JSONDecodeError):
        if body and isinstance(parsed := orjson.loads(body), dict):
            return parsed
    return {}
