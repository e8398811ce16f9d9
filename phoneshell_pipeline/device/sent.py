"""The actions that reached a driver, and what they amount to as a step's `effect` and its related columns."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from phoneshell_pipeline.device.driver import Driver, NoSession, NotPossible, SessionLost, Stroke
from phoneshell_pipeline.device.targets import Point, under
from phoneshell_pipeline.evidence import Effect
from phoneshell_pipeline.screen import Element, Screen

_BACK_EDGE_POINTS = 8  # a drag that starts this near the left edge goes back a page
LONG_PRESS_SECONDS = 0.5  # a finger that rests this long opens a menu or picks a row up
TAP_SLOP_POINTS = 10  # iOS takes a finger that moves less than this for a tap
_STRONGEST_FIRST = (Effect.UNKNOWN, Effect.TYPE, Effect.TAP, Effect.OPEN, Effect.PRESS, Effect.DRAG)


class Sent(NamedTuple):
    verb: str
    """The method of `Driver`."""
    arguments: tuple[Any, ...]
    screen: Screen | None
    """What it acted on, if that had been read."""


@dataclass(frozen=True)
class NotingDriver:
    """Passes a call on to the driver, and lists it unless it was refused. A call whose reply was lost is listed."""

    driver: Driver
    sent: list[Sent]
    screen: Screen | None

    def __getattr__(self, verb: str) -> Callable[..., None]:
        def send(*arguments: Any) -> None:
            self.sent.append(Sent(verb, arguments, self.screen))
            try:
                getattr(self.driver, verb)(*arguments)
            except (NoSession, SessionLost, NotPossible):
                self.sent.pop()
                raise

        return send


def step_columns(sent: Sequence[Sent]) -> dict[str, Any]:
    """One step may scroll, tap and type. It has the strongest of their effects, the last target and all the keys."""
    parts = []
    for action in sent:
        parts.append(_columns(action))
        if action.verb == "home":  # the rest of such a step searches Spotlight for an app to open
            break
    effects = {part["effect"] for part in parts}
    return {name: value for part in parts for name, value in part.items()} | {
        "effect": next((effect for effect in _STRONGEST_FIRST if effect in effects), Effect.READ),
        "typed": "".join(part.get("typed", "") for part in parts),
        "sideways": any(part.get("sideways") for part in parts),
        "path": parts[-1].get("path", ()) if parts else (),
    }


def _columns(action: Sent) -> dict[str, Any]:
    call: tuple[Any, ...] = (action.verb, *action.arguments)
    match call:
        case "tap" | "double_tap" | "long_press", point, *_:
            return _finger(action.screen, point)
        case "drag", start, end, hold_seconds:
            presses = hold_seconds >= LONG_PRESS_SECONDS
            return _finger(action.screen, start, end, presses) | {"path": (*start, *end)}
        case "touch", fingers:
            return _strokes(action.screen, [stroke for finger in fingers for stroke in finger])
        case "flick", direction:
            return {"effect": Effect.DRAG, "sideways": direction in ("left", "right")}
        case "set_value", *_:  # agents set only wheels this way
            return {"effect": Effect.DRAG, "target_type": "PickerWheel"}
        case "keys", text:
            return {"effect": Effect.TYPE, "typed": text}
        case ("clear_field",):
            return {"effect": Effect.TYPE, "typed": "\b"}
        case "answer_alert", button:
            return {"effect": Effect.TAP, "target": button, "target_type": "Button"}
        case "open_url", url:
            return {"effect": Effect.OPEN, "link": url}
        case ("launch" | "terminate", _) | ("home",) | ("press", "home"):
            return {"effect": Effect.OPEN}
        case ("press", _) | ("lock",):
            return {"effect": Effect.PRESS}
    return {"effect": Effect.UNKNOWN}


def _strokes(screen: Screen | None, strokes: Sequence[Stroke]) -> dict[str, Any]:
    """A step has one target, so it is `unknown` if one of several fingers presses something else."""
    middle = fmean(stroke.start[0] for stroke in strokes), fmean(stroke.start[1] for stroke in strokes)
    is_pinch = len(strokes) > 1 and any(stroke.end for stroke in strokes)
    whole = {"effect": Effect.DRAG} if is_pinch else _finger(screen, middle, strokes[0].end)
    pressed = {_finger(screen, stroke.start, stroke.end).get("target") for stroke in strokes}
    return {"effect": Effect.UNKNOWN} if pressed - {None, "", whole.get("target")} else whole


def _finger(screen: Screen | None, start: Point, end: Point | None = None, presses: bool = False) -> dict[str, Any]:
    (x, y), target = start, under(screen, start) if screen else None
    place = {"x": x, "y": y} | ({"target": target.text, "target_type": target.type} if target else {})
    if target and target.type == "PickerWheel":  # a tap turns a wheel just as a drag does
        return {"effect": Effect.DRAG, **place}
    if not end or math.dist(start, end) < TAP_SLOP_POINTS:
        return {"effect": Effect.TAP, **place}
    sideways = abs(end[0] - x) > abs(end[1] - y) and x > _BACK_EDGE_POINTS
    if presses or (screen and target and _works_the_control(screen, target, end)):
        return {"effect": Effect.TAP, "sideways": sideways, **place}
    return {"effect": Effect.DRAG, "sideways": sideways}


def _works_the_control(screen: Screen, target: Element, end: Point) -> bool:
    """A drag moves a slider whichever way it goes. It presses a button if it stays on it and scrolls no list."""
    if target.type == "Slider" or ("Adjustable" in target.traits and target.value.endswith("%")):
        return True
    in_a_list = screen.within(target, "Table", "CollectionView", "ScrollView", "WebView")
    return target.type == "Button" and target.rect.holds(*end) and (not in_a_list or bool(screen.of_type("Alert")))
