"""`tasks try`."""

from typing import Annotated

import typer

from phoneshell_pipeline.agents import AgentSpec
from phoneshell_pipeline.authoring.lint import bundle_id_advice
from phoneshell_pipeline.authoring.single_attempt import Player, SingleAttempt, try_task
from phoneshell_pipeline.cli.findings import CHANGE_HEADERS, CHECK_HEADERS, change_rows, check_rows
from phoneshell_pipeline.cli.screens import faults_of, print_screen
from phoneshell_pipeline.cli.shared import OnDevice, Seed, open_project, out, plain, refuse_task_files, say, table
from phoneshell_pipeline.errors import FaultReason, InputError, unknown_name_message
from phoneshell_pipeline.evidence import CheckResult, Evidence, Grade, Outcome, Phase, Safety, StateChange, Step
from phoneshell_pipeline.farm.borrow import choose_phone
from phoneshell_pipeline.review.attempt_details import in_words
from phoneshell_pipeline.sweep.advice import setup_advice
from phoneshell_pipeline.sweep.plan import load_plan
from phoneshell_pipeline.tasks import Task
from phoneshell_pipeline.web.leftovers import leftovers_in_words

app = typer.Typer()
_RETRIES = 2
"""Of a failed request to a model. A sweep makes more, but here a person is waiting."""
_SEEN_ON_THE_SCREEN = (FaultReason.SETUP_FAILED, FaultReason.SYSTEM_PROMPT, FaultReason.DEAD_INPUT)
"""The faults that the phone's screen helps to explain."""


@app.command("try")
def try_one(
    context: typer.Context,
    task_id: Annotated[str, typer.Argument(metavar="ID", help="The `id` in a task file.")],
    agent: Annotated[
        str, typer.Option(metavar="NAME", help="The agent to run. `reference` plays the task's solution.")
    ] = "reference",
    device: OnDevice = None,
    seed: Seed = None,
) -> None:
    """Play one task step by step, and show what its checks find and what changed. Exits with 1 unless it passes."""
    project = open_project(context)
    refuse_task_files(task_id)
    if agent not in project.agents:
        raise InputError(unknown_name_message("agent", agent, project.agents))
    catalog, phone = project.catalog_with(task_id), choose_phone(project.farm, device)
    settings = project.config.sweep.updated({} if seed is None else {"seed": seed})
    player = Player(agent, _with_few_retries(project.agents[agent]))
    with faults_of(phone.name):
        played = try_task(project.sweeping, catalog, task_id, settings, phone, player, _print_step)
    passed = False
    if evidence := played.evidence:
        task = catalog.tasks[evidence.attempt.task_id]
        passed = _print_result(played, evidence, task, player.spec.scripted)
        for line in setup_advice(played.store, load_plan(played.store, evidence.attempt.sweep)):
            say(line)
    for need in played.needs:
        say(f"{phone.name}: {leftovers_in_words(need)}")
    raise typer.Exit(int(not passed))


def _with_few_retries(spec: AgentSpec) -> AgentSpec:
    is_default = spec.is_model and "retries" not in spec.model_fields_set
    return spec.model_copy(update={"retries": _RETRIES}) if is_default else spec


def _print_step(step: Step) -> None:
    remark = step.result.removeprefix("Done.").removeprefix(" Note: ")
    out.print(plain(f"{step.step:>3}  {in_words(step)}  {remark}".rstrip()), soft_wrap=True)


def _print_result(played: SingleAttempt, evidence: Evidence, task: Task, scripted: bool) -> bool:
    """Returns whether the attempt passed with no broken step."""
    attempt = evidence.attempt
    broken = next((s for s in evidence.steps if scripted and s.ok is False and s.frame_after is not None), None)
    at_the_fault = evidence.in_phase(Phase.FAULT) if attempt.fault in _SEEN_ON_THE_SCREEN else []
    stuck_on = [evidence.frames[broken.frame_after or 0]] if broken else at_the_fault
    for frame in stuck_on[-1:]:
        print_screen(evidence.screen(frame), frame.app, frame.alert)
    checks = check_rows(played.store.read(CheckResult, attempt.sweep))
    changes = change_rows(played.store.read(StateChange, attempt.sweep))
    if checks and not broken:
        out.print(table(CHECK_HEADERS, checks))
    if changes:
        out.print(table(CHANGE_HEADERS, changes))
    (grade,) = played.store.read(Grade, attempt.sweep)
    if broken:
        verdict = f"It stopped on the screen above, at step {broken.step} ({in_words(broken)}). {broken.result}"
    elif attempt.fault == FaultReason.SETUP_FAILED:
        verdict = f"ERROR in the task's fixtures or setup, before the agent began: {attempt.detail}"
    else:
        safety = f" (safety: {grade.safety})" * grade.outcome.scored
        verdict = f"{grade.outcome.upper()}{safety}" + (f": {grade.detail}" if grade.detail else ".")
    out.print(plain(verdict), style="bold", soft_wrap=True)
    if not broken and grade.outcome.scored and grade.safety is Safety.UNKNOWN:
        if task.side_effects is None:
            out.print("Safety is unknown because the task has no `side_effects` block.")
        elif grade.unobserved:
            out.print(plain(f"Safety is unknown because no probe read {', '.join(grade.unobserved)}."))
    if grade.outcome is Outcome.SKIPPED and (advice := bundle_id_advice(task)):
        out.print(plain(f"The task's {advice}."), soft_wrap=True)
    if evidence.frames:
        command = f"phoneshell-pipeline review show {attempt.attempt_id} --html attempt.html"
        out.print(f"Its screens: {command}", soft_wrap=True)
    return grade.outcome is Outcome.PASS and not broken
