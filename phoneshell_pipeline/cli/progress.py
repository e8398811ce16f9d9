"""A running sweep's progress, phone by phone, on standard error. It is read from the store, as any host could."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Group
from rich.live import Live
from rich.progress_bar import ProgressBar

from phoneshell_pipeline.cli.shared import err, plain, table
from phoneshell_pipeline.errors import InputError, plural
from phoneshell_pipeline.evidence import Attempt, DeviceNote, DeviceStatus, StopReason
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.sweep.context import SweepContext
from phoneshell_pipeline.sweep.plan import Plan

_SHOWN_PHONES = 24


class _Progress:
    def __init__(self, context: SweepContext, plan: Plan) -> None:
        self._context, self._plan = context, plan
        self._journal = Journal(context.store, plan.sweep)
        self._tries = {attempt.attempt_id: attempt for attempt in self._journal.attempts()}
        self._sealed = context.store.files.stamp(context.store.path(Attempt, plan.sweep))

    @property
    def captured(self) -> int:
        return len({attempt.entry for attempt in self._tries.values() if attempt.stop_reason is not StopReason.FAULT})

    def news(self) -> Iterator[str]:
        """A line for each try that has ended since the last call."""
        store = self._context.store
        found = [self._journal.attempt(key) for key in self._journal.attempt_ids() if key not in self._tries]
        if (stamp := store.files.stamp(store.path(Attempt, self._plan.sweep))) != self._sealed:
            self._sealed = stamp
            found += store.read(Attempt, self._plan.sweep)
        for attempt in filter(None, found):
            if self._tries.setdefault(attempt.attempt_id, attempt) is attempt:
                ending = attempt.fault or f"{attempt.stop_reason} after {plural(attempt.turns, 'turn')}"
                where = f"[{self.captured}/{len(self._plan.entries)}] {attempt.device or '-'}"
                yield f"{where}  {attempt.task_id} with {attempt.agent}: {ending}"

    def picture(self) -> Group:
        notes = {note.device: note for note in self._context.store.read(DeviceNote, self._plan.sweep)}
        tries = Counter(attempt.device for attempt in self._tries.values())
        rows = [
            (
                name,
                notes[name].status if name in notes else "starting",
                tries[name],
                notes[name].doing if name in notes else "",
            )
            for name in self._context.farm.devices
        ]
        rows.sort(key=lambda row: row[1] is DeviceStatus.WORKING and len(rows) > _SHOWN_PHONES)
        title = f"{self._plan.sweep}: {self.captured} of {len(self._plan.entries)}"
        bar = ProgressBar(len(self._plan.entries), self.captured, width=60)
        return Group(table(("phone", "status", "tries", "now"), rows[:_SHOWN_PHONES], title), bar)


@contextmanager
def showing_progress(context: SweepContext, plan: Plan) -> Iterator[None]:
    """A live table in a terminal; elsewhere, a line for each try."""
    progress, ended = _Progress(context, plan), threading.Event()
    sizes = {"attempt": plan.entries, "task": plan.tasks, "agent": plan.agents, "phone": context.farm.devices}
    counts = ", ".join(plural(len(things), name) for name, things in sizes.items())
    err.print(f"{plan.sweep}: {counts}. Ctrl-C stops it and gives the phones back.")

    def watch(live: Live) -> None:
        last = False
        while not last:
            last = ended.wait(max(0.5, len(context.farm.devices) / 20))
            with suppress(OSError, InputError):  # the store may be away for a moment
                lines = list(progress.news())
                if err.is_terminal:
                    live.update(progress.picture(), refresh=True)
                elif lines:
                    err.print(plain("\n".join(lines)))

    with Live(console=err, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False) as live:
        watcher = threading.Thread(target=watch, args=(live,), daemon=True)
        watcher.start()
        try:
            yield
        finally:
            ended.set()
            watcher.join()
