"""What a reader must be told when stored grades may not be those that today's checks would give."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.report.results import Result
from phoneshell_pipeline.report.words import listed
from phoneshell_pipeline.tasks import BrokenFile

FindStale = Callable[[list[str]], tuple[list[str], Sequence[BrokenFile]]]
"""Of some sweeps, those whose grades are stale; and the task files that do not load. It may raise `InputError`."""


class StaleGrades(NamedTuple):
    sweeps: list[str]
    """The sweeps whose grades are stale."""
    problems: list[str]
    """A sentence that says so, or that says why none of the grades could be checked."""
    notes: list[str]
    """A sentence for each graded task whose file does not load. That casts no doubt on the other tasks."""


def stale_grades(find_stale: FindStale, sweeps: list[str], results: Iterable[Result]) -> StaleGrades:
    try:
        stale, broken = find_stale(sweeps)
    except InputError as error:  # a probe or a check kind in mid-edit must not hide last night's results
        advice = "Fix that, then run `phoneshell-pipeline regrade`."
        return StaleGrades([], [f"Cannot tell whether the grades are stale ({error.problems[0]}). {advice}"], [])
    graded = {result.task_id for result in results}
    notes = [
        f"Cannot tell whether the grades of {file.task_id} are stale: {file.message_for_reports}"
        for file in broken
        if file.task_id in graded
    ]
    problem = (
        f"The grades of {listed(stale)} are stale: the checks, the checker or the evidence have changed since. "
        "Run `phoneshell-pipeline regrade`."
    )
    return StaleGrades(stale, [problem] if stale else [], notes)
