"""`ui`."""

import os
import socket
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from phoneshell_pipeline.base.disk import DISK_FULL
from phoneshell_pipeline.base.supervisor import KeptServer, kept_running
from phoneshell_pipeline.claims import Key
from phoneshell_pipeline.cli.shared import open_project, say
from phoneshell_pipeline.cli.start import require_free
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.project import Project

app = typer.Typer()
_START_SECONDS = 300


@app.command()
def ui(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The Dagster UI's port.")] = 3000,
    review_port: Annotated[int, typer.Option(min=1, max=65535, help="The port of the review pages.")] = 3001,
) -> None:
    """Serve the Dagster UI and the review pages, and run Dagster's schedule and sensors."""
    from phoneshell_pipeline.orchestration import alerts, instance, metadata, service
    from phoneshell_pipeline.orchestration.definitions import build_definitions

    project = open_project(context)
    alerts.report_refused_config(project)
    if home := instance.team_home(project):
        raise InputError(
            f"{instance.HOME_VARIABLE} names {home}, which has its own web server and daemon; for our pages alone, "
            "run `phoneshell-pipeline review serve`"
        )
    build_definitions(project)
    require_free(port, "--port")
    require_free(review_port, "--review-port")
    key = Key.DAGSTER.of("ui")
    if not (only_ui := project.claims.take(key, "ui")):
        raise InputError(f"this project already has a {project.claims.holder(key)}; use that one, or stop it")
    context.call_on_close(only_ui.release)
    log, endings = project.root / "var" / "dagster" / "ui.log", SimpleQueue[str]()
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="phoneshell-")))
        code_server, its_clients = service.dagster_programs(project, port, scratch)
        review = [sys.executable, "-m", "phoneshell_pipeline", "review", "serve", "--port", str(review_port)]
        log.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            log.replace(log.with_suffix(".previous.log"))  # it may say why the last one ended
        output = stack.enter_context(log.open("ab"))
        os.environ.update({metadata.REVIEW_PORT_VARIABLE: str(review_port), metadata.DAGSTER_PORT_VARIABLE: str(port)})
        options = {"cwd": project.root, "stdout": output, "stderr": output}
        say(f"Starting. The log is {log}")
        # The daemon stops before the code server does, or it could resume the night that is being stopped.
        stack.enter_context(kept_running([code_server, KeptServer("the review page", review)], endings.put, **options))
        _wait_until(service.code_socket(scratch).exists, endings, log)
        stack.enter_context(kept_running(its_clients, endings.put, **options))
        _wait_until(lambda: _answers(port) and _answers(review_port), endings, log)
        say(f"Dagster: http://127.0.0.1:{port}\nReview:  http://127.0.0.1:{review_port}\nCtrl-C stops both.")
        stack.callback(
            _tell, "Stopping. A sweep that was running gives its phones back first; `sweep NAME` resumes it."
        )
        _watch(project, endings)


def _answers(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


def _wait_until(is_up: Callable[[], bool], endings: SimpleQueue[str], log: Path) -> None:
    """Wait for a server to start. If one ends this early, stop: starting it again would not help."""
    deadline = time.monotonic() + _START_SECONDS
    while not is_up():
        if not endings.empty() or time.monotonic() > deadline:
            what = "a server never answered" if endings.empty() else endings.get()
            last_lines = log.read_text(encoding="utf-8", errors="replace").splitlines()[-5:]
            say("\n".join([f"Stopped, because {what}. The log ends:", *last_lines]))
            raise typer.Exit(1)
        time.sleep(0.2)


def _tell(message: str) -> None:
    with suppress(OSError):  # a service's standard error may be a file on the disk that is full
        say(message)


def _watch(project: Project, endings: SimpleQueue[str]) -> None:
    """On a full disk no sensor can run, so the alert about the disk is sent from here."""
    from phoneshell_pipeline.orchestration.alerts import report_full_disk
    from phoneshell_pipeline.orchestration.instance import has_no_room

    reported = False
    while True:
        with suppress(Empty):
            _tell(f"warning: {endings.get(timeout=2)}, and is started again")
        if not has_no_room(project):
            reported = False
        elif not reported:
            _tell(f"{project.root / 'var'}: {DISK_FULL}")
            if failure := report_full_disk(project):
                _tell(f"warning: {failure}")
            reported = True
