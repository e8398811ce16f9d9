from dataclasses import replace

from phoneshell_pipeline.evidence import Effect, Step
from phoneshell_pipeline.judge.inputs import JudgeInputs
from phoneshell_pipeline.review.attempt_details import in_words
from phoneshell_pipeline.tasks import Task
from testkit.lab import ABOUT
from testkit.trees import evidence, text, tree

STEPS = [
    ("element_click", "{}", {"effect": Effect.TAP, "target": "Save", "frame_after": 1}),
    ("tap", '{"x": 500, "y": 500, "hold_seconds": 2}', {"effect": Effect.TAP, "target": "Pin", "x": 201.0, "y": 437.0}),
    ("drag", '{"x": 500, "y": 800, "to_x": 500, "to_y": 300}', {"effect": Effect.DRAG, "path": (201, 699, 201, 262)}),
    ("keys", '{"value": ["a", "\\n"]}', {"effect": Effect.TYPE, "typed": "a\n"}),
    ("wait", '{"seconds": 2}', {"effect": Effect.READ, "frame_after": 1}),
    ("finish", '{"claim": "I succeeded"}', {"effect": Effect.READ, "ok": False}),
    ("done", '{"answer": "I succeeded"}', {"effect": Effect.READ}),
]


def steps():
    return [
        Step(sweep="s", attempt_id="s.0000.1", step=number, turn=number, tool=tool, arguments=arguments, **columns)
        for number, (tool, arguments, columns) in enumerate(STEPS, 1)
    ]


def test_the_judge_sees_every_step_that_reached_the_phone_in_points_and_no_claim():
    task = Task.model_validate({"id": "t", "name": "t", **ABOUT})
    actions = JudgeInputs(task, replace(evidence(tree(text("Page"))), steps=steps()), {}).actions
    assert [action["tool"] for action in actions] == ["element_click", "tap", "drag", "keys", "wait"]
    assert actions[1]["arguments"] == {"x": 201, "y": 437, "hold_seconds": 2}
    assert actions[2]["arguments"] == {"x": 201, "y": 699, "to_x": 201, "to_y": 262}


def test_a_reviewer_reads_the_same_steps_by_their_effect():
    words = ["tap Save", "tap Pin (held 2 s)", "drag up", "type a⏎", "wait (seconds: 2)"]
    assert list(map(in_words, steps()[:5])) == words
