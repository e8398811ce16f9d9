import pytest

from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.review.clues import explain
from phoneshell_pipeline.tasks import Task
from testkit.trees import evidence, text, tree


@pytest.mark.parametrize(
    ("check", "near", "far"),
    [
        ({"value": "Edith Marlowe"}, "Edith Marlow", "Thomas Reed"),
        ({"type": "number", "value": "75.52"}, "75.5", "76"),
        ({"type": "list", "value": "tea, figs", "ordered": True}, "figs, tea", "rice"),
    ],
)
def test_a_wrong_answer_is_a_clue_only_if_it_is_nearly_right(check, near, far):
    task = Task.model_validate({"id": "t", "name": "t", "instruction": "?", "checks": [{"kind": "answer_is", **check}]})
    page = tree(text(check["value"]))
    clues = [explain(Checker(), task, evidence(page, answer=answer), task.checks[0], []) for answer in (near, far)]
    assert [clue and clue.signal for clue in clues] == ["near_match", None]
