"""Keeping one phone's row of the sweep's status up to date."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import orjson

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.device import Phone
from phoneshell_pipeline.evidence import DeviceNote, DeviceStatus, Store

_KEPT_EVENTS = 200


class NoteWriter:
    def __init__(self, store: Store, sweep: str, device: str) -> None:
        self._store = store
        self.note = DeviceNote(sweep=sweep, device=device, noted_at=now(), status=DeviceStatus.WORKING)
        self.phone: Phone | None = None
        """Each write takes this phone's events into the note."""
        self.declined: dict[str, str] = {}
        """The tasks that the phone cannot take, and why."""
        self.first_started: float | None = None

    def write(self, status: DeviceStatus | None = None, **columns: Any) -> None:
        """Columns that are not named keep their values."""
        old = self.note
        events = (*old.events, *(self.phone.take_events() if self.phone else ()))[-_KEPT_EVENTS:]
        declined = orjson.dumps(self.declined).decode()
        note = replace(old, status=status or old.status, events=events, declined=declined, **columns)
        if note != old:
            self.note = replace(note, noted_at=now())
            with suppress(OSError):  # a full disk must not keep the phone from being given back
                self._store.write(DeviceNote, note.sweep, [self.note], note.device)

    def quarantine(self, doing: str, *needs: str, png: bytes | None = None) -> None:
        screenshot = self._store.put_screenshot(png) if png else ""
        self.write(DeviceStatus.QUARANTINED, doing=str(doing), needs=needs, screenshot=screenshot)

    def count_busy(self, began: float, ended: float) -> None:
        """The figures are stored with the next write."""
        self.first_started = self.first_started or began
        busy = self.note.busy_seconds + ended - began
        self.note = replace(self.note, busy_seconds=busy, span_seconds=ended - self.first_started)

    def finish(self) -> None:
        """A phone that stands aside keeps its status, so that the report can say why."""
        if self.note.status in (DeviceStatus.WORKING, DeviceStatus.RECOVERING):
            self.write(DeviceStatus.FINISHED, doing="")
