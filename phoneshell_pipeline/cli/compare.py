"""`compare`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from phoneshell_pipeline.cli.report import grade_what_is_new, print_sections
from phoneshell_pipeline.cli.shared import AsJson, open_project, print_json, say, write_output
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.report.junit import junit_xml

app = typer.Typer()


class Gate(StrEnum):
    WORSE = "worse"


@app.command()
def compare(
    context: typer.Context,
    baseline: Annotated[str, typer.Argument(metavar="BASELINE", help="The sweep to measure against.")],
    candidate: Annotated[str, typer.Argument(metavar="CANDIDATE", help="The sweep in question.")],
    fail_on: Annotated[
        Gate | None, typer.Option(help="Exit with 1 if an agent is worse, or is in both sweeps and cannot be compared.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML, for CI.")] = None,
    as_json: AsJson = False,
) -> None:
    """Test whether each agent did better or worse in one sweep than in another."""
    project = open_project(context)
    grade_what_is_new(project, [project.store.sweep(name).sweep for name in (baseline, candidate)])
    comparison = project.compare(baseline, candidate)
    if junit:
        write_output(junit, junit_xml(comparison), "--junit")
    if fail_on and comparison.grade_problems:
        raise InputError(*(f"--fail-on gives no verdict. {problem}" for problem in comparison.grade_problems))
    if as_json:
        print_json(comparison.to_json())
    else:
        print_sections(comparison.notes, [replace(section, whole=True) for section in comparison.sections()])
    problems = [*comparison.regressions, *comparison.gaps]
    for problem in problems:
        say(problem)
    raise typer.Exit(int(bool(fail_on and problems)))
