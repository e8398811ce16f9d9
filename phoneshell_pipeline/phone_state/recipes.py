"""Playing a probe's `add`, `delete` and `restore` steps on one row. The caller reads the result back."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from phoneshell_pipeline.device import ActionFailed, Phone, perform, verbs
from phoneshell_pipeline.device.driver import Refused
from phoneshell_pipeline.device.gestures import gesture
from phoneshell_pipeline.device.steps import target_of
from phoneshell_pipeline.device.targets import Point, aim, clear_area, row_parts
from phoneshell_pipeline.phone_state.undo_plan import ROW
from phoneshell_pipeline.probes import Probe, Row, Seen, agrees
from phoneshell_pipeline.probes.probe import PLACEHOLDER
from phoneshell_pipeline.probes.rows import time_of_day
from phoneshell_pipeline.screen import Element, Screen, search
from phoneshell_pipeline.tasks import Action, TaskStep

Look = Callable[[Screen], list[Seen]]
"""Reads the rows of a screen."""

_MAX_DRAGS = 400


def play(phone: Phone, steps: Sequence[TaskStep], values: Row, element: Element | None = None) -> None:
    """`{field}` is filled from `values`, and a step whose fields are all empty is left out. `{row}` is `element`."""
    for step in steps:
        if element and ROW in (step.value, step.on, step.within):
            _touch(phone, step, element)
            continue
        filled = step.filled(lambda text: _fill(text, values, phone))
        if step.value and not filled.value.strip():
            continue
        if step.action is Action.SET_PICKER and element and element.type == "Slider":
            _slide(phone, element, filled.value)
        else:
            perform(phone, [filled])


def restore(phone: Phone, probe: Probe, look: Look, now: Row, wanted: Row) -> None:
    """One move from a row as it is toward the row as it was."""

    def suits(patterns: Row, row: Row) -> bool:
        return all(search(pattern, row.get(name, "")) for name, pattern in patterns.items())

    for move in probe.restore:
        if suits(move.row, now) and suits(move.to, wanted):
            return play(phone, move.steps, wanted, find(phone, look, now))
    raise ActionFailed("the probe has no steps that put it back")


def find(phone: Phone, look: Look, row: Row) -> Element:
    """Scroll until the last matching row is clear of the bars. It looks up first, since a read ends at the bottom."""
    ways = ["up", "down"]
    for _ in range(_MAX_DRAGS):
        screen = phone.screen()
        if not (found := [seen.element for seen in look(screen) if agrees(seen.row, row)]):
            if not ways:
                break
            if not verbs.scroll(phone, ways[0], 0.5):
                ways.pop(0)
            continue
        # Off screen, only the cell has a true box.
        box = (screen.within(found[-1], "Cell") or found[-1]).rect
        clear = clear_area(screen, found[-1]) or screen.bounds
        if clear.y <= box.y and box.bottom <= clear.bottom:
            return found[-1]
        away = box.centre[1] - clear.centre[1]
        if not verbs.scroll(phone, "down" if away > 0 else "up", min(0.6, 0.7 * abs(away) / clear.height)):
            return found[-1]
    raise ActionFailed("the row is not on the page")


def _touch(phone: Phone, step: TaskStep, row: Element) -> None:
    screen = phone.screen()
    if step.within == ROW:
        # An earlier step may have changed the tree, so the row is the one of its kind that stands where it stood.
        same = [e for e in screen.of_type(row.type) if e.rect.holds(*row.rect.centre) and e.label == row.label]
        inside = [part for element in same for part in row_parts(screen, element)]
        parts = replace(target_of(step), within="").best(screen, inside)[1][step.nth - 1 :]
    else:
        parts = [e for e in (row, *screen.descendants(row)) if e.type.lower() == (step.element or row.type).lower()]
    point: Point | None = next((aim(screen, part) for part in parts), None)
    if not point:
        raise ActionFailed(f'"{step}": the row cannot be reached')
    if not (gesture(phone, step.value, point) if step.action is Action.GESTURE else phone.tap(point)).changed:
        raise ActionFailed(f'"{step}": nothing happened')


def _fill(template: str, values: Row, phone: Phone) -> str:
    def value(found: re.Match[str]) -> str:
        text, part = values.get(found[1], ""), found[2]
        if not part:
            return text
        if part not in ("hour", "minute", "period"):  # a unit, as in "1 hr, 30 min"
            return amount[1] if (amount := re.search(rf"(\d+) {part}", text)) else "0"
        if not (time := re.fullmatch(r"(\d+):(\d+) ([AP]M)", time_of_day(text))):
            raise ActionFailed(f'"{text}" is not a time of day')
        hour, minute, period = time.groups()
        if len(verbs.wheels(phone.screen())) == 2:  # a 24-hour clock
            hour, period = str(int(hour) % 12 + 12 * (period == "PM")), ""
        return {"hour": hour, "minute": minute, "period": period}[part]

    return PLACEHOLDER.sub(value, template)


def _slide(phone: Phone, slider: Element, value: str) -> None:
    if not (percent := re.match(r"\d+", value)):
        raise ActionFailed(f'"{value}" is not a place on a slider')
    try:
        verbs.set_value(phone, slider, str(int(percent[0]) / 100))
    except Refused as refusal:
        raise ActionFailed(f"the slider would not move ({refusal.detail})") from None
