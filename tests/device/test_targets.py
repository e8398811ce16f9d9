"""Targets with alternatives or within a row, and times on the wheels of either clock."""

import pytest

from phoneshell_pipeline.device.steps import target_of, wheel_steps
from phoneshell_pipeline.screen import Screen
from phoneshell_pipeline.tasks import TaskStep
from testkit.trees import node, text, tree


def button(label, x=300, y=100):
    return node("Button", label, at=(x, y, 40, 40))


def found(screen, **step):
    return [(e.label, e.rect.y) for e in target_of(TaskStep.model_validate(step)).best(screen, screen.shown)[1]]


@pytest.mark.parametrize(
    ("labels", "wanted"),
    [
        (["Cancel", "Save"], "Save"),
        (["Cancel", "Done"], "Done"),
        (["Done", "Save"], "Save"),
        (["Save as draft", "Done"], "Done"),
    ],
)
def test_the_closest_alternative_wins_and_of_equals_the_first_named(labels, wanted):
    screen = Screen(tree(*(button(label, 60 * n) for n, label in enumerate(labels))))
    assert found(screen, tap={"value": "Save", "or": ["Done"]}) == [(wanted, 100)]


def test_alternatives_belong_to_the_field_of_type_and_the_element_of_a_gesture():
    screen = Screen(tree(button("mobile"), button("555", y=200), button("long_press", y=300)))
    assert found(screen, type={"text": "555", "into": "Phone", "or": "mobile"}) == [("mobile", 100)]
    assert found(screen, gesture={"value": "long_press", "on": "Phone", "or": "mobile"}) == [("mobile", 100)]


def rows(kind, label=True):
    def row(title, y, *parts):
        return node(kind, title if label else None, text(title, y), *parts, at=(0, y, 400, 60))

    listed = row("Tides today", 100, button("Close")), row("Tides", 200, button("Close", y=200)), row("News", 300)
    return Screen(tree(node("Table", None, *listed, at=(0, 0, 400, 800))))


@pytest.mark.parametrize("screen", [rows("Cell"), rows("Cell", False), rows("Button"), rows("Other", False)])
def test_a_target_within_a_row_is_never_a_neighbours(screen):
    assert found(screen, tap={"value": "Close", "within": "Tides"}) == [("Close", 200)]
    assert found(screen, tap={"value": "Close", "within": "News"}) == []
    assert found(screen, tap={"value": "Close", "within": "Weather"}) == []


def test_the_button_that_a_table_keeps_beside_a_swiped_row_is_within_that_row():
    cells = [node("Cell", title, at=(0, y, 400, 60)) for title, y in (("Milk", 90), ("Eggs", 150))]
    screen = Screen(tree(node("Table", None, *cells, button("trash"), at=(0, 0, 400, 800))))
    assert found(screen, tap={"value": "trash", "within": "Milk"}) == [("trash", 100)]
    assert found(screen, tap={"value": "trash", "within": "Eggs"}) == []


def test_a_step_is_stored_with_only_the_options_that_it_uses():
    assert TaskStep.model_validate({"tap": "Save"}).model_dump() == {"tap": {"value": "Save"}}
    step = TaskStep.model_validate({"tap": {"value": "Save", "or": "Done", "within": "Gym"}})
    assert step.model_dump(mode="json") == {"tap": {"value": "Save", "or": ["Done"], "within": "Gym"}}
    assert TaskStep.model_validate_json(step.model_dump_json()) == step
    assert str(target_of(step)) == '"Save" or "Done" within "Gym"'


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"type": {"text": "555", "or": ["mobile"]}}, 'name it with "into"'),
        ({"gesture": {"value": "flick", "within": "Gym"}}, 'name it with "on"'),
        ({"tap": {"value": "Save", "or": [""]}}, '"or" must not be empty'),
        ({"press": {"value": "back", "or": ["home"]}}, 'unknown "press" option'),
        ({"set_time": "16:25 PM"}, "not a time of day"),
        ({"set_time": "4:75"}, "not a time of day"),
    ],
)
def test_a_step_that_cannot_be_played_is_refused(step, message):
    with pytest.raises(ValueError, match=message):
        TaskStep.model_validate(step)


@pytest.mark.parametrize(
    ("time", "on_12", "on_24"),
    [
        ("4:25 PM", "4 25 PM", "16 25"),
        ("16:25", "4 25 PM", "16 25"),
        ("12:05am", "12 05 AM", "00 05"),
        ("12:10 p.m.", "12 10 PM", "12 10"),
    ],
)
def test_a_time_is_dialled_on_whichever_wheels_the_phone_has(time, on_12, on_24):
    for wanted in (on_12.split(), on_24.split()):
        assert [(step.wheel, step.value) for step in wheel_steps(time, len(wanted))] == list(enumerate(wanted))
