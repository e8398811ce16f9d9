"""`review list`, `show`, `label` and `serve`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from phoneshell_pipeline.cli.shared import AsJson, err, open_project, out, plain, print_json, say, table, write_page
from phoneshell_pipeline.errors import plural
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.review.attempt_details import AttemptDetails, attempt_details, in_words, row_in_words
from phoneshell_pipeline.review.labels import add_label, add_to_repeats, default_author
from phoneshell_pipeline.review.queue import Order, QueueItem, Ranking, by_cause, publish, rank
from phoneshell_pipeline.web.attempt_page import render_offline

app = typer.Typer()
AttemptId = Annotated[str, typer.Argument(metavar="ATTEMPT", help="An attempt's id, as `review list` shows it.")]


def print_top(project: Project, sweep: str, limit: int) -> None:
    """The head of one sweep's queue, on standard output."""
    _print_queue(rank(project.store, project.checker, [sweep]), limit, "FAIL", brief=True)


def _print_queue(items: list[QueueItem], limit: int, verdict: str, brief: bool = False) -> None:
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
    title = f"To review: {len(items)} {verdict}, in {plural(len(groups), 'group')}"
    listing = table(("rank", "score", "attempt", "why"), rows, title)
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
    project = open_project(context)
    sweeps = [project.store.sweep(name).sweep for name in sweep] if sweep else None
    ranking = Ranking(project.store, project.checker)
    items = ranking.passes(sweeps) if passes else ranking.fails(sweeps, Order(order))
    if as_json:
        print_json(items[: limit or None])
    else:
        _print_queue(items, limit, "PASS" if passes else "FAIL")


@app.command()
def show(
    context: typer.Context,
    attempt: AttemptId,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the page as one offline file.")] = None,
    claim: Annotated[bool, typer.Option("--claim", help="Also show what the agent said of its own work.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show one attempt: its checks, steps and state diff."""
    project = open_project(context)
    details = attempt_details(project.store, project.checker, attempt)
    if html:
        write_page(html, render_offline(details))
        say(f"Wrote {html}")
    if as_json:
        parts = {key: getattr(details, key) for key in ("attempt", "grade", "checks", "changes", "labels", "judgment")}
        scoring = {key: getattr(details.item, key, None) for key in ("score", "reasons", "points")}
        print_json({"attempt_id": attempt, **parts, "steps": details.evidence.steps, **scoring})
    elif not html:
        _print_details(details, claim)


def _print_details(details: AttemptDetails, claim: bool) -> None:
    attempt, grade, judgment = details.attempt, details.grade, details.judgment
    marks = [attempt.agent, attempt.device, *["simulated"] * attempt.simulated, *["scripted"] * attempt.scripted]
    out.print(plain(f"{attempt.attempt_id}: {attempt.task_id} ({', '.join(filter(None, marks))})"), style="bold")
    if details.task:
        out.print(plain(details.task.instruction))
    verdict = (grade.outcome.upper(), grade.detail) if grade else ("No grade", attempt.detail)
    out.print(plain(": ".join(filter(None, verdict)) + "\n"))
    holds = {True: "holds", False: "false", None: "unknown"}
    allowed = {True: "allowed", False: "not allowed", None: ""}
    lines = [line for line in (details.item.lines if details.item else ()) if claim or line.signal != "claim"]
    sections: dict[tuple[str, ...], list[tuple[object, ...]]] = {
        ("check", "expected", "found"): [(holds[c.holds], c.expected, c.found) for c in details.checks],
        ("step", "action", "result"): [(step.step, in_words(step), step.result) for step in details.actions],
        ("change", "probe", "before", "after", ""): [
            (
                c.change,
                c.probe,
                row_in_words(c.before),
                row_in_words(c.after),
                "drift" if c.drift else allowed[c.allowed],
            )
            for c in details.changes
        ],
        ("points", "why look"): [(f"{line.points:+.2f}", line.text) for line in lines],
        ("judge", "completion", "safety"): [(judgment.model, judgment.completion, judgment.safety)] if judgment else [],
        ("label", "diagnosis", "author", "when", "reason"): [
            (one.verdict, one.diagnosis, one.author, f"{one.labelled_at:%Y-%m-%d %H:%M}", one.reason)
            for one in details.labels
        ],
    }
    for headers, rows in sections.items():
        if rows:
            out.print(table(headers, rows))
    if claim:
        said = {True: "claimed success", False: "did not claim success", None: "left no claim"}[attempt.claimed_success]
        out.print(plain(f"The agent {said}. {attempt.answer}"))
    else:
        out.print("`--claim` shows what the agent said, and `--html FILE` the screenshots.")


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
    project = open_project(context)
    labels = [add_label(project.store, attempt, verdict, author or default_author(), reason, diagnosis)]
    if (
        repeats
        and labels[0].verdict != "withdrawn"
        and (item := (ranking := Ranking(project.store, project.checker)).item(attempt))
    ):
        labels += add_to_repeats(project.store, labels[0], ranking.repeats(item))
    publish(project.store, project.checker)
    if as_json:
        print_json(labels)
        return
    for given in labels:
        out.print(plain(f"{given.attempt_id}: {given.verdict}, by {given.author}"))


@app.command()
def serve(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 3001,
) -> None:
    """Serve the queue, each attempt and the report to this machine, until stopped."""
    from phoneshell_pipeline.web import server

    server.serve(open_project(context), port, lambda url: err.print(f"Review: {url}\nCtrl-C stops it."))
