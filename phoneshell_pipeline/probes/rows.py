"""Reading rows from one screen."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from phoneshell_pipeline.probes.probe import Field, Reader
from phoneshell_pipeline.screen import Element, Screen, search, tidy

Row = dict[str, str]

_TIME = re.compile(r"(\d{1,2})[:.](\d\d)(?:,? ?([ap])\.?m\.?)?", re.I)


class Seen(NamedTuple):
    """A row, and the element that shows it."""

    row: Row
    element: Element


def time_of_day(text: str) -> str:
    """`7:30 PM` for `19:30` and `7:30PM` alike. Any other text stays as it is."""
    if not (found := _TIME.fullmatch(tidy(text))):
        return text
    hour = int(found[1])
    period = (found[3] or ("p" if hour >= 12 else "a")).upper()
    return f"{hour % 12 or 12}:{found[2]} {period}M"


def line(screen: Screen, element: Element) -> str:
    """`Wi-Fi, Home`, whether iOS gives that as a label and a value, as one label, or on a button inside the row."""
    if element.type == "Application":
        return "\n".join(line(screen, part) for part in screen.shown[1:] if part.label or part.value)
    return ", ".join(dict.fromkeys(filter(None, (_label(screen, element), _value(element)))))


def shows(screen: Screen, pattern: str) -> bool:
    return any(element.label and search(pattern, tidy(element.label)) for element in screen.shown[1:])


def read_rows(reader: Reader, screen: Screen, among: Iterable[Element]) -> list[Seen]:
    """The rows that these elements show, in the tree's order."""
    if (reader.title and not search(reader.title, tidy(screen.title))) or (
        reader.beside and not shows(screen, reader.beside)
    ):
        return []
    found = []
    for element in among:
        if element.type != reader.element or not _is_named(element, reader.named):
            continue
        if reader.holds and not any(_is_named(part, reader.holds) for part in screen.descendants(element)):
            continue
        if reader.selected is not None and screen.is_selected(element) != reader.selected:
            continue
        row = {}
        for name, field in reader.fields.items():
            if (text := _read(field, screen, element)) is None:
                break
            row[name] = text
        else:
            found.append(Seen(row, element))
    return found


def _is_named(element: Element, pattern: str) -> bool:
    return not pattern or bool(search(pattern, tidy(element.name)))


def _label(screen: Screen, element: Element) -> str:
    return tidy(element.label or next((part.label for part in screen.descendants(element) if part.label), ""))


def _value(element: Element) -> str:
    if element.is_field and element.value == element.placeholder:
        return ""
    return "\n".join(filter(None, map(tidy, element.value.splitlines())))


def _read(field: Field, screen: Screen, row: Element) -> str | None:
    if field.always:
        return field.always
    parts = [row]
    if field.element:
        inside = screen.content if field.anywhere else screen.descendants(row)
        parts = [part for part in inside if part.type in field.element and _is_named(part, field.named)]
    if field.nth:
        parts = parts[field.nth - 1 : field.nth] if field.nth > 0 else parts[::-1][-field.nth - 1 : -field.nth]
    texts = (text for part in parts if (text := _extract(field, screen, part)))
    found = ", ".join(texts) if field.every else next(texts, "")
    return found or (_read(field.otherwise, screen, row) if field.otherwise else field.default)


def _extract(field: Field, screen: Screen, element: Element) -> str:
    match field.read:
        case "line":
            text = line(screen, element)
        case "label":
            text = _label(screen, element)
        case "value":
            text = _value(element)
        case "title":
            text = tidy(screen.title)
    if field.pattern:
        found = search(field.pattern, text)
        text = (found[1 if found.re.groups else 0] or "") if found else ""
    if field.values:
        return next((name for name, pattern in field.values.items() if search(pattern, text)), "")
    return time_of_day(text) if field.time else text
