"""Reminders, with one list."""

import uuid
from functools import partial

from phoneshell_pipeline.simulator import rows
from phoneshell_pipeline.simulator.app import App, System
from phoneshell_pipeline.simulator.controls import Button, field, scroll_bar, select, text
from phoneshell_pipeline.simulator.data import Reminder, discard
from phoneshell_pipeline.simulator.node import Area, Box, Input, Node, Ref
from phoneshell_pipeline.simulator.page import Page
from phoneshell_pipeline.simulator.rows import Row


def _address(kind: str, name: str) -> str:
    return f"<x-apple-reminderkit://REMCD{kind}/{str(uuid.uuid5(uuid.NAMESPACE_OID, name)).upper()}>"


class Reminders(App):
    bundle_id = "com.apple.reminders"
    name = "Reminders"
    colour = "orange"

    def __init__(self, system: System) -> None:
        super().__init__(system)
        self.scroll_before_adding: float | None = None
        if self.profile.reminders_have_lists and self.data.remembered.in_reminders_list:
            self._open_list()

    def first_page(self) -> Page:
        if not self.profile.reminders_have_lists:
            return self._list()

        def default_list(rect: Area) -> Node:
            count = sum(not item.completed for item in self.data.reminders)
            words = [
                text("Reminders", rect.x + 58, rect.y + 16),
                text(str(count), rect.right - 34, rect.y + 16, align=1),
            ]
            label, name = f"Reminders, {count} reminder{'s' * (count != 1)}", _address("List", "Reminders")
            return Node("Cell", rect, label, ", Blue", name, words, "Button", tap=self._open_list)

        return Page(
            "",
            [rows.header("My Lists"), Row(rows.ROW, default_list)],
            bottom=[Button("New Reminder", self._open_sheet, colour="white", fill="blue")],
            container="CollectionView",
            identifier="AccountsList.ID.AccountsListTable",
            bar_identifier="Reminders.TTRIAccountsListsView",
        )

    def _open_list(self) -> None:
        def leave() -> None:
            self._done()
            self.data.remembered.in_reminders_list = False

        self.data.remembered.in_reminders_list = True
        self.push(self._list, left=leave)

    def _open_sheet(self) -> None:
        draft = Reminder("")

        def save() -> None:
            if draft.title.strip():
                self.data.reminders.append(draft)
                self.pop()

        def sheet() -> Page:
            done = Button("Done", save if draft.title.strip() else None, colour="blue")
            return Page("New Reminder", [rows.gap(), rows.entry(title)], Button("Cancel", self.pop), [done])

        title = Input(Ref(draft, "title"), "Title", "Title", submit=save)
        self.push(sheet, sheet=True)
        self.focus(title)

    def _list(self) -> Page:
        page = Page("Reminders", self._rows(), large=True, grouped=False)
        if self.profile.reminders_have_lists:
            page.container, page.identifier = "CollectionView", "RemindersList.ID.RemindersTable"
        if self.profile.hides_completed:
            page.right = [Button("More", self._more, "more")]
        if self.view.focus:
            page.right = [*page.right, Button("Done", self._done, colour="blue")]
        else:
            page.bottom = [Button("New Reminder", self._add, colour="white", fill="blue")]
        return page

    def _rows(self) -> list[Row]:
        def row(item: Reminder) -> Row:
            made = Row(48, partial(self._cell, item), input=self._title(item))
            return made.deletable(item, partial(self._delete, item))

        items = self.data.reminders
        if not self.profile.hides_completed:
            return list(map(row, items))
        to_do, done = ([row(item) for item in items if item.completed is state] for state in (False, True))
        if self.data.remembered.shows_completed:
            return [Row(44, partial(self._count, len(done)), card=False), *to_do, *done]
        return to_do or [
            rows.paragraph("All Reminders Completed" if done else "No Reminders", 20, "faint", centre=True)
        ]

    def _more(self) -> None:
        shown = Ref(self.data.remembered, "shows_completed")
        self.ask("Menu", ("Show List Info", None), (f"{'Hide' if shown.get() else 'Show'} Completed", shown.flip))

    def _count(self, completed: int, rect: Area) -> Node:
        def clear() -> None:
            self.data.reminders[:] = [item for item in self.data.reminders if not item.completed]

        words = text(f"{completed} Completed", rect.x + 16, rect.y + 11, colour="faint")
        confirm = partial(self.ask, "Menu", ("All Completed", clear))
        button = Button("Clear", confirm if completed else None, colour="blue", fill=None)
        return Node("Cell", rect, children=[words, button.at(Area(words.rect.right + 8, rect.y, button.width, 44))])

    def _title(self, item: Reminder) -> Input:
        def next_one() -> None:
            adding = self.scroll_before_adding is not None
            (self._add if adding and item.title.strip() else self._done)()

        return Input(Ref(item, "title"), label="Title", submit=next_one)

    def _cell(self, item: Reminder, rect: Area) -> Node:
        ring = Area(rect.x + 16, rect.y + 12, 24, 24)
        ink = [
            Box(ring, "faint", 12),
            Box(Area(ring.x + 2, ring.y + 2, 20, 20), "blue" if item.completed else "page", 10),
        ]
        label = self.profile.reminder_ticks[item.completed]
        circle = Node("Button", Area(rect.x + 6, rect.y + 2, 44, 44), label, traits="Button", ink=ink)
        circle.tap = Ref(item, "completed").flip
        title = field(self._title(item), Area(rect.x + 54, rect.y + 4, rect.width - 70, 40))
        state = "Completed" if item.completed else "Incomplete"
        cell = Node("Cell", rect, f"{item.title}, {state}", children=[circle, title])
        if self.profile.reminders_have_lists:
            cell.identifier = _address("Reminder", item.title)
        else:
            select(circle, item.completed).identifier = "circle"
        if self.profile.reminders_have_notes and item is self.data.reminders[0]:  # it takes no text here
            notes = Node("TextView", Area(rect.x + 54, rect.y + 40, rect.width - 70, 8), "Notes")
            notes.identifier, notes.children = "Notes text view", [scroll_bar(Area(rect.right - 20, rect.y + 40, 3, 8))]
            cell.children.append(notes)
        return cell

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
