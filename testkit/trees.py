"""Small page sources and evidence, written out in tests."""

import json

from phoneshell_pipeline.evidence import Attempt, Evidence, Frame, Phase, StopReason
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.tasks import Task


def node(type, label=None, *children, at=(0, 100, 400, 44), visible=True, **keys):
    box = dict(zip(("x", "y", "width", "height"), at, strict=True))
    made = {"type": type, "label": label, "name": label, "rect": box, "isVisible": str(int(visible)), **keys}
    return made | ({"children": list(children)} if children else {})


def tree(*children):
    return json.dumps(node("Application", "App", *children, at=(0, 0, 400, 800)))


def text(label, y=100, **keys):
    return node("StaticText", label, at=(20, y, 200, 20), value=label, **keys)


def evidence(final, first=None, scroll=(), frame=None, png=None, **attempt):
    phases = [(Phase.FIRST, first or tree(text("Start"))), (Phase.FINAL, final), *((Phase.SCROLL, s) for s in scroll)]
    ids = {"sweep": "s", "attempt_id": "s.0000.1"}
    frames = [
        Frame(
            **ids,
            frame=n,
            phase=phase,
            tree_hash=str(n),
            **({"app": "the.app", **(frame or {})} if n else {"app": "home"}),
        )
        for n, (phase, _) in enumerate(phases)
    ]
    row = Attempt(**ids, entry=0, task_id="t", agent="a", trial=1, **{"stop_reason": StopReason.DONE, **attempt})
    return Evidence(row, frames, read_tree=lambda key: phases[int(key)][1], read_screenshot=lambda _: png)


def grade(checks, captured, **keys):
    checker = Checker()
    data = {"id": "t", "name": "t", "instruction": "Do it.", "checks": checks, **keys}
    return checker.grade(Task.model_validate(data, context={"kinds": checker.kinds}), captured)


def reading(check, answer, instruction="Look it up.", fixtures=(), **attempt):
    """What one check on the answer finds. A mapping without a kind is an `answer_is`."""
    captured = evidence(tree(text("Page")), answer=answer, **attempt)
    verdict = grade([{"kind": "answer_is", **check}], captured, instruction=instruction, fixtures=fixtures)
    assert verdict.checks, verdict.detail
    return verdict.checks[0]
