"""Reports over one sweep or several."""

from pathlib import Path
from textwrap import fill
from typing import Annotated

import typer
from rich import box
from rich.table import Table

from phoneshell_pipeline.cli.shared import AsJson, err, open_project, out, plain, print_json, say, write_page
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.report import Report, select_sweeps
from phoneshell_pipeline.report.results import has_ungraded_tries
from phoneshell_pipeline.report.sections import Section, Wording
from phoneshell_pipeline.sweep.status import status
from phoneshell_pipeline.web.leftovers import leftovers_in_words
from phoneshell_pipeline.web.report_page import render_html

app = typer.Typer()

_BRIEF_ROWS = 5
_FULL_ROWS = 15
_HEADING_WIDTH = 10


@app.command()
def report(
    context: typer.Context,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME", help='Sweeps to combine, or globs such as "nightly-*". Default: the latest.'),
    ] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the report as one HTML file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show coverage, each agent's scores, and what changed since earlier sweeps."""
    project = open_project(context)
    sweeps = select_sweeps(project.store, names or [])
    grade_what_is_new(project, sweeps)
    built = project.report(sweeps)
    if html:
        write_page(html, render_html(built))
    _show(built, as_json, brief=False)
    if html:
        say(f"Wrote {html}")
    if problems := _problems(project, built):
        err.print(plain("\n".join(problems)), style="yellow")
        raise typer.Exit(1)


def print_report(project: Project, sweeps: list[str], as_json: bool, brief: bool = False) -> None:
    """With `brief`, print only coverage and the table of agents. The JSON is always complete."""
    _show(project.report(sweeps), as_json, brief)


def grade_what_is_new(project: Project, sweeps: list[str]) -> None:
    """Grade the attempts that a killed or running sweep has not graded. An edit of the checks does not start this."""
    for sweep in sweeps:
        if not has_ungraded_tries(project.store, sweep):
            continue
        try:
            done = regrade(project.grading, [sweep])
        except (InputError, OSError) as error:  # OSError if the project is read-only
            err.print(plain(f"{sweep} has attempts that could not be graded, and count as not run:\n{error}"))
            continue
        err.print(f"{sweep}: graded the entries that had no grade yet ({done.graded}).")
        if done.regraded:
            err.print(
                f"{sweep}: the checks had changed, so its earlier grades were re-graded to match "
                f"({done.regraded}, of which {len(done.flips)} flipped). The old ones are in grade_history.",
                style="yellow",
            )


def _problems(project: Project, built: Report) -> list[str]:
    problems = []
    for sweep in built.unfinished:
        if (state := status(project.store, project.claims, sweep)).remaining:
            resume = f"resume with: phoneshell-pipeline sweep {sweep}"
            problems.append(f"{sweep}: {state.remaining} of {state.planned} remain; {resume}")
            problems += [f"  {why}" for why in state.held_up]
    scored = {night.sweep for night in built.nights}
    return problems + [f"{sweep}: nothing was scored." for sweep in built.sweeps if sweep not in scored]


def _show(built: Report, as_json: bool, brief: bool) -> None:
    if as_json:
        return print_json(built.to_json())
    wording = Wording(built)
    out.print(wording.title, style="bold")
    return print_sections(built.notes, wording.sections(brief), brief)


def print_sections(notes: list[str], sections: list[Section], brief: bool = False) -> None:
    for note in notes:
        out.print(plain(note), style="yellow")
    for section in sections:
        out.print()
        out.print(section.title, style="bold")
        for line in section.lines:
            out.print(plain(line))
        most = len(section.rows) if section.whole else _BRIEF_ROWS if brief else _FULL_ROWS
        if section.rows:
            out.print(_table(section, most))
        if len(section.rows) > most:
            out.print(f"and {len(section.rows) - most} more; --html and --json list them all", style="dim")
        if section.method and not brief:
            out.print(section.method, style="dim")


def _table(section: Section, most: int) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, header_style="")
    shown = [index for index in range(len(section.headers)) if any(row[index] for row in section.rows[:most])]
    for index in shown:
        header = section.headers[index]
        if index in section.text:
            table.add_column(header, overflow="fold")
        else:  # wrap the heading, so that the column is narrow and names need no wrapping
            width = max(_HEADING_WIDTH, *(len(row[index]) for row in section.rows))
            table.add_column(fill(header, width, break_long_words=False), justify="right", no_wrap=True)
    for row in section.rows[:most]:
        table.add_row(*(plain(leftovers_in_words(row[index])) for index in shown))
    return table
