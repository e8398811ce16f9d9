"""The tables that say what changed between sweeps, for the report and for `compare`."""

from collections.abc import Callable, Sequence

from phoneshell_pipeline.errors import plural
from phoneshell_pipeline.report.changes import ScoreChange
from phoneshell_pipeline.report.section import Section
from phoneshell_pipeline.report.words import NOTHING, p_value

Name = Callable[[ScoreChange], str]


def verdicts(title: str, lines: Sequence[str], changes: Sequence[ScoreChange], name: Name) -> Section:
    rows = [
        [
            name(change),
            str(change.shared_tasks),
            str(change.better),
            str(change.worse),
            *((p_value(change.p_corrected), _verdict(change)) if change.shared_tasks else (NOTHING, NOTHING)),
            "\n".join(f"{what} ({plural(count, 'task')})" for what, count in change.also_changed.items()),
        ]
        for change in changes
    ]
    return Section(
        title,
        ["Agent", "Tasks", "Up", "Down", "p", "Verdict", "Also changed"],
        rows,
        (0, 5, 6),
        lines,
        "An exact paired test, with p corrected for the number of agents. A task that was edited in between is not "
        "part of it. A tie says that these results show no change, not that there is none.",
        whole=True,
    )


def moves(changes: Sequence[ScoreChange], name: Name) -> Section:
    found = sorted(((change, move) for change in changes for move in change.moves), key=lambda pair: pair[1].shift)
    rows = [
        [
            move.task_id,
            name(change),
            f"{move.passed_before}/{move.scored_before}",
            f"{move.passed}/{move.scored}",
            ", ".join(move.also_changed),
        ]
        for change, move in found
    ]
    return Section("Tasks that moved", ["Task", "Agent", "Was", "Now", "Also changed"], rows, (0, 1, 4))


def _verdict(change: ScoreChange) -> str:
    return change.verdict if change.can_tell or change.verdict != "tie" else "tie (too few results to tell)"
