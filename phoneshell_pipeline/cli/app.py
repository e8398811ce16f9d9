"""The tree of commands."""

from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from phoneshell_pipeline.cli import (
    audit,
    devices,
    judge,
    regrade,
    report,
    review,
    rubric,
    start,
    store,
    sweep,
    tasks,
    worker,
)

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="markdown"
)


def _print_version(asked: bool) -> None:
    if asked:
        print(version("phoneshell-pipeline"))
        raise typer.Exit


@app.callback()
def options(
    project: Annotated[Path | None, typer.Option(metavar="DIR", help="The project; else the current folder.")] = None,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Measure AI agents on iPhones, and keep the evidence for every verdict.

    Exit status 0: done (FAILs are results). 1: work remains, nothing was scored, or a check found problems.
    2: bad input.
    """


tasks.app.add_typer(audit.app)
tasks.app.add_typer(rubric.app)
for commands in (start.app, sweep.app, report.app, regrade.app, tasks.check_app, judge.app, worker.app):
    app.add_typer(commands)
for name, group, purpose in (
    ("review", review.app, "Find wrong verdicts, and label them."),
    ("tasks", tasks.app, "List, lint and audit tasks."),
    ("devices", devices.app, "Look after the phones."),
    ("store", store.app, "Look after the evidence."),
):
    app.add_typer(group, name=name, help=purpose, no_args_is_help=True)
