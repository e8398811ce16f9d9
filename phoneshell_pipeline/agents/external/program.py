"""A user's agent as a process of its own, so that it can be ended, and cannot see the task's checks in our memory."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO, Any

from phoneshell_pipeline.agents.tool_runner import AgentFault
from phoneshell_pipeline.base.processes import child
from phoneshell_pipeline.errors import FaultReason

POLL_SECONDS = 0.05
_KEPT_OUTPUT_BYTES = 1_000_000
_KEPT_COMPLAINT = 1500


@dataclass(frozen=True)
class Program:
    process: subprocess.Popen[bytes]
    redact: Callable[[str], str]
    _stdout: IO[bytes]
    _stderr: IO[bytes]

    @property
    def output(self) -> str:
        return self._tail(self._stdout)

    def fault(self, reason: FaultReason, what: str = "") -> AgentFault:
        """A fault that quotes the end of the program's output. Exit status 75 means that its provider is down."""
        if self.process.returncode == os.EX_TEMPFAIL:
            reason, what = FaultReason.PROVIDER_DOWN, "it says that its provider is down"
        elif not what:
            status = self.process.returncode
            what = f"it exited with status {status}" if status >= 0 else f"it was killed: {signal.strsignal(-status)}"
        last_words = (self._tail(self._stderr) or self.output)[-_KEPT_COMPLAINT:]
        return AgentFault(reason, f"{what}: {last_words}" if last_words else what)

    def _tail(self, file: IO[bytes]) -> str:
        start = max(0, os.fstat(file.fileno()).st_size - _KEPT_OUTPUT_BYTES)
        return self.redact(os.pread(file.fileno(), _KEPT_OUTPUT_BYTES, start).decode(errors="replace")).strip()


@contextmanager
def running(arguments: Sequence[str], redact: Callable[[str], str], **options: Any) -> Iterator[Program]:
    """Run a program. Its output may contain a key, so that goes to unnamed temporary files and never to our logs."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr, ExitStack() as stack:
        try:
            process = stack.enter_context(child(arguments, grace_seconds=1, stdout=stdout, stderr=stderr, **options))
        except (OSError, ValueError) as error:
            raise AgentFault(FaultReason.AGENT_DID_NOT_START, f"{arguments[0]}: {error}") from None
        yield Program(process, redact, stdout, stderr)
