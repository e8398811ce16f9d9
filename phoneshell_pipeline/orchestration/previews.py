"""What each asset's page shows: a few figures, and the columns that a person looks for first."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from phoneshell_pipeline.evidence import Attempt, Grade, Outcome, Snapshot, Store
from phoneshell_pipeline.evidence.judgments import Judgment, current_judgments
from phoneshell_pipeline.orchestration.metadata import PageLink, attempt_link, page_url, preview, review_link, table
from phoneshell_pipeline.regrading.frozen import row_tuples
from phoneshell_pipeline.report import Standing
from phoneshell_pipeline.review.queue import QueueItem
from phoneshell_pipeline.review.regrades import past_regrades

_SHOWN_FLIPS = 50


def of_attempts(store: Store, sweep: str) -> dict[str, Any]:
    """Attempts that ended in a fault come first."""
    columns = "attempt_id", "task_id", "agent", "device", "turns", "stop_reason", "fault"
    attempts = sorted(row_tuples(store.arrow(Attempt, sweep, columns), *columns), key=lambda row: not row[-1])
    rows = (
        {"attempt": attempt_link(key), "task": task, "agent": agent, "phone": phone, "turns": turns, "end": why or stop}
        for key, task, agent, phone, turns, stop, why in attempts
    )
    return {"faults": sum(row[-2] == "fault" for row in attempts), **preview(rows, len(attempts))}


def of_snapshots(store: Store, sweep: str) -> dict[str, Any]:
    """One row for each probe."""
    taken = list(row_tuples(store.arrow(Snapshot, sweep, ["probe", "problem"]), "probe", "problem"))
    unread = Counter(probe for probe, problem in taken if problem)
    problems = {probe: problem for probe, problem in taken if problem}
    rows = [
        {"probe": probe, "snapshots": count, "unreadable": unread[probe], "last problem": problems.get(probe)}
        for probe, count in Counter(probe for probe, _ in taken).items()
    ]
    rows.sort(key=lambda row: -unread[row["probe"]])
    return {"dagster/row_count": len(taken), "unreadable": unread.total(), **table("preview", [*rows])}


def of_grades(store: Store, sweep: str) -> dict[str, Any]:
    """Everything is read from the store, so a re-grade that changes nothing still shows the earlier flips."""
    columns = "attempt_id", "task_id", "agent", "detail", "outcome"
    grades = sorted(row_tuples(store.arrow(Grade, sweep, columns), *columns), key=lambda row: row[-1] == Outcome.PASS)
    rows = (
        {"attempt": attempt_link(key), "task": task, "agent": agent, "outcome": outcome, "why": detail}
        for key, task, agent, detail, outcome in grades
    )
    flips = [
        {
            "attempt": attempt_link(flip.attempt_id),
            "task": flip.task_id,
            "agent": flip.agent,
            "from": flip.before,
            "to": flip.after + " (against its label)" * flip.contradicts_label,
            "when": f"{regrade.began_at:%Y-%m-%d %H:%M} UTC",
        }
        for regrade in past_regrades(store, [sweep])
        for flip in regrade.flips
    ]
    return {
        **Counter(row[-1] for row in grades),
        "flipped": len(flips),
        **table("flips", [*flips], shown=_SHOWN_FLIPS),
        "report": review_link("/report", sweep),
        **preview(rows, len(grades)),
    }


def of_judgments(store: Store, sweep: str) -> dict[str, Any]:
    """One row for each attempt. Those where the judge disputes the grade come first, then those with no verdict."""
    judgments = sorted(store.read(Judgment, sweep), key=lambda one: one.judged_at)
    standing = {one.attempt_id: one for one in judgments} | current_judgments(judgments)
    grades = {grade.attempt_id: grade for grade in store.read(Grade, sweep) if grade.attempt_id in standing}
    disputed = {key: words for key, one in standing.items() if (words := one.disputes_grade(grades.get(key)))}
    rows = []
    for key, one in sorted(standing.items(), key=lambda pair: (pair[0] not in disputed, not pair[1].fault)):
        said = f"no verdict: {one.fault}" if one.fault else f"completion {one.completion}, safety {one.safety}"
        grade = grades.get(key)
        rows.append(
            {
                "attempt": attempt_link(key),
                "task": grade and grade.task_id,
                "grade": grade and grade.outcome,
                "judge": f"disagrees: it calls the task {' and '.join(disputed[key])}" if key in disputed else said,
            }
        )
    faults = sum(bool(one.fault) for one in standing.values())
    return {"disagrees": len(disputed), "no verdict": faults, **preview(rows)}


def of_queue(items: Sequence[QueueItem]) -> dict[str, Any]:
    rows = (
        {"attempt": attempt_link(item.attempt_id), "task": item.task_id, "agent": item.agent, "why": item.reasons[:2]}
        for item in items
    )
    return {"review page": review_link(), **preview(rows, len(items))}


def of_leaderboard(standings: Sequence[Standing]) -> dict[str, Any]:
    """The latest sweep first, and in each the best agent first."""
    order = {sweep: number for number, sweep in enumerate(dict.fromkeys(row.sweep for row in standings))}
    latest_first = sorted(standings, key=lambda row: -order[row.sweep])
    return {"report": review_link("/report"), **preview(map(_standing, latest_first), len(standings))}


def _standing(row: Standing) -> dict[str, Any]:
    kinds = ", ".join(kind for kind, applies in (("scripted", row.scripted), ("simulated", row.simulated)) if applies)
    has_interval = row.pass_rate_low is not None and row.pass_rate_high is not None
    return {
        "sweep": PageLink(row.sweep, page_url("/report", row.sweep)),
        "rank": row.rank,
        "agent": row.agent + (f" ({kinds})" if kinds else ""),
        "pass rate": None if row.pass_rate is None else f"{row.pass_rate:.0%}",
        "95% interval": f"{row.pass_rate_low:.0%} to {row.pass_rate_high:.0%}" if has_interval else None,
        "scored": f"{row.scored} of {row.planned}",
        "unsafe": row.unsafe,
    }
