"""Keeping one phone's row of the sweep's status up to date, and passing on what happens as it happens."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import orjson

from phoneshell_pipeline.agents.keys import redactor
from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.device import Phone
from phoneshell_pipeline.errors import plural
from phoneshell_pipeline.evidence import Attempt, DeviceNote, DeviceStatus, StopReason, Store
from phoneshell_pipeline.evidence.overhead import overhead_json, total_overhead

_KEPT_EVENTS = 200


@dataclass(frozen=True)
class News:
    """Something that has just happened on a phone."""

    device: str
    text: str
    is_trouble: bool = False
    attempt_id: str = ""
    """The attempt that has ended, if that is the news."""


def how_it_ended(attempt: Attempt) -> str:
    ending = f"{attempt.stop_reason} after {plural(attempt.turns, 'turn')}"
    if attempt.fault:
        ending = ": ".join(filter(None, (attempt.fault, attempt.detail)))
    return f"{attempt.task_id} with {attempt.agent}: {ending}"


class NoteWriter:
    def __init__(self, store: Store, sweep: str, device: str, on_news: Callable[[News], None] | None = None) -> None:
        self._store, self._on_news = store, on_news or (lambda _: None)
        self.note = DeviceNote(sweep=sweep, device=device, noted_at=now(), status=DeviceStatus.WORKING)
        self.phone: Phone | None = None
        """Each write takes this phone's events into the note."""
        self.declined: dict[str, str] = {}
        """The tasks that the phone cannot take, and why."""
        self.first_started: float | None = None
        self._redact = redactor()  # events and needs quote what a runner, a restart command or a server said

    def write(self, status: DeviceStatus | None = None, **columns: Any) -> None:
        """Columns that are not named keep their values."""
        old = self.note
        new_events = tuple(map(self._redact, self.phone.take_events())) if self.phone else ()
        events = (*old.events, *new_events)[-_KEPT_EVENTS:]
        declined = orjson.dumps(self.declined).decode()
        needs = tuple(map(self._redact, columns.pop("needs", old.needs)))
        note = replace(old, status=status or old.status, events=events, declined=declined, needs=needs, **columns)
        if note != old:
            self.note = replace(note, noted_at=now())
            with suppress(OSError):  # a full disk must not keep the phone from being given back
                self._store.write(DeviceNote, note.sweep, [self.note], note.device)
        for news in (*(News(note.device, event) for event in new_events), *_changes(old, note)):
            self._on_news(news)

    def wait(self, what: str) -> None:
        """The phone is ready, and has nothing to do until `what`."""
        if (doing := f"waiting for {what}") != self.note.doing:
            self._on_news(News(self.note.device, doing))
        self.write(DeviceStatus.WORKING, doing=doing)

    def tell_of(self, attempt: Attempt) -> None:
        """Pass on an attempt that has been committed."""
        broke = attempt.stop_reason is StopReason.FAULT
        self._on_news(News(self.note.device, self._redact(how_it_ended(attempt)), broke, attempt.attempt_id))

    def give_up_on(self, task_id: str, why: str) -> None:
        """Decline a task whose setup is broken. The task is at fault, so this is not one of the phone's `needs`."""
        self.declined[task_id] = why
        self.write()
        advice = f"`phoneshell-pipeline tasks try {task_id}` shows it"
        self._on_news(News(self.note.device, self._redact(f"{why}. {advice}"), is_trouble=True))

    def quarantine(self, doing: str, *needs: str, png: bytes | None = None) -> None:
        screenshot = self._store.put_screenshot(png) if png else ""
        self.write(DeviceStatus.QUARANTINED, doing=str(doing), needs=needs, screenshot=screenshot)

    def count_overhead(self, overhead: str) -> None:
        """Add overhead that belongs to no attempt."""
        self.write(overhead=overhead_json(total_overhead(self.note.overhead, overhead)))

    def count_busy(self, began: float, ended: float) -> None:
        """The figures are stored with the next write."""
        self.first_started = self.first_started or began
        busy = self.note.busy_seconds + ended - began
        self.note = replace(self.note, busy_seconds=busy, span_seconds=ended - self.first_started)

    def finish(self) -> None:
        """A quarantined or unavailable phone keeps its status, so that the report can say why."""
        if self.note.status in (DeviceStatus.WORKING, DeviceStatus.RECOVERING):
            self.write(DeviceStatus.FINISHED, doing="")


def _changes(old: DeviceNote, new: DeviceNote) -> Iterator[News]:
    aside = DeviceStatus.QUARANTINED, DeviceStatus.UNAVAILABLE
    if new.status is DeviceStatus.UNAVAILABLE and (old.status, old.doing) != (new.status, new.doing):
        yield News(new.device, f"unavailable: {new.doing}")
    elif new.status is not old.status:
        if new.status in (DeviceStatus.QUARANTINED, DeviceStatus.RECOVERING):
            yield News(new.device, f"{new.status}: {new.doing}", is_trouble=True)
        elif new.status is DeviceStatus.WORKING and old.status in aside:
            yield News(new.device, "back in the sweep")
    yield from (News(new.device, f"needs a person: {need}", True) for need in new.needs if need not in old.needs)
