"""The built-in probes on the shapes that real versions of iOS give."""

from collections import Counter
from itertools import accumulate
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phoneshell_pipeline.probes import Change, diff, load_probes, read_page, read_rows
from phoneshell_pipeline.screen import Screen
from testkit.trees import node, text, tree

PROBES = load_probes(Path("nowhere"))


def page(title, *cells, pages=1, share="0%", top=100):
    rows = [
        node("Cell", label, *parts, at=(0, top + 50 * n, 400, 50), **keys)
        for n, (label, parts, keys) in enumerate(cells)
    ]
    bar = [node("Other", f"Vertical scroll bar, {pages} pages", at=(370, 100, 30, 600), value=share)] if pages else []
    head = node("NavigationBar", None, text(title, y=50), at=(0, 40, 400, 44))
    return Screen(tree(head, node("Table", None, *rows, *bar, at=(0, 0, 400, 800))))


def cell(label, *parts, **keys):
    return label, parts, keys


def alarm(label, on="1"):
    return cell(label, node("Switch", label, value=on))


def read(name, *screens):
    probe = PROBES[name.partition("/")[0]]
    return read_page(probe, probe.pages[name], screens)


@pytest.mark.parametrize(
    ("label", "time", "name", "repeat"),
    [
        ("7:30AM, Alarm", "7:30 AM", "Alarm", "Never"),
        ("7:30\u202fPM, Pills, then bed, Every day", "7:30 PM", "Pills, then bed", "Every day"),
        ("19:30, Alarm, Mon Tue Fri", "7:30 PM", "Alarm", "Mon Tue Fri"),
        ("00:05, Wake up, weekdays", "12:05 AM", "Wake up", "weekdays"),
        ("12:00", "12:00 PM", "Alarm", "Never"),
    ],
)
def test_alarm_rows_read_alike_on_both_clocks(label, time, name, repeat):
    row = {"time": time, "label": name, "repeat": repeat, "enabled": "On"}
    assert read("alarms", page("Alarms", alarm(label))) == ([row], "")


def test_older_and_newer_settings_rows_read_alike():
    airplane = cell(None, node("Switch", "Airplane Mode", node("Switch", None, value="0"), value="0"))
    older = page("Settings", airplane, cell("Wi\u2011Fi", value="Home"), cell("Bluetooth", value="Off"))
    newer = page(
        "Settings", airplane, *(cell(None, node("Button", label)) for label in ("Wi-Fi, Cafe", "Bluetooth, Off"))
    )
    values = {"Airplane Mode": "Off", "Wi-Fi": "On", "Bluetooth": "Off"}
    assert (
        read("settings", older) == read("settings", newer) == ([{"name": n, "value": v} for n, v in values.items()], "")
    )


def test_what_moves_by_itself_is_no_change():
    def note(when):
        return page("Notes", cell(f"Plan, {when}, Monday", text("Plan"), text(when), text("Monday")))

    assert (
        read("notes", note("2 min ago"))
        == read("notes", note("Yesterday"))
        == ([{"title": "Plan", "preview": "Monday"}], "")
    )
    timers = [
        page("Timers", cell(f"{left}, 5 min"), cell("Recents"), cell("10:00, 10 min")) for left in ("04:59", "00:07")
    ]
    assert read("timers", timers[0]) == read("timers", timers[1]) == ([{"length": "5 min", "state": "running"}], "")


def test_screens_are_joined_where_they_overlap_and_twins_are_counted():
    top = page("Contacts", *map(cell, "ABBC"), pages=2)
    foot = page("Contacts", *map(cell, "BCCD"), pages=2, share="100%")
    assert [row["name"] for row in read("contacts", top, foot).rows] == list("ABBCCD")


@pytest.mark.parametrize(
    ("screens", "problem"),
    [
        ([page("Alarms", alarm("7:30AM, Alarm"), pages=0)], "cut short"),
        ([page("Alarms", alarm("7:30AM, Alarm"), pages=3)], "to its end"),
        ([page("Alarms", alarm("7:30AM, Alarm"), pages=3, share="100%")], "from its top"),
        (
            [page("Alarms", alarm("7:30AM, A"), pages=3), page("Alarms", alarm("9:30AM, B"), pages=3, share="100%")],
            "join",
        ),
        ([page("Alarms", alarm("half past seven"))], "cannot be read"),
        ([page("Stopwatch")], "not reached"),
        ([Screen("")], "cannot be read"),
    ],
)
def test_a_reading_that_may_lack_rows_says_so_and_gives_none(screens, problem):
    reading = read("alarms", *screens)
    assert problem in reading.problem and not reading.rows


def test_a_diff_counts_twins_and_pairs_rows_by_key():
    def row(title, completed="no"):
        return {"title": title, "completed": completed}

    found = diff(PROBES["reminders"], [row("a"), row("b"), row("c")], [row("a"), row("a"), row("b", "yes")])
    assert [(change.kind, change.row["title"]) for change in found] == [
        ("added", "a"),
        ("changed", "b"),
        ("removed", "c"),
    ]


reminders = st.lists(
    st.fixed_dictionaries({"title": st.sampled_from("abc"), "completed": st.sampled_from(["yes", "no"])})
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(reminders, reminders)
@pytest.mark.slow
def test_a_diff_is_the_least_that_turns_one_reading_into_the_other(before, after):
    def counted(rows):
        return Counter((row["title"], row["completed"]) for row in rows if row)

    changes = diff(PROBES["reminders"], before, after)
    taken, given_back = counted(change.before for change in changes), counted(change.after for change in changes)
    assert taken <= counted(before) and counted(before) - taken + given_back == counted(after)
    assert not taken & given_back
    titles = {kind: {c.row["title"] for c in changes if c.kind == kind} for kind in ("added", "removed")}
    assert not titles["added"] & titles["removed"]
    assert all(change.before["title"] == change.after["title"] for change in changes if change.kind == "changed")
    assert not diff(PROBES["reminders"], before, before[::-1])


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from("ABC"), min_size=7, max_size=16), st.lists(st.integers(1, 5), min_size=10, max_size=10))
def test_a_list_read_in_screens_is_whole_or_unknown_however_alike_its_rows(names, drags):
    last = len(names) - 6
    tops = sorted({0, *(min(top, last) for top in accumulate(drags))})
    screens = [page("Contacts", *map(cell, names[n : n + 6]), pages=3, share=f"{100 * n // last}%") for n in tops]
    rows, problem = read("contacts", *screens)
    assert [row["name"] for row in rows] == ([] if problem else names)


@pytest.mark.parametrize("rows", [({}, {"t": 'a: "b" to {c}'}), ({"t": "é\n"}, {}), ({"t": "} to {"}, {"t": ""})])
def test_a_change_is_read_back_from_its_words(rows):
    assert Change.parse(str(Change("p", *rows))) == Change("p", *rows)


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ({}, {"title": "Rent", "preview": ""}, 'added a row with title "Rent"'),
        ({"title": "Rent", "text": "a\nb"}, {}, 'removed a row with title "Rent" and text "a, b"'),
        ({"name": "Jo", "tel": "1"}, {"name": "Jo", "tel": ""}, 'changed tel from "1" to "" in a row with name "Jo"'),
        ({}, {"title": ""}, "added a row"),
    ],
)
def test_a_change_is_described_without_json(before, after, words):
    assert Change("p", before, after).in_words == f"p: {words}"


@pytest.mark.parametrize(
    ("name", "capture", "row"),
    [
        ("settings/motion", "settings-motion-switches-ios26.xml", "Reduce Motion"),
        ("settings/keyboard", "settings-keyboards-switches.xml", '"." Shortcut'),
    ],
)
def test_real_pages_of_switches_give_one_row_for_each_setting(corpus, name, capture, row):
    screen = Screen((corpus / "trees" / capture).read_text(encoding="utf-8"))
    rows, problem = read(name, screen)
    labelled = {e.label for e in screen.content if e.type == "Switch" and e.label and e.enabled}
    assert not problem and len(rows) == len(labelled) >= 5 and row in [each["name"] for each in rows]
    glimpsed = read_rows(PROBES["settings"].glimpses[0], screen, screen.content)
    assert {seen.row["page"] for seen in glimpsed} == {screen.title}
