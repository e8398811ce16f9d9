"""What lies over an app in a window of its own: the keyboard, alerts, menus and the status bar."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from phoneshell_pipeline.simulator.controls import Button, centred, select, symbol, text
from phoneshell_pipeline.simulator.node import HEIGHT, SCREEN, WIDTH, Action, Area, Box, Dim, Mark, Node, window
from phoneshell_pipeline.simulator.page import KEYBOARD_TOP

BATTERY_PERCENT = 82
BANNER = Area(8, 56, 386, 68)


@dataclass
class Keyboard:
    shifted: bool = False
    numbers: bool = False

    def window(self, return_key: str, send: Callable[[str], object]) -> Node:
        def key(kind: str, label: str, rect: Area, tap: Action, face: str | None = None, icon: str = "") -> Node:
            ink: list[Mark] = [Box(rect, "card", 7)]
            ink += symbol(icon, rect) if icon else [centred(face or label, rect, 22 if len(label) == 1 else 15)]
            return Node(kind, rect, label, traits="KeyboardKey", ink=ink, tap=tap)

        def press(character: str) -> None:
            self.shifted = False
            send(character)

        keys, top = [], KEYBOARD_TOP + 16
        lines = ("1234567890", '-/:;()$&@"', ".,?!'") if self.numbers else ("qwertyuiop", "asdfghjkl", "zxcvbnm")
        for number, line in enumerate(lines):
            left = (WIDTH - 39 * len(line)) // 2 + 3
            for index, character in enumerate(line.upper() if self.shifted else line):
                place = Area(left + 39 * index, top + 54 * number, 33, 44)
                keys.append(key("Key", character, place, partial(press, character)))
        shift = key("Button", "shift", Area(9, top + 108, 45, 44), partial(self._flip, "shifted"), icon="up")
        plane, face = ("letters", "ABC") if self.numbers else ("numbers", "123")
        keys += [
            select(shift, self.shifted),
            key("Key", "delete", Area(348, top + 108, 45, 44), partial(send, "\b"), icon="delete"),
            key("Key", plane, Area(9, top + 162, 90, 44), partial(self._flip, "numbers"), face),
            key("Key", "space", Area(105, top + 162, 192, 44), partial(send, " ")),
            key("Button", return_key, Area(303, top + 162, 90, 44), partial(send, "\n")),
        ]
        keys[-1].identifier = return_key.capitalize()
        rect = Area(0, KEYBOARD_TOP, WIDTH, HEIGHT - KEYBOARD_TOP)
        ink = [Box(rect, "keyboard", 24, (True, True, False, False))]
        return window(Node("Keyboard", rect, children=[Node("Other", rect, children=keys)], ink=ink, solid=True))

    def _flip(self, name: str) -> None:
        setattr(self, name, not getattr(self, name))


@dataclass(frozen=True)
class Dialog:
    """An Alert, an action Sheet, or a Menu. The alert routes see the first two."""

    kind: str
    buttons: Sequence[tuple[str, Action | None]]
    title: str = ""
    message: str = ""

    def window(self, close: Action, system: bool = False) -> Node:
        def choose(action: Action | None) -> None:
            close()
            if action:
                action()

        lines = [(words, size) for words, size in ((self.title, 17), (self.message, 15)) if words]
        heights = [text(words, 0, 0, size, bold=size == 17, room=270, lines=True).rect.height for words, size in lines]
        head = sum(heights) + 6 * len(heights) + (28 if lines else 16)
        height = head + 56 * len(self.buttons) + 8
        rect = Area(41, HEIGHT - 40 - height if self.kind == "Sheet" else (HEIGHT - height) // 2, 320, height)
        texts, y = [], rect.y + 20
        for words, size in lines:
            texts.append(text(words, 66, y, size, bold=size == 17, room=270, lines=True))
            y = texts[-1].rect.bottom + 6
        buttons = []
        for index, (label, action) in enumerate(self.buttons):
            button = Button(label, partial(choose, action), colour="red" if label.startswith("Delete") else "text")
            buttons.append(button.at(Area(57, rect.y + head + 56 * index, 288, 48)))
            if system:
                buttons[-1].children = [Node("Button", buttons[-1].rect, label, traits="Button")]
        parts = [
            Node("ScrollView", rect._replace(height=head), children=texts),
            Node("ScrollView", Area(41, rect.y + head, 320, height - head), children=buttons),
        ]
        kind = "Other" if self.kind == "Menu" else self.kind
        box = Node(kind, rect, self.title or None, children=parts, ink=[Box(rect, "card", 30)], solid=True)
        if system:
            box.value = f"{self.title}#{self.message}"
        shade = Node("Other", SCREEN, solid=True, tap=None if self.kind == "Alert" else close)
        return window(shade, box, ink=[Dim()])


def banner() -> Node:
    words = [text("Reminders", 30, 68, 15, bold=True), text("Water the plants", 30, 90, 15)]
    ink = [Box(BANNER, "control", 24)]
    return window(Node("Other", BANNER, identifier="NotificationShortLookView", children=words, ink=ink))


def status_bar(time: str, colour: str) -> Node:
    def item(label: str, value: str, rect: Area, *ink: Mark) -> Node:
        return Node("Other", rect, label, value, ink=ink)

    clock = text(time.split()[0], 74, 22, colour=colour, bold=True, align=0.5)
    clock.label = clock.value = time
    bars = [Box(Area(292 + 5 * step, 35 - 3 * step, 3, 4 + 3 * step), colour) for step in range(4)]
    battery = Area(339, 26, 28, 13)
    items = [
        clock,
        item("Cellular", "4 of 4 bars", Area(288, 26, 20, 13), *bars),
        item(f"{BATTERY_PERCENT}% battery power", "Charging", battery, Box(battery, colour, 4)),
    ]
    ink = [Box(Area(138, 14, 126, 37), "000000", 18), Box(Area(129, 861, 144, 5), colour)]
    return Node("StatusBar", Area(0, 0, WIDTH, 54), children=items, ink=ink)
