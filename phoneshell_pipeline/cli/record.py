"""`tasks record`."""

import re
from pathlib import Path
from typing import Annotated

import pydantic
import typer

from phoneshell_pipeline.authoring.audit import audit
from phoneshell_pipeline.authoring.draft import Draft, draft_task, solution_of, without_leaving
from phoneshell_pipeline.authoring.owners_data import owners_data
from phoneshell_pipeline.authoring.person import BLANK_TASK, Person
from phoneshell_pipeline.authoring.single_attempt import RECORDING, try_task
from phoneshell_pipeline.authoring.task_file import as_file, with_solution
from phoneshell_pipeline.base.text import read_text, shown_path
from phoneshell_pipeline.base.yaml import Name, Source
from phoneshell_pipeline.cli.audit import finding_in_words
from phoneshell_pipeline.cli.progress import showing_progress
from phoneshell_pipeline.cli.screens import faults_of
from phoneshell_pipeline.cli.shared import OnDevice, open_project, out, plain, say
from phoneshell_pipeline.errors import InputError, unknown_name_message
from phoneshell_pipeline.evidence import Evidence, Grade, Outcome, StopReason, SweepTask, sweep_of
from phoneshell_pipeline.farm.borrow import choose_phone
from phoneshell_pipeline.grading.answer_checks import KINDS as ANSWER_KINDS
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.regrading.frozen import checker_for, graded_tasks, instance_of
from phoneshell_pipeline.tasks import Catalog, Task
from phoneshell_pipeline.tasks.catalog import PRIVATE, PUBLIC
from phoneshell_pipeline.web.leftovers import leftovers_in_words

app = typer.Typer()
_WORDS_IN_AN_ID = 5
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
    if task_id:
        _check_id(project, task_id)
    if attempt:
        raise typer.Exit(_finish(project, *_from_attempt(project, _attempt_id(project, attempt), task_id), [])[0])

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
        task_id = task_id or _id_for(project, person.instruction)
        draft = draft_task(project.checker, evidence, task_id, person.instruction, person.answer, BLANK_TASK)
        status, person.outcome = _finish(project, task_id, _write(project, draft), left)
        person.has_seen_outcome.wait(_LAST_LOOK_SECONDS)
    raise typer.Exit(status)


def _taken(project: Project) -> set[str]:
    stems = {path.stem for folder in (PUBLIC, PRIVATE) for path in (project.root / folder).glob("*")}
    return {name.casefold() for name in (*project.catalog.tasks, *(f.task_id for f in project.catalog.broken), *stems)}


def _check_id(project: Project, task_id: str) -> None:
    try:
        pydantic.TypeAdapter(Name).validate_python(task_id)
    except pydantic.ValidationError:
        raise InputError(f'"{task_id}" cannot be an id; use letters, digits, dots, dashes and underscores') from None
    if task_id.casefold() in _taken(project):
        raise InputError(f'there is a task "{task_id}" already; choose another id')


def _id_for(project: Project, instruction: str) -> str:
    stem = "_".join(re.findall(r"[a-z0-9]{1,12}", instruction.lower())[:_WORDS_IN_AN_ID]) or "recorded"
    taken = _taken(project)
    return next(name for name in (stem, *(f"{stem}_{n}" for n in range(2, len(taken) + 3))) if name not in taken)


def _write(project: Project, draft: Draft) -> Path:
    folder = project.root / (PRIVATE if draft.private else PUBLIC)
    folder.mkdir(exist_ok=True)
    with (path := folder / f"{draft.task.id}.yaml").open("x", encoding="utf-8") as file:
        file.write(as_file(draft.task, [f"Look at this: {doubt}" for doubt in draft.doubts]))
    return path


def _attempt_id(project: Project, given: str) -> str:
    """`given` is an attempt's id, or a task's id that stands for its PASS in the latest sweep that has one."""
    if given not in project.catalog.tasks:
        if project.store_with(given).has_sweep(sweep_of(given)):
            return given
        raise InputError(
            f"--from: {unknown_name_message('task', given, project.catalog.tasks)}",
            "it also takes the id of an attempt that passed, such as first.0003.1",
        )
    for sweep in reversed(project.store.sweeps()):
        for grade in project.store.read(Grade, sweep.sweep):
            if grade.task_id == given and grade.outcome is Outcome.PASS and grade.regradable:
                return grade.attempt_id
    raise InputError(f"no sweep has a PASS of {given} with its steps; run an agent on it in a sweep first")


def _from_attempt(project: Project, attempt_id: str, new_id: str | None) -> tuple[str, Path]:
    store, sweep = project.store_with(attempt_id), sweep_of(attempt_id)
    evidence = store.evidence_of(attempt_id)
    if [grade.outcome for grade in store.read(Grade, sweep, [attempt_id])] != [Outcome.PASS]:
        raise InputError(f"{attempt_id} did not pass, so it cannot give a solution; name an attempt that passed")
    if not evidence.final:
        raise InputError(f"{attempt_id} was imported without its steps and screens; name an attempt that has them")
    ran = instance_of(graded_tasks(store, sweep)[evidence.attempt.task_id], evidence.attempt)
    answer = evidence.attempt.answer if any(check.kind in ANSWER_KINDS for check in ran.checks) else ""
    if not new_id:
        return ran.id, _add_solution(project, ran, evidence, answer)
    checker = checker_for(project.checker, store.sweep(sweep))
    private = any(row.private and row.task_id == ran.id for row in store.read(SweepTask, sweep))
    private |= ran.id in project.catalog.tasks and project.catalog.is_private(ran.id)
    draft = draft_task(checker, evidence, new_id, ran.instruction, answer, ran)
    return new_id, _write(project, draft._replace(private=draft.private or private))


def _add_solution(project: Project, ran: Task, evidence: Evidence, answer: str) -> Path:
    (task,) = project.catalog.select([ran.id])
    path = project.catalog.sources[task.id].path
    if task.solution:
        raise InputError(f"{shown_path(path)} has a solution already; remove it, or give an ID for a new task")
    steps, doubts = solution_of(evidence, answer)
    if all(check.kind == "state_changed" for check in task.checks):
        steps = without_leaving(steps)
    doubts += owners_data(evidence, project.checker.state(evidence), ran.fixtures, steps, ())
    comments = [f"Drafted from {evidence.attempt.attempt_id}.", *(f"Look at this: {doubt}" for doubt in doubts)]
    try:
        with_solution(path, [step.filled(ran.generalise) for step in steps], comments, project.checker).apply()
    except ValueError as error:
        raise InputError(f"{shown_path(path)}: {error}") from None
    return path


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
