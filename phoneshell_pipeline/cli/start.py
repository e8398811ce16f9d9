"""`init` and `simulate`."""

import shutil
import signal
import socket
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from phoneshell_pipeline.backends.connection import DeviceFile
from phoneshell_pipeline.base.yaml import load
from phoneshell_pipeline.cli.schemas import write_schemas
from phoneshell_pipeline.cli.shared import err, out
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.simulator import serve

app = typer.Typer()
_STARTER = ("pipeline.yaml", "workspace.yaml", "dagster.yaml", "environments", "device_pool", "examples")
_copy_folder = partial(shutil.copytree, ignore=shutil.ignore_patterns("__pycache__"))


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder, which need not exist yet.")]) -> None:
    """Create a project with the built-in tasks and three simulated phones. Only `schemas/` is overwritten."""
    package = Path(__file__).parents[1]
    starter = package / "starter" if (package / "starter").is_dir() else package.parent  # a wheel, or a checkout
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder")
    folder.mkdir(parents=True, exist_ok=True)
    for name in _STARTER:
        if (folder / name).exists():
            out.print(f"kept {folder / name}")
        else:
            copy = _copy_folder if (starter / name).is_dir() else shutil.copy
            copy(starter / name, folder / name)
    write_schemas(folder)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("/var/\n/environments-private/\n.env\n.tmp_dagster*\n", encoding="utf-8")
    out.print(f"The project is in {folder}.", soft_wrap=True)
    out.print("For a short demo on its simulated phones, go there and run: phoneshell-pipeline sweep", soft_wrap=True)


def require_free(port: int, option: str) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise InputError(f"port {port} cannot be used ({error.strerror}); choose another with {option}") from None


@app.command()
def simulate(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port of its WebDriverAgent.")] = 8100,
    device: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A device file whose `simulator` block sets up the phone.")
    ] = None,
) -> None:
    """Run one simulated phone until you stop it. SIGHUP restarts its WebDriverAgent."""
    phone = load(device, DeviceFile).value if device else DeviceFile(name=f"sim-{port}", simulated=True)
    require_free(port, "--port")
    with suppress(KeyboardInterrupt), serve(phone.simulator, name=phone.name, port=port) as running:
        signal.signal(signal.SIGHUP, lambda *_: running.phone.restart_wda())
        err.print(f"A simulated iPhone answers at {running.url}. Ctrl-C stops it.")
        threading.Event().wait()
