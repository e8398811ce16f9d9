"""`tasks audit`."""

from collections import Counter, defaultdict

import typer

from phoneshell_pipeline.authoring import audit as auditing
from phoneshell_pipeline.cli.progress import showing_progress
from phoneshell_pipeline.cli.shared import (
    AsJson,
    OnlyTasks,
    Seed,
    TaskIds,
    open_project,
    out,
    plain,
    print_json,
    refuse_task_files,
    say,
    table,
)
from phoneshell_pipeline.errors import plural
from phoneshell_pipeline.web.leftovers import leftovers_in_words

app = typer.Typer()


@app.command()
def audit(
    context: typer.Context,
    task_ids: TaskIds = None,
    task: OnlyTasks = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Test on the phones that each task's solution passes, and that the usual shortcuts fail.

    The shortcuts are doing nothing (`idle`), only opening the app (`opener`), stopping one step early (`hasty`) and
    leaving a side effect (`careless`). The checks must also fail on each earlier screen of the solution, without any
    one of its changes, on a near miss of each value that it enters, on a wrong answer, and on an answer that gives
    both a wrong and the right value.

    Exits with 1 if there is a finding, or if a task file could not be used.
    """
    project, task = open_project(context), [*(task_ids or ()), *(task or ())]
    refuse_task_files(*task)
    settings = project.config.sweep.updated({} if seed is None else {"seed": seed})
    result = auditing.audit(project.sweeping, project.catalog, settings, task, showing_progress)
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
                out.print(plain(f"{one.task_id}: {finding_in_words(finding)}"), soft_wrap=True)
        for need in _said_once(result.needs):
            out.print(plain(leftovers_in_words(need)), soft_wrap=True)
        summary = f"Tasks with findings: {len(result.flawed)} of {len(result.tasks)}."
        for why, count in Counter(one.untried for one in result.tasks if one.untried).items():
            summary += f" Only partly audited: {count}, each because {why}."
        summary += "" if result.seed is None else f" The seed was {result.seed}."
        out.print(plain(f"{summary} The evidence is {result.sweep} in {result.store}."), soft_wrap=True)
    raise typer.Exit(int(bool(result.flawed or result.left_out)))


def finding_in_words(finding: auditing.AuditFinding) -> str:
    """With the id of the attempt that shows it, which `review show` takes."""
    return finding.detail + f" (attempt {finding.attempt_id})" * bool(finding.attempt_id)


def _said_once(needs: list[str]) -> list[str]:
    """Join the lines in which several phones report the same thing. Each line starts with a phone's name."""
    phones = defaultdict(list)
    for phone, _, need in (line.partition(": ") for line in needs):
        phones[need].append(phone)
    return [f"{', '.join(names)}: {need}" for need, names in phones.items()]


def _verdict(one: auditing.TaskAudit) -> str:
    return plural(len(one.findings), "finding") if one.findings else "partly audited" if one.untried else "no finding"
