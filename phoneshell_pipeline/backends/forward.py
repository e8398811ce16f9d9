"""A port forward from this host to one phone's WebDriverAgent, kept alive for as long as it is needed.

pymobiledevice3 is under the GPL, so it is run as a program and never imported. Each phone has a process of its own,
and the daemon that all phones share is never touched.
"""

import logging
import re
import shutil
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from subprocess import Popen
from tempfile import TemporaryFile
from urllib.parse import urlsplit

from phoneshell_pipeline.base.processes import child
from phoneshell_pipeline.device.config import Device
from phoneshell_pipeline.errors import FaultReason, RigFault

log = logging.getLogger(__name__)

TOOL = "pymobiledevice3"
MISSING_TOOL = f"{TOOL} is not on PATH; install it as a program of its own, as with `pipx install {TOOL}`"
HOST = "127.0.0.1"
WDA_PORT = 8100

_LINGER_SECONDS = 3.0  # the forward of a run that was just killed is gone within this
_POLL_SECONDS = 0.05
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_ERROR = re.compile(r"[Ee]rror: ")  # as Node.js, Python and xcodebuild write it
_WATCH_SECONDS = 0.25
_RETRY_SECONDS = 2.0


@contextmanager
def forwarded(device: Device) -> Iterator[str]:
    """The phone's URL, for the length of a block, with a forward behind it if the device file asks for one."""
    if not device.forward:
        yield device.url
        return
    stop = threading.Event()
    with ExitStack() as running:
        process = _start(device, running, stop)
        watcher = threading.Thread(
            target=_keep_alive, args=(device, process, running, stop), name=f"forward {device.name}", daemon=True
        )
        watcher.start()
        try:
            yield device.url
        finally:
            stop.set()
            watcher.join()


def on_spare_port(device: Device) -> Device:
    """The same phone on a second forward, for a process that only reads. The owner uses the device file's port."""
    if not device.forward:
        return device
    with socket.create_server((HOST, 0)) as spare:
        return device.model_copy(update={"url": f"http://{HOST}:{spare.getsockname()[1]}"})


def is_free(port: int) -> bool:
    with suppress(OSError), socket.create_server((HOST, port)):
        return True
    return False


def last_words(output: bytes) -> str:
    """The line in which the tool says what went wrong: its last error, or else its last line."""
    lines = _COLOUR.sub("", output.decode(errors="replace")).strip().splitlines()
    logged = [line.partition(" ERROR ")[2] for line in lines if " ERROR " in line]
    lines = logged or list(filter(_ERROR.search, lines)) or lines
    return lines[-1].strip()[-300:] if lines else "it printed nothing"


def _keep_alive(device: Device, process: Popen[bytes], running: ExitStack, stop: threading.Event) -> None:
    while not stop.wait(_WATCH_SECONDS):
        if process.poll() is not None:
            running.close()
            try:
                process = _start(device, running, stop)
                log.warning("%s: the port forward had ended, and was started again", device.name)
            except RigFault as fault:
                running.close()
                log.warning("%s: %s", device.name, fault.detail)
                stop.wait(min(_RETRY_SECONDS, device.recovery.pause_seconds))


def _start(device: Device, running: ExitStack, stop: threading.Event) -> Popen[bytes]:
    """Returns once the forward listens. That says nothing of the phone: it listens with nothing behind it too."""
    address = urlsplit(device.url)
    if address.hostname not in (HOST, "localhost") or not (port := address.port):
        raise RigFault(FaultReason.FORWARD_FAILED, f'a forward listens on this host; set "url" to http://{HOST}:PORT')
    if not (tool := shutil.which(TOOL)):
        raise RigFault(FaultReason.FORWARD_FAILED, MISSING_TOOL)
    if not _comes_true(lambda: is_free(port), min(_LINGER_SECONDS, device.timeouts.effect_seconds), stop):
        raise RigFault(
            FaultReason.FORWARD_FAILED,
            f'port {port} is taken by something else; end it (`lsof -i :{port}` names it), give "url" another port, '
            'or set "forward: false" if it is your own forward to this phone',
        )
    command = [tool, "usbmux", "forward", str(port), str(WDA_PORT), "--udid", device.udid]
    output = running.enter_context(TemporaryFile())  # noqa: SIM115 (it logs every connection, and would fill a pipe)
    try:
        process = running.enter_context(child(command, stdout=output, stderr=output))
    except OSError as error:
        raise RigFault(
            FaultReason.FORWARD_FAILED, f"{tool} could not start ({error.strerror}); install it again"
        ) from None
    seconds = device.timeouts.action_seconds
    settled = _comes_true(lambda: process.poll() is not None or _listens(port), seconds, stop)
    if settled and process.poll() is None:
        return process
    output.seek(0)
    what = f"ended with status {process.returncode}" if settled else f"did not listen in {seconds:g} s"
    by_hand = " ".join([TOOL, *command[1:]])
    raise RigFault(
        FaultReason.FORWARD_FAILED, f"the port forward {what} ({last_words(output.read())}); try `{by_hand}` by hand"
    )


def _listens(port: int) -> bool:
    with suppress(OSError), socket.create_connection((HOST, port), timeout=1):
        return True
    return False


def _comes_true(condition: Callable[[], bool], seconds: float, stop: threading.Event) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline or stop.wait(_POLL_SECONDS):
            return False
    return True
