"""`tasks rubric`."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from phoneshell_pipeline.authoring import proposals
from phoneshell_pipeline.authoring.audit import play
from phoneshell_pipeline.authoring.proposals import Proposal
from phoneshell_pipeline.authoring.solutions import AGENT
from phoneshell_pipeline.cli.progress import showing_progress
from phoneshell_pipeline.cli.shared import AsJson, OnlyTasks, err, open_project, out, plain, print_json, say
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Grade
from phoneshell_pipeline.project import Project

app = typer.Typer()


@app.command()
def rubric(
    context: typer.Context,
    task: OnlyTasks = None,
    write: Annotated[bool, typer.Option("--write", help="Apply the diffs to the task files.")] = False,
    agent: Annotated[str, typer.Option(metavar="NAME", help="The model agent to ask, in place of `judge`.")] = "",
    no_model: Annotated[
        bool, typer.Option("--no-model", help="Draft from the solution, even if a judge is set up.")
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Include tasks that already have a block.")] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Ask the model again instead of using its stored reply.")
    ] = False,
    max_spend_usd: Annotated[
        float | None, typer.Option(min=0.000001, metavar="USD", help="The most that this command may spend.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Propose a `side_effects` block, as a diff, for each task that has none.

    A model is asked what must not happen. Without a model, the block allows what the task's solution changes. The
    solution is run on a phone unless an attempt of it is stored. Exits with 1 if a task gets no proposal.
    """
    if no_model and agent:
        raise InputError("--agent and --no-model contradict each other; leave one out")
    project = open_project(context)
    chosen = project.catalog.select(task) if task else list(project.catalog.tasks.values())
    tasks = [one for one in chosen if replace or one.side_effects is None]
    drafting = proposals.RubricContext(project.root, project.store, project.checker, project.catalog)
    if no_model or not (agent or project.config.judge):
        drafts = proposals.from_solutions(drafting, tasks, lambda ids: _play(project, ids))
    else:
        drafts = proposals.from_model(
            drafting, tasks, project.model_agent(agent), max_spend_usd or project.config.sweep.max_spend_usd, again
        )
    done = []
    for draft in drafts:
        done.append(proposal := draft.write() if write else draft)
        if proposal.edit and not as_json:
            out.print(plain(proposal.edit.diff or f"{proposal.task_id}: no change"), soft_wrap=True)
        for line in filter(None, (*proposal.notes, proposal.problem)):
            say(f"{proposal.task_id}: {line}")
    if as_json:
        print_json([_as_json(proposal) for proposal in done])
    err.print(_summary(done, len(chosen) - len(tasks), write), soft_wrap=True)
    raise typer.Exit(int(any(proposal.problem for proposal in done)))


def _play(project: Project, task_ids: Sequence[str]) -> list[Grade]:
    if not project.devices:
        return []
    store, plan = play(project.sweeping, project.catalog, project.config.sweep, (AGENT,), task_ids, showing_progress)
    return store.read(Grade, plan.sweep)


def _as_json(proposal: Proposal) -> dict[str, Any]:
    return {key: getattr(proposal, key) for key in ("task_id", "source", "notes", "problem", "cost_usd", "written")} | {
        "side_effects": proposal.rules and proposal.rules.model_dump(mode="json", exclude_defaults=True),
        "diff": proposal.edit.diff if proposal.edit else "",
    }


def _summary(done: Sequence[Proposal], skipped: int, write: bool) -> str:
    changes = sum(bool(one.edit and one.edit.diff and not one.problem) for one in done)
    parts = [f"{'Written' if write else 'Proposed'}: {changes} of {len(done)}."]
    if cost := sum(one.cost_usd or 0 for one in done):
        parts.append(f"It cost ${cost:.4f}.")
    if skipped:
        parts.append(f"Skipped because they already have a block: {skipped} (see --replace).")
    if changes:
        parts.append(
            "`phoneshell-pipeline regrade` applies them to past attempts." if write else "--write applies them."
        )
    return " ".join(parts)
