"""`tasks record`."""

from pathlib import Path
from typing import Annotated

import typer

from phoneshell_pipeline.authoring.audit import audit
from phoneshell_pipeline.authoring.draft import draft_task
from phoneshell_pipeline.authoring.person import BLANK_TASK, Person
from phoneshell_pipeline.authoring.recording import TaskWriter, latest_pass
from phoneshell_pipeline.authoring.single_attempt import RECORDING, try_task
from phoneshell_pipeline.base.text import read_text, shown_path
from phoneshell_pipeline.base.yaml import Source
from phoneshell_pipeline.cli.audit import finding_in_words
from phoneshell_pipeline.cli.progress import showing_progress
from phoneshell_pipeline.cli.screens import faults_of
from phoneshell_pipeline.cli.shared import OnDevice, open_project, out, plain, say
from phoneshell_pipeline.errors import InputError, unknown_name_message
from phoneshell_pipeline.evidence import StopReason, sweep_of
from phoneshell_pipeline.farm.borrow import choose_phone
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.tasks import Catalog
from phoneshell_pipeline.tasks.catalog import PUBLIC
from phoneshell_pipeline.web.leftovers import leftovers_in_words

app = typer.Typer()
_LAST_LOOK_SECONDS = 2


@app.command()
def record(
    context: typer.Context,
    task_id: Annotated[
        str | None, typer.Argument(metavar="ID", help="The new task's id. Default: made from the instruction.")
    ] = None,
    attempt: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="ATTEMPT",
            help="Draft from a passing attempt. A task's id stands for its latest PASS. Without ID, the solution is "
            "added to the attempt's own task.",
        ),
    ] = None,
    device: OnDevice = None,
) -> None:
    """Write a task by doing it on a phone's live screen, and audit it. Exits with 1 on any finding."""
    project = open_project(context)
    phone = choose_phone(project.farm, device)
    project.devices = {phone.name: phone} if device else project.devices
    writer = TaskWriter(project.root, project.catalog, project.checker)
    if task_id:
        writer.check_new_id(task_id)
    if attempt:
        attempt = _attempt_id(project, attempt)
        task_id, path = writer.from_attempt(project.store_with(attempt), attempt, task_id)
        raise typer.Exit(_finish(project, task_id, path, [])[0])

    from phoneshell_pipeline.web.record_server import serving

    person, key = Person(), BLANK_TASK.id
    blank = Catalog({key: BLANK_TASK}, {key: Source(Path(PUBLIC, key), {})})
    with serving(person, phone.name) as address:
        say(f"Do the task at {address}\nCtrl-C cleans up {phone.name} and writes no task.")
        with faults_of(phone.name):
            played = try_task(
                project.sweeping, blank, key, project.config.sweep, phone, person.player, prefix=RECORDING
            )
        left = [f"{phone.name}: {leftovers_in_words(need)}" for need in played.needs]
        if not (evidence := played.evidence) or evidence.attempt.stop_reason is not StopReason.DONE:
            why = (evidence.attempt.detail or evidence.attempt.stop_reason) if evidence else "the phone was not ready"
            so_far = [f"The steps so far: {'; '.join(person.steps)}"] * bool(person.steps)
            say("\n".join([f"The recording ended early ({why}), so no task was written.", *so_far, *left]))
            raise typer.Exit(1)
        task_id = task_id or writer.new_id_for(person.instruction)
        draft = draft_task(project.checker, evidence, task_id, person.instruction, person.answer, BLANK_TASK)
        status, person.outcome = _finish(project, task_id, writer.write(draft), left)
        person.has_seen_outcome.wait(_LAST_LOOK_SECONDS)
    raise typer.Exit(status)


def _attempt_id(project: Project, given: str) -> str:
    """`given` is an attempt's id, or a task's id that stands for its latest PASS."""
    if given in project.catalog.tasks:
        return latest_pass(project.store, project.catalog.tasks[given])
    if project.store_with(given).has_sweep(sweep_of(given)):
        return given
    raise InputError(
        f"--from: {unknown_name_message('task', given, project.catalog.tasks)}",
        "it also takes the id of an attempt that passed, such as first.0003.1",
    )


def _finish(project: Project, task_id: str, path: Path, left: list[str]) -> tuple[int, list[str]]:
    """Show the file, and audit it. Returns the exit status and the lines that were shown."""
    written = [f"Wrote {shown_path(path)}:", "", read_text(path)]
    out.print(plain("\n".join(written)), soft_wrap=True)
    catalog = project.catalog_with(task_id)
    result = audit(project.sweeping, catalog, project.config.sweep, [task_id], showing_progress)
    findings = [f"Audit: {finding_in_words(finding)}" for task in result.tasks for finding in task.findings]
    untried = [f"It was only partly audited: {task.untried}." for task in result.tasks if task.untried]
    needs = [*left, *map(leftovers_in_words, result.needs)]
    lines = [*(findings or ["The audit has no finding."]), *untried, *dict.fromkeys(needs)]
    out.print(plain("\n".join(lines)), soft_wrap=True)
    return int(bool(findings)), [*written, *lines]
