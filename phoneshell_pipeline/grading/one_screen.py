"""Grading a page source that did not come from an attempt."""

from phoneshell_pipeline.evidence import Attempt, Evidence, Frame, Phase, ScrollPass, StopReason
from phoneshell_pipeline.grading.checker import Checker
from phoneshell_pipeline.grading.verdict import Verdict
from phoneshell_pipeline.screen import Screen
from phoneshell_pipeline.tasks import Task


def grade_screen(
    checker: Checker, task: Task, source: str | None, png: bytes | None = None, app: str = "", answer: str = ""
) -> Verdict:
    """The task's checks on this screen alone, as if it were the whole page. Side-effect rules need an attempt."""
    attempt = Attempt(
        sweep="",
        attempt_id="",
        entry=0,
        task_id=task.id,
        agent="",
        trial=1,
        stop_reason=StopReason.DONE,
        answer=answer,
        scroll_pass=ScrollPass.COMPLETE,
    )
    app = app or Screen(source or "").app
    frame = Frame(sweep="", attempt_id="", frame=0, phase=Phase.FINAL, tree_hash="tree", screenshot="png", app=app)
    evidence = Evidence(attempt, [frame], read_tree=lambda _: source, read_screenshot=lambda _: png)
    return checker.grade(task.model_copy(update={"side_effects": None}), evidence)
