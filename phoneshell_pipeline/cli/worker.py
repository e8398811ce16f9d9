"""`worker`."""

from typing import Annotated

import typer

from phoneshell_pipeline.cli.shared import open_project, say
from phoneshell_pipeline.cluster.settings import require_extra, this_host
from phoneshell_pipeline.errors import InputError

app = typer.Typer()


@app.command()
def worker(
    context: typer.Context,
    host: Annotated[str, typer.Option(metavar="NAME", help="The `host` in this machine's device files.")] = "",
) -> None:
    """Drive this machine's phones for the sweeps that a cluster's controller starts, until you stop it."""
    project = open_project(context)
    _ = project.cluster  # raises an error if the project has no cluster
    require_extra()
    if not (host := host or this_host(project.root)):
        raise InputError("say which host this is with --host NAME, as the device files name it")
    from phoneshell_pipeline.orchestration.cluster.worker import serve

    serve(project, host, say)
