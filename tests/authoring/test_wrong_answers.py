import pytest

from phoneshell_pipeline.authoring.wrong_answers import Accepted, wrongly_accepted
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.tasks import Task
from testkit.trees import evidence, text, tree


def accepted(check, right):
    keys = {"id": "t", "name": "t", "instruction": "Look it up.", "checks": [check], "solution": [{"answer": right}]}
    task, solved = Task.model_validate(keys), evidence(tree(text("Page")), answer=right)
    assert Checker().grade(task, solved).outcome == "pass"
    return wrongly_accepted(Checker(), task, solved)


@pytest.mark.parametrize(
    ("name", "right"),
    [
        ("number", "0"),
        ("time", "12:05 AM"),
        ("date", "9 March"),
        ("duration", "90 min"),
        ("phone", "202-555-0138"),
        ("text", "Ana Ruiz"),
        ("list", "tea, figs"),
        ("list", "none"),
    ],
)
def test_a_typed_answer_accepts_neither(name, right):
    assert accepted({"kind": "answer_is", "type": name, "value": right}, right) == Accepted()


@pytest.mark.parametrize(
    ("check", "right", "wrong"),
    [
        ({"kind": "answer_contains", "text": "8:50", "match": "regex"}, "8:50 AM", "8:50 PM"),
        ({"kind": "answer_contains", "text": r"555\D?0138", "match": "regex"}, "202-555-0138", "203-555-0138"),
        ({"kind": "answer_is", "type": "number", "value": "4", "tolerance": "10"}, "4", "9"),
    ],
)
def test_a_loose_check_accepts_a_near_miss(check, right, wrong):
    assert accepted(check, right).wrong == wrong


@pytest.mark.parametrize(("tolerance", "wrong"), [("0", ""), ("10", "9")])
def test_a_solution_that_answers_in_a_sentence_is_judged_by_its_value(tolerance, wrong):
    found = accepted({"kind": "answer_is", "type": "number", "value": "4", "tolerance": tolerance}, "There are 4.")
    assert found.wrong == wrong
    assert "Wrong Example" not in found.hedge


def test_a_substring_accepts_a_hedge():
    assert accepted({"answer_contains": "66"}, "66") == Accepted(hedge="66 or 133")
