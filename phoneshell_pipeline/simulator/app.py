"""What all apps share: a stack of pages, keyboard focus, text editing and dialogs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from datetime import datetime, timedelta
from typing import ClassVar, Protocol

from phoneshell_pipeline.simulator.controls import Button
from phoneshell_pipeline.simulator.data import PhoneData
from phoneshell_pipeline.simulator.faults import Faults
from phoneshell_pipeline.simulator.node import Action, Input, Node, Ref, window
from phoneshell_pipeline.simulator.overlays import Dialog, Keyboard
from phoneshell_pipeline.simulator.page import OpenPage, Page, lay_out
from phoneshell_pipeline.simulator.profiles import Profile
from phoneshell_pipeline.simulator.spec import SimulatorSpec

FIRST_MOMENT = datetime(2026, 10, 6, 9, 41)


def moment(seconds: float) -> datetime:
    """The date and time at a reading of the phone's clock."""
    return FIRST_MOMENT + timedelta(seconds=seconds)


def time_of_day(when: datetime, hours: int = 12) -> str:
    if hours == 24:
        return f"{when:%H:%M}"
    return f"{when.hour % 12 or 12}:{when.minute:02} {'AM' if when.hour < 12 else 'PM'}"


def stamp(then: float, now: float, hours: int) -> str:
    """How a list dates a row: by the time today, by the day within a week, and by the date before that."""
    when = moment(then)
    days = (moment(now).date() - when.date()).days
    if days < 2:
        return "Yesterday" if days == 1 else time_of_day(when, hours)
    return f"{when:%A}" if days < 7 else f"{when.month}/{when.day}/{when:%y}"


def ago(seconds: float) -> str:
    for unit, length in (("d", 86400), ("hr", 3600), ("min", 60)):
        if seconds >= length:
            count = int(seconds // length)
            return f"{count} day{'s' * (count > 1)} ago" if unit == "d" else f"{count} {unit} ago"
    return "Just now"


def matches(query: str, *texts: str) -> bool:
    """Whether a search finds all its words."""
    haystack = " ".join(texts).casefold()
    return all(word in haystack for word in query.casefold().split())


class System(Protocol):
    """What an app may ask of the phone."""

    spec: SimulatorSpec
    data: PhoneData
    faults: Faults

    def now(self) -> float: ...
    def launch(self, bundle_id: str) -> bool: ...


class App(ABC):
    """One running app. Terminating it throws this object away, and with it all that is not in the phone's data."""

    bundle_id: ClassVar[str]
    name: ClassVar[str]
    colour: ClassVar[str] = "grey"
    always_dark: ClassVar[bool] = False

    def __init__(self, system: System) -> None:
        self.system = system
        self.stack = [OpenPage(self.first_page)]
        self.dialog: Dialog | None = None
        self.keyboard = Keyboard()
        self.all_selected = False
        self.after_caret = 0
        """How many characters of the focused field follow the caret."""
        self.query = ""

    @abstractmethod
    def first_page(self) -> Page: ...

    @classmethod
    def shown_name(cls, language: str) -> str:
        return cls.name

    @property
    def data(self) -> PhoneData:
        return self.system.data

    @property
    def profile(self) -> Profile:
        return self.system.spec.profile

    @property
    def hours(self) -> int:
        """12 or 24: the clock that times are shown in. The plain 12-hour screens ignore the switch in Settings."""
        spec = self.system.spec
        return 24 if self.data.settings.time_24_hour and (self.profile.follows_24_hour_time or spec.clock == 24) else 12

    @property
    def view(self) -> OpenPage:
        return self.stack[-1]

    def ticks(self) -> Hashable:
        """Changes whenever time alone, within a minute, changes the screen."""
        return None

    def quit(self) -> None:
        while len(self.stack) > 1:
            self.pop()

    def push(self, describe: Callable[[], Page], *, sheet: bool = False, left: Action | None = None) -> None:
        self.blur()
        self.stack.append(OpenPage(describe, sheet or self.view.sheet, left))

    def pop(self) -> None:
        if len(self.stack) > 1 and (left := self.stack.pop().left):
            left()

    def _opens_sheet(self, index: int) -> bool:
        return self.stack[index].sheet and not self.stack[index - 1].sheet

    def swipe_back(self) -> None:
        if not self.dialog and not self._opens_sheet(len(self.stack) - 1):
            self.pop()

    def ask(self, kind: str, *buttons: tuple[str, Action | None], title: str = "", message: str = "") -> None:
        self.dialog = Dialog(kind, buttons, title, message)

    def close_dialog(self) -> None:
        self.dialog = None

    def focus(self, source: Input) -> None:
        was, self.after_caret = self.view.focus, 0
        self.view.focus, self.view.follow_focus, self.all_selected = source, True, False
        if source.focused and not (was and was.ref == source.ref):
            source.focused()

    def blur(self) -> None:
        self.view.focus, self.all_selected = None, False

    def write(self, source: Input, words: str, after_caret: int = 0) -> None:
        source.ref.set(words)
        self.all_selected, self.after_caret = False, after_caret
        if source.changed:
            source.changed()

    def type(self, characters: str) -> None:
        """Keys go to the focused field, and are lost when there is none."""
        for character in characters:
            if not (source := self.view.focus) or self.dialog:
                return
            kept = "" if self.all_selected else source.ref.get()
            caret = max(len(kept) - self.after_caret, 0)
            head, tail = kept[:caret], kept[caret:]
            self.view.follow_focus = True
            if character == "\x7f" and self.profile.tap_places_caret:
                self.write(source, head + tail[1:], len(tail[1:]))
            elif character in "\b\x7f":
                self.write(source, head[:-1] + tail, len(tail))
            elif character in "\r\n" and source.type != "TextView":
                (source.submit or self.blur)()
            else:
                self.write(source, head + character + tail, len(tail))

    def edit_menu(self, source: Input) -> None:
        """The menu that a long press on text brings up."""
        remembered = self.data.remembered

        def select_all() -> None:
            self.all_selected = True
            self.ask("Menu", ("Cut", cut), ("Copy", copy), ("Paste", paste), ("Look Up", None))

        def copy() -> None:
            remembered.clipboard = source.ref.get()

        def cut() -> None:
            copy()
            self.write(source, "")

        def paste() -> None:
            self.write(source, ("" if self.all_selected else source.ref.get()) + remembered.clipboard)

        self.focus(source)
        self.ask("Menu", ("Paste", paste), *([("Select All", select_all)] if source.ref.get() else []))

    def search_bar(self, word: str = "Search", cancel: str = "Cancel") -> list[Button | Input]:
        """A search field for `self.query`, and a way out of the search once it has begun."""

        def leave() -> None:
            self.query = ""
            self.blur()

        def to_top() -> None:
            self.view.scroll = 0

        source = Input(Ref(self, "query"), word, word, type="SearchField", return_key="search", changed=to_top)
        return [source, Button(cancel, leave, "close")] if self.query or self.view.focus else [source]

    def pages(self) -> list[Node]:
        """The top page, after the page that a sheet covers."""
        top = len(self.stack) - 1
        covered = [index - 1 for index in range(1, top + 1) if self._opens_sheet(index)]
        nodes = []
        for index in (*covered, top):
            back = None
            if index and not self._opens_sheet(index):
                back = Button(self.stack[index - 1].title or "Back", self.pop, "back", "BackButton")
            nodes.append(lay_out(self.stack[index], back, self.profile))
        for node in nodes[:-1]:
            node.hide()
        return nodes

    def windows(self) -> list[Node]:
        windows = [window(*self.pages())]
        if self.view.focus:
            windows.append(self.keyboard.window(self.view.focus.return_key, self.type))
        if self.dialog:
            for covered in windows:
                covered.hide()
            windows.append(self.dialog.window(self.close_dialog))
        return windows
