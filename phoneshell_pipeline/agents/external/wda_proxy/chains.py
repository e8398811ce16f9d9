"""The taps, drags and keys inside a W3C `/actions` request."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import dist
from typing import Any

from phoneshell_pipeline.agents.external.wda_proxy.elements import W3C_KEY
from phoneshell_pipeline.agents.external.wda_proxy.messages import (
    MOST_KEYS,
    invalid,
    number_in,
    point_in,
    press_seconds,
)
from phoneshell_pipeline.device.sent import TAP_SLOP_POINTS
from phoneshell_pipeline.device.targets import Point

_STRAIGHT_SHARE = 1.1
_MOST_FINGERS, _MOST_TOUCHES = 5, 20
_KEYS = {"\ue003": "\b", "\ue004": "\t", "\ue006": "\n", "\ue007": "\n", "\ue00d": " ", "\ue017": "\x7f"}


@dataclass
class Touch:
    """One finger, from going down to lifting."""

    path: list[Point]
    hold_seconds: float = 0
    """Before it moves."""
    rest_seconds: float = 0
    """After it has moved."""

    @property
    def start(self) -> Point:
        return self.path[0]

    @property
    def end(self) -> Point:
        return self.path[-1]

    @property
    def moves(self) -> bool:
        return any(dist(self.start, point) >= TAP_SLOP_POINTS for point in self.path)

    @property
    def is_straight(self) -> bool:
        length = sum(map(dist, self.path, self.path[1:]))
        return not self.moves or length <= dist(self.start, self.end) * _STRAIGHT_SHARE


@dataclass
class Chain:
    fingers: list[list[Touch]] = field(default_factory=list)
    keys: str = ""


def parse_chain(sources: Any, centre_of: Callable[[str], Point]) -> Chain:
    """`centre_of` takes an element's id, for a move that is measured from one."""
    chain = Chain()
    for source in _objects(sources):
        items = _objects(source.get("actions"))
        press_seconds(sum(max(0, number_in(item, "duration", 0)) for item in items) / 1000)
        if source.get("type") == "key":
            pressed = [str(item.get("value", "")) for item in items if item.get("type") == "keyDown"]
            chain.keys += "".join(_KEYS.get(key, key) for key in pressed)
        elif source.get("type") == "pointer":
            chain.fingers += filter(None, [_touches(items, centre_of)])
        elif source.get("type") != "none":
            raise invalid('the "type" of a source of actions must be pointer, key or none')
    touches = [touch for finger in chain.fingers for touch in finger]
    if len(chain.fingers) > _MOST_FINGERS or len(touches) > _MOST_TOUCHES or len(chain.keys) > MOST_KEYS:
        raise invalid(f"a request may hold {_MOST_FINGERS} fingers, {_MOST_TOUCHES} touches and {MOST_KEYS} keys")
    return chain


def _objects(items: Any) -> list[dict[str, Any]]:
    if not (isinstance(items, list) and items and all(isinstance(item, dict) for item in items)):
        raise invalid('"actions" must be an array of objects that is not empty')
    return items


def _touches(items: list[dict[str, Any]], centre_of: Callable[[str], Point]) -> list[Touch]:
    touches: list[Touch] = []
    place: Point | None = None
    down: Touch | None = None
    for item in items:
        kind, seconds = item.get("type"), max(0, number_in(item, "duration", 0) / 1000)
        if kind == "pointerMove":
            origin = "viewport" if item.get("origin") is None else item["origin"]
            if isinstance(origin, dict):
                origin = str(origin.get(W3C_KEY) or origin.get("ELEMENT"))
            measured_from = {"viewport": (0, 0), "pointer": place or (0, 0)}.get(str(origin))
            place = point_in({"x": 0, "y": 0} | item, origin=measured_from or centre_of(str(origin)))
            if down:
                down.path.append(place)
                down.rest_seconds = 0
                if not down.moves:
                    down.hold_seconds += seconds
        elif kind == "pause":
            if down and down.moves:
                down.rest_seconds += seconds
            elif down:
                down.hold_seconds += seconds
        elif kind == "pointerDown" and place and not down:
            touches.append(down := Touch([place]))
        elif kind == "pointerUp" and down:
            down = None
        else:
            raise invalid(f'"{kind}" is unknown or out of place; a touch is pointerMove, pointerDown, pointerUp')
    return touches
