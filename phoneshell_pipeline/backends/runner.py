"""A device file's `runner`: the program that runs WebDriverAgent, kept running while the phone is in use.

Nothing watches it in the background, since a restart in the middle of an attempt would go unrecorded. A runner that
hangs or dies fails the next call to the phone, and recovery from that fault calls `stop` and then `make_ready`.
"""

import os
import shlex
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from http import HTTPStatus
from pathlib import Path
from typing import Self

import urllib3

from phoneshell_pipeline.backends.forward import last_words
from phoneshell_pipeline.base import marked
from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.base.processes import child
from phoneshell_pipeline.base.text import shown_path
from phoneshell_pipeline.device import Device
from phoneshell_pipeline.errors import FaultReason, RigFault

LOG = "runner.log"
MAX_LOG_BYTES = 10_000_000

_POLL_SECONDS = 0.2
_ANSWER_SECONDS = 5.0
_GRACE_SECONDS = 10.0
_TAIL_BYTES = 4000


class Runner:
    """For the length of a block, and only for the holder of the phone's claim. Without a `runner` it does nothing."""

    def __init__(self, device: Device, root: Path, folder: Path) -> None:
        self._device, self._root, self._log = device, root, folder / LOG
        self._owner = digest(str(folder.resolve()))
        self._grace_seconds = min(_GRACE_SECONDS, self._device.recovery.pause_seconds)
        named = str(self._device.capability("webDriverAgentUrl") or "")
        self._wda_url = self._device.url if self._device.backend == "wda" else named
        self._running = ExitStack()
        self._process: subprocess.Popen[bytes] | None = None
        self._had_a_fault = False
        self._log_start = 0

    def __enter__(self) -> Self:
        self._process, self._had_a_fault = None, False
        if self._device.runner:  # a run that was killed together with its watchers leaves its runner behind
            marked.end_marked(self._owner, self._grace_seconds)
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def make_ready(self, guard: Callable[[], None] = lambda: None) -> None:
        """Start the program unless it is running, and wait until the phone answers.

        Raises `RigFault` if it does not. `guard` raises if the wait must end.
        """
        if not self._device.runner or (self._process and self._process.poll() is None):
            return
        if self._process:
            self.stop()
        # A cloud's server answers whether or not the runner, which may be a tunnel to it, is running.
        answered = bool(self._wda_url) and self._answers()
        if answered and not self._had_a_fault:  # someone has started it by hand
            return
        guard()
        try:
            process = self._start()
            if answered:  # the one that failed is still there, and must not pass for the new one
                self._wait(process, lambda: not self._answers(), self._device.timeouts.action_seconds, guard)
            seconds = self._device.recovery.restart_seconds
            if not self._wait(process, self._answers, seconds, guard):
                raise self._fault(f"was not ready in {seconds:g} s, the limit of `recovery.restart_seconds`")
        except BaseException:
            self._process = None
            self._running.close()
            raise

    def stop(self) -> str:
        """After a fault: end the program, so that `make_ready` starts it afresh. Returns what happened, if anything."""
        process, self._process, self._had_a_fault = self._process, None, True
        status = process.poll() if process else None
        self._running.close()
        what = "was ended" if status is None else f"had ended with status {status}"
        return f"the runner {what}; its log is {shown_path(self._log)}" if process else ""

    def _start(self) -> subprocess.Popen[bytes]:
        command, running = self._device.runner, self._running
        self._log.parent.mkdir(parents=True, exist_ok=True)
        if self._log.exists() and self._log.stat().st_size > MAX_LOG_BYTES:
            self._log.replace(self._log.with_suffix(".old.log"))
        with self._log.open("ab", buffering=0) as log:
            log.write(f"\n--- {now():%Y-%m-%d %H:%M:%S} UTC: {shlex.join(command)}\n".encode())
            self._log_start = log.tell()
            mark = running.enter_context(marked.marking(self._owner, self._grace_seconds))
            # An app in an Xcode Simulator is no child of the command that launches it, which hands on these variables.
            env = os.environ | {marked.VARIABLE: mark, f"SIMCTL_CHILD_{marked.VARIABLE}": mark}
            try:
                self._process = running.enter_context(
                    child(command, self._grace_seconds, cwd=self._root, env=env, stdout=log, stderr=log)
                )
            except (OSError, ValueError) as error:
                raise RigFault(FaultReason.WDA_UNREACHABLE, f"the runner could not start: {error}") from None
        return self._process

    def _wait(
        self, process: subprocess.Popen[bytes], condition: Callable[[], bool], seconds: float, guard: Callable[[], None]
    ) -> bool:
        deadline = time.monotonic() + seconds
        while (status := process.poll()) is None:
            if condition():
                return True
            if time.monotonic() > deadline:
                return False
            guard()
            time.sleep(_POLL_SECONDS)
        hint = "" if status else ", but it must keep running; a command that returns belongs in `restart`"
        raise self._fault(f"ended with status {status}{hint}")

    def _answers(self) -> bool:
        """Appium, if the phone is behind it, and WebDriverAgent, if the device file says where that is."""
        device = self._device
        seconds = min(_ANSWER_SECONDS, device.timeouts.read_seconds)
        if device.backend == "appium":  # no credentials are sent, so a refusal is an answer too
            status = _status_of(f"{device.url}/status", seconds)
            if status is None or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                return False
        # WebDriverAgent's own `/status` answers while its queue is stuck, and this route does not.
        return not self._wda_url or _status_of(f"{self._wda_url.rstrip('/')}/wda/locked", seconds) == HTTPStatus.OK

    def _fault(self, what: str) -> RigFault:
        with self._log.open("rb") as log:
            log.seek(max(self._log_start, self._log.stat().st_size - _TAIL_BYTES))
            said = last_words(log.read())
        return RigFault(FaultReason.WDA_UNREACHABLE, f"the runner {what} ({said}); its log is {shown_path(self._log)}")


def _status_of(url: str, seconds: float) -> int | None:
    """The HTTP status of a GET, with each `${NAME}` in the address filled in. None if there was no answer."""
    with suppress(urllib3.exceptions.HTTPError), urllib3.PoolManager(retries=False) as pool:
        return pool.request("GET", os.path.expandvars(url), timeout=seconds).status
    return None
