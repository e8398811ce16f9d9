"""Touches, buttons and keys. All answer 200 whether or not anything happened."""

from dataclasses import dataclass
from typing import Any

from phoneshell_pipeline.simulator.costs import SECONDS
from phoneshell_pipeline.simulator.node import SCREEN
from phoneshell_pipeline.simulator.routing import Request, WdaError, route

_DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


def _point(request: Request) -> tuple[float, float]:
    if ("x" in request.body) != ("y" in request.body):
        raise WdaError("invalid argument", "Both x and y coordinates must be provided")
    return request.number("x", SCREEN.centre[0]), request.number("y", SCREEN.centre[1])


@route("POST /wda/tap", "tap", action=True)
def tap(request: Request) -> None:
    request.phone.press(*_point(request))


@route("POST /wda/doubleTap", "tap", action=True)
def double_tap(request: Request) -> None:
    tap(request)
    tap(request)


@route("POST /wda/touchAndHold", lambda request: SECONDS["tap"] + request.number("duration"), action=True)
def touch_and_hold(request: Request) -> None:
    request.phone.press(*_point(request), request.number("duration"))


@route("POST /wda/dragfromtoforduration", "drag", action=True)
def drag(request: Request) -> None:
    request.phone.drag(*(request.number(key) for key in ("fromX", "fromY", "toX", "toY", "duration")))


@route("POST /wda/swipe", "drag", action=True)
def swipe(request: Request) -> None:
    if not (way := _DIRECTIONS.get(request.string("direction").lower())):
        raise WdaError("invalid argument", "Unsupported swipe direction")
    x, y = _point(request)
    request.phone.drag(x, y, x + 150 * way[0], y + 300 * way[1], 0)


@route("POST /wda/pressButton", "button", action=True)
def press_button(request: Request) -> None:
    name = request.string("name").lower()
    if name not in ("home", "volumeup", "volumedown"):
        raise WdaError("unknown error", f"The button '{name}' is not supported")
    if name == "home":
        request.phone.press_home()
    else:
        request.phone.takes_input()


@route("POST /wda/performIoHidEvent", "button", action=True)
def hid_event(request: Request) -> None:
    if (request.number("page"), request.number("usage")) == (12, 64):
        request.phone.press_home()


def typed(request: Request) -> str:
    value = request.body.get("value", request.body.get("text", ""))
    return "".join(map(str, value)) if isinstance(value, list) else str(value)


def typing_price(request: Request) -> float:
    return SECONDS["typing"] + SECONDS["character"] * len(typed(request))


@route("POST /wda/keys", typing_price, action=True)
def keys(request: Request) -> None:
    if not isinstance(request.body.get("value"), list):
        raise WdaError("unknown error", "'value' must be an array of strings")
    request.phone.type(typed(request))


@dataclass
class _Stroke:
    start: tuple[float, float]
    end: tuple[float, float]
    hold_seconds: float = 0


def _strokes(pointer: Any) -> list[_Stroke]:
    """What one finger does between each touch and lift."""
    strokes: list[_Stroke] = []
    place, down = None, False
    try:
        if pointer["parameters"]["pointerType"] != "touch":
            raise WdaError("unknown error", "Only pointer type 'touch' is supported")
        for item in pointer["actions"]:
            if item["type"] == "pointerMove":
                x, y = place if place and item.get("origin") == "pointer" else (0.0, 0.0)
                place = (x + item["x"], y + item["y"])
                if down:
                    strokes[-1].end = place
            elif item["type"] == "pause":
                if down and strokes[-1].start == strokes[-1].end:
                    strokes[-1].hold_seconds += item.get("duration", 0) / 1000
            elif place and item["type"] in ("pointerDown", "pointerUp"):
                if down := item["type"] == "pointerDown":
                    strokes.append(_Stroke(place, place))
            else:
                raise WdaError("unknown error", f"'{item['type']}' is unknown, or comes before any pointerMove")
    except (KeyError, TypeError) as error:
        raise WdaError("unknown error", f"Malformed W3C actions: {error!r}") from None
    return strokes


def _fingers(request: Request) -> list[list[_Stroke]]:
    if not isinstance(pointers := request.body.get("actions"), list) or not pointers:
        raise WdaError("unknown error", "'actions' must be an array that is not empty")
    return [_strokes(pointer) for pointer in pointers]


def _actions_price(request: Request) -> float:
    moves = any(stroke.start != stroke.end for finger in _fingers(request) for stroke in finger)
    return SECONDS["drag through /actions" if moves else "tap"]


@route("POST /actions", _actions_price, action=True)
def actions(request: Request) -> None:
    first, *others = _fingers(request)
    if others:
        request.phone.takes_input()  # no app here zooms or rotates, but the touch keeps the phone awake
        return
    for stroke in first:
        request.phone.drag(*stroke.start, *stroke.end, stroke.hold_seconds)
