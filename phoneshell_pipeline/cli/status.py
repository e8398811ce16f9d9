"""`status`."""

import time
from contextlib import suppress
from typing import Annotated

import typer
from rich.console import Group
from rich.live import Live

from phoneshell_pipeline.cli.progress import picture
from phoneshell_pipeline.cli.shared import AsJson, err, open_project, out, plain, print_json
from phoneshell_pipeline.sweep.progress import Progress, ProgressReader

app = typer.Typer()
_POLL_SECONDS = 1


@app.command()
def status(
    context: typer.Context,
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Default: the running sweep, or the latest.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep showing it until the sweep has finished.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show how far a sweep has got, and what each phone is doing."""
    reader = open_project(context).progress(name or "")
    if watch:
        with suppress(KeyboardInterrupt):
            _watch(reader)
    progress = reader.current()
    if as_json:
        print_json(progress)
    else:
        out.print(_shown(progress))


def _watch(reader: ProgressReader) -> None:
    """A live table in a terminal; elsewhere, a few lines whenever the count or what it waits for changes."""
    said = None
    with Live(console=err, auto_refresh=False, transient=True) as live:
        while (progress := reader.current()).running or progress.finished < progress.planned:
            if err.is_terminal:
                live.update(_shown(progress, most=err.height - 10), refresh=True)
            elif (state := (progress.finished, progress.running, len(progress.waiting))) != said:
                said = state
                heading = f"{progress.sweep}: {progress.summary}. {progress.advice}".strip()
                err.print(plain("\n".join([heading, *progress.waiting])))
            time.sleep(_POLL_SECONDS)
            reader.news()


def _shown(progress: Progress, most: int | None = None) -> Group:
    return Group(picture(progress, most), *filter(None, [progress.advice]))
