"""Sweeps put together by hand, with small trees, and graded by the real grader."""

import json
from datetime import UTC, datetime, timedelta
from xml.sax.saxutils import quoteattr

from phoneshell_pipeline.evidence import (
    Attempt,
    Evidence,
    Frame,
    Phase,
    PlanEntry,
    Step,
    StopReason,
    Sweep,
    SweepTask,
    attempt_id,
    tree_hash,
)
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.regrading.run import regrade


def node(text, kind="StaticText", y=200, **attributes):
    attributes = {"label": text, "name": text, "x": 20, "y": y, "width": 200, "height": 40, **attributes}
    written = " ".join(f"{key}={quoteattr(str(value))}" for key, value in attributes.items())
    return f'<XCUIElementType{kind} type="XCUIElementType{kind}" {written}/>'


def tree(*parts):
    """Each part is a text, or a `node`."""
    body = "".join(p if p.startswith("<XCUI") else node(p, y=100 + 50 * n) for n, p in enumerate(parts))
    size = 'x="0" y="0" width="390" height="844"'
    return f'<XCUIElementTypeApplication type="XCUIElementTypeApplication" {size}>{body}</XCUIElementTypeApplication>'


HOME, DONE, LOST = tree("Home"), tree("Model Number"), tree("Wallpaper")


def run(final, first=HOME, on_the_way=(), scrolled=(), **columns):
    """One attempt that ends on the tree `final`; by default at the lab's task `about`."""
    phases = [(Phase.FIRST, first), *((Phase.STEP, t) for t in (*on_the_way, final)), (Phase.FINAL, final)]
    defaults = {"task_id": "about", "agent": "model", "device": "rack-1", "turns": 5, "seconds": 50.0}
    defaults |= {"stop_reason": StopReason.DONE, "claimed_success": True, "params": "{}"}
    return [*phases, *((Phase.SCROLL, t) for t in scrolled)], defaults | columns


def ungradable(**columns):
    """An attempt whose final frame is missing."""
    phases, columns = run(LOST, **columns)
    return phases[:-1], columns


def night(lab, name, *runs, **settings):
    """Store and grade a sweep that is later than all before it. Returns its attempts' ids."""
    if not (lab.root / "environments").exists():
        lab.task()
    project = lab.project
    store, tasks = project.store, project.catalog.tasks
    plan = [
        PlanEntry(sweep=name, entry=n, trial=n + 1, **{key: columns[key] for key in ("task_id", "agent", "params")})
        for n, (_, columns) in enumerate(runs)
    ]
    frozen = [SweepTask(sweep=name, task_id=t.id, run_hash=t.run_hash, definition=t.to_json()) for t in tasks.values()]
    created_at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=len(store.sweep_names()))
    store.create(Sweep(sweep=name, created_at=created_at, settings=json.dumps(settings)), frozen, plan)
    for entry, (phases, columns) in zip(plan, runs, strict=True):
        own = {"sweep": name, "attempt_id": attempt_id(name, entry.entry, 1)}
        frames = [
            Frame(
                **own, frame=n, phase=phase, tree_hash=tree_hash(source), app="com.example.App", width=390, height=844
            )
            for n, (phase, source) in enumerate(phases)
        ]
        tap = {"tool": "tap", "arguments": json.dumps({"text": "Next"}), "target": "Next", "x": 50.0, "y": 60.0}
        steps = [
            Step(**own, **tap, step=n, turn=n, frame_before=n - 1, frame_after=n, changed=source != phases[n - 1][1])
            for n, (phase, source) in enumerate(phases)
            if phase is Phase.STEP
        ]
        attempt = Attempt(**vars(entry) | own | columns, run_hash=tasks[entry.task_id].run_hash)
        sources = {tree_hash(source): source for _, source in phases}
        Journal(store, name).commit(Evidence(attempt, frames, steps, read_tree=sources.get))
    regrade(project.grading, [name])
    return [attempt_id(name, entry.entry, 1) for entry in plan]
