"""The rows that pages are made of. A row knows its height, and builds its nodes only when it is near the screen."""

from collections.abc import Callable
from dataclasses import dataclass

from phoneshell_pipeline.simulator import controls
from phoneshell_pipeline.simulator.controls import Button, Wheel, symbol, text
from phoneshell_pipeline.simulator.lettering import line_height, wrap
from phoneshell_pipeline.simulator.node import Action, Area, Box, Input, Node, Ref

ROW = 53


@dataclass(slots=True)
class Row:
    height: int
    build: Callable[[Area], Node]
    card: bool = True
    """Has a background and a rule, unlike a heading."""
    item: object = None
    """The record it shows, which keeps a swiped row open while the list changes."""
    delete: Action | None = None
    """What the Delete button behind the row does."""
    input: Input | None = None
    delete_label: str = "Delete"
    heading: bool = False

    def deletable(self, item: object, delete: Action, label: str = "Delete") -> "Row":
        self.item, self.delete, self.delete_label = item, delete, label
        return self


def gap(height: int = 24) -> Row:
    return Row(height, lambda rect: Node("Other", rect), card=False)


def paragraph(words: str, size: int = 17, colour: str = "text", *, bold: bool = False, centre: bool = False) -> Row:
    def build(rect: Area) -> Node:
        x = rect.centre[0] if centre else rect.x + 16
        return text(words, x, rect.y + 8, size, colour, bold=bold, room=330, lines=True, align=centre / 2)

    return Row(len(wrap(words, size, 330, bold)) * line_height(size) + 16, build, card=False)


def header(words: str) -> Row:
    def build(rect: Area) -> Node:
        title = text(words, rect.x + 16, rect.y + 18, 16, "faint", bold=True)
        title.traits = "Header"
        return Node("Other", rect, words, children=[title])

    return Row(44, build, card=False, heading=True)


def footer(words: str) -> Row:
    return paragraph(words, 13, "faint")


def cell(
    title: str,
    value: str | None = None,
    tap: Action | None = None,
    *,
    identifier: str | None = None,
    subtitle: str | None = None,
    checked: bool | None = None,
    icon: str | None = None,
    colour: str = "text",
    enabled: bool = True,
    hold: Action | None = None,
) -> Row:
    """A row whose label joins its texts. With an `icon` colour, only the Button inside has it, as in Settings."""

    def build(rect: Area) -> Node:
        label = ", ".join(filter(None, (title, value, subtitle)))
        leads_on = tap is not None and checked is None and colour == "text"
        left, right, top = rect.x + (58 if icon else 16), rect.right - (34 if leads_on else 16), rect.y + 16
        top -= 5 * bool(subtitle)
        parts = [text(value, right, top, colour="faint", align=1, room=210)] if value else []
        room = (parts[0].rect.x - 8 if parts else right) - left
        parts.insert(0, text(title, left, top, colour=colour if enabled else "faint", bold=bool(subtitle), room=room))
        if subtitle:
            parts.append(text(subtitle, left, top + 24, 15, "faint", room=right - left))
        if value or icon:
            parts = [Node("Button", rect, label, None, identifier, parts, "StaticText, Button", enabled=enabled)]
        end = Area(rect.right - 32, rect.centre[1] - 10, 20, 20)
        if checked:
            parts.append(Button("checkmark", tap, "check", "checkmark", "tint", None).at(end))
        elif leads_on:
            parts.append(Node("Image", end, None, None, "chevron.forward", ink=symbol("chevron", end, "faint")))
        node = Node("Cell", rect, children=parts, enabled=enabled, tap=tap if enabled else None, hold=hold)
        if icon:
            node.ink = [Box(Area(rect.x + 16, rect.centre[1] - 15, 30, 30), icon, 8)]
        else:
            node.label, node.identifier = label, identifier
            node.traits = "Selected, Button" if checked else "Button" if tap else ""
        return node

    return Row(68 if subtitle else ROW, build)


def toggle(title: str, ref: Ref, identifier: str | None = None) -> Row:
    """A row-wide labelled Switch around the real one. As on a phone, only the inner one takes a tap."""

    def build(rect: Area) -> Node:
        knob, words = controls.switch(ref, rect), text(title, rect.x + 16, rect.y + 16, room=rect.width - 100)
        parts = [Node("Button", words.rect, title, None, identifier, traits="StaticText, Button", ink=words.ink), knob]
        wide = Area(rect.x + 16, knob.rect.y, rect.width - 32, knob.rect.height)
        outer = Node("Switch", wide, title, knob.value, identifier, parts, "ToggleButton, StaticText, Button")
        return Node("Cell", rect, identifier=identifier, children=[outer])

    return Row(ROW, build)


def entry(source: Input, title: str | None = None) -> Row:
    def build(rect: Area) -> Node:
        parts = [text(title, rect.x + 16, rect.y + 16)] if title else []
        left = parts[0].rect.right + 16 if parts else rect.x + 16
        parts.append(controls.field(source, Area(left, rect.y + 6, rect.right - 48 - left, ROW - 12)))
        if source.ref.get():
            clear = Button("Clear text", lambda: source.ref.set(""), "close", colour="faint", fill=None)
            parts.append(clear.at(Area(rect.right - 42, rect.y + 12, 28, 28)))
        return Node("Cell", rect, children=parts)

    return Row(ROW, build, input=source)


def slider(label: str, ref: Ref, steps: int) -> Row:
    def build(rect: Area) -> Node:
        track = Area(rect.x + 30, rect.y + 10, rect.width - 60, 34)
        return Node("Cell", rect, children=[controls.slider(ref, track, label, steps)])

    return Row(ROW, build)


def picker(*wheels: Wheel) -> Row:
    def build(rect: Area) -> Node:
        wide = 312 // len(wheels)
        left = rect.centre[0] - 156
        parts = [wheel.at(Area(left + wide * i, rect.y, wide, rect.height)) for i, wheel in enumerate(wheels)]
        band = Box(Area(left - 12, rect.centre[1] - 17, 336, 34), "control", 17)
        return Node("Picker", rect, children=parts, ink=[band])

    return Row(216, build, card=False)


def button_pair(left: Button, right: Button) -> Row:
    """Two round buttons at the edges."""

    def build(rect: Area) -> Node:
        places = (Area(rect.x + 16, rect.y + 10, 84, 84), Area(rect.right - 100, rect.y + 10, 84, 84))
        return Node("Other", rect, children=[left.at(places[0]), right.at(places[1])])

    return Row(104, build, card=False)
