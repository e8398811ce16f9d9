"""What is still to be undone on one phone, kept on the host's disk so that it outlives `kill -9`."""

from pathlib import Path
from typing import NamedTuple, Self

import pydantic

from phoneshell_pipeline.base.disk import is_disk_full, replacing
from phoneshell_pipeline.base.text import shown_path
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.phone_state.undo_plan import UndoPlan
from phoneshell_pipeline.probes import Change, Probe, Row, agrees, key_of
from phoneshell_pipeline.tasks import ChangeKind


class Leftover(NamedTuple):
    """A change that cleanup could not undo."""

    change: Change
    namesakes: int = 0
    """How many other rows had the same key."""
    was: Row | None = None
    """For a sent message: its conversation's row before it was sent."""

    def remains(self, probe: Probe, rows: list[Row]) -> bool:
        """Whether a complete reading still shows it."""
        change = self.change
        alike = [row for row in rows if key_of(probe, row) == key_of(probe, change.row)]
        if change.kind is ChangeKind.REMOVED:
            return len(alike) <= self.namesakes
        if change.kind is ChangeKind.ADDED:
            return len(alike) > self.namesakes and self.was not in alike
        return any(agrees(row, change.after) for row in alike) or bool(probe.expect and not alike)


class UndoLog(pydantic.BaseModel):
    _path: Path
    baseline: dict[str, list[Row]] = {}
    """Each page's rows before the current attempt. Between attempts, only the pages with kept fixtures."""
    owed: list[Change] = []
    """Changes that cleanup has yet to undo. The attempt or its fixtures certainly made them."""
    leftovers: list[Leftover] = []
    unread: dict[str, list[Row] | None] = {}
    """Pages that could not be read after an attempt touched their app, with their rows before it where known."""

    @property
    def unfinished(self) -> bool:
        return bool(self.baseline or self.owed)

    @property
    def in_words(self) -> tuple[str, ...]:
        unread = (f"{name}: could not be read after an attempt, which may have changed it" for name in self.unread)
        return (*(str(leftover.change) for leftover in self.leftovers), *unread)

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / "state.json"
        try:
            undo_log = cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            undo_log = cls()
        except pydantic.ValidationError:
            advice = "look the phone over for leftovers, then delete the file"
            raise InputError(f"{shown_path(path)} is damaged; {advice}") from None
        undo_log._path = path
        return undo_log

    def save(self) -> None:
        if self.unfinished or self.leftovers or self.unread:
            with replacing(self._path) as file:
                file.write(self.model_dump_json().encode())
        else:
            self._path.unlink(missing_ok=True)

    def save_if_room(self) -> None:
        """Save, unless the disk is full. Cleanup must go on, and a stale log only makes it repeat some work."""
        try:
            self.save()
        except OSError as error:
            if not is_disk_full(error):
                raise

    def begin(self, baseline: dict[str, list[Row]]) -> None:
        """An attempt is about to start on a phone with these rows."""
        self.baseline = baseline
        self.save()

    def owe(self, change: Change) -> None:
        self.owed.append(change)
        self.save()

    def take_on(self, probe: Probe, plan: UndoPlan) -> None:
        self.owed += plan.undo
        self.leftovers += map(Leftover, plan.unlisted)
        for row in plan.sent:
            self.note_sent(probe, row, self.baseline.get(probe.name, []))

    def finish(self, change: Change, left: bool) -> None:
        """Take a change off `owed`. With `left`, it could not be undone and no list shows it, so it is a leftover."""
        self.owed.remove(change)
        self.leftovers += [Leftover(change)] if left else []
        self.save_if_room()

    def end(self) -> None:
        """The attempt is over. Anything still in `owed` is a kept fixture, so the baseline of its page is kept too."""
        self.baseline = {change.probe: self.baseline[change.probe] for change in self.owed}
        self.save_if_room()

    def note_unread(self, page: str) -> None:
        self.unread.setdefault(page, self.baseline.get(page))

    def note(self, probe: Probe, changes: list[Change], before: list[Row], now: list[Row]) -> None:
        """Take in a complete reading: drop the leftovers that are gone, and list these changes as new ones."""
        gone = [each for each in self.leftovers if each.change.probe == probe.name and not each.remains(probe, now)]
        self.leftovers = [each for each in self.leftovers if each not in gone]
        for number, change in enumerate(changes):
            key = key_of(probe, change.row)
            if any(_reverses(change, each.change) for each in gone):
                continue
            if probe.sent and change.after:
                self.note_sent(probe, change.after, before)
                continue
            rows = before if change.kind is ChangeKind.ADDED else now
            earlier = sum(c.kind is change.kind and key_of(probe, c.row) == key for c in changes[:number])
            self.leftovers.append(Leftover(change, sum(key_of(probe, row) == key for row in rows) + earlier))

    def note_sent(self, probe: Probe, row: Row, before: list[Row]) -> None:
        """List a sent message as a leftover, until its conversation is deleted or reads as it did before."""
        key, change = key_of(probe, row), Change(probe.name, {}, row)
        older = [
            each for each in self.leftovers if each.change.probe == probe.name and key_of(probe, each.change.row) == key
        ]
        if not any(each.change == change for each in older):
            was = older[0].was if older else next((listed for listed in before if key_of(probe, listed) == key), None)
            self.leftovers.append(Leftover(change, was=None if was == row else was))


def _reverses(change: Change, other: Change) -> bool:
    pairs = ((change.before, other.after), (change.after, other.before))
    return all(bool(one) == bool(two) and agrees(one, two) for one, two in pairs)
