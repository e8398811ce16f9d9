"""The routes that put fingers on the screen, at a point or on an element."""

from collections.abc import Callable
from functools import partial
from math import dist

from phoneshell_pipeline.agents.external.wda_proxy.chains import Touch, parse_chain
from phoneshell_pipeline.agents.external.wda_proxy.messages import (
    WdaFailure,
    WdaRequest,
    invalid,
    number_in,
    point_in,
    press_seconds,
)
from phoneshell_pipeline.agents.external.wda_proxy.proxy import Proxy, action, route, unknown_route
from phoneshell_pipeline.device import ActionFailed, verbs
from phoneshell_pipeline.device.driver import Stroke
from phoneshell_pipeline.device.sent import LONG_PRESS_SECONDS, TAP_SLOP_POINTS
from phoneshell_pipeline.device.targets import Point, aim
from phoneshell_pipeline.evidence import Effect
from phoneshell_pipeline.screen import Element

_MOST_SCROLLS = 16
_MOST_TAPS, _MOST_FINGERS = 10, 5
_FINGER_POINTS = 40
_PINCH_SHARE = 0.9
_WAYS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
_SWIPE_SHARE = 0.35  # of the element, on each side of its centre


def _anywhere(name: str) -> tuple[str, str]:
    """WebDriverAgent has each gesture for the app and for an element."""
    return f"POST /wda/{name}", f"POST /wda/element/{{element}}/{name}"


def element_of(proxy: Proxy, request: WdaRequest) -> Element:
    """The element that a route names, or else the app."""
    screen = proxy.phone.screen()
    return proxy.element(screen, request.parts["element"]) if "element" in request.parts else screen.elements[0]


def reach(proxy: Proxy, request: WdaRequest) -> tuple[Element, Point]:
    """Scroll to the element that a route names, as XCTest does before it taps one."""
    for _ in range(_MOST_SCROLLS):
        screen, element = proxy.phone.screen(), element_of(proxy, request)
        if element in screen.shown and (point := aim(screen, element)):
            return element, point
        row = screen.within(element, "Cell") or element  # the parts of a row that is off screen have made-up boxes
        way = "down" if row.rect.centre[1] > screen.bounds.centre[1] or not row.rect.area else "up"
        in_the_list = any(holder == screen.scroller for holder in screen.ancestors(element))
        if not in_the_list or not verbs.scroll(proxy.phone, way, 0.4):
            break
    raise ActionFailed(f"{element} is covered or off the screen")


def _place(proxy: Proxy, request: WdaRequest) -> Point:
    """Coordinates count from the element's corner. Without any, the finger goes to the element itself."""
    if "element" in request.parts and not request.body.keys() & {"x", "y"}:
        return reach(proxy, request)[1]
    return point_in(request.body, origin=element_of(proxy, request).rect[:2] if request.parts else (0, 0))


def _press(proxy: Proxy, point: Point, seconds: float = 0) -> None:
    if seconds < LONG_PRESS_SECONDS:
        return proxy.steps.send(lambda driver: driver.tap(point), point)
    return proxy.steps.send(lambda driver: driver.long_press(point, seconds), point)


def _double_tap(proxy: Proxy, point: Point) -> None:
    proxy.steps.send(lambda driver: driver.double_tap(point), point)


def _drag(proxy: Proxy, start: Point, end: Point, hold_seconds: float) -> None:
    if dist(start, end) < TAP_SLOP_POINTS:  # it presses what is under it, so the record must say what that was
        return _press(proxy, start, hold_seconds)
    return proxy.steps.send(lambda driver: driver.drag(start, end, hold_seconds))


@action("tap", *_anywhere("tap"), "POST /wda/tap/0", "POST /element/{element}/click")
def tap(proxy: Proxy, request: WdaRequest) -> None:
    _press(proxy, _place(proxy, request))


@action("double_tap", *_anywhere("doubleTap"))
def double_tap(proxy: Proxy, request: WdaRequest) -> None:
    _double_tap(proxy, _place(proxy, request))


@action("long_press", *_anywhere("touchAndHold"), *_anywhere("forceTouch"))
def long_press(proxy: Proxy, request: WdaRequest) -> None:
    seconds = press_seconds(number_in(request.body, "duration", 1))
    _press(proxy, _place(proxy, request), seconds)


@action("tap", *_anywhere("tapWithNumberOfTaps"), *_anywhere("twoFingerTap"))
def tap_several_times(proxy: Proxy, request: WdaRequest) -> None:
    taps = int(number_in(request.body, "numberOfTaps", 1))
    count = int(number_in(request.body, "numberOfTouches", 2 if request.path.endswith("twoFingerTap") else 1))
    if not (1 <= taps <= _MOST_TAPS and 1 <= count <= _MOST_FINGERS):
        raise invalid(f"a request may hold 1 to {_MOST_TAPS} taps of 1 to {_MOST_FINGERS} fingers")
    x, y = _place(proxy, request) if request.parts or "x" in request.body else proxy.phone.screen().bounds.centre
    fingers = [[Stroke((x + (finger - (count - 1) / 2) * _FINGER_POINTS, y))] * taps for finger in range(count)]
    proxy.steps.send(lambda driver: driver.touch(fingers), (x, y))


@action("drag", *_anywhere("dragfromtoforduration"))
def drag(proxy: Proxy, request: WdaRequest) -> None:
    origin = element_of(proxy, request).rect[:2] if request.parts else (0, 0)
    start, end = point_in(request.body, "fromX", "fromY", origin), point_in(request.body, "toX", "toY", origin)
    _drag(proxy, start, end, press_seconds(number_in(request.body, "duration", 0)))


def _direction(request: WdaRequest) -> str:
    if (direction := request.text("direction").lower()) not in _WAYS:
        raise invalid(f'"direction" must be one of {", ".join(_WAYS)}')
    return direction


def _drag_across(proxy: Proxy, request: WdaRequest, way: tuple[int, int], share: float) -> None:
    if not (box := element_of(proxy, request).rect.clip(proxy.phone.screen().bounds)):
        raise ActionFailed("the element is off the screen")
    x, y = _place(proxy, request) if "x" in request.body else box.centre
    across, down = way[0] * box.width * share, way[1] * box.height * share
    _drag(proxy, (x - across, y - down), (x + across, y + down), 0)


@action("drag", *_anywhere("swipe"))
def swipe(proxy: Proxy, request: WdaRequest) -> None:
    """`direction` is the way in which the finger moves."""
    direction = _direction(request)
    if request.parts or "x" in request.body:
        return _drag_across(proxy, request, _WAYS[direction], _SWIPE_SHARE)
    return proxy.steps.send(lambda driver: driver.flick(direction))


@action("drag", *_anywhere("scroll"), *_anywhere("scrollTo"))
def scroll(proxy: Proxy, request: WdaRequest) -> object:
    """`direction` is the side of the content that comes into view."""
    if "direction" in request.body:
        across, down = _WAYS[_direction(request)]
        share = min(max(number_in(request.body, "distance", 1), 0.1), 1) * _SWIPE_SHARE
        _drag_across(proxy, request, (-across, -down), share)
    elif request.body.keys() & {"name", "predicateString"}:
        return proxy.pass_on(request)
    else:
        reach(proxy, request)
    return None


@action("pinch", *_anywhere("pinch"))
def pinch(proxy: Proxy, request: WdaRequest) -> None:
    if (scale := number_in(request.body, "scale")) <= 0:
        raise invalid('"scale" must be above 0')
    (x, y), far = reach(proxy, request)[1], proxy.phone.screen().bounds.width / 4
    near = max(far / max(scale, 1 / scale), _FINGER_POINTS / 2)
    start, end = (near, far) if scale > 1 else (far, near)
    fingers = [[Stroke((x + side * start, y), (x + side * end, y))] for side in (-1, 1)]
    proxy.steps.send(lambda driver: driver.touch(fingers))


@route("POST /actions")
def chain(proxy: Proxy, request: WdaRequest) -> object:
    """Each touch of a single finger is a step, so that each has its own target."""

    def centre_of(handle: str) -> Point:
        return proxy.element(proxy.steps.recent_tree(), handle).rect.centre

    try:
        asked = parse_chain(request.body.get("actions"), centre_of)
    except WdaFailure as failure:
        return proxy.steps.act("touch", request, partial(_refuse, failure))
    fingers = asked.fingers
    if (fingers and asked.keys) or not all(touch.is_straight for finger in fingers for touch in finger):
        return unknown_route(proxy, request)
    if asked.keys:
        return proxy.steps.act("type", request, lambda: proxy.steps.send(lambda driver: driver.keys(asked.keys)))
    if len(fingers) > 1:
        return proxy.steps.act("touch", request, partial(_together, proxy, fingers))
    for name, carry_out in _one_by_one(proxy, fingers[0] if fingers else []):
        proxy.steps.act(name, request, carry_out)
    return None


def _refuse(failure: WdaFailure) -> None:
    raise failure


def _one_by_one(proxy: Proxy, touches: list[Touch]) -> list[tuple[str, Callable[[], None]]]:
    """A named step for each touch. It uses a plain route if it can: a drag takes 1.4 s, against 19 s by `/actions`."""
    quick = all(not touch.moves and touch.hold_seconds < LONG_PRESS_SECONDS for touch in touches)
    if len(touches) > 1 and quick and all(dist(touches[0].start, touch.start) < TAP_SLOP_POINTS for touch in touches):
        if len(touches) == 2:
            return [("double_tap", partial(_double_tap, proxy, touches[0].start))]
        return [("tap", partial(_together, proxy, [touches]))]
    steps: list[tuple[str, Callable[[], None]]] = []
    for touch in touches:
        if not touch.moves:
            name = "tap" if touch.hold_seconds < LONG_PRESS_SECONDS else "long_press"
            steps.append((name, partial(_press, proxy, touch.start, touch.hold_seconds)))
        elif touch.hold_seconds < LONG_PRESS_SECONDS <= touch.rest_seconds:  # such a rest opens the app switcher
            steps.append(("drag", partial(_together, proxy, [[touch]])))
        else:
            steps.append(("drag", partial(_drag, proxy, touch.start, touch.end, touch.hold_seconds)))
    return steps


def _together(proxy: Proxy, fingers: list[list[Touch]]) -> None:
    if len(fingers) > 1 and not _is_one_gesture(fingers):
        if proxy.phone.device.allowed_apps is not None:
            raise ActionFailed("several fingers could reach any app, and this phone allows only some")
        proxy.steps.note(effect=Effect.UNKNOWN)
    strokes = [[_stroke(touch) for touch in finger] for finger in fingers]
    proxy.steps.send(lambda driver: driver.touch(strokes))


def _stroke(touch: Touch) -> Stroke:
    seconds = touch.rest_seconds if touch.moves else touch.hold_seconds
    return Stroke(touch.start, touch.end if touch.moves else None, max(seconds, 0.04))


def _is_one_gesture(fingers: list[list[Touch]]) -> bool:
    """A tap with fingers side by side, or a pinch. Any other fingers may each press something of their own."""
    touches = [touch for finger in fingers for touch in finger]
    if not any(touch.moves for touch in touches):
        return all(dist(touches[0].start, touch.start) <= _FINGER_POINTS * len(fingers) for touch in touches)
    if len(touches) != 2 or not all(touch.moves for touch in touches):
        return False
    first, second = touches  # in a pinch, nearly all of their travel changes the gap between them
    widened = dist(first.end, second.end) - dist(first.start, second.start)
    return abs(widened) >= _PINCH_SHARE * (dist(first.start, first.end) + dist(second.start, second.end))
