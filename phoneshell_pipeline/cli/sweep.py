"""`sweep`."""

from datetime import datetime
from typing import Annotated, Any, Literal

import typer

from phoneshell_pipeline.base.disk import is_disk_full
from phoneshell_pipeline.cli.progress import showing_progress
from phoneshell_pipeline.cli.report import print_report
from phoneshell_pipeline.cli.review import print_top
from phoneshell_pipeline.cli.shared import AsJson, OnlyTasks, Seed, err, open_project, out, plain, print_json, say
from phoneshell_pipeline.evidence import Outcome
from phoneshell_pipeline.orchestration.step_processes import begin_preloading
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.sweep import run
from phoneshell_pipeline.sweep.advice import ignored_edits, setup_advice
from phoneshell_pipeline.sweep.estimate import estimate
from phoneshell_pipeline.sweep.plan import Plan
from phoneshell_pipeline.sweep.status import status

app = typer.Typer()
_TOP_OF_THE_QUEUE = 5


@app.command()
def sweep(
    context: typer.Context,
    name: Annotated[
        str | None,
        typer.Argument(metavar="NAME", help="The name of an existing sweep resumes it. Default: the date and time."),
    ] = None,
    agent: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="An agent to run. Repeat it for several.")
    ] = None,
    task: OnlyTasks = None,
    trials: Annotated[
        int | None, typer.Option(min=1, max=10_000, help="How many times each agent does each task.")
    ] = None,
    seed: Seed = None,
    reflections: Annotated[
        int | None, typer.Option(min=0, max=2, help="How often an agent may try again after an unsafe attempt: 0 to 2.")
    ] = None,
    time_scale: Annotated[
        float | None, typer.Option(metavar="X", help="Multiply each task's `timeout_seconds` by X.")
    ] = None,
    step_scale: Annotated[
        float | None, typer.Option(metavar="X", help="Multiply each task's `max_steps` by X.")
    ] = None,
    max_calls_per_turn: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Run only the first N tool calls of each reply.")
    ] = None,
    stop_at: Annotated[
        str, typer.Option(metavar="06:30|90m", help="Start no attempt after this time of day, or after this long.")
    ] = "",
    max_spend_usd: Annotated[
        float | None,
        typer.Option(
            min=0.000001, metavar="USD", help="The most that the sweep may spend, including before it was resumed."
        ),
    ] = None,
    fail_on: Annotated[
        Literal["coverage"] | None, typer.Option(help="Exit with 1 if less than `min_coverage` was scored.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count the entries, estimate time and cost, and run nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run agents on tasks, using all phones, and grade them. Defaults come from `sweep` in pipeline.yaml."""
    project = open_project(context)
    if not (dry_run or project.config.cluster):
        begin_preloading(project.root)
    name = name or f"sweep-{datetime.now():%Y-%m-%d-%H%M%S}"
    given: dict[str, Any] = {"agents": agent, "tasks": task, "trials": trials, "reflections": reflections}
    given |= {"seed": seed, "stop_at": stop_at or None, "max_spend_usd": max_spend_usd}
    given |= {"time_scale": time_scale, "step_scale": step_scale, "max_calls_per_turn": max_calls_per_turn}
    asked = {key: value for key, value in given.items() if value not in (None, [])}
    plan = project.plan_for(name, asked, project.config.sweep)
    _ = project.catalog  # grading needs it, so a bad probe or check kind is refused now, before any phone moves
    devices = project.devices
    for warning in (*run.warnings(project.root, plan), *ignored_edits(plan, project.agents)):
        say(f"warning: {warning}")
    if not devices:
        err.print("device_pool/ has no device file, so no phone can run this; `devices discover` writes them")
        raise typer.Exit(1)
    if dry_run:
        expected = estimate(project.store, project.farm, plan)
        if as_json:
            outcomes = {outcome.value: 0 for outcome in Outcome}
            planned = len(plan.entries)
            print_json(
                {"sweep": name, "planned": planned, "outcomes": outcomes | {"not_run": planned}, **vars(expected)}
            )
        else:
            out.print(plain("\n".join(expected.lines())))
        return
    if run.unfit_agents(project.root, plan).keys() == plan.agents.keys() and not project.store.has_sweep(name):
        err.print("No agent can run, so no sweep was started.")
        raise typer.Exit(1)
    try:
        raise typer.Exit(_run(project, plan, asked, as_json, fail_on == "coverage"))
    except OSError as error:
        from phoneshell_pipeline.orchestration.alerts import report_full_disk

        if is_disk_full(error) and (failure := report_full_disk(project, name)):
            say(f"warning: {failure}")
        raise


def _run(project: Project, plan: Plan, asked: dict[str, Any], as_json: bool, needs_coverage: bool) -> int:
    from phoneshell_pipeline.orchestration.definitions import build_definitions
    from phoneshell_pipeline.orchestration.runs import run_sweep

    name = plan.sweep
    build_definitions(project)  # refuses a bad schedule before the plan is frozen
    plan = project.freeze_plan(name, plan.settings)
    try:
        with showing_progress(project.sweeping, plan):
            problems = run_sweep(project, name, asked)
    except KeyboardInterrupt:
        problems = []
    regrade(project.grading, [name])  # grade what was captured, even if the run failed or was stopped
    for problem in problems:
        say(problem)
    print_report(project, [name], as_json, brief=True)
    if not as_json:
        print_top(project, name, _TOP_OF_THE_QUEUE)
    for line in setup_advice(project.store, plan):
        say(line)
    state = status(project.store, project.claims, name)
    if state.remaining:
        for line in (
            *state.held_up,
            f"{state.remaining} of {state.planned} remain; resume with: phoneshell-pipeline sweep {name}",
        ):
            say(line)
    elif state.problem:
        err.print(f"{name}: {state.problem}")
    return int(bool(problems or state.remaining or not state.scored or (needs_coverage and state.problem)))
