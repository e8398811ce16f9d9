"""Fixtures that stay on the phone between attempts at one task."""

from copy import deepcopy
from unittest.mock import patch

import pytest

from phoneshell_pipeline.device.recorder import Recorder
from phoneshell_pipeline.phone_state.cleanup import Cleaner
from phoneshell_pipeline.phone_state.tracker import StateTracker, needs_cleanup
from phoneshell_pipeline.simulator.data import Reminder
from testkit import state as do
from testkit.attempts import blank_attempt
from testkit.phones import phone_for
from testkit.state import taps, true_state

pytestmark = pytest.mark.slow

TITLES_ONLY = r"""
name: reminders
app: com.apple.reminders
reach: [tap: {value: Reminders, match: exact}]
title: ^Reminders$
skip: ^([\d,]+ Completed(, Clear)?|)$
hidden_rows:
  where: ^(RemindersList\.|More$)
  shown: ^([\d,]+|Hide) Completed$
  show: [&more {tap: {value: More, element: Button, match: exact}}, tap: {value: Show Completed, match: exact}]
  hide: [*more, tap: {value: Hide Completed, match: exact}]
rows: [fields: {title: {element: [TextField, TextView], nth: 1, read: value}}]
typed: title
add: [tap: New Reminder, type: {text: "{title}", submit: false}, tap: {value: Done, element: Button}]
delete: [gesture: {value: swipe_row_left, on: "{row}"}, tap: {value: Delete, element: Button}]
proof: {row: {title: Probe Proof}}
"""


def reminders(*titles):
    return [{"probe": "reminders", "row": {"title": title}} for title in titles]


def starts(lab, phone, rows, **settings):
    """Sweep. For each attempt: the rows of that list that it began with, and the places of those that were new."""
    prepare, seen, met = StateTracker.prepare, [], []

    def prepare_and_look(tracker, task, recorder):
        prepare(tracker, task, recorder)
        listed = getattr(phone.data, rows)
        seen.append((deepcopy(listed), [n for n, row in enumerate(listed) if not any(row is old for old in met)]))
        met.extend(listed)

    before = true_state(phone.data)
    met.extend(getattr(phone.data, rows))
    with patch.object(StateTracker, "prepare", prepare_and_look):
        grades = lab.sweep(**settings)
    assert {grade.outcome for grade in grades} == {"pass"}
    assert true_state(phone.data) == before and not do.note(lab).needs and not phone.running
    return seen


def test_unchanged_fixtures_are_made_once_and_another_task_never_sees_them(lab):
    phone = lab.phone()
    owners = deepcopy(phone.data.reminders)
    do.doing(lab, "a", do.REMINDERS, do.add_reminder("Feed the cat"), fixtures=reminders("Rent", "Tax"))
    do.doing(lab, "b", do.REMINDERS, [], setup=["home"])
    first, second, *others = starts(lab, phone, "reminders", trials=2)
    assert first[0] == second[0] == [*owners, Reminder("Rent"), Reminder("Tax")]
    assert (len(first[1]), second[1]) == (2, [])
    assert others == [(owners, [])] * 2


def test_a_changed_fixture_is_made_again_with_those_after_it(lab):
    phone = lab.phone()
    steps = [*taps("Reminders"), *do.swipe_away("Tax")]
    do.doing(lab, "a", do.REMINDERS, steps, fixtures=reminders("Rent", "Tax", "Vet"))
    (first, made), (second, made_again) = starts(lab, phone, "reminders", trials=2)
    assert first == second and made_again == made[1:]


@pytest.mark.parametrize("place", ["solution", "setup"])
def test_an_edit_that_the_list_does_not_show_is_not_handed_on(lab, place):
    phone = lab.phone()
    edit = do.change_number("Zed Quill", "(202) 555-0999")
    fixtures = [{"probe": "contacts", "row": {"name": "Zed Quill", "phone": "202 555 0101"}}]
    steps, setup = (edit, []) if place == "solution" else ([], [*edit, "home"])
    do.doing(lab, "a", do.CONTACTS, steps, fixtures=fixtures, setup=setup)
    first, second = starts(lab, phone, "contacts", trials=2)
    assert first == second and len(second[1]) == 1


def test_a_fixture_that_was_worked_on_in_a_field_that_no_probe_lists_is_not_handed_on(lab):
    phone = lab.phone()
    lab.write("probes/reminders.yaml", TITLES_ONLY)
    tick = {"tap": {"value": "circle", "element": "Button", "within": "Tax"}}
    do.doing(lab, "a", do.REMINDERS, [*taps("Reminders"), tick], fixtures=reminders("Rent", "Tax"))
    *_, (first, made), (second, made_again) = starts(lab, phone, "reminders", trials=2)  # the proof comes first
    assert first == second and made_again == made[1:]


def test_a_fixture_whose_page_was_only_read_is_kept(lab):
    phone = lab.phone()
    fixtures = [{"probe": "contacts", "row": {"name": "Zed Quill"}}, {"probe": "notes", "row": {"title": "Plan"}}]
    steps = [*taps("Contacts", "Zed Quill"), *taps("Notes", {"value": "Plan", "element": "Cell"})]
    do.doing(lab, "a", do.NOTES, steps, fixtures=fixtures)
    with patch.object(Cleaner, "add", autospec=True, side_effect=Cleaner.add) as add:
        starts(lab, phone, "notes", trials=2)
    assert [call.args[1] for call in add.call_args_list] == [fixture["row"] for fixture in fixtures]


def test_no_fixture_is_kept_after_a_touch_that_could_have_changed_anything(lab):
    phone = lab.phone()
    steps = [{"gesture": "control_centre"}, {"tap": "Flashlight"}, {"tap": "Flashlight"}, "home"]
    do.doing(lab, "a", do.CLOCK, steps, fixtures=reminders("Rent"))
    first, second = starts(lab, phone, "reminders", trials=2)
    assert first == second and len(second[1]) == 1


def test_a_fixture_that_a_sync_took_from_an_app_that_nobody_opened_is_made_again(lab):
    phone = lab.phone()
    do.doing(lab, "a", do.CLOCK, [], fixtures=reminders("Rent"))
    with do.before_tool("done", phone.data.reminders.pop):
        first, second = starts(lab, phone, "reminders", trials=2)
    assert first == second and first[0][-1] == Reminder("Rent")


def test_fixtures_that_were_kept_for_an_attempt_that_never_comes_go_with_the_lease(lab):
    phone = lab.phone()
    do.doing(lab, "a", do.REMINDERS, [], fixtures=reminders("Rent"))
    lab.configure(agents={"absent": {"provider": "anthropic", "model": "m", "api_key_env": "NO_SUCH_KEY"}})
    before, kept, clean = true_state(phone.data), [], StateTracker.clean

    def clean_and_look(*arguments):
        proven = clean(*arguments)
        kept.append(Reminder("Rent") in phone.data.reminders)
        return proven

    with patch.object(StateTracker, "clean", clean_and_look):
        lab.sweep(agents=["reference", "absent"])
    assert kept == [True] and true_state(phone.data) == before and not do.note(lab).needs


def test_after_a_kill_the_next_lease_deletes_kept_fixtures(lab):
    phone = lab.phone(auto_lock_seconds=-1)
    before, folder = true_state(phone.data), lab.root / "folder"
    lab.task(fixtures=reminders("Rent"))
    task, driven = lab.project.catalog.tasks["about"], phone_for(lab.project.devices["phone-1"])
    probes = {"reminders": lab.project.checker.probes["reminders"]}
    tracker, recorder = StateTracker(driven, probes, folder), Recorder(blank_attempt(), driven.info())
    tracker.open()
    tracker.prepare(task, recorder)
    tracker.capture()
    assert tracker.clean(task, recorder.evidence, keep_fixtures=True)
    assert phone.data.reminders[-1] == Reminder("Rent") and needs_cleanup(folder)

    StateTracker(driven, probes, folder).open()  # as a new process would, it knows only what is in the folder
    assert true_state(phone.data) == before and not needs_cleanup(folder)
