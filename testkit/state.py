"""Steps that change a simulated phone, and its true state, for the tests and benchmarks of side effects."""

import json
from collections import Counter
from contextlib import contextmanager
from dataclasses import astuple
from unittest.mock import patch

from phoneshell_pipeline.agents import ToolRunner
from phoneshell_pipeline.evidence import DeviceNote, StateChange

CLOCK, NOTES, REMINDERS = "com.apple.mobiletimer", "com.apple.mobilenotes", "com.apple.reminders"
SETTINGS, CONTACTS, MESSAGES = "com.apple.Preferences", "com.apple.MobileAddressBook", "com.apple.MobileSMS"


def taps(app, *labels):
    return [{"open_app": app}, *({"tap": label} for label in labels)]


def button(label):
    return {"value": label, "element": "Button", "match": "exact"}


def switch(label):
    return {"value": label, "element": "Switch"}


def write(text, **options):
    return {"type": {"text": text, "submit": False, **options}}


def swipe_away(row):
    return [{"gesture": {"value": "swipe_row_left", "on": row}}, {"tap": button("Delete")}]


def dial_alarm(hour=7, minute=30, period="AM"):
    wheels = ({"set_picker": {"value": str(value), "wheel": n}} for n, value in enumerate((hour, minute, period)))
    return [*taps("Clock", button("Alarms"), button("Add")), *wheels]


def add_alarm(*time):
    return [*dial_alarm(*time), {"tap": "Save"}]


def add_reminder(title):
    return [*taps("Reminders", "New Reminder"), write(title), {"tap": button("Done")}]


def add_note(text):
    return [*taps("Notes", button("New Note")), write(text), {"tap": button("Done")}]


def add_contact(first, last):
    names = [write(first, into="First name"), write(last, into="Last name")]
    return [*taps("Contacts", button("Add")), *names, {"tap": button("Done")}]


def change_number(name, number):
    edit = [write(number, into="Phone", clear=True), {"tap": button("Done")}]
    return [*taps("Contacts", name, button("Edit")), *edit]


def send(to, text):
    return [*taps("Messages", to), write(text, into="messageBodyField"), {"tap": button("Send")}]


def doing(lab, task_id, app, steps, **keys):
    """A task that only asks for an app to be in front, and whose solution does `steps` on the way."""
    keys = {"checks": [{"foreground_app": app}], "max_steps": 80, **keys}
    lab.task(task_id, app=app, instruction="Do it.", solution=[*steps, {"open_app": app}], **keys)


def true_state(data):
    """By probe: what the phone really holds, less what moves by itself."""
    watch = data.stopwatch
    return {
        "alarms": Counter(map(astuple, data.alarms)),
        "timers": Counter((timer.seconds, timer.paused_at is None) for timer in data.timers),
        "stopwatch": (watch.started_at is None, watch.banked_seconds > 0, len(watch.laps)),
        "world_clock": Counter(data.cities),
        "reminders": Counter(astuple(item) for item in data.reminders if item.title),
        "notes": Counter((note.text, note.pinned) for note in data.notes if note.text),
        "contacts": Counter(map(astuple, data.contacts)),
        "messages": (Counter((m.thread, m.text) for m in data.messages), len(data.outbox)),
        "settings": {name: value for name, value in vars(data.settings).items() if name != "auto_lock_seconds"},
    }


def changes(lab, sweep="test"):
    """Each stored change as its probe, its kind and the row that it leaves or takes."""
    return [(c.probe, c.change, json.loads(c.after or c.before)) for c in lab.store.read(StateChange, sweep)]


def note(lab, sweep="test"):
    return lab.store.read(DeviceNote, sweep)[0]


@contextmanager
def before_tool(name, action):
    """Let something happen on the phone, once, just before an agent calls a tool."""
    run, pending = ToolRunner.run, [action]

    def run_after_it(tools, tool, arguments):
        if tool == name and pending:
            pending.pop()()
        return run(tools, tool, arguments)

    with patch.object(ToolRunner, "run", run_after_it):
        yield
