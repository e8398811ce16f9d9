"""`init`, `ui` and `simulate`."""

import os
import shutil
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from phoneshell_pipeline.backends.connection import DeviceFile
from phoneshell_pipeline.base.processes import child
from phoneshell_pipeline.base.yaml import load
from phoneshell_pipeline.claims import Key
from phoneshell_pipeline.cli.schemas import write_schemas
from phoneshell_pipeline.cli.shared import err, open_project, out, say
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.simulator import serve

app = typer.Typer()
_START_SECONDS = 300
_STARTER = ("pipeline.yaml", "workspace.yaml", "dagster.yaml", "environments", "device_pool")


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Start a project, with our tasks and three simulated phones. It overwrites nothing but `schemas/`."""
    package = Path(__file__).parents[1]
    starter = package / "starter" if (package / "starter").is_dir() else package.parent  # a wheel, or a checkout
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder")
    folder.mkdir(parents=True, exist_ok=True)
    for name in _STARTER:
        if (folder / name).exists():
            out.print(f"kept {folder / name}")
        else:
            (shutil.copytree if (starter / name).is_dir() else shutil.copy)(starter / name, folder / name)
    write_schemas(folder)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("/var/\n/environments-private/\n.env\n.tmp_dagster*\n", encoding="utf-8")
    out.print(f"The project is in {folder}. Go there and run: phoneshell-pipeline sweep", soft_wrap=True)


def _require_free(port: int, option: str) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise InputError(f"port {port} cannot be used ({error.strerror}); choose another with {option}") from None


def _answers(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


@app.command()
def ui(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The Dagster UI's port.")] = 3000,
    review_port: Annotated[int, typer.Option(min=1, max=65535, help="The review page's port.")] = 3001,
) -> None:
    """Serve the Dagster UI, with its daemon for the schedule and sensors, and the review page."""
    from phoneshell_pipeline.orchestration.definitions import build_definitions
    from phoneshell_pipeline.orchestration.metadata import DAGSTER_PORT_VARIABLE, REVIEW_PORT_VARIABLE
    from phoneshell_pipeline.orchestration.runs import prepare_instance

    project = open_project(context)
    build_definitions(project)
    _require_free(port, "--port")
    _require_free(review_port, "--review-port")
    key = Key.DAGSTER.of("ui")
    if not (only_ui := project.claims.take(key, "ui")):
        raise InputError(f"this project already has a {project.claims.holder(key)}; use that one, or stop it")
    context.call_on_close(only_ui.release)
    prepare_instance(project)
    env = {**os.environ, REVIEW_PORT_VARIABLE: str(review_port), DAGSTER_PORT_VARIABLE: str(port)}
    dagster = f"dagster dev -w workspace.yaml --host 127.0.0.1 --port {port} --log-level warning".split()
    review = ["phoneshell_pipeline", "review", "serve", "--port", str(review_port)]
    log = project.root / "var" / "dagster" / "ui.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    with (
        suppress(KeyboardInterrupt),
        log.open("wb") as output,
        # A sweep that the UI started gets time to give its phones back.
        child([sys.executable, "-m", *dagster], 300, cwd=project.root, env=env, stdout=output, stderr=output) as first,
        child([sys.executable, "-m", *review], cwd=project.root, stdout=output, stderr=output) as second,
    ):
        err.print(f"Starting. The log is {log}", soft_wrap=True)
        deadline, serving = time.monotonic() + _START_SECONDS, False
        try:
            while first.poll() is None and second.poll() is None and (serving or time.monotonic() < deadline):
                if not serving and (serving := _answers(port)):
                    err.print(f"Dagster: http://127.0.0.1:{port}\nReview:  http://127.0.0.1:{review_port}")
                    err.print("Ctrl-C stops both.")
                time.sleep(0.2)
        except KeyboardInterrupt:
            err.print("Stopping. A sweep that was running gives its phones back first; `sweep NAME` resumes it.")
            raise
        last_lines = log.read_text(encoding="utf-8", errors="replace").splitlines()[-5:]
        say("\n".join(["A server stopped, or never answered. The log ends:", *last_lines]))
        raise typer.Exit(1)


@app.command()
def simulate(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8100,
    device: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A device file, for its `simulator` block.")
    ] = None,
) -> None:
    """Serve one simulated phone until stopped. SIGHUP restarts its WebDriverAgent."""
    phone = load(device, DeviceFile).value if device else DeviceFile(name=f"sim-{port}", simulated=True)
    _require_free(port, "--port")
    with suppress(KeyboardInterrupt), serve(phone.simulator, name=phone.name, port=port) as running:
        signal.signal(signal.SIGHUP, lambda *_: running.phone.restart_wda())
        err.print(f"A simulated iPhone answers at {running.url}. Ctrl-C stops it.")
        threading.Event().wait()
