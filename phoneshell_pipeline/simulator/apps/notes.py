"""Notes. Text is saved as it is typed, and a note left empty is dropped."""

from collections.abc import Hashable
from functools import partial
from itertools import groupby

from phoneshell_pipeline.simulator import rows
from phoneshell_pipeline.simulator.app import App, ago, matches, moment, stamp
from phoneshell_pipeline.simulator.controls import Button
from phoneshell_pipeline.simulator.data import Note, discard
from phoneshell_pipeline.simulator.lettering import wrap
from phoneshell_pipeline.simulator.node import Area, Input, Node, Ref, Text
from phoneshell_pipeline.simulator.page import Page
from phoneshell_pipeline.simulator.rows import Row

LINE = 26
HEADINGS = (("Today", 0), ("Yesterday", 1), ("Previous 7 Days", 7), ("Previous 30 Days", 30))


class Notes(App):
    bundle_id = "com.apple.mobilenotes"
    name = "Notes"
    colour = "e6b800"

    def ticks(self) -> Hashable:
        now = self.system.now()
        return tuple((now - note.modified_at) // 60 for note in self.data.notes)

    def first_page(self) -> Page:
        found = [note for note in self.data.notes if matches(self.query, note.text)]
        found.sort(key=lambda note: (not note.pinned, -note.modified_at))
        count = f"{len(found)} Found" if self.query else f"{len(found)} Note{'s' * (len(found) != 1)}"
        listed = []
        for heading, notes in groupby(found, self._heading):
            listed += [*([rows.header(heading)] if heading else []), *map(self._row, notes)]
        listed.append(rows.footer(count if found or not self.query else "No Results"))
        bar = self.search_bar()
        if len(bar) == 1:
            bar.append(Button("New Note", self._compose, "compose"))
        return Page("Notes", listed, bottom=bar, large=True)

    def _heading(self, note: Note) -> str:
        if not self.profile.notes_by_date:
            return ""
        when = moment(note.modified_at)
        days = (moment(self.system.now()).date() - when.date()).days
        return "Pinned" if note.pinned else next((name for name, limit in HEADINGS if days <= limit), f"{when:%B}")

    def _row(self, note: Note) -> Row:
        title, *rest = [line.strip() for line in note.text.splitlines() if line.strip()] or ["New Note"]
        delete = partial(discard, self.data.notes, note)
        pin = ("Unpin Note" if note.pinned else "Pin Note", Ref(note, "pinned").flip)
        duplicate = ("Duplicate Note", lambda: self.data.notes.append(Note(note.text, self.system.now())))
        then, now = note.modified_at, self.system.now()
        row = rows.cell(
            title,
            stamp(then, now, self.hours) if self.profile.notes_by_date else ago(now - then),
            partial(self._open, note),
            subtitle=rest[0] if rest else "No additional text",
            hold=partial(self.ask, "Menu", pin, duplicate, ("Delete", delete)),
        )
        return row.deletable(note, delete)

    def _body(self, note: Note) -> Input:
        def touch() -> None:
            note.modified_at = self.system.now()

        return Input(Ref(note, "text"), label="Note", type="TextView", changed=touch)

    def _compose(self) -> None:
        self.data.notes.append(note := Note("", self.system.now()))
        self._open(note)
        self.focus(self._body(note))

    def _open(self, note: Note) -> None:
        def drop_if_empty() -> None:
            if not note.text.strip():
                discard(self.data.notes, note)

        self.push(partial(self._editor, note), left=drop_if_empty)

    def _editor(self, note: Note) -> Page:
        title, _, rest = note.text.partition("\n")
        lines = [(line, 22, True) for line in wrap(title, 22, 362, True)]
        lines += [(line, 17, False) for line in wrap(rest, 17, 362)]
        body = self._body(note)

        def build(rect: Area) -> Node:
            ink = [
                Text(20, rect.y + 8 + LINE * index + 6 * (not bold), line, size, "text", bold)
                for index, (line, size, bold) in enumerate(lines)
            ]
            return Node("TextView", rect, body.label, note.text or None, ink=ink, input=body)

        height = max(LINE * len(lines) + 20, 430 if self.view.focus else 700)
        done = [Button("Done", self.blur, colour="orange")] if self.view.focus else []
        return Page("", [Row(height, build, card=False, input=body)], right=done, grouped=False, container="ScrollView")
