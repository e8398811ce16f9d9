"""`review list`, `show`, `label` and `serve`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from phoneshell_pipeline.cli.shared import AsJson, open_project, out, plain, print_json, table

if TYPE_CHECKING:
    from phoneshell_pipeline.project import Project
    from phoneshell_pipeline.review.queue import QueueItem

app = typer.Typer()
AttemptId = Annotated[str, typer.Argument(metavar="ATTEMPT", help="An attempt's id, as `review list` shows it.")]


def print_top(project: "Project", sweep: str | None, limit: int = 5) -> None:
    """The head of one sweep's queue, on standard output."""
    from phoneshell_pipeline.review.queue import rank

    _print_queue(rank(project, [sweep] if sweep else None), limit, "FAIL", brief=True)


def _print_queue(items: "list[QueueItem]", limit: int, verdict: str, brief: bool = False) -> None:
    from phoneshell_pipeline.review.queue import by_cause

    if not items:
        out.print(f"No {verdict} is waiting for review.")
        return
    groups, rows = by_cause(items), []
    for item, *repeats in groups[: limit or None]:
        marks = [item.agent, *["simulated"] * item.simulated, *["scripted"] * item.scripted]
        more = f"\nand {len(repeats)} more like it" if repeats else ""
        why = "\n".join(f"{line.points:+.2f} {line.text}" for line in item.lines[: 2 if brief else None])
        rows.append(
            (item.rank, f"{item.score:.2f}", f"{item.attempt_id}\n{item.task_id}\n{', '.join(marks)}{more}", why)
        )
    listing = table(
        ("rank", "score", "attempt", "why"), rows, f"To review: {len(items)} {verdict}, in {len(groups)} groups"
    )
    listing.columns[2].min_width = max(len(item.attempt_id) for item in items)  # an id is for copying
    listing.leading = 1
    out.print(listing)
    out.print("Next: `phoneshell-pipeline review show ATTEMPT`, or `phoneshell-pipeline review serve` for the pages.")


@app.command("list")
def list_queue(
    context: typer.Context,
    sweep: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only these sweeps.")] = None,
    limit: Annotated[int, typer.Option(min=0, help="How many to show; 0 is all.")] = 20,
    order: Annotated[
        Literal["likely-wrong", "outliers"], typer.Option(help="`outliers` puts the strangest lengths first.")
    ] = "likely-wrong",
    passes: Annotated[bool, typer.Option("--passes", help="List suspicious and randomly drawn PASSes.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the FAILs that have no label, those most likely to be wrong first."""
    from phoneshell_pipeline.review.queue import Order, Ranking

    project = open_project(context)
    sweeps = [project.store.sweep(name).sweep for name in sweep] if sweep else None
    ranking = Ranking(project)
    items = ranking.passes(sweeps) if passes else ranking.fails(sweeps, Order(order))
    if as_json:
        print_json(items[: limit or None])
    else:
        _print_queue(items, limit, "PASS" if passes else "FAIL")


@app.command()
def label(
    context: typer.Context,
    attempt: AttemptId,
    verdict: Annotated[
        str,
        typer.Argument(
            help="For a FAIL: `genuine_failure`, `false_negative`, `broken_task` or `unclear`. For a PASS also "
            "`genuine_pass` or `false_pass`. `withdrawn` takes the label back."
        ),
    ],
    reason: Annotated[str, typer.Option(help="Why, in your words.")] = "",
    diagnosis: Annotated[str, typer.Option(help="Why the agent failed, such as `grounding`.")] = "",
    author: Annotated[str, typer.Option(help="Who you are; else your login name.")] = "",
    repeats: Annotated[bool, typer.Option("--repeats", help="Also label the FAILs that ended the same way.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say whether a verdict is right. The grade stays; the reviewed score moves."""
    from phoneshell_pipeline.review.labels import add_label, add_to_repeats, default_author
    from phoneshell_pipeline.review.queue import Ranking, publish

    project = open_project(context)
    labels = [add_label(project.store, attempt, verdict, author or default_author(), reason, diagnosis)]
    if repeats and labels[0].verdict != "withdrawn" and (item := (ranking := Ranking(project)).item(attempt)):
        labels += add_to_repeats(project.store, labels[0], ranking.repeats(item))
    publish(project)
    if as_json:
        print_json(labels)
        return
    for given in labels:
        out.print(plain(f"{given.attempt_id}: {given.verdict}, by {given.author}"))
