"""`review list`, `show`, `label`, `sample` and `serve`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

from phoneshell_pipeline.cli.findings import CHANGE_HEADERS, CHECK_HEADERS, change_rows, check_rows
from phoneshell_pipeline.cli.shared import AsJson, err, open_project, out, plain, print_json, say, table, write_page
from phoneshell_pipeline.errors import InputError, plural
from phoneshell_pipeline.evidence import Label, LabelVerdict, Outcome, PastGrade, current_labels, sweep_of
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.review.attempt_details import AttemptDetails, attempt_details, in_words
from phoneshell_pipeline.review.labels import add_label, add_to_repeats, default_author, withdraw_copies
from phoneshell_pipeline.review.queue import Order, QueueItem, Ranking, by_cause, publish, rank, unlabelled_fails
from phoneshell_pipeline.review.regrades import Staleness
from phoneshell_pipeline.review.sample import draw_sample
from phoneshell_pipeline.web.attempt_page import render_offline

app = typer.Typer()
_BRIEF_REASONS = 2
AttemptId = Annotated[str, typer.Argument(metavar="ATTEMPT", help="An attempt's id, as `review list` shows it.")]


def print_top(project: Project, sweep: str, limit: int) -> None:
    """Print the top of one sweep's review queue."""
    _print_queue(rank(project.store, project.checker, [sweep]), limit, "FAIL", brief=True)


def _print_queue(items: list[QueueItem], limit: int, verdict: str, brief: bool = False) -> None:
    if not items:
        out.print(f"No {verdict} is waiting for review.")
        return
    groups, rows = by_cause(items), []
    for item, *repeats in groups[: limit or None]:
        marks = [
            item.agent,
            *[item.device_kind.mark] * item.simulated,
            *["scripted"] * item.scripted,
            *["imported"] * item.imported,
        ]
        more = f"\nand {len(repeats)} more like it" if repeats else ""
        reasons = [(line.points, line.text) for line in item.lines]
        if brief and len(reasons) > _BRIEF_REASONS + 1:
            rest = reasons[_BRIEF_REASONS:]
            reasons[_BRIEF_REASONS:] = [(sum(points for points, _ in rest), f"for {len(rest)} other reasons")]
        why = "\n".join(f"{points:+.2f} {text}" for points, text in reasons)
        rows.append(
            (item.rank, f"{item.score:.2f}", f"{item.attempt_id}\n{item.task_id}\n{', '.join(marks)}{more}", why)
        )
    counts = ", ".join(f"{n} {outcome.upper()}" for outcome, n in Counter(item.outcome for item in items).most_common())
    title = f"To review: {counts}, in {plural(len(groups), 'group')}"
    listing = table(("rank", "score", "attempt", "why"), rows, title)
    listing.columns[2].min_width = max(len(item.attempt_id) for item in items)  # a wrapped id could not be copied
    listing.leading = 1
    out.print(listing)
    out.print("Next: `phoneshell-pipeline review show ATTEMPT`, or `phoneshell-pipeline review serve` for a browser.")


@app.command("list")
def list_queue(
    context: typer.Context,
    sweep: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this sweep. Repeat it for several.")
    ] = None,
    limit: Annotated[int, typer.Option(min=0, help="How many to show, or 0 for all.")] = 20,
    order: Annotated[
        Literal["likely-wrong", "outliers"],
        typer.Option(help="`outliers` puts unusually short or long attempts first."),
    ] = "likely-wrong",
    passes: Annotated[
        bool, typer.Option("--passes", help="List PASSes instead: suspicious ones, and some drawn at random.")
    ] = False,
    everything: Annotated[
        bool,
        typer.Option(
            "--all", help="With --json, also list ungradable attempts and labels that a re-grade contradicts."
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List the FAILs and ungradable attempts that have no label. The likeliest mistakes come first."""
    project = open_project(context)
    sweeps = [project.store.sweep(name).sweep for name in sweep] if sweep else None
    ranking = Ranking(project.store, project.checker)
    items = ranking.passes(sweeps) if passes else ranking.fails(sweeps, Order(order))
    if as_json:
        listed = items if passes or everything else unlabelled_fails(items)
        print_json(listed[: limit or None])
        if left_out := len(items) - len(listed):
            say(f"{left_out:,} more in the queue are ungradable, or have a contradicted label; --all lists them too.")
    else:
        _print_queue(items, limit, "PASS" if passes else "FAIL")


@app.command()
def sample(
    context: typer.Context,
    sweep: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sweep to draw from. Default: the latest.")
    ] = None,
    size: Annotated[int, typer.Option(min=1, help="How many attempts to label.")] = 100,
    seed: Annotated[int | None, typer.Option(min=0, max=2**63 - 1, help="Makes the draw repeatable.")] = None,
    as_json: AsJson = False,
) -> None:
    """Draw PASSes and FAILs at random for you to label. The report uses those labels to correct pass rates."""
    project = open_project(context)
    name, ranking = project.store.sweep(sweep).sweep, Ranking(project.store, project.checker)
    drawn = draw_sample(project.store, ranking, name, size, seed)
    items = {item.attempt_id: item for item in ranking.items(name, [one.attempt_id for one in drawn])}
    columns = "attempt_id", "task_id", "agent", "outcome"
    rows = [{key: getattr(items[one.attempt_id], key) for key in columns} | {"chance": one.chance} for one in drawn]
    if as_json:
        print_json(rows)
    elif rows:
        cells = ([*(row[key] for key in columns), f"{row['chance']:.1%}"] for row in rows)
        out.print(table(("attempt", "task", "agent", "verdict", "chance"), cells))
    if not drawn:
        say(f"Every PASS and FAIL of {name} has a label, so there is nothing to draw.")
        return
    rest = ", which is all that have no label" * (len(drawn) < size)
    say(f"Drew {plural(len(drawn), 'attempt')} of {name} with seed {drawn[0].seed}{rest}.")
    say("Label them in this order, with `review label` or under Sample in `phoneshell-pipeline review serve`.")


@app.command()
def show(
    context: typer.Context,
    attempt: AttemptId,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write one HTML file, with the screenshots.")
    ] = None,
    claim: Annotated[
        bool, typer.Option("--claim", help="Also show the agent's answer, and whether it said that it succeeded.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show one attempt: its checks, steps, state diff and earlier verdicts."""
    project = open_project(context)
    project.store = project.store_with(attempt)
    details = attempt_details(project.store, project.checker, attempt)
    stale = attempt in Staleness.of(lambda: project.grading, [sweep_of(attempt)]).attempts
    if html:
        write_page(html, render_offline(details))
        say(f"Wrote {html}")
    if as_json:
        parts = {key: getattr(details, key) for key in ("attempt", "grade", "checks", "changes", "labels", "judgment")}
        scoring = {key: getattr(details.item, key, None) for key in ("score", "reasons", "points")}
        history = {"earlier_grades": details.earlier, "stale": stale, "contradicts_label": details.is_contradicted}
        print_json({"attempt_id": attempt, **parts, "steps": details.evidence.steps, **scoring, **history})
    elif not html:
        _print_details(details, claim)
    if stale:
        say("This grade is stale: its checks or the checker have changed since. Run `phoneshell-pipeline regrade`.")


def _past_rows(past: PastGrade) -> list[tuple[object, ...]]:
    """A row for each check, with the verdict and its times beside the first."""
    checks = list(zip(past.checks_holds, past.checks_expected, past.checks_found, strict=True))
    if not checks or (past.outcome is not Outcome.PASS and past.reason != "check_failed"):
        checks.insert(0, ("", "", past.detail or "what its checks found was not kept"))
    times = [f"{time:%Y-%m-%d %H:%M}" if time else "" for time in (past.graded_at, past.replaced_at)]
    return [(*(("",) * 3 if n else (past.outcome.upper(), *times)), *check) for n, check in enumerate(checks)]


def _print_details(details: AttemptDetails, claim: bool) -> None:
    attempt, grade, judgment = details.attempt, details.grade, details.judgment
    marks = [
        attempt.agent,
        attempt.device,
        *[attempt.device_kind.mark] * attempt.simulated,
        *["scripted"] * attempt.scripted,
    ]
    marks += ["imported"] * bool(attempt.imported_outcome)
    out.print(plain(f"{attempt.attempt_id}: {attempt.task_id} ({', '.join(filter(None, marks))})"), style="bold")
    if details.task:
        out.print(plain(details.task.instruction))
    verdict = (grade.outcome.upper(), grade.detail) if grade else ("No grade", attempt.detail)
    out.print(plain(": ".join(filter(None, verdict)) + "\n"))
    lines = [line for line in (details.item.lines if details.item else ()) if claim or line.signal != "claim"]
    sections: dict[tuple[str, ...], list[tuple[object, ...]]] = {
        CHECK_HEADERS: check_rows(details.checks),
        ("earlier verdict", "graded (UTC)", "replaced", "check", "expected", "found"): [
            row for past in details.earlier for row in _past_rows(past)
        ],
        ("step", "action", "result"): [(step.step, in_words(step), step.result) for step in details.actions],
        ("step", "against the rules"): list(details.offences.items()),
        CHANGE_HEADERS: change_rows(details.changes),
        ("points", "reason to review"): [(f"{line.points:+.2f}", line.text) for line in lines],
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
        said = {True: "said that it succeeded", False: "said that it failed", None: "did not say whether it succeeded"}
        out.print(plain(f"The agent {said[attempt.claimed_success]}. {attempt.answer}"))
    else:
        out.print("`--claim` shows what the agent said, and `--html FILE` the screenshots.")


@app.command()
def label(
    context: typer.Context,
    attempt: AttemptId,
    verdict: Annotated[
        str,
        typer.Argument(
            metavar="VERDICT",
            help="For a FAIL: `genuine_failure` or `false_negative`. For a PASS: `genuine_pass` or `false_pass`. For "
            "an ungradable attempt: `genuine_pass` or `genuine_failure`. For any: `broken_task` or `unclear`. "
            "`withdrawn` removes the label, and any copies that `--repeats` made.",
        ),
    ],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, in your own words.")] = "",
    diagnosis: Annotated[str, typer.Option(help="Why the agent failed, such as `grounding`.")] = "",
    author: Annotated[str, typer.Option(help="Your name. Default: your login name.")] = "",
    repeats: Annotated[bool, typer.Option("--repeats", help="Also label the FAILs that ended the same way.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say whether a verdict is right. This changes the reviewed score, but not the grade."""
    project = open_project(context)
    if project.store_with(attempt) is not project.store:
        raise InputError(f"{attempt} is from an audit, a try or a recording; only a sweep's attempts take labels")
    labels = [add_label(project.store, attempt, verdict, author or default_author(), reason, diagnosis)]
    repeats = repeats and labels[0].verdict is not LabelVerdict.WITHDRAWN
    if repeats and (item := (ranking := Ranking(project.store, project.checker)).item(attempt)):
        labels += add_to_repeats(project.store, labels[0], ranking.repeats(item))
    labels += withdraw_copies(project.store, current_labels(project.store.read(Label)), labels)
    publish(project.store, project.checker)
    if as_json:
        print_json(labels)
        return
    for given in labels:
        out.print(plain(f"{given.attempt_id}: {given.verdict}, by {given.author}"))


@app.command()
def serve(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port, or 0 for any free one.")] = 3001,
) -> None:
    """Serve the review queue, the attempts and the report to a browser on this machine, until you stop it."""
    from phoneshell_pipeline.web import server

    server.serve(open_project(context), port, lambda url: err.print(f"Review: {url}\nCtrl-C stops it."))
