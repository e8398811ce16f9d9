"""`compare`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from phoneshell_pipeline.cli.report import grade_what_is_new, print_sections
from phoneshell_pipeline.cli.shared import AsJson, open_project, print_json, say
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
        try:
            junit.parent.mkdir(parents=True, exist_ok=True)
            junit.write_bytes(junit_xml(comparison))
        except OSError as error:
            raise InputError(f"{junit}: cannot write it ({error.strerror}); give --junit another file") from None
    if as_json:
        print_json(comparison.to_json())
    else:
        print_sections(comparison.notes, [replace(section, whole=True) for section in comparison.sections()])
    problems = [*comparison.regressions, *comparison.gaps]
    for problem in problems:
        say(problem)
    raise typer.Exit(int(bool(fail_on and problems)))
