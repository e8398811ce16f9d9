"""A program's request to the proxy, and the error replies in WebDriverAgent's format."""

import re
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import parse_qsl, unquote

import orjson

from phoneshell_pipeline.device.targets import Point

# These keep an action within the phone's timeout. A timeout is a rig fault, so it would earn another attempt.
LONGEST_PRESS_SECONDS = 10
MOST_KEYS = 2000
_FARTHEST_POINTS, _LARGEST_NUMBER = 10_000, 1e6
_IN_SESSION = re.compile(r"/session/([^/]+)(.*)", re.DOTALL)
_STATUSES = {
    **dict.fromkeys(("invalid argument", "invalid selector", "invalid element state"), 400),
    **dict.fromkeys(("invalid session id", "unknown command", "stale element reference"), 404),
    **dict.fromkeys(("no such element", "no such alert"), 404),
}


class WdaFailure(Exception):
    """What the program is told when its request cannot be carried out. `code` is one of WebDriver's."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code, self.status = code, _STATUSES.get(code, 500)

    @property
    def value(self) -> dict[str, str]:
        return {"error": self.code, "message": str(self), "traceback": ""}


def invalid(message: str) -> WdaFailure:
    return WdaFailure("invalid argument", message)


def number_in(values: Mapping[str, Any], key: str, default: float | None = None) -> float:
    """WebDriverAgent takes a number written as text too."""
    try:
        number = float(default if values.get(key) is None else values[key])  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise invalid(f'"{key}" must be a number') from None
    if not abs(number) <= _LARGEST_NUMBER:
        raise invalid(f'"{key}" is out of range')
    return number


def point_in(values: Mapping[str, Any], x: str = "x", y: str = "y", origin: Point = (0, 0)) -> Point:
    point = origin[0] + number_in(values, x), origin[1] + number_in(values, y)
    if max(map(abs, point)) > _FARTHEST_POINTS:
        raise invalid(f'"{x}" and "{y}" are far off the screen; they are in points')
    return point


def press_seconds(seconds: float) -> float:
    if not 0 <= seconds <= LONGEST_PRESS_SECONDS:
        raise invalid(f"an action may last 0 to {LONGEST_PRESS_SECONDS} seconds, not {seconds:g}")
    return seconds


def _objects_in(items: object) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _without_secrets(body: dict[str, Any], redact: Callable[[str], str]) -> dict[str, Any]:
    """A secret that is typed or opened would show in the frames. Most clients send text as a list of letters."""
    if "using" in body:  # the "value" of a search is its locator
        return body
    for key in ("value", "text"):
        if isinstance(letters := body.get(key), list) and all(isinstance(letter, str | int) for letter in letters):
            body[key] = [redact("".join(map(str, letters)))]
    for source in _objects_in(body.get("actions")):
        pressed = (item for item in _objects_in(source.get("actions")) if item.get("type") == "keyDown")
        if (redacted := redact(text := "".join(str(item.get("value", "")) for item in pressed))) != text:
            source["actions"] = [{"type": kind, "value": key} for key in redacted for kind in ("keyDown", "keyUp")]
    return body | {key: redact(body[key]) for key in ("value", "text", "url") if isinstance(body.get(key), str)}


@dataclass
class WdaRequest:
    method: str
    path: str
    """Without the session's prefix, the query or a trailing slash."""
    session: str = ""
    query: dict[str, str] = field(default_factory=dict)
    body: dict[str, Any] = field(default_factory=dict)
    parts: dict[str, str] = field(default_factory=dict)
    """What the names in braces stand for in the route that it matched."""
    arrived_at: float = field(default_factory=time.monotonic)
    reply: Future[tuple[int, bytes]] = field(default_factory=Future)

    @classmethod
    def parse(cls, method: str, target: str, body: str, redact: Callable[[str], str]) -> Self:
        """A body that is not a JSON object counts as an empty one, as it does for WebDriverAgent."""
        path, _, query = target.partition("?")
        path, session = re.sub("/+", "/", unquote(path)).rstrip("/"), ""
        if found := _IN_SESSION.fullmatch(path):
            session, path = found.groups()
        try:
            values = orjson.loads(body)
            orjson.dumps([[values]])  # it reads deeper nesting than it can write, and the body is stored
        except (orjson.JSONDecodeError, orjson.JSONEncodeError):
            values = {}
        values = _without_secrets(values, redact) if isinstance(values, dict) else {}
        return cls(method, path, session, dict(parse_qsl(query)), values)

    @property
    def route(self) -> str:
        return f"{self.method} {self.path or '/'}"

    def text(self, key: str) -> str:
        if not (isinstance(value := self.body.get(key), str) and value):
            raise invalid(f'"{key}" must be a string that is not empty')
        return value

    @property
    def keys(self) -> str:
        """The text to type, which comes whole or as a list of pieces."""
        value = self.body.get("value", self.body.get("text"))
        pieces = value if isinstance(value, list) else [value]
        if not all(isinstance(piece, str | int | float) for piece in pieces):
            raise invalid('"value" must be a string or an array of strings')
        if len(text := "".join(map(str, pieces))) > MOST_KEYS:
            raise invalid(f"at most {MOST_KEYS} characters can be typed at once")
        return text

    def answer(self, value: object, session: str | None = None) -> None:
        """Only the first answer counts."""
        if not self.reply.done():
            status, value = (value.status, value.value) if isinstance(value, WdaFailure) else (200, value)
            self.reply.set_result((status, orjson.dumps({"value": value, "sessionId": session})))
