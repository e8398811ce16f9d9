"""Making fixtures and undoing changes. The phone may be someone's own, so the list is read before each deletion."""

from collections.abc import Callable
from functools import partial

from phoneshell_pipeline.device import ActionFailed, Phone
from phoneshell_pipeline.phone_state import recipes
from phoneshell_pipeline.phone_state.reader import PageRead, PageReader
from phoneshell_pipeline.phone_state.undo_plan import UnsafeToUndo, is_named, row_to_delete
from phoneshell_pipeline.probes import Change, Probe, ProbePage, Row, Seen, agrees, diff, fits, key_of, read_rows
from phoneshell_pipeline.probes.pages import window
from phoneshell_pipeline.screen import Screen

_MOVES = 3  # a stopwatch is stopped, and then reset


class Cleaner:
    """Works on one page. Its methods raise `ActionFailed` when the phone does not end up as asked."""

    def __init__(self, phone: Phone, reader: PageReader, probe: Probe, page: ProbePage, original: list[Row]) -> None:
        self._phone, self._reader, self._probe, self._page, self._original = phone, reader, probe, page, original
        self.latest: PageRead | None = None
        """The latest read, unless the page has been touched since."""

    def add(self, wanted: Row) -> None:
        probe, before = self._probe, self._original
        if not self._reader.is_on(self._page):
            self._reader.go(probe, self._page)
        self._act(lambda: recipes.play(self._phone, probe.add, wanted))
        made = [c.after for c in diff(probe, before, self._rows()) if not c.before and is_named(probe, c.after, wanted)]
        if not made:
            raise ActionFailed("it is not in the list afterwards")
        # A field with a few named values, such as a switch, is set once the row is there.
        named = {
            name: choice
            for name, field in probe.rows[0].fields.items()
            for choice in (*field.values, *([field.default] if field.values and field.default else []))
            if name in wanted and fits(probe, {name: choice}, {name: wanted[name]})
        }
        self.restore(Change(probe.name, made[0] | named, made[0]))
        listed = {name: text for name, text in wanted.items() if name in made[0] and "\n" not in text}
        if not fits(probe, made[0] | named, listed):
            raise ActionFailed(f"the list shows it as {made[0]}")

    def delete(self, row: Row) -> None:
        """Delete one row that the attempt or a fixture added, if it is still there."""
        probe, rows = self._probe, self._rows(to_find=row)
        if not (added := row_to_delete(probe, self._original, rows, row)):
            return
        self._act(lambda: recipes.play(self._phone, probe.delete, row, recipes.find(self._phone, self._look, added)))
        if self._rows().count(added) >= rows.count(added):
            raise ActionFailed("it is still in the list")

    def restore(self, change: Change) -> None:
        """Put a row's fields back, unless the row is gone or is already as it was."""
        probe = self._probe
        for moves in range(_MOVES + 1):
            alike = [
                row for row in self._rows(to_find=change.before) if key_of(probe, row) == key_of(probe, change.before)
            ]
            now = alike[0] if len(alike) == 1 else change.after
            if agrees(now, change.before) or not any(agrees(row, now) for row in alike):
                return
            if not _differs_in_a_choice(probe, now, change.before):
                raise UnsafeToUndo("only switches and settings are put back")
            if moves == _MOVES:
                raise ActionFailed("it did not go back")
            self._act(partial(recipes.restore, self._phone, probe, self._look, now, change.before))
            if len(alike) > 1:  # if several rows share the name, each change restores only one of them
                return

    def look_again(self, change: Change) -> Row:
        """A row that only a glimpse showed, as it is now. The phone stays on its page."""
        probe = self._probe
        for reader in probe.glimpses:
            constant = {name: field.always for name, field in reader.fields.items() if field.always}
            if reader.reach and reader.fields.keys() <= change.row.keys() and agrees(constant, change.row):
                self._reader.go(probe, probe)
                self._reader.lose_place()
                recipes.play(self._phone, reader.reach, change.row)
                if found := self._glimpsed(change, self._phone.screen()):
                    return found[0].row
                break
        raise ActionFailed("its page cannot be found again")

    def restore_glimpsed(self, change: Change) -> None:
        if not agrees(now := self.look_again(change), change.before):
            recipes.restore(self._phone, self._probe, partial(self._glimpsed, change), now, change.before)
            if not any(agrees(seen.row, change.before) for seen in self._glimpsed(change, self._phone.screen())):
                raise ActionFailed("it did not go back")

    def _glimpsed(self, change: Change, screen: Screen) -> list[Seen]:
        # A switch of the same name on another page is another switch.
        place = {name: text for name, text in change.after.items() if change.before[name] == text}
        place = place if self._probe.expect else {name: change.after[name] for name in self._probe.key}
        found = (seen for reader in self._probe.glimpses for seen in read_rows(reader, screen, screen.content))
        return [seen for seen in found if agrees(place, seen.row)]

    def _look(self, screen: Screen) -> list[Seen]:
        return window(self._page, screen).seen

    def _act(self, steps: Callable[[], None]) -> None:
        self.latest = None
        try:
            steps()
        except ActionFailed:
            self._reader.lose_place()
            raise

    def _rows(self, to_find: Row | None = None) -> list[Row]:
        self.latest = self.latest or self._reader.take(self._probe, self._page)
        # Of identical rows the last is wanted, and only a search from the end of the list finds that one first.
        if to_find and self.latest.upward and sum(is_named(self._probe, row, to_find) for row in self.latest.rows) > 1:
            self.latest = self._reader.take(self._probe, self._page)
        if problem := self.latest.problem:
            self.latest = None
            raise ActionFailed(problem)
        return self.latest.rows


def _differs_in_a_choice(probe: Probe, now: Row, was: Row) -> bool:
    return probe.transient or any(now[name] != was.get(name) and probe.fields[name][0].values for name in now)
