"""A running sweep's progress, phone by phone, on standard error. It is read from the store, so it covers every host."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from phoneshell_pipeline.cli.shared import err, plain, table
from phoneshell_pipeline.errors import InputError, plural
from phoneshell_pipeline.evidence import Attempt, DeviceStatus
from phoneshell_pipeline.sweep.context import SweepContext
from phoneshell_pipeline.sweep.notes import how_it_ended
from phoneshell_pipeline.sweep.plan import Plan
from phoneshell_pipeline.sweep.progress import Progress, ProgressReader
from phoneshell_pipeline.web.leftovers import leftovers_in_words

_SHOWN_PHONES = 24


def picture(progress: Progress, most: int | None = None) -> Group:
    """A table of at most `most` phones. Phones that are working normally are the first to be left out."""
    phones = progress.devices
    if most and len(phones) > most:
        phones = sorted(phones, key=lambda phone: phone.state == DeviceStatus.WORKING)[:most]
    rows = [
        (each.name, each.state, each.attempts, "\n".join((each.doing, *map(leftovers_in_words, each.needs))).strip())
        for each in phones
    ]
    bar = ProgressBar(progress.planned, progress.finished, width=60)
    heading = Text(plain(f"{progress.sweep}: {progress.summary}"), style="bold")
    waits = [Text(plain(line), style="yellow") for line in progress.waiting]
    return Group(heading, table(("phone", "state", "attempts", "now"), rows), *waits, *[bar] * progress.running)


def _line(attempt: Attempt, finished: int, planned: int) -> str:
    return f"[{finished}/{planned}] {attempt.device or '-'}  {how_it_ended(attempt)}"


@contextmanager
def showing_progress(context: SweepContext, plan: Plan) -> Iterator[None]:
    """A live table in a terminal; elsewhere, a line for each attempt."""
    reader, ended = ProgressReader(context.store, context.farm, plan), threading.Event()
    sizes = {"task": len(plan.tasks), "agent": len(plan.agents), "phone": len(context.farm.devices)}
    counts = ", ".join(plural(size, name) for name, size in sizes.items())
    entries = plural(len(plan.entries), "entry", "entries")
    err.print(f"{plan.sweep}: {entries} ({counts}). Ctrl-C stops it and gives the phones back.")

    def watch(live: Live) -> None:
        last = False
        while not last:
            last = ended.wait(max(0.5, len(context.farm.devices) / 20))
            with suppress(OSError, InputError):  # the store may be unreachable for a moment
                lines = [_line(*each, len(plan.entries)) for each in reader.news()]
                if err.is_terminal:
                    live.update(picture(reader.current(), _SHOWN_PHONES), refresh=True)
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
