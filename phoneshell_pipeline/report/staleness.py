"""What a reader must be told when stored grades may not be those that today's checks would give."""

from collections.abc import Callable, Iterable, Sequence

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.report.results import Result
from phoneshell_pipeline.report.words import listed
from phoneshell_pipeline.tasks import BrokenFile

FindStale = Callable[[list[str]], tuple[list[str], Sequence[BrokenFile]]]
"""Of some sweeps, those whose grades are stale; and the task files that do not load. It may raise `InputError`."""


def stale_notes(find_stale: FindStale, sweeps: list[str], results: Iterable[Result]) -> tuple[list[str], list[str]]:
    """The stale sweeps, and the notes."""
    try:
        stale, broken = find_stale(sweeps)
    except InputError as error:  # a probe or a check kind in mid-edit must not hide last night's results
        return [], [f"Cannot tell whether the grades are stale: {error.problems[0]}"]
    graded = {result.task_id for result in results}
    notes = [
        f"Cannot tell whether the grades of {file.task_id} are stale: {file.message_for_reports}"
        for file in broken
        if file.task_id in graded
    ]
    if stale:
        notes.append(
            f"The grades of {listed(stale)} are stale: the checks, the checker or the evidence have changed since. "
            "Run `phoneshell-pipeline regrade`."
        )
    return stale, notes
