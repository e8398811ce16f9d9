"""Reminders, with one list."""

from functools import partial

from phoneshell_pipeline.simulator.app import App, System
from phoneshell_pipeline.simulator.controls import Button, field, select
from phoneshell_pipeline.simulator.data import Reminder, discard
from phoneshell_pipeline.simulator.node import Box, Input, Node, Rect, Ref
from phoneshell_pipeline.simulator.page import Page
from phoneshell_pipeline.simulator.rows import Row


class Reminders(App):
    bundle_id = "com.apple.reminders"
    name = "Reminders"
    colour = "orange"

    def __init__(self, system: System) -> None:
        super().__init__(system)
        self.scroll_before_adding: float | None = None

    def first_page(self) -> Page:
        listed = [
            Row(48, partial(self._cell, item), input=self._title(item)).deletable(item, partial(self._delete, item))
            for item in self.data.reminders
        ]
        page = Page("Reminders", listed, large=True, grouped=False)
        if self.view.focus:
            page.right = [Button("Done", self._done, colour="blue")]
        else:
            page.bottom = [Button("New Reminder", self._add, colour="white", fill="blue")]
        return page

    def _title(self, item: Reminder) -> Input:
        def next_one() -> None:
            adding = self.scroll_before_adding is not None
            (self._add if adding and item.title.strip() else self._done)()

        return Input(Ref(item, "title"), label="Title", submit=next_one)

    def _cell(self, item: Reminder, rect: Rect) -> Node:
        state = "Completed" if item.completed else "Incomplete"
        ring = Rect(rect.x + 16, rect.y + 12, 24, 24)
        ink = [
            Box(ring, "faint", 12),
            Box(Rect(ring.x + 2, ring.y + 2, 20, 20), "blue" if item.completed else "page", 10),
        ]
        circle = Node("Button", Rect(rect.x + 6, rect.y + 2, 44, 44), state, None, "circle", traits="Button", ink=ink)
        circle.tap = Ref(item, "completed").flip
        title = field(self._title(item), Rect(rect.x + 54, rect.y + 4, rect.width - 70, 40))
        return Node("Cell", rect, f"{item.title}, {state}", children=[select(circle, item.completed), title])

    def _add(self) -> None:
        if self.scroll_before_adding is None:
            self.scroll_before_adding = self.view.scroll
        self.data.reminders.append(item := Reminder(""))
        self.focus(self._title(item))

    def _delete(self, item: Reminder) -> None:
        discard(self.data.reminders, item)
        self._done()

    def _done(self) -> None:
        self.blur()
        self.data.reminders[:] = [item for item in self.data.reminders if item.title.strip()]
        if self.scroll_before_adding is not None:
            self.view.scroll, self.scroll_before_adding = self.scroll_before_adding, None

    def quit(self) -> None:
        self._done()
