"""What cleanup left on a phone is shown in words, and stays exact in JSON."""

import json

import pytest

from phoneshell_pipeline.phone_state.undo_log import Leftover, UndoLog
from phoneshell_pipeline.probes.changes import Change
from phoneshell_pipeline.web.leftovers import leftovers_in_words

ODD = {"title": 'Café "}" \\ to {', "done": ""}


@pytest.mark.parametrize(("before", "after"), [({}, ODD), (ODD, {}), (ODD, ODD | {"done": "yes"})])
def test_each_change_in_a_line_is_put_into_words(before, after):
    change = Change("notes/folder", before, after)
    assert leftovers_in_words(f"resolved: {change}; {change}.") == f"resolved: {change.in_words}; {change.in_words}."


@pytest.mark.parametrize("text", ["notes: could not be read", 'notes: added {"title": "cut o', r'a: added {"b": "\q"}'])
def test_other_text_is_kept(text):
    assert leftovers_in_words(text) == text


@pytest.mark.slow
def test_a_leftover_is_in_words_wherever_a_person_reads_it(lab):
    lab.phone()
    lab.task()
    lost = Change("reminders", {"title": "Lost", "completed": "no"}, {})
    folder = lab.project.farm.folder("phone-1")
    folder.mkdir(parents=True, exist_ok=True)
    log = UndoLog.load(folder)
    log.leftovers = [Leftover(lost)]
    log.save()
    assert json.loads(lab.cli("devices", "list", "--json").stdout)[0]["left"] == [str(lost)]
    for command in ("devices list", "tasks try about", "sweep night --agent reference", "status night"):
        done = lab.cli(*command.split())
        assert 'reminders: removed a row with title "Lost"' in done.stdout + done.stderr, command
    for command in ("report night", "review show night.0000.1"):
        lab.cli(*command.split(), "--html", page := lab.root / "page.html")
        assert "reminders: removed a row with title" in page.read_text(encoding="utf-8"), command
