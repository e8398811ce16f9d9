"""`probes try`."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from phoneshell_pipeline.cli.screens import faults_of, print_screen
from phoneshell_pipeline.cli.shared import OnDevice, open_project, out, plain, read_tree, say, table
from phoneshell_pipeline.errors import InputError, plural, unknown_name_message
from phoneshell_pipeline.farm.borrow import borrowed, choose_phone
from phoneshell_pipeline.farm.diagnosis import Severity
from phoneshell_pipeline.farm.doctor import examine
from phoneshell_pipeline.phone_state.reader import NOT_HERE, PageReader
from phoneshell_pipeline.probes import Probe, Row, is_at
from phoneshell_pipeline.probes.pages import window
from phoneshell_pipeline.project import Project

app = typer.Typer()


@app.command("try")
def try_probe(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The `name` in a probe file.")],
    device: OnDevice = None,
    tree: Annotated[
        Path | None,
        typer.Option(
            exists=True, dir_okay=False, metavar="FILE", help="Read this saved page source instead of a phone."
        ),
    ] = None,
    prove: Annotated[
        bool, typer.Option("--prove", help="Also test the probe by adding, changing and deleting a row.")
    ] = False,
) -> None:
    """Show the rows that a probe reads. Exits with 1 if it cannot read a page, or fails its proof."""
    project = open_project(context)
    if not (probe := project.checker.probes.get(name)):
        raise InputError(unknown_name_message("probe", name, project.checker.probes))
    if tree and (device or prove):
        raise InputError("--tree uses no phone, so it takes neither --device nor --prove")
    if probe.keeps_nothing:
        out.print(f"{name} says that its app keeps nothing, so there is nothing to read.")
        return
    sound = _on_a_tree(probe, tree) if tree else _on_a_phone(project, probe, device)
    raise typer.Exit(int(not (sound and (not prove or _proven(project, probe, device)))))


def _on_a_tree(probe: Probe, path: Path) -> bool:
    screen = read_tree(path)
    name = next((name for name, page in probe.pages.items() if is_at(page, screen)), probe.name)
    seen = window(probe.pages[name], screen)
    _print_rows(name, [each.row for each in seen.seen], seen.problem)
    return not seen.problem


def _on_a_phone(project: Project, probe: Probe, name: str | None) -> bool:
    device, sound = choose_phone(project.farm, name), True
    with faults_of(device.name), borrowed(project.farm, device, "probes try") as (phone, _), ExitStack() as stack:
        reader = PageReader(phone, [probe])
        stack.callback(reader.leave)  # after Ctrl-C too, since it hides the rows that the probe revealed
        for page_name, page in probe.pages.items():
            if (read := reader.take(probe, page)) is NOT_HERE:
                continue
            if read.problem:
                frame = read.frames[-1] if read.frames else phone.frame(visibility=True)
                print_screen(frame.screen, frame.app, frame.alert, nested=True)
            _print_rows(page_name, read.rows, read.problem)
            if not (sound := sound and not read.problem) and page is probe:
                break  # the other pages are reached from this one
    return sound


def _proven(project: Project, probe: Probe, name: str | None) -> bool:
    """Run the checks of `devices doctor`, with only this probe."""
    findings = examine(project.farm, [choose_phone(project.farm, name)], {probe.name: probe})
    own = [finding for finding in findings if finding.check == f"probe {probe.name}"]
    for finding in own or [each for each in findings if each.status in (Severity.PROBLEM, Severity.SKIPPED)]:
        proven = finding.status is Severity.OK
        out.print(plain(finding.found.partition(";")[0] if proven else f"{finding.found}\nNext: {finding.next_step}"))
    return bool(own) and own[0].status is Severity.OK


def _print_rows(page: str, rows: Sequence[Row], problem: str) -> None:
    if fields := list(dict.fromkeys(field for row in rows for field in row)):
        out.print(table(fields, ([row.get(field, "") for field in fields] for row in rows)))
    if problem:
        say(f"{page} cannot be read: {problem}")
    else:
        out.print(plain(f"{page}: {plural(len(rows), 'row')}"))
