"""Single controls, each placed at a rectangle."""

from collections.abc import Sequence
from dataclasses import dataclass

from phoneshell_pipeline.simulator.lettering import fit, line_height, width, wrap
from phoneshell_pipeline.simulator.node import Action, Area, Box, Drag, Input, Line, Mark, Node, Ref, Text
from phoneshell_pipeline.simulator.profiles import WheelInput

WHEEL_ROW = 32
# Icons as strokes around the centre of their button.
SYMBOLS: dict[str, tuple[tuple[tuple[int, int], ...], ...]] = {
    "back": (((4, -9), (-5, 0), (4, 9)),),
    "chevron": (((-3, -5), (2, 0), (-3, 5)),),
    "plus": (((-9, 0), (9, 0)), ((0, -9), (0, 9))),
    "close": (((-6, -6), (6, 6)), ((-6, 6), (6, -6))),
    "check": (((-7, 0), (-2, 6), (7, -7)),),
    "up": (((0, 8), (0, -8)), ((-6, -2), (0, -8), (6, -2))),
    "compose": (((1, -8), (-8, -8), (-8, 8), (8, 8), (8, -1)), ((-1, 1), (9, -9))),
    "tabs": (((-9, -4), (4, -4), (4, 9), (-9, 9), (-9, -4)), ((-4, -4), (-4, -9), (9, -9), (9, 4), (4, 4))),
    "more": (((-9, 0), (-7, 0)), ((-1, 0), (1, 0)), ((7, 0), (9, 0))),
    "menu": (((-8, -4), (8, -4)), ((-8, 4), (2, 4))),
    "refresh": (((6, 2), (3, 7), (-4, 6), (-7, 0), (-3, -6), (5, -5)), ((1, -9), (5, -5), (1, -1))),
    "delete": (((-10, 0), (-4, -7), (10, -7), (10, 7), (-4, 7), (-10, 0)),),
}


def symbol(name: str, rect: Area, colour: str = "text") -> list[Mark]:
    x, y = rect.centre
    return [Line(tuple((x + dx, y + dy) for dx, dy in stroke), colour) for stroke in SYMBOLS[name]]


def centred(words: str, rect: Area, size: int = 17, colour: str = "text", bold: bool = False) -> Text:
    shown, (x, y) = fit(words, size, rect.width, bold), rect.centre
    return Text(x - width(shown, size, bold) // 2, y - line_height(size) // 2, shown, size, colour, bold)


def text(
    words: str,
    x: int,
    y: int,
    size: int = 17,
    colour: str = "text",
    *,
    bold: bool = False,
    align: float = 0,
    room: int = 370,
    lines: bool = False,
    identifier: str | None = None,
) -> Node:
    """Text whose top is at `y`. With `align` 0 it starts at `x`, with 0.5 it is centred there, with 1 it ends there."""
    shown = wrap(words, size, room, bold) if lines else (fit(words, size, room, bold),)
    step, wide = line_height(size), max(width(line, size, bold) for line in shown)
    left = x - round(wide * align)
    ink = [Text(left, y + step * index, line, size, colour, bold) for index, line in enumerate(shown)]
    rect = Area(left, y, wide, step * len(shown))
    return Node("StaticText", rect, words, words, identifier, traits="StaticText", ink=ink)


@dataclass(frozen=True)
class Button:
    label: str
    tap: Action | None
    """None greys the button out."""
    icon: str | None = None
    identifier: str | None = None
    colour: str = "text"
    fill: str | None = "control"

    @property
    def width(self) -> int:
        return 44 if self.icon else width(self.label, 17) + 28

    def at(self, rect: Area, size: int = 17) -> Node:
        colour = self.colour if self.tap else "faint"
        ink: list[Mark] = [Box(rect, self.fill, rect.height // 2)] if self.fill else []
        ink += symbol(self.icon, rect, colour) if self.icon else [centred(self.label, rect, size, colour)]
        traits = "Button" if self.tap else "NotEnabled, Button"
        node = Node("Button", rect, self.label, None, self.identifier, traits=traits, ink=ink, tap=self.tap)
        node.enabled, node.solid = self.tap is not None, True
        return node


def select(node: Node, selected: bool) -> Node:
    if selected:
        node.value, node.traits = "1", f"Selected, {node.traits}"
    return node


def scroll_bar(rect: Area, pages: int = 1, share: float = 0) -> Node:
    label = f"{'Vertical' if rect.height > rect.width else 'Horizontal'} scroll bar, {pages} page{'s' * (pages > 1)}"
    return Node("Other", rect, label, f"{share:.0%}", traits="Adjustable")


def switch(ref: Ref, row: Area, label: str | None = None) -> Node:
    """A switch at the right end of a row."""
    rect, on = Area(row.right - 79, row.centre[1] - 14, 63, 28), ref.get()
    knob = Area(rect.x + (24 if on else 2), rect.y + 2, 37, 24)
    ink = [Box(rect, "green" if on else "rule", 14), Box(knob, "white", 12)]
    return Node("Switch", rect, label, "1" if on else "0", traits="ToggleButton, Button", ink=ink, tap=ref.flip)


def field(source: Input, rect: Area, fill: str | None = None) -> Node:
    """A one-line text field. An empty one gives its placeholder as its value."""
    typed, inset = source.ref.get(), 16 if fill else 0
    shown = fit(typed or source.placeholder, 17, rect.width - 2 * inset)
    ink: list[Mark] = [Box(rect, fill, rect.height // 2)] if fill else []
    ink.append(Text(rect.x + inset, rect.centre[1] - 11, shown, 17, "text" if typed else "faint", False))
    value = typed or source.placeholder or None
    traits = "SearchField" if source.type == "SearchField" else ""
    return Node(source.type, rect, source.label or "", value, source.identifier, traits=traits, ink=ink, input=source)


def slider(ref: Ref, rect: Area, label: str, steps: int) -> Node:
    def move(share: float) -> bool:
        ref.set(round(min(max(share, 0), 1) * steps) / steps)
        return True

    def adjust(value: str) -> bool:
        try:
            return 0 <= float(value) <= 1 and move(float(value))
        except ValueError:
            return False

    def drag(finger: Drag) -> bool:
        return not finger.vertical and move((finger.x + finger.dx - rect.x) / rect.width)

    filled, y = round(rect.width * ref.get()), rect.centre[1]
    ink = [
        Box(Area(rect.x, y - 2, rect.width, 5), "rule"),
        Box(Area(rect.x, y - 2, filled, 5), "blue"),
        Box(Area(rect.x + filled - 13, y - 13, 26, 26), "control", 13),
    ]
    return Node("Slider", rect, label, f"{ref.get():.0%}", traits="Adjustable", ink=ink, drag=drag, adjust=adjust)


@dataclass(frozen=True)
class Wheel:
    ref: Ref
    """Holds the index of the chosen value."""
    values: Sequence[str]
    wraps: bool = False
    shows_unit: bool = False
    takes: WheelInput = WheelInput.NUMBER

    def _index(self, rows_away: int) -> int:
        index: int = self.ref.get() + rows_away
        return index % len(self.values) if self.wraps else index

    def _turn(self, rows: int) -> bool:
        self.ref.set(min(max(self._index(rows), 0), len(self.values) - 1))
        return True

    def _adjust(self, wanted: str) -> bool:
        if self.takes is WheelInput.NOTHING:
            return True
        for index, value in enumerate(self.values):
            bare = value.split()[0]
            if wanted == value or (self.takes is WheelInput.NUMBER and wanted in (bare, bare.removeprefix("0") or "0")):
                self.ref.set(index)
                return True
        return False

    def at(self, rect: Area) -> Node:
        middle, ink = rect.centre[1], []
        for away in range(-2, 3):
            if 0 <= (index := self._index(away)) < len(self.values):
                shown = self.values[index] if self.shows_unit and not away else self.values[index].split()[0]
                row = Area(rect.x, middle - 16 + away * WHEEL_ROW, rect.width, WHEEL_ROW)
                ink.append(centred(shown, row, 18 if away else 22, "faint" if away else "text"))
        node = Node("PickerWheel", rect, value=self.values[self.ref.get()], traits="Adjustable", ink=ink)
        node.tap_at = lambda _, y: self._turn(round((y - middle) / WHEEL_ROW))
        node.drag = lambda finger: self._turn(round(-(finger.dy + finger.glide) / WHEEL_ROW))
        node.adjust = self._adjust
        return node
