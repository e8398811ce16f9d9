"""Keeping several servers running, each independently of the others."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from phoneshell_pipeline.base.processes import child

_LONGEST_PAUSE_SECONDS = 60


@dataclass(frozen=True)
class KeptServer:
    """A server to keep running. After `grace_seconds`, one that was asked to stop is killed with its children."""

    name: str
    arguments: Sequence[str]
    grace_seconds: float = 10


@contextmanager
def kept_running(programs: Sequence[KeptServer], on_exit: Callable[[str], None], **options: Any) -> Iterator[None]:
    """Run each server during a block. One that ends is restarted, after a pause that grows each time it ends."""
    stop = threading.Event()

    def keep(program: KeptServer) -> None:
        pause = 1.0
        while not stop.is_set():
            began = time.monotonic()
            try:
                with child(program.arguments, program.grace_seconds, **options) as process:
                    while process.poll() is None and not stop.wait(0.2):
                        pass
                ending = f"ended with status {process.returncode}"
            except OSError as error:
                ending = f"could not be started ({error})"
            if not stop.is_set():
                on_exit(f"{program.name} {ending}")
            pause = 1 if time.monotonic() - began > _LONGEST_PAUSE_SECONDS else min(pause * 2, _LONGEST_PAUSE_SECONDS)
            stop.wait(pause)

    threads = [threading.Thread(target=keep, args=(program,), daemon=True) for program in programs]
    try:
        for thread in threads:
            thread.start()
        yield
    finally:
        stop.set()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()
