"""A screen as the compact numbered list that agents see."""

from phoneshell_pipeline.agents.pictures import Units
from phoneshell_pipeline.device import LiveFrame
from phoneshell_pipeline.device.targets import aim, on_keyboard
from phoneshell_pipeline.screen import Element, Screen, fold, tidy

_MAX_TEXT = 1000
_MAX_ELEMENTS = 200


def listed(screen: Screen) -> list[Element]:
    """What can be read or touched, once each, in reading order. An element's id is its place here, from 1."""
    kept: dict[int, Element] = {}
    for element in screen.shown:
        silent = not (element.label or element.value or element.is_control)
        if silent or not element.depth or element.name == "chevron" or on_keyboard(screen, element):
            continue
        if not element.is_control and element.type not in ("StaticText", "Image", "Other"):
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
    return sorted(kept.values(), key=lambda element: (element.rect.y // 8, element.rect.x))[:_MAX_ELEMENTS]


def _adds_nothing(element: Element, owner: Element) -> bool:
    if owner.type == "Switch" and owner.label:  # on iOS 26 it holds its label as a button, which does not toggle it
        return True
    if element.is_control and element.type != owner.type and (element.type, owner.type) != ("Button", "Cell"):
        return False
    off_centre = not element.rect.holds(*owner.rect.centre)
    if element.type == "Button" and off_centre and element.label != owner.label:  # a tap on its row would miss it
        return False
    return bool(owner.text) and (element.type == "Image" or fold(element.label) in fold(f"{owner.label} {owner.value}"))


def describe(frame: LiveFrame, elements: list[Element], units: Units | None = None) -> str:
    screen = frame.screen
    lines = [f"App: {frame.app}. Screen: {units or Units(*screen.bounds[2:])}."]
    if frame.alert:
        lines.append(f"An alert is showing: {tidy(frame.alert)}")
    if screen.of_type("Keyboard"):
        lines.append("The keyboard is up.")
    return "\n".join([*lines, *(f"[{n}] {_line(screen, element)}" for n, element in enumerate(elements, 1))])


def named(element: Element) -> str:
    """Such as `Button "Save"`."""
    return f'{"Text" if element.type == "StaticText" else element.type} "{_clipped(element.text)}"'


def _line(screen: Screen, element: Element) -> str:
    parts = [named(element)]
    if element.type in ("Switch", "Toggle"):
        parts.append({True: "on", False: "off", None: ""}[element.is_on])
    elif element.is_control and screen.is_selected(element):
        parts.append("selected")
    elif element.value and element.value != element.text:
        parts.append(f'= "{_clipped(element.value)}"')
    return " ".join(filter(None, [*parts, "" if element.enabled else "disabled"]))


def _clipped(text: str) -> str:
    text = tidy(text)
    return text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}… (cut short)"
