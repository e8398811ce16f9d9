"""The table of routes, and what a handler is given and may raise."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from phoneshell_pipeline.simulator.costs import SECONDS
from phoneshell_pipeline.simulator.phone import SimulatedPhone

_STATUS = {
    "invalid session id": 404,
    "unknown command": 404,
    "no such element": 404,
    "no such alert": 404,
    "stale element reference": 404,
    "invalid argument": 400,
    "invalid selector": 400,
    "invalid element state": 400,
    "session not created": 500,
    "unknown error": 500,
}


class WdaError(Exception):
    def __init__(self, error: str, message: str) -> None:
        super().__init__(error, message)
        self.status = _STATUS[error]
        self.value = {"error": error, "message": message, "traceback": ""}


@dataclass
class Request:
    phone: SimulatedPhone
    settings: dict[str, Any]
    """WebDriverAgent's own, which last beyond a session."""
    body: dict[str, Any]
    query: dict[str, str]
    path: dict[str, str] = field(default_factory=dict)

    def number(self, key: str, default: float = 0) -> float:
        value = self.body.get(key, default)
        if not isinstance(value, int | float) or not math.isfinite(value):
            raise WdaError("unknown error", f"'{key}' must be a number")
        return value

    def string(self, key: str) -> str:
        if not isinstance(value := self.body.get(key), str):
            raise WdaError("invalid argument" if value is None else "unknown error", f"'{key}' must be a string")
        return value


Handler = Callable[[Request], object]
Scope = Literal["free", "session", "both"]


@dataclass(frozen=True)
class Route:
    handle: Handler
    scope: Scope
    price: Callable[[Request], float]
    action: bool
    """Acts on the phone, so it counts towards a fault's trigger."""
    queued: bool


ROUTES: dict[tuple[str, str], Route] = {}


def route(
    line: str,
    cost: str | Callable[[Request], float],
    scope: Scope = "session",
    *,
    action: bool = False,
    queued: bool = True,
) -> Callable[[Handler], Handler]:
    def register(handle: Handler) -> Handler:
        method, path = line.split(" ")
        price = (lambda _: SECONDS[cost]) if isinstance(cost, str) else cost
        ROUTES[method, path] = Route(handle, scope, price, action, queued)
        return handle

    return register
