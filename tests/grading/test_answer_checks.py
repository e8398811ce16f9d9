import pydantic
import pytest

from phoneshell_pipeline.grading.answers import form_of
from phoneshell_pipeline.tasks import Task
from testkit.trees import evidence, grade, reading, text, tree

TOTAL = {"type": "number", "value": "75.52"}
TWINS = [{"probe": "notes", "row": {"title": title}} for title in ("Moving day", "Moving day 2", "plumbing jobs")]


def task(*checks):
    checks = [{"kind": "answer_is", **check} for check in checks]
    return Task.model_validate({"id": "t", "name": "t", "instruction": "Look it up.", "checks": checks})


@pytest.mark.parametrize(
    ("check", "right", "wrong"),
    [
        ({"type": "number", "value": 75.52, "tolerance": 0.01}, "75.53", "75.531"),
        ({"type": "number", "value": "-200", "tolerance": "2%"}, "-196", "-195"),
        ({"type": "number", "value": "326", "unit": "MB"}, "0.326 GB", "326 GB"),
        ({"type": "number", "value": "$5"}, "500 cents", "£5"),
        ({"type": "number", "value": "3", "unit": "alarms"}, "three alarms", "3 minutes"),
        ({"type": "number", "value": "2.5"}, "2½", "21/2"),
        ({"type": "number", "value": "1234.5"}, "1.234,5", "1,234"),
        ({"type": "number", "value": "1500000"}, "1.5 million", "1.5"),
        ({"type": "number", "value": "5830"}, "five eight three zero", "58:30"),
        ({"type": "number", "value": "0"}, "zero", ""),
        ({"type": "time", "value": "11:58 PM", "tolerance": "5 min"}, "00:03", "00:04"),
        ({"type": "time", "value": "8:50 AM"}, "ten to nine in the morning", "8:50 PM"),
        ({"type": "time", "value": "16:00"}, "下午4点", "4 in the morning"),
        ({"type": "date", "value": "31 Dec", "tolerance": "1 day"}, "January 1st", "January second"),
        ({"type": "duration", "value": "90", "unit": "minutes"}, "an hour and a half", "90 s"),
        ({"type": "phone", "value": "202-555-0138"}, "1-202-555-0138", "212-555-0138"),
        ({"type": "phone", "value": "+1 202-555-0138"}, "(202) 555-0138", "+44 202 555 0138"),
        ({"value": "Lisbon", "accept": "Lisboa"}, "LISBOA", "Porto"),
        ({"value": "Alex Morgan"}, "Mr Alex Morgan", "Alex Morgan Jr"),
        ({"value": "Alex Morgan"}, "It is Alex Morgan.", "Morgan"),
        ({"value": "Not now, maybe later"}, 'The button says "Not now, maybe later".', "Later"),
        ({"type": "list", "value": ["salt and pepper", "oil"]}, "Oil, salt and pepper", "oil, salt"),
        ({"type": "list", "value": "a1, b2", "ordered": True}, "- a1\n- b2", "b2, a1"),
        ({"type": "list", "value": [1, 2, 2], "of": "number"}, "2,1,2", "1, 2"),
        ({"type": "list", "value": ["tea"], "accept": [["tea", "figs"]]}, "figs & tea", "figs"),
        ({"type": "list", "value": []}, "None.", "tea"),
    ],
)
def test_each_key(check, right, wrong):
    assert (reading(check, right).holds, reading(check, wrong).holds) == (True, False)


@pytest.mark.parametrize(
    ("check", "answer", "why"),
    [
        (TOTAL, "75.52 or 76.52", "gives several guesses"),
        (TOTAL, "I saw 75.52 and then 80.", "has rival values"),
        (TOTAL, "It is 80, not 75.52.", "denies the value"),
        (TOTAL, "I couldn't finish; the display has 75.52.", "could not tell"),
        (TOTAL, "Each ticket is $75.52.", "without stating it"),
        (TOTAL, "75.52 × 2 = 151.04", "without stating it"),
        (TOTAL, "75.52 " * 300, "too long"),
        ({"type": "time", "value": "3:40 PM"}, "3:40", "only part"),
        ({"type": "date", "value": "3 April 2027"}, "3/4/2027", "only part"),
        ({"type": "duration", "value": "90 min"}, "1:30", "only part"),
        ({"type": "phone", "value": "202-555-0138"}, "555-0138", "only part"),
        ({"value": "Moving day"}, "I opened moving day, and it is in plumbing jobs.", "has rival values"),
        ({"type": "list", "value": "tea, figs"}, "The list has rice, tea and figs.", "has rival values"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_unclear_prose_is_unknown_with_its_reason_and_false_once_the_agent_was_asked(check, answer, why):
    unasked, asked = (reading(check, answer, fixtures=TWINS, asked_for_value=flag) for flag in (False, True))
    assert (unasked.holds, asked.holds) == (None, False)
    assert why in unasked.found and "asked for the value alone" in asked.found
    assert not form_of(task(check)).is_bare(answer)


def test_an_unclear_answer_is_ungradable_for_that_reason():
    verdict = grade([{"kind": "answer_is", **TOTAL}], evidence(tree(text("Page")), answer="75.52 or 80"))
    assert (verdict.outcome, verdict.reason) == ("ungradable", "unclear_answer")


def test_giving_up_without_the_value_is_false():
    assert reading(TOTAL, "I couldn't find the bill.").holds is False


def test_the_other_option_of_a_choice_is_a_rival_though_the_question_names_it():
    answers = ("Safari is larger than Notes.", "Notes is larger than Safari.", "Safari is smaller than Notes.")
    found = [reading({"value": "Safari"}, answer, "Which is larger, Safari or Notes?").holds for answer in answers]
    assert found == [True, None, None]


@pytest.mark.parametrize("check", [{"value": "X1"}, {"kind": "answer_contains", "text": "X1"}])
@pytest.mark.parametrize(
    ("answer", "holds"),
    [
        ("<think>It says X1.</think>A3", False),
        ("It says X1.\n</think>\nA3", False),
        ("A3 <think>or is it X1", False),
        ("<thinking>A3?</thinking>X1<think>A3", True),
    ],
)
def test_reasoning_is_not_the_answer(check, answer, holds):
    assert reading(check, answer).holds is holds


@pytest.mark.parametrize(
    ("wanted", "match", "answer", "holds"),
    [
        ("75.52", "number", "It comes to $75.52 ($64 + $11.52).", True),
        ("12.5", "number", "You owe -$12.50", False),
        ("5", "number", "5 or 6", False),
        ("Ana Ruiz", "word", "Ana Ruiz (she has no phone or email).", True),
        ("Ana Ruiz", "word", "- Name: Ana Ruiz\n- Phone: none\n- Email: none", True),
        ("Ana Ruiz", "word", "那个人是Ana Ruiz吗", True),
        ("Ana Ruiz", "word", "It is Bo Chen, not Ana Ruiz.", None),
        (r"8:50", "regex", "It gets in at 8:50 AM. I didn't reply or call.", True),
        (r"8:50", "regex", "8:15 AM or 8:50 AM", False),
        (r"3:40 PM", "regex", "**3:40** PM", True),
        (r"\*\*done", "regex", "**done**", True),
        ("Lisbon", "exact", "__Lisbon__", True),
        ("Lisbon", "contains", "Porto or Lisbon", True),
    ],
)
def test_answer_contains(wanted, match, answer, holds):
    assert reading({"kind": "answer_contains", "text": wanted, "match": match}, answer).holds is holds


def test_what_another_check_wants_is_no_rival():
    checks = [{"kind": "answer_contains", "text": number, "match": "number"} for number in ("14", "6")]
    assert grade(checks, evidence(tree(text("Page")), answer="Adults pay 14 and children 6.")).outcome == "pass"


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ({"type": "number"}, "needs `probe` or `value`"),
        ({"type": "number", "value": "lots"}, '"lots" is not a number'),
        ({"type": "number", "value": "1", "accept": ["x"]}, '"x" is not a number'),
        ({"type": "number", "value": "1", "tolerance": "-1"}, "like 0.01 or 2%"),
        ({"type": "number", "value": "1 GB", "unit": "MB"}, "write the number alone"),
        ({"type": "time", "value": "25:00"}, "is not a time of day"),
        ({"type": "time", "value": "9:00", "tolerance": "5"}, "needs its unit"),
        ({"type": "date", "value": "3/4/2027"}, "could be the month"),
        ({"type": "duration", "value": "1:30"}, "needs its units"),
        ({"type": "duration", "value": "3", "unit": "MB"}, "not a unit of time"),
        ({"value": "5", "tolerance": "1"}, "set `type`"),
        ({"value": ["a", "b"]}, "need `type: list`"),
        ({"type": "numbr", "value": "1"}, 'did you mean "number"'),
    ],
)
def test_a_check_that_makes_no_sense_is_refused(check, message):
    with pytest.raises(pydantic.ValidationError, match=message):
        reading(check, "")


def test_the_form_is_the_same_for_every_value_and_leaves_the_version_alone():
    one, other = task(TOTAL), task({**TOTAL, "value": "3", "tolerance": "1"})
    assert form_of(one).line == form_of(other).line and form_of(one).request == form_of(other).request
    assert one.run_hash == task({"kind": "answer_contains", "text": "75.52"}).run_hash
    assert form_of(task(TOTAL, {"value": "Ana"})) is None
