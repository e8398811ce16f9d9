"""What cleanup may delete from, and put back on, a phone that may be someone's own."""

import pytest

from phoneshell_pipeline.grading.causes import Cause
from phoneshell_pipeline.phone_state.undo_plan import (
    UnsafeToUndo,
    in_order,
    plan_undo,
    plan_undo_after_a_kill,
    row_to_delete,
)
from phoneshell_pipeline.probes import Change, Probe

SURE, LIKELY, DRIFT = Cause.SURE, Cause.LIKELY, Cause.DRIFT
FIELDS = {"name": {}, "done": {"values": {"yes": "1", "no": "0"}}}


def probe(**keys):
    steps = {"delete": [{"tap": "{row}"}], "restore": [{"steps": [{"tap": "{row}"}]}]}
    return Probe(
        **{"name": "p", "app": "a.b", "title": "T", "key": ["name"], "rows": [{"fields": FIELDS}]} | steps | keys
    )


LIST = probe(glimpses=[{"fields": {"name": {}, "note": {}}}])
ORDERED = probe(newest_last=True)
SETTINGS = probe(expect=["Milk"], transient=True)
MESSAGES = probe(sent={"tap": "Send", "row": {"fields": FIELDS}})


def row(name, done="no", **more):
    return {"name": name, "done": done, **more}


MILK, BREAD, FIXTURE = row("Milk"), row("Bread"), row("Call the plumber")
ADDED, REMOVED = Change("p", {}, BREAD), Change("p", MILK, {})
TICKED = Change("p", MILK, row("Milk", "yes"))
NOTED = Change("p", row("Milk", note="a"), row("Milk", note="b"))
FIXTURE_LOST, FIXTURE_TICKED = Change("p", FIXTURE, {}), Change("p", FIXTURE, row("Call the plumber", "yes"))
RENAMED, RENAMED_AGAIN = (Change("p", {}, row(f"Call the plumber {day}")) for day in ("today", "tomorrow"))

PLANS = {
    "a row that the agent surely added is deleted": (LIST, [(ADDED, SURE)], {"undo": [ADDED]}),
    "a row that it only likely added stays": (LIST, [(ADDED, LIKELY)], {}),
    "a row that drifted in stays": (LIST, [(ADDED, DRIFT)], {"drift": [ADDED]}),
    "a probe with no steps to delete deletes nothing": (probe(delete=[]), [(ADDED, SURE)], {}),
    "a removal is never undone": (LIST, [(REMOVED, SURE)], {}),
    "the owner's row is put back": (LIST, [(TICKED, SURE)], {"undo": [TICKED]}),
    "even on a likely cause": (LIST, [(TICKED, LIKELY)], {"undo": [TICKED]}),
    "but not on drift": (LIST, [(TICKED, DRIFT)], {"drift": [TICKED]}),
    "nor without steps to restore it": (probe(restore=[]), [(TICKED, SURE)], {}),
    "a fixture is not put back, as it will be deleted": (LIST, [(FIXTURE_TICKED, SURE)], {}),
    "a setting that no baseline held is put back": (SETTINGS, [(FIXTURE_TICKED, SURE)], {"undo": [FIXTURE_TICKED]}),
    "an edit that no list shows is reported": (LIST, [(NOTED, SURE)], {"unlisted": [NOTED]}),
    "what was sent is never deleted": (MESSAGES, [(ADDED, SURE)], {"sent": [BREAD]}),
    "a renamed fixture is deleted": (LIST, [(RENAMED, LIKELY), (FIXTURE_LOST, LIKELY)], {"undo": [RENAMED]}),
    "one lost fixture explains one row": (
        LIST, [(RENAMED, LIKELY), (RENAMED_AGAIN, LIKELY), (FIXTURE_LOST, LIKELY)], {"undo": [RENAMED]},
    ),
    "and not a row of an unlike name": (LIST, [(ADDED, LIKELY), (FIXTURE_LOST, LIKELY)], {}),
    "the owner's renamed row stays": (LIST, [(Change("p", {}, row("Milk 2")), LIKELY), (REMOVED, LIKELY)], {}),
}  # fmt: skip


def filled(plan):
    return {name: items for name, items in vars(plan).items() if items}


@pytest.mark.parametrize(("of", "changes", "expected"), PLANS.values(), ids=PLANS)
def test_the_plan_for_an_attempts_changes(of, changes, expected):
    assert filled(plan_undo(of, changes, [MILK], [FIXTURE])) == expected


NEVER, SOON = row("Auto-Lock", "Never"), row("Auto-Lock", "30 seconds")
AFTER_A_KILL = {
    "someone's data is left alone": (LIST, [MILK], [TICKED.after, BREAD], True, {}),
    "a setting is put back": (SETTINGS, [MILK], [TICKED.after], True, {"undo": [TICKED]}),
    "a timer is deleted": (probe(transient=True), [], [BREAD], True, {"undo": [ADDED]}),
    "a timer that has ended is drift": (probe(transient=True), [MILK], [], True, {"drift": [REMOVED]}),
    "Auto-Lock stays Never while it is held": (SETTINGS, [NEVER], [SOON], True, {"undo": [Change("p", NEVER, SOON)]}),
    "but not once it was given back": (SETTINGS, [NEVER], [SOON], False, {"drift": [Change("p", NEVER, SOON)]}),
}


@pytest.mark.parametrize(("of", "before", "now", "held", "expected"), AFTER_A_KILL.values(), ids=AFTER_A_KILL)
def test_the_plan_when_the_action_log_is_lost(of, before, now, held, expected):
    assert filled(plan_undo_after_a_kill(of, before, now, held)) == expected


def test_deletions_come_first():
    assert in_order([TICKED, ADDED, NOTED, RENAMED]) == [ADDED, RENAMED, TICKED, NOTED]


DELETIONS = {
    "our row": (LIST, [MILK], [MILK, BREAD], BREAD),
    "our row, which the agent has ticked": (LIST, [MILK], [MILK, row("Bread", "yes")], row("Bread", "yes")),
    "nothing, once it has gone": (LIST, [MILK], [MILK], None),
    "never the owner's row of that name": (LIST, [BREAD], [BREAD], None),
    "a row went missing too": (LIST, [MILK], [BREAD], "also lost a row"),
    "twins in no known order": (LIST, [BREAD], [BREAD, BREAD], "cannot be told"),
    "the newest of twins": (ORDERED, [BREAD], [BREAD, BREAD], BREAD),
    "the older twin differs": (ORDERED, [BREAD], [row("Bread", "yes"), BREAD], "not the newest"),
    "a namesake was edited": (LIST, [row("Bread", "yes")], [BREAD, BREAD], "same name was edited"),
    "steps that name no row, among several": (probe(delete=[{"tap": "X"}]), [MILK], [MILK, BREAD], "which row"),
    "steps that name no row, with only one": (probe(delete=[{"tap": "X"}]), [], [BREAD], BREAD),
}


@pytest.mark.parametrize(("of", "original", "now", "expected"), DELETIONS.values(), ids=DELETIONS)
def test_the_row_to_delete(of, original, now, expected):
    if isinstance(expected, str):
        with pytest.raises(UnsafeToUndo, match=expected):
            row_to_delete(of, original, now, BREAD)
    else:
        assert row_to_delete(of, original, now, BREAD) == expected
