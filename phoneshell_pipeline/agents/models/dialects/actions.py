"""An action as a model wrote it, and the calls of our tools that the dialects have in common."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

_NUMBER = re.compile(r"-?\d{1,9}(?:\.\d+)?")
_ANOTHER_CALL = re.compile(r"""['"]\s*\).*\w\(\s*\w+\s*=""", re.DOTALL)  # the text had ended, and a call follows
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", "'": "'", '"': '"'}
_QUOTED_CHARACTERS = 60
_SWIPE_SHARES = {"up": 0.4, "down": 0.4, "left": 0.6, "right": 0.6}  # a page turns only past half its width
_BUTTONS = {"home": "home", "back": "back", "enter": "return", "volume_up": "volume_up", "volume_down": "volume_down"}
LONG_PRESS_SECONDS = 1
WAIT_SECONDS = 2


class Unreadable(Exception):
    """A reply is not in the dialect's form. The message says why, to the model."""


class NotOffered(Exception):
    """An action of the dialect cannot be done here. The message says why, to the model."""


class ToolRequest(NamedTuple):
    """A call of one of our tools. Its coordinates are the model's own; the tool turns them into points."""

    tool: str
    arguments: dict[str, Any]

    @property
    def json(self) -> str:
        return json.dumps(self.arguments, ensure_ascii=False).encode(errors="backslashreplace").decode()


@dataclass(frozen=True)
class WrittenAction:
    """Each method takes the names that one argument may go by, and raises `Unreadable` if it cannot be used."""

    name: str
    arguments: dict[str, Any]

    def has(self, *names: str) -> bool:
        return self._first(names) not in (None, "", [])

    def text(self, *names: str, default: str | None = None) -> str:
        if (value := self._first(names)) is None and default is not None:
            return default
        if not isinstance(value, str | int | float):
            raise Unreadable(f"{quoted(self.name)} needs {names[0]}, as text")
        return str(value)

    def point(self, *names: str) -> tuple[float, float]:
        """Two numbers, however they are bracketed or tagged. Four are a box, and mean its centre."""
        numbers = [float(number) for number in _NUMBER.findall(str(self._first(names)))]
        if len(numbers) not in (2, 4):
            raise Unreadable(f"{quoted(self.name)} needs {names[0]}, as two numbers")
        x, y = (numbers[0] + numbers[-2]) / 2, (numbers[1] + numbers[-1]) / 2
        return int(x) if x.is_integer() else x, int(y) if y.is_integer() else y

    def place(self, *names: str) -> dict[str, Any]:
        return dict(zip("xy", self.point(*names), strict=True))

    def seconds(self, *names: str, default: float) -> float:
        found = _NUMBER.search(str(self._first(names)))
        return (float(found[0]) if found else 0) or default

    def swipe(self, directions: dict[str, str], *start_names: str) -> ToolRequest:
        """`directions` gives the `swipe` tool's word for each of the dialect's."""
        if not (direction := directions.get(self.text("direction").strip().lower())):
            raise Unreadable("direction must be up, down, left or right")
        start = self.place(*start_names) if self.has(*start_names) else {}
        return ToolRequest("swipe", {"direction": direction, "distance": _SWIPE_SHARES[direction], **start})

    def unknown(self) -> Unreadable:
        return Unreadable(f"there is no action {quoted(self.name)}")

    def _first(self, names: tuple[str, ...]) -> Any:
        return next((self.arguments[name] for name in names if name in self.arguments), None)


REVEALING = {"up": "up", "down": "down", "left": "right", "right": "left"}
"""For a direction that names the side to bring into view."""
FINGER_MOVING = {"up": "down", "down": "up", "left": "left", "right": "right"}
"""For a direction that names the way in which the finger goes."""


def drag(start: tuple[float, float], end: tuple[float, float]) -> ToolRequest:
    return ToolRequest("drag", dict(zip(("x", "y", "to_x", "to_y"), (*start, *end), strict=True)))


def typing(text: str, **more: bool) -> ToolRequest:
    """A line break at the end is a press of Return."""
    return ToolRequest(
        "type", {"text": text.removesuffix("\n"), **more} | ({"submit": True} if text.endswith("\n") else {})
    )


def press(key: str) -> ToolRequest:
    if not (button := _BUTTONS.get(key.strip().lower().removeprefix("keycode_"))):
        raise NotOffered(f"an iPhone has no {quoted(key)} button")
    return ToolRequest("press", {"button": button})


def nobody_to_ask() -> NotOffered:
    return NotOffered("nobody is there to answer or to take over. Go on by yourself, or end the task")


def quoted(text: str) -> str:
    return json.dumps(text[:_QUOTED_CHARACTERS])


def python_call(source: str) -> WrittenAction | None:
    """One call whose arguments are named literals, or None. Nothing is run."""
    source = re.sub(r"""\\([\\'"ntu])|\\""", lambda found: found[0] if found[1] else r"\\", source.strip())
    for spelling in (source, source.replace("\n", r"\n")):  # models break lines inside quotes
        with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            call = ast.parse(spelling, mode="eval").body
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and not call.args:
                return WrittenAction(call.func.id, {str(k.arg): ast.literal_eval(k.value) for k in call.keywords})
    return None


def call_with_loose_quotes(source: str, last_argument: str) -> WrittenAction | None:
    """A call that ends in a text whose own quotes are not escaped. `last_argument` matches that text's name."""
    found = re.fullmatch(rf"""(.*?\b({last_argument})\s*=\s*)(['"])(.*)\3\s*\)""", source.strip(), re.DOTALL)
    if not found or _ANOTHER_CALL.search(found[4]) or not (action := python_call(f"{found[1]}'')")):
        return None
    text = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), found[4])
    return WrittenAction(action.name, action.arguments | {found[2]: text})
