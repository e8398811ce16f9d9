"""Typing. A tap moves the caret, and the phone accepts keys even with no field, so the result is always read back."""

from contextlib import suppress

from phoneshell_pipeline.device.phone import ActionFailed, ActionResult, Phone
from phoneshell_pipeline.device.targets import Point, clear_area
from phoneshell_pipeline.screen import Element, Screen, fold, matches

_CLEAR_BUTTON_POINTS = 40
_MARGIN_POINTS = 12
_QUOTED_CHARACTERS = 200


def type_text(phone: Phone, text: str, field: tuple[Element, Point] | None, submit: bool, clear: bool) -> ActionResult:
    """Type into the focused field. If `field` is given, first tap it at the end of its text."""
    effects, note = [], ""
    target, point = field or (None, None)
    if target and point:
        effects.append(phone.tap(_after_the_text(phone.screen(), target, point) if target.entered else point))
    if clear:
        effects += _clear(phone)
    if text:
        before = [e.entered for e in _fields(phone.glance())]
        effects.append(phone.keys(text))
        # Typing over a selection of the same text changes nothing.
        if not effects[-1].changed and not _is_being_edited(phone.screen(), text):
            raise ActionFailed("no field took the text; tap a field first")
        note = _surprise(_fields(phone.glance()), before, text, clear) if text.strip() else ""
    if submit:
        effects.append(phone.keys("\n"))
    return ActionResult(any(e.changed for e in effects), note, target, point, all(e.confirmed for e in effects))


def _fields(screen: Screen) -> list[Element]:
    return [element for element in screen.shown if element.is_field]


def _is_being_edited(screen: Screen, text: str) -> bool:
    return bool(screen.of_type("Keyboard")) and any(matches(text, field.value) for field in _fields(screen))


def _after_the_text(screen: Screen, field: Element, point: Point) -> Point:
    area = clear_area(screen, field)
    if not (box := area and field.rect.clip(area)):
        return point
    x = max(point[0], box.right - _CLEAR_BUTTON_POINTS)
    return x, max(point[1], box.bottom - _MARGIN_POINTS) if field.type == "TextView" else point[1]


def _clear(phone: Phone) -> list[ActionResult]:
    """Empty the focused field, or raise `ActionFailed`."""
    effects: list[ActionResult] = []
    if not _still_held(phone):
        return effects
    with suppress(ActionFailed):  # it refuses a field whose value is not plain text
        effects.append(phone.act(lambda driver: driver.clear_field()))
    if left := _still_held(phone):
        effects.append(phone.keys("\b\x7f" * len(left)))  # delete on both sides of the caret
        if left := _still_held(phone):
            raise ActionFailed(f'the field could not be cleared; it reads "{left[:_QUOTED_CHARACTERS]}"')
    return effects


def _still_held(phone: Phone) -> str:
    """The text of the focused field. If the phone names no such field, that of the only one under a keyboard."""
    fields = _fields(phone.screen())
    if fields and not any(field.entered for field in fields):
        return ""
    if (text := phone.ask(lambda driver: driver.focused_text())) is None:
        return fields[0].entered if len(fields) == 1 and phone.screen().of_type("Keyboard") else ""
    # An empty field gives its placeholder, or its label.
    return "" if any(text in (e.placeholder, e.label) for e in fields if not e.entered) else text


def _surprise(fields: list[Element], before: list[str], text: str, alone: bool) -> str:
    """A note if no field ends with the text or, with `alone`, equals it. A field may reformat what is typed."""
    if any(field.type == "SecureTextField" for field in fields):
        return ""
    holders = [field.value for field in fields if matches(text, field.value)]
    holders = [value for value in holders if value not in before] or holders
    if not holders:
        return "no field shows exactly what was typed"
    if any(fold(value) == fold(text) if alone else fold(value).endswith(fold(text)) for value in holders):
        return ""
    return f'the field reads "{holders[0][:_QUOTED_CHARACTERS]}"'
