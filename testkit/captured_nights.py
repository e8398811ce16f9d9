"""Sweeps made without a phone: screens written here, committed and graded through the real journal and grader."""

import orjson

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.evidence import (
    Attempt,
    Evidence,
    Frame,
    Grade,
    Phase,
    Step,
    StopReason,
    Turn,
    attempt_id,
    screenshot_path,
    tree_hash,
)
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.sweep.settings import SweepSettings

ENDINGS = {"reference": "Model Number", "sloppy": "Serial Number"}
"""The text on each agent's final screen. The lab's default task wants the first."""


def tree(*labels, kind="Application"):
    def node(kind, label, y, height, children=()):
        return {
            "type": kind,
            "label": label,
            "rect": {"x": 0, "y": y, "width": 400, "height": height},
            "children": children,
        }

    rows = [node("StaticText", label, 100 + 40 * number, 40) for number, label in enumerate(labels)]
    return orjson.dumps(node(kind, "Settings", 0, 800, rows)).decode()


def png(label):
    return f"a picture of {label}".encode()


def evidence(plan, entry, ending, try_number=1, **attempt):
    """Three frames: the start, a step whose screenshot no other try has, and the ending."""
    key = {"sweep": plan.sweep, "attempt_id": attempt_id(plan.sweep, entry.entry, try_number)}
    shown = {Phase.FIRST: "General", Phase.STEP: f"step of {key['attempt_id']}", Phase.FINAL: ending}
    frames = [
        Frame(
            **key,
            frame=number,
            phase=phase,
            taken_at=now(),
            tree_hash=tree_hash(tree(label)),
            screenshot=screenshot_path(png(label)),
            app="com.apple.Preferences",
        )
        for number, (phase, label) in enumerate(shown.items())
    ]
    row = Attempt(
        **vars(entry),
        attempt_id=key["attempt_id"],
        try_number=try_number,
        run_hash=plan.tasks[entry.task_id].run_hash,
        **{"stop_reason": StopReason.DONE, "turns": 1, "device": "rack-07", **attempt},
    )
    return Evidence(
        row,
        frames,
        [Step(**key, step=1, turn=1, tool="tap", target="General", frame_before=0, frame_after=1)],
        turns=[Turn(**key, turn=1, shown="General")],
        read_tree={tree_hash(tree(label)): tree(label) for label in shown.values()}.get,
        read_screenshot={screenshot_path(png(label)): png(label) for label in shown.values()}.get,
    )


def night(lab, name="night", endings=ENDINGS, graded=True, **attempt):
    """Every task of the lab, by each agent. Without `graded`, the attempts stay in the journal."""
    project = lab.project
    plan = project.freeze_plan(name, SweepSettings(agents=tuple(endings)))
    for entry in plan.entries:
        Journal(project.store, name).commit(evidence(plan, entry, endings[entry.agent], **attempt))
    if graded:
        regrade(project.grading, [name])
    return plan


def outcomes(lab, sweep="night"):
    return {(grade.task_id, grade.agent): grade.outcome for grade in lab.store.read(Grade, sweep)}


def folder(lab):
    return lab.root / "var" / "store"


def contents(lab):
    return {path: path.read_bytes() for path in folder(lab).rglob("*") if path.is_file()}
