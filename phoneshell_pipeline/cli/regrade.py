"""Grade stored evidence again."""

from collections import defaultdict
from collections.abc import Collection
from typing import Annotated, Any

import typer

from phoneshell_pipeline.cli.shared import AsJson, err, open_project, out, plain, print_json, say, table
from phoneshell_pipeline.errors import plural
from phoneshell_pipeline.evidence import Label
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.regrading.run import Regrade
from phoneshell_pipeline.regrading.run import regrade as grade
from phoneshell_pipeline.report.words import listed

app = typer.Typer()

Refresh = Annotated[
    bool, typer.Option("--refresh/--no-refresh", help="Bring Dagster's partitions and assets up to date afterwards.")
]
Sweeps = Annotated[
    list[str] | None,
    typer.Option("--sweep", metavar="NAME", help="Only this sweep. Repeat it for several. Default: all."),
]
_SHOWN_ROWS = 30
_SHOWN_IDS = 20


@app.command()
def regrade(
    context: typer.Context,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show which verdicts would change, and store nothing.")
    ] = False,
    sweeps: Sweeps = None,
    force: Annotated[bool, typer.Option("--force", help="Also recompute the grades that are up to date.")] = False,
    refresh: Refresh = True,
    as_json: AsJson = False,
) -> None:
    """Grade stored attempts again after an edit to checks, side-effect rules or code. No phone is needed."""
    project = open_project(context)
    chosen = chosen_sweeps(project, sweeps)
    with err.status("grading"):
        result = grade(project.grading, chosen, dry_run, force, keep_going=True)
    if as_json:
        print_json({"dry_run": dry_run, **grading_json(result)})
    else:
        show_grading(result, dry_run)
    for file in project.catalog.broken:
        say(f"warning: the grades of {file.task_id} are left as they are: {file.message}")
    for problem in result.damaged:
        say(problem)
    if result.damaged:
        raise typer.Exit(1)
    if refresh and not dry_run and (result.graded or result.regraded):
        refresh_dagster(project, chosen)


def chosen_sweeps(project: Project, names: list[str] | None) -> list[str]:
    return [project.store.sweep(name).sweep for name in dict.fromkeys(names)] if names else project.store.sweep_names()


def refresh_dagster(project: Project, regraded: Collection[str] = ()) -> None:
    with err.status("bringing Dagster up to date"):
        from phoneshell_pipeline.orchestration.runs import refresh

        refresh(project, regraded)


def grading_json(result: Regrade) -> dict[str, Any]:
    return {
        "regraded": result.regraded,
        "graded": result.graded,
        "flips": [
            {
                "attempt_id": flip.attempt_id,
                "task_id": flip.task_id,
                "agent": flip.agent,
                "from": flip.before,
                "to": flip.after,
                "contradicts_label": flip.contradicts and _label_json(flip.contradicts),
            }
            for flip in result.flips
        ],
        "conflicts": [
            {
                "attempt_id": conflict.label.attempt_id,
                "task_id": conflict.task_id,
                "agent": conflict.agent,
                "outcome": conflict.outcome,
                "label": _label_json(conflict.label),
            }
            for conflict in result.conflicts
        ],
        "unsettled": [
            {"task_id": task_id, "outcome": outcome, "detail": detail, "attempts": count}
            for (task_id, outcome, detail), count in result.unsettled.items()
        ],
        "other_versions": dict(result.other_versions),
        "missing_kinds": dict(result.missing_kinds),
        "not_regradable": result.not_regradable,
        "damaged": result.damaged,
    }


def _label_json(label: Label) -> dict[str, str]:
    return {"verdict": label.verdict, "author": label.author, "reason": label.reason}


def show_grading(result: Regrade, dry_run: bool) -> None:
    flipped = {flip.attempt_id for flip in result.flips}
    flips = defaultdict(list)
    for flip in result.flips:
        flips[flip.task_id, flip.agent, flip.before, flip.after].append(flip.attempt_id)
    conflicts = [
        (label.attempt_id, c.task_id, f"{c.outcome} (flip)" if is_flip else c.outcome, label.verdict, label.author)
        for c in sorted(result.conflicts, key=lambda c: c.label.attempt_id not in flipped)
        for label, is_flip in [(c.label, c.label.attempt_id in flipped)]
    ]
    rows = [(*key, len(ids), listed(ids, _SHOWN_IDS)) for key, ids in sorted(flips.items())]
    _show("Flips", ("task", "agent", "from", "to", "entries", "attempt ids"), rows, None)
    if any(len(ids) > _SHOWN_IDS for ids in flips.values()):
        out.print("--json lists every id\n")
    _show("Grades that contradict a label", ("attempt", "task", "grade", "label", "by"), conflicts)
    _show(
        "The checks could not decide",
        ("task", "outcome", "why", "entries"),
        [(*key, count) for key, count in result.unsettled.most_common()],
    )
    _show(
        "These ran with another instruction, setup or budget, so they keep the checks that they ran with",
        ("task", "entries"),
        sorted(result.other_versions.items()),
    )
    for kind, count in result.missing_kinds.items():
        out.print(plain(f'No file in checks/ defines the check kind "{kind}". Grades kept as they are: {count}.'))
    if result.not_regradable:
        out.print(f"Imported entries that have no evidence, and so keep their verdict: {result.not_regradable}.")
    if result.graded:
        out.print(f"{_entries(result.graded)} {'would be ' * dry_run}graded for the first time.")
    regraded = _entries(result.regraded)
    if not result.regraded:
        out.print("No grade is stale.")
    elif dry_run:
        out.print(f"{regraded} would be re-graded and {len(flipped)} would flip. Nothing was changed.")
    else:
        out.print(f"{regraded} re-graded, {len(flipped)} flipped. The earlier grades are kept.")
        if flipped:
            out.print(
                "`phoneshell-pipeline review show ATTEMPT` shows both verdicts, and `review serve` lists the flips."
            )


def _entries(count: int) -> str:
    return plural(count, "entry", "entries")


def _show(title: str, headers: tuple[str, ...], rows: list[Any], limit: int | None = _SHOWN_ROWS) -> None:
    if rows:
        out.print(f"{title}:", table(headers, rows[:limit]))
    if limit and len(rows) > limit:
        out.print(f"and {len(rows) - limit} more; --json lists them all\n")
