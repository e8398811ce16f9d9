"""Turning an attempt's steps into a solution's steps, which name elements and not positions.

It uses the actions that reached the phone, so it works for any agent, whatever that agent's tools are called.
"""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

import orjson

from phoneshell_pipeline.device.apps import NAMES, SPRINGBOARD, SYSTEM_APPS
from phoneshell_pipeline.device.steps import target_of
from phoneshell_pipeline.device.targets import on_keyboard, under
from phoneshell_pipeline.device.verbs import wheels
from phoneshell_pipeline.evidence import Effect, Evidence, Step
from phoneshell_pipeline.screen import Element, Screen, tidy
from phoneshell_pipeline.tasks import Action, TaskStep

_NAMED_BY_THEMSELVES = {"gesture": "name", "press": "button", "alert": "button"}
"""Tools that have a step of the same name, each with the argument that becomes the step's value."""
_EDGE_POINTS = 10
_LONG_PRESS_SECONDS = 0.5
_KEYS = {"space": " ", "return": "\n", "search": "\n", "go": "\n", "delete": "\b"}
_WHEEL_VALUE = re.compile(r"\d+(?= ?\D*$)")


class Playback(NamedTuple):
    steps: list[TaskStep]
    doubts: list[str]
    """The steps that could not be put into words, and so are missing."""


class _Unnamed(Exception):
    """A step cannot be written without a position."""


def playback(evidence: Evidence) -> Playback:
    """Leaves out the answer, steps that changed nothing, and scrolls that the next step would do by itself."""
    steps: list[TaskStep] = []
    doubts = []
    for step in evidence.steps:
        if step.ok is False or step.frame_before is None or step.frame_after is None:
            continue
        try:
            for new in _as_steps(evidence, step):
                _append(steps, new)
        except _Unnamed as why:
            doubts.append(f"step {step.step} ({step.tool}) is left out: {why}")
    return Playback(steps, doubts)


def entered_values(evidence: Evidence) -> list[str]:
    """What was typed, or picked on a wheel."""
    given = (step.value for step in playback(evidence).steps if step.action in (Action.TYPE, Action.SET_PICKER))
    return list(dict.fromkeys(line for text in given for line in map(tidy, text.splitlines()) if line))


def picked_values(evidence: Evidence) -> set[str]:
    """Those of the entered values that were picked on a wheel."""
    return {step.value for step in playback(evidence).steps if step.action is Action.SET_PICKER}


def keyed_numbers(evidence: Evidence) -> list[str]:
    """What was tapped in digit by digit, as on a calculator."""
    runs = groupby(playback(evidence).steps, lambda step: step.action is Action.TAP and step.value.isdigit())
    return ["".join(step.value for step in steps) for keyed, steps in runs if keyed]


def app_name(app: str) -> str:
    return next((name for name, known in NAMES.items() if known == app), app)


def _append(steps: list[TaskStep], new: TaskStep) -> None:
    while new.action in (Action.TAP, Action.SCROLL_TO) and new.nth == 1 and steps and _scrolls(steps[-1]):
        steps.pop()
    while new.action is Action.SET_PICKER and not new.wheel and steps and steps[-1].action is Action.SET_PICKER:
        steps.pop()
    last = steps[-1] if steps else None
    if last and last.action is new.action is Action.TYPE and not (last.submit or new.into or new.clear):
        new = steps.pop().model_copy(update={"value": last.value + new.value, "submit": new.submit})
    if new.action is Action.TYPE:
        text = new.value
        while "\b" in text.lstrip("\b"):
            text = re.sub(r"[^\x08]\x08", "", text)
        new = new.model_copy(update={"value": text.lstrip("\b"), "clear": new.clear or text.startswith("\b")})
    steps.append(new)


def _scrolls(step: TaskStep) -> bool:
    return step.action is Action.SWIPE and step.value in ("up", "down")


def _as_steps(evidence: Evidence, step: Step) -> Iterator[TaskStep]:
    first, last = (evidence.frames[number or 0] for number in (step.frame_before, step.frame_after))
    before, after, arguments = evidence.screen(first), evidence.screen(last), _arguments(step)
    if step.tool in ("scroll_to", "wait_for") and arguments.get("text"):
        yield TaskStep(action=Action(step.tool), value=arguments["text"])
    elif step.effect is Effect.TYPE:
        yield _typing(step.typed, step.target if step.target_type else "", bool(arguments.get("clear")))
    elif step.tool == "set_picker" or (step.changed and step.target_type == "PickerWheel"):
        yield from _wheels(after)
    elif not step.changed or step.effect is Effect.READ:
        return
    elif arguments.get("button") == "home" or (step.effect is Effect.OPEN and step.tool != "gesture"):
        yield _opening(step.link, last.app)
    elif value := arguments.get(_NAMED_BY_THEMSELVES.get(step.tool, "")):
        aimed = step.tool == "gesture" and any(arguments.get(key) for key in ("id", "text", "x"))
        given = {"value": value, **(_target(before, step, arguments, "on") if aimed else {})}
        yield TaskStep.model_validate({step.tool: given})
    elif step.effect is Effect.TAP and not step.sideways:
        yield _tap(before, step, arguments, opens=last.app if first.app == SPRINGBOARD != last.app else "")
    elif step.tool == "swipe" and not step.sideways and first.app not in SYSTEM_APPS:
        yield TaskStep.model_validate({"swipe": arguments["direction"]})
    elif step.path:
        yield _drag(before, after, step, at_home=first.app == SPRINGBOARD)
    else:
        raise _Unnamed("no step of a solution does that")


def _arguments(step: Step) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(arguments := orjson.loads(step.arguments), dict):
            return arguments
    return {}


def _opening(link: str, app: str) -> TaskStep:
    if link:
        return TaskStep(action=Action.OPEN_URL, value=link)
    return TaskStep(action=Action.HOME) if app in SYSTEM_APPS else TaskStep(action=Action.OPEN_APP, value=app_name(app))


def _typing(keys: str, into: str = "", clear: bool = False) -> TaskStep:
    """The step is not validated, since Return alone has no value until it is joined to the typing before it."""
    text = keys.removesuffix("\n")
    return TaskStep.model_construct(action=Action.TYPE, value=text, submit=text != keys, into=into, clear=clear)


def _wheels(screen: Screen) -> Iterator[TaskStep]:
    """A step for every wheel, since a wheel that was not turned may start at another value next time."""
    for index, wheel in enumerate(wheels(screen)):
        number = _WHEEL_VALUE.match(value := tidy(wheel.value))
        yield TaskStep(action=Action.SET_PICKER, value=number[0] if number else value, wheel=index)


def _tap(screen: Screen, step: Step, arguments: dict[str, Any], opens: str) -> TaskStep:
    if opens and step.target_type == "Icon":  # which page holds the icon differs from phone to phone
        return _opening("", opens)
    hit = under(screen, (step.x, step.y)) if step.x is not None and step.y is not None else None
    if hit and on_keyboard(screen, hit) and not arguments.get("text"):
        return _typing(_KEYS.get(hit.text.lower(), hit.text if len(hit.text) == 1 else ""))
    if (arguments.get("hold_seconds") or 0) >= _LONG_PRESS_SECONDS:
        return TaskStep.model_validate({"gesture": {"value": "long_press", **_target(screen, step, arguments, "on")}})
    return TaskStep.model_validate({"tap": _target(screen, step, arguments, "value")})


def _drag(before: Screen, after: Screen, step: Step, at_home: bool) -> TaskStep:
    x, y, to_x, to_y = step.path
    sideways, width = abs(to_x - x) > abs(to_y - y), before.bounds.width
    name, more = "", {}
    if x <= _EDGE_POINTS and sideways:
        name = "edge_back"
    elif y <= _EDGE_POINTS:
        name = "control_centre" if x > width * 2 / 3 else "notification_centre"
    elif y >= before.bounds.height - _EDGE_POINTS:
        return TaskStep(action=Action.HOME)
    elif at_home and to_y > y and not sideways and after.of_type("Keyboard"):
        name = "spotlight"
    elif sideways and (hit := under(before, (x, y))) and (hit.type == "Cell" or before.within(hit, "Cell")):
        if step.target_type == "Slider":
            raise _Unnamed("no step of a solution moves a slider")
        name, more = "swipe_row_left" if to_x < x else "swipe_row_right", _naming(before, hit, "on")
    if name:
        return TaskStep.model_validate({"gesture": {"value": name, **more}})
    across, down = "left" if to_x < x else "right", "down" if to_y < y else "up"
    return TaskStep(action=Action.SWIPE, value=across if sideways else down)


def _target(screen: Screen, step: Step, arguments: dict[str, Any], key: str) -> dict[str, Any]:
    """The options that name what a step aimed at. `key` takes the text."""
    if arguments.get("text") and not arguments.get("id"):  # it scrolled to its target, so the frame may not show that
        narrowing = {name: arguments[name] for name in ("element", "nth", "match", "within") if arguments.get(name)}
        return {key: arguments["text"], "or": arguments.get("alternatives", ()), **narrowing}
    if step.x is not None and step.y is not None and (hit := under(screen, (step.x, step.y))):
        return _naming(screen, hit, key)
    if step.target:  # such as the button of an alert that is not in the tree
        return {key: step.target}
    raise _Unnamed("nothing with a name is at that point")


def _naming(screen: Screen, element: Element, key: str) -> dict[str, Any]:
    """The fewest options that lead to this element and no other."""
    row = screen.within(element, "Cell")
    row_text = tidy(row.label or next((e.label for e in screen.descendants(row) if e.label), "")) if row else ""
    # The start of a label such as "Wi-Fi, Home" is the part that stays the same.
    texts = dict.fromkeys(tidy(text) for text in (element.text.partition(", ")[0], element.text))
    options: list[dict[str, Any]] = [{}, {"element": element.type}, *[{"within": row_text}] * bool(row_text)]
    ways = [(text, option, False) for option in options for text in texts]
    for text, option, may_count in [*ways, *((text, option, True) for text, option, _ in ways[::-1])]:
        _, found = target_of(TaskStep(action=Action.TAP, value=text or "?", **option)).best(screen, screen.shown)
        places = [n for n, each in enumerate(found, 1) if _is_same_control(screen, each, element)]
        if places and (len(found) == 1 or may_count):
            return {key: text, **option, "nth": places[0]}
    raise _Unnamed(f"no text tells {element} from the rest of the screen")


def _is_same_control(screen: Screen, found: Element, hit: Element) -> bool:
    """Whether a tap on `found` does what the tap on `hit` did."""
    if hit.is_control and found.is_control and found.number != hit.number:
        return math.dist(found.rect.centre, hit.rect.centre) < 1
    return found.number == hit.number or found in screen.ancestors(hit)
