"""`tasks audit`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from phoneshell_pipeline.cli.shared import AsJson, err, open_project, out, plain, print_json, table

app = typer.Typer()


@app.command()
def audit(
    context: typer.Context,
    task: Annotated[list[str] | None, typer.Option(metavar="GLOB|tag:T", help="Only these tasks.")] = None,
    as_json: AsJson = False,
) -> None:
    """Prove on the phones that each task's solution passes, and that no shortcut does.

    The shortcuts are doing nothing (`idle`), only opening the app (`opener`), stopping one step early (`hasty`) and
    leaving a side effect (`careless`). Exits with 1 on any finding.
    """
    from phoneshell_pipeline.orchestration.phones import connect, pool
    from phoneshell_pipeline.sweep import audit as auditing

    project = open_project(context)
    with _progress() as progress:
        result = auditing.audit(project, task or (), pool(project), connect, progress)
    if as_json:
        print_json(result)
    else:
        rows = [
            (one.task_id, *(one.outcomes.get(agent, "-") for agent in auditing.AGENTS), len(one.findings) or "")
            for one in result.tasks
        ]
        out.print(table(("task", *auditing.AGENTS, "findings"), rows))
        for one in result.flawed:
            for finding in one.findings:
                out.print(plain(f"{one.task_id}: {finding.detail}"), soft_wrap=True)
        for need in result.needs:
            out.print(plain(need), soft_wrap=True)
        summary = f"Tasks with findings: {len(result.flawed)} of {len(result.tasks)}."
        out.print(plain(f"{summary} The evidence is {result.sweep} in {result.store}."), soft_wrap=True)
    raise typer.Exit(int(bool(result.flawed)))


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal; in a log, a line for each tenth."""
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        line, tenths = bar.add_task("Auditing", total=None), set()

        def show(done: int, total: int) -> None:
            bar.update(line, completed=done, total=total)
            if bar.disable and (tenth := 10 * done // total) not in tenths:
                tenths.add(tenth)
                err.print(f"Auditing: {done} of {total} attempts")

        yield show
