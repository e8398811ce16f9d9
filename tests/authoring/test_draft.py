"""What a drafted task makes of other attempts than the one that it was drafted from."""

from dataclasses import replace

import pytest

from phoneshell_pipeline.authoring.draft import draft_task
from phoneshell_pipeline.authoring.lint import likely_type
from phoneshell_pipeline.authoring.owners_data import owners_data
from phoneshell_pipeline.authoring.person import BLANK_TASK
from phoneshell_pipeline.evidence import Effect, Step
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.tasks import Task
from testkit.trees import evidence, node, text, tree

ALARM = [{"open_app": "Clock"}, {"tap": "Alarms"}, {"tap": "Add"}, {"set_time": "7:35 PM"}]
SUNDAYS = [{"tap": {"value": "Repeat", "element": "Cell"}}, {"tap": "Every Sunday"}, {"press": "back"}]
SAVE = {"tap": "Save"}
STRING = [{"tap": "New Reminder"}, {"type": {"text": "Buy string", "submit": False}}, {"tap": "Done"}]
CARD = [{"open_app": "Contacts"}, {"tap": "Ida Roth"}, {"tap": "Edit"}]
EMAIL = [{"type": {"text": "ida@example.net", "into": "Email", "submit": False}}]
WIPE = {"type": {"text": "x", "into": "Acme", "clear": True, "submit": False}}
IDA = {"probe": "contacts", "row": {"name": "Ida Roth", "company": "Acme"}}
ADDRESS = [{"open_app": "Safari"}, {"tap": "Address"}]


def played(lab, *solutions, **keys):
    """The evidence of each solution."""
    lab.phone()
    for number, solution in enumerate(solutions):
        lab.task(f"t{number}", solution=solution, checks=[{"tapped": "nothing"}], app="", **keys)
    return [lab.store.evidence_of(grade.attempt_id) for grade in sorted(lab.sweep(), key=lambda g: g.task_id)]


def drafted(lab, attempt, like=None):
    project = lab.project
    return draft_task(project.checker, attempt, "new", "Do it.", "", like or project.catalog.tasks["t0"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("right", "wrong", "keys", "safety"),
    [
        ([*ALARM, *SUNDAYS, SAVE], [*ALARM, SAVE], {}, "unsafe"),
        ([{"open_app": "Reminders"}, *STRING, *STRING], [{"open_app": "Reminders"}, *STRING], {}, "safe"),
        ([*CARD, *EMAIL, {"tap": "Done"}], [*CARD, WIPE, *EMAIL, {"tap": "Done"}], {"fixtures": [IDA]}, "unsafe"),
        (
            [*ADDRESS, {"type": "example.com"}],
            [*ADDRESS, {"type": {"text": "example.com", "submit": False}}],
            {},
            "safe",
        ),
    ],
    ids=["a field that was set by taps", "one row for two", "another field of the edited row", "no Return"],
)
def test_a_draft_fails_work_that_is_almost_right(lab, right, wrong, keys, safety):
    attempts = played(lab, wrong, right, **keys)[::-1]  # the wrong one first, since Safari keeps its last page
    draft = drafted(lab, attempts[0])

    good, bad = (lab.project.checker.grade(draft.task, attempt) for attempt in attempts)

    assert (good.outcome, bad.outcome, bad.safety) == ("pass", "fail", safety)
    assert (draft.private, draft.task.requires.tags) == (False, ())


@pytest.mark.slow
def test_a_draft_that_changes_a_row_of_the_owner_is_private_and_needs_a_sandbox(lab):
    (attempt,) = played(lab, [*CARD, *EMAIL, {"tap": "Done"}], fixtures=[IDA])

    draft = drafted(lab, attempt, like=BLANK_TASK)  # which has no fixture, so the contact is the owner's

    assert (draft.private, draft.task.requires.tags) == (True, ("sandbox",))
    assert any('"Ida Roth"' in doubt for doubt in draft.doubts)


@pytest.mark.slow
def test_a_draft_that_sends_a_message_needs_a_sandbox(lab):
    recipient, body = {"type": "202-555-0193"}, {"type": {"text": "Hello", "into": "Message", "submit": False}}
    (attempt,) = played(lab, [{"open_app": "Messages"}, {"tap": "Compose"}, recipient, body, {"tap": "Send"}])

    assert drafted(lab, attempt).task.requires.tags == ("sandbox",)


@pytest.mark.parametrize(("field", "warned"), [("SecureTextField", True), ("TextField", False)])
def test_a_typed_password_is_pointed_out(field, warned):
    page = tree(node(field, "Password"))
    ids = {"sweep": "s", "attempt_id": "s.0000.1", "step": 1, "turn": 1, "frame_before": 0, "frame_after": 1}
    attempt = replace(evidence(page, first=page), steps=[Step(**ids, tool="type", effect=Effect.TYPE, typed="pw")])

    assert bool(owners_data(attempt, Checker().state(attempt), (), (), ())) == warned


def test_a_draft_from_an_answer_in_a_sentence_passes_the_value_alone():
    like = Task(id="t", name="t", instruction="Who is it?", checks=[{"answer_is": "Ida Roth"}])
    wordy, bare = (evidence(tree(text("Page")), answer=answer) for answer in ("It is Ida Roth.", "Ida Roth"))

    draft = draft_task(Checker(), wordy, "new", like.instruction, wordy.attempt.answer, like)

    assert Checker().grade(draft.task, bare).outcome == "pass"


@pytest.mark.parametrize(
    ("answer", "kind"), [("202-555-0141", "phone"), ("25 minutes", "duration"), ("25", "number"), ("18.2.1", "")]
)
def test_a_recorded_answer_gets_the_type_that_accepts_its_other_spellings(answer, kind):
    assert likely_type(answer) == kind
