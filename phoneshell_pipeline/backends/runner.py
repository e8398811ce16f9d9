"""A device file's `runner`: the program that runs WebDriverAgent, kept running while the phone is in use.

Nothing watches it in the background, since a restart in the middle of an attempt would go unrecorded. A runner that
hangs or dies fails the next call to the phone, and recovery from that fault calls `stop` and then `make_ready`.
"""

import errno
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

from phoneshell_pipeline.backends.appium_server import AppiumServer
from phoneshell_pipeline.backends.forward import last_words
from phoneshell_pipeline.backends.wda_replies import is_from_appium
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
_CANNOT_START: dict[int | None, str] = {
    errno.ENOENT: "name a program on the PATH, or give its path from the project's folder, such as ./run-wda.sh",
    errno.EACCES: "make it executable with `chmod +x`",
    errno.ENOEXEC: "begin a script with a line such as #!/bin/sh",
}


class Runner:
    """A context manager, for the process that has the phone's claim. Without a `runner` it does nothing."""

    def __init__(self, device: Device, root: Path, folder: Path) -> None:
        self._device, self._root, self._log = device, root, folder / LOG
        self._owner = digest(str(folder.resolve()))
        self._grace_seconds = min(_GRACE_SECONDS, self._device.recovery.pause_seconds)
        named = str(self._device.capability("webDriverAgentUrl") or "").rstrip("/")
        self._wda_url = self._device.url if self._device.backend == "wda" else named
        self._running = ExitStack()
        self._process: subprocess.Popen[bytes] | None = None
        self._had_a_fault = False
        self._log_start = 0
        self._awaited = ""
        """The server that was last checked for an answer, for the error message."""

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
                limit = f"{seconds:g} s, the limit of `recovery.restart_seconds`"
                raise self._fault(f"was not ready in {limit}: {self._awaited} did not answer")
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
                why = _why_not_started(command[0], error)
                raise RigFault(FaultReason.RUNNER_FAILED, f"the runner could not start: {why}") from None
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
        """Whether Appium answers, if it is used, and WebDriverAgent too, if the device file gives its URL."""
        behind_appium = self._device.backend == "appium"
        if behind_appium:  # no credentials are sent, so a refusal is an answer too
            status, _ = self._ask("Appium", self._device.url, "/status")
            if status is None or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                return False
        if not self._wda_url:
            return True
        # WebDriverAgent's own `/status` answers while its queue is stuck, and this route does not.
        status, body = self._ask("WebDriverAgent", self._wda_url, "/wda/locked")
        # Waiting cannot help a file that lacks `backend: appium`, and the driver's first call will say so.
        return status == HTTPStatus.OK or (not behind_appium and is_from_appium(body))

    def _ask(self, who: str, url: str, route: str) -> tuple[int | None, bytes]:
        self._awaited = f"{who} at {url}"  # as the file has it, since a variable in it may be a secret
        if self._device.backend == "appium":
            url = AppiumServer(self._device).expand(url)
        return _get(url + route, min(_ANSWER_SECONDS, self._device.timeouts.read_seconds))

    def _fault(self, what: str) -> RigFault:
        with self._log.open("rb") as log:
            log.seek(max(self._log_start, self._log.stat().st_size - _TAIL_BYTES))
            said = last_words(log.read())
        return RigFault(FaultReason.RUNNER_FAILED, f"the runner {what} ({said}); its log is {shown_path(self._log)}")


def _why_not_started(program: str, error: OSError | ValueError) -> str:
    if not isinstance(error, OSError):
        return str(error)
    hint = _CANNOT_START.get(error.errno)
    if error.errno == errno.ENOENT and " " in program:
        hint = "no shell reads it, so put a comma after the program and after each argument"
    return "; ".join(filter(None, (f'"{program}": {error.strerror}', hint)))


def _get(url: str, seconds: float) -> tuple[int | None, bytes]:
    """The HTTP status and the body. The status is None if there was no answer."""
    with suppress(urllib3.exceptions.HTTPError), urllib3.PoolManager(retries=False) as pool:
        reply = pool.request("GET", url, timeout=seconds)
        return reply.status, reply.data
    return None, b""
