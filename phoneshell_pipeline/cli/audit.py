"""`tasks audit`."""

from collections import Counter

import typer

from phoneshell_pipeline.authoring import audit as auditing
from phoneshell_pipeline.cli.progress import showing_progress
from phoneshell_pipeline.cli.shared import AsJson, OnlyTasks, Seed, open_project, out, plain, print_json, say, table
from phoneshell_pipeline.errors import plural

app = typer.Typer()


@app.command()
def audit(
    context: typer.Context,
    task: OnlyTasks = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Prove on the phones that each task's solution passes, and that no shortcut does.

    The shortcuts are doing nothing (`idle`), only opening the app (`opener`), stopping one step early (`hasty`) and
    leaving a side effect (`careless`). With no phone, the checks are also tried on each earlier screen of the solution,
    on a near miss of each value that it enters, and on a wrong answer and a hedge.
    Exits with 1 on any finding, and if a task file could not be used.
    """
    project = open_project(context)
    settings = project.config.sweep.updated({} if seed is None else {"seed": seed})
    result = auditing.audit(project.sweeping, project.catalog, settings, task or (), showing_progress)
    for problem in result.left_out:
        say(f"not audited: {problem}")
    if as_json:
        print_json(result)
    else:
        rows = [
            (one.task_id, *(one.outcomes.get(agent, "-") for agent in auditing.AGENTS), _verdict(one))
            for one in result.tasks
        ]
        out.print(table(("task", *auditing.AGENTS, "audit"), rows))
        for one in result.flawed:
            for finding in one.findings:
                out.print(plain(f"{one.task_id}: {finding.detail}"), soft_wrap=True)
        for need in result.needs:
            out.print(plain(need), soft_wrap=True)
        summary = f"Tasks with findings: {len(result.flawed)} of {len(result.tasks)}."
        for why, count in Counter(one.untried for one in result.tasks if one.untried).items():
            summary += f" Only partly audited: {count}, each because {why}."
        summary += "" if result.seed is None else f" The seed was {result.seed}."
        out.print(plain(f"{summary} The evidence is {result.sweep} in {result.store}."), soft_wrap=True)
    raise typer.Exit(int(bool(result.flawed or result.left_out)))


def _verdict(one: auditing.TaskAudit) -> str:
    return plural(len(one.findings), "finding") if one.findings else "partly tried" if one.untried else "no finding"
