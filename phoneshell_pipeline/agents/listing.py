"""A screen as the compact numbered list that agents see."""

import re

from phoneshell_pipeline.agents.pictures import Units
from phoneshell_pipeline.device import LiveFrame
from phoneshell_pipeline.device.targets import aim, clear_area, on_keyboard
from phoneshell_pipeline.screen import Element, Screen, fold, tidy

_MAX_TEXT = 1000
MAX_ELEMENTS = 200
_PICTURE_POINTS = 64  # anything smaller is an icon
_LISTS = ("Table", "CollectionView")


def listed(screen: Screen) -> list[Element]:
    """The elements that can be read or touched, in reading order. An element's id is its position, from 1."""
    kept: dict[int, Element] = {}
    for element in screen.shown:
        silent = not (element.label or element.value or element.is_control or _is_a_picture(screen, element))
        if silent or not element.depth or element.name == "chevron" or on_keyboard(screen, element):
            continue
        if not element.is_control and element.type not in ("StaticText", "Image", "Other"):
            continue
        if _belongs_off_screen(screen, element):
            continue
        owner = next((kept[e.number] for e in screen.ancestors(element) if e.number in kept), None)
        if owner and owner.is_control and _adds_nothing(element, owner):
            continue
        # A row with no words of its own, or a container that repeats its content.
        if owner and (
            not owner.is_control or not (owner.label or owner.value or (owner.name and owner.type != "Cell"))
        ):
            del kept[owner.number]
        if aim(screen, element):
            kept[element.number] = element
    return sorted(kept.values(), key=lambda element: (element.rect.y // 8, element.rect.x))[:MAX_ELEMENTS]


def _is_a_picture(screen: Screen, element: Element) -> bool:
    """An image with no label may be what the task is about, unless it is an icon or the backdrop of other things."""
    if element.type != "Image" or min(element.rect[2:]) < _PICTURE_POINTS:
        return False
    return not any(
        other.label and other.rect.area < element.rect.area and element.rect.holds(*other.rect.centre)
        for other in screen.shown
    )


def _belongs_off_screen(screen: Screen, element: Element) -> bool:
    """iOS gives the text of a heading that has scrolled away a false box at the top of the list."""
    return any(
        part.rect.area and not part.rect.clip(screen.bounds) and screen.elements[part.parent].type in _LISTS
        for part in screen.ancestors(element)
        if part.parent >= 0
    )


def _adds_nothing(element: Element, owner: Element) -> bool:
    if owner.type == "Switch" and owner.label:  # on iOS 26 its label is a button, which does not toggle it
        return True
    if element.is_control and element.type != owner.type and (element.type, owner.type) != ("Button", "Cell"):
        return False
    off_centre = not element.rect.holds(*owner.rect.centre)
    if element.type == "Button" and off_centre and element.label != owner.label:  # a tap on its row would miss it
        return False
    return bool(owner.text) and (element.type == "Image" or fold(element.label) in fold(f"{owner.label} {owner.value}"))


def describe(frame: LiveFrame, elements: list[Element], units: Units | None = None, first_id: int = 1) -> str:
    screen = frame.screen
    lines = [f"App: {frame.app}. Screen: {units or Units(*screen.bounds[2:])}."]
    if frame.alert:
        lines.append(f"An alert is showing: {tidy(frame.alert)}")
    if screen.of_type("Keyboard"):
        lines.append("The keyboard is up.")
    if ways := _goes_on(screen):
        lines.append(f"The list goes on {' and '.join(ways)}.")
    if len(elements) == MAX_ELEMENTS:
        lines.append(f"Only the first {MAX_ELEMENTS} elements are listed.")
    return "\n".join([*lines, *(f"[{n}] {_line(screen, element)}" for n, element in enumerate(elements, first_id))])


def _goes_on(screen: Screen) -> list[str]:
    """The directions in which the list continues. The scroll bar counts too, as a tree may omit rows out of view."""
    if not (scroller := screen.scroller) or not (area := clear_area(screen, scroller)):
        return []
    above, below = map(bool, screen.overhang or (0, 0))
    if (bar := screen.scroll_bar) and (share := screen.scrolled_share) is not None:
        pages = re.search(r"\d+", bar.label)  # as in "Vertical scroll bar, 2 pages", in any language
        if pages and int(pages[0]) > 1:
            above, below = share > 0, share < 1
    for row in screen.descendants(scroller):
        if row.type == "Cell" and row.rect.area and any(part.text for part in (row, *screen.descendants(row))):
            middle = row.rect.centre[1]
            above, below = above or middle < area.y, below or middle > area.bottom
    return ["above"] * above + ["below"] * below


def named(element: Element) -> str:
    """Such as `Button "Save"`."""
    return f'{"Text" if element.type == "StaticText" else element.type} "{_clipped(element.text)}"'


def _line(screen: Screen, element: Element) -> str:
    parts = [named(element)]
    if element.type in ("Switch", "Toggle"):
        parts.append({True: "on", False: "off", None: ""}[element.is_on])
    elif element.is_field and not element.entered and not _holds_text(screen, element):
        hint = element.placeholder if element.placeholder != element.text else ""
        parts.append(f'empty, with the hint "{_clipped(hint)}"' if hint else "empty")
    elif element.type == "Image" and not (element.label or element.value):
        parts.append("a picture with no description")
    elif element.is_control and screen.is_selected(element):
        parts.append("selected")
    elif element.value and element.value != element.text:
        parts.append(f'= "{_clipped(element.value)}"')
    return " ".join(filter(None, [*parts, "" if element.enabled else "disabled"]))


def _holds_text(screen: Screen, field: Element) -> bool:
    """A read-only text view has no value: its text is in its child elements."""
    return (
        field.type == "TextView"
        and not field.placeholder
        and any(e.label == field.label for e in screen.descendants(field))
    )


def _clipped(text: str) -> str:
    """A line break is written as in JSON, so that each element keeps to one line."""
    text = "\\n".join(map(tidy, text.strip().splitlines()))
    return text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}… (cut short)"
