"""Look after the evidence store."""

from pathlib import Path
from typing import Annotated

import typer

from phoneshell_pipeline.cli.shared import AsJson, open_project, out, plain, print_json

app = typer.Typer()


@app.command("import")
def import_(context: typer.Context, file: Path, sweep: Annotated[str, typer.Option()], as_json: AsJson = False) -> None:
    """Import results."""
    from phoneshell_pipeline.evidence.importing import import_file
    from phoneshell_pipeline.sweep.regrade import regrade

    project = open_project(context)
    imported = import_file(project.store, file, sweep)
    regrade(project, imported.sweeps)
    print_json(imported) if as_json else out.print(plain(imported))
