"""The probes of Contacts and Reminders on real captures, and on small trees with the same facts."""

from pathlib import Path

import pytest

from phoneshell_pipeline.device.steps import target_of
from phoneshell_pipeline.probes import is_at, load_probes, read_page, read_rows
from phoneshell_pipeline.probes.rows import shows
from phoneshell_pipeline.screen import Screen, search
from testkit.captures import captured
from testkit.trees import node, text, tree

PROBES = load_probes(Path("nowhere"))
CONTACTS, REMINDERS = PROBES["contacts"], PROBES["reminders"]
BLANK_CARD = dict.fromkeys(("company", "phone", "email", "notes", "other"), "")
NAMES = [f"Person {number}" for number in range(20)]


def rows(readers, screen):
    return [seen.row for reader in readers for seen in read_rows(reader, screen, screen.shown)]


def aimed_at(step, screen):
    return [element.text for element in target_of(step).best(screen, screen.shown)[1]]


def titled(title, *parts):
    return Screen(tree(node("NavigationBar", None, text(title, y=50), at=(0, 40, 400, 60)), *parts))


def indexed(cells, scrolled=0, index=True, bar=True):
    """Only the cells that overlap the screen are in the tree, and the index runs from 100 to 700."""
    placed = [(cell, 100 + 50 * number - scrolled) for number, cell in enumerate(cells)]
    parts = [node("Cell", *cell, at=(0, y, 400, 50)) for cell, y in placed if -50 < y < 800]
    parts[1:1] = [node("Other", "Section index", at=(385, 100, 15, 600))] * index
    parts += [node("Other", "Horizontal scroll bar, 1 page", at=(50, 670, 300, 30), value="0%")] * bar
    return titled("Contacts", node("CollectionView", None, *parts, at=(0, 0, 400, 800)))


def people(*scrolls, **keys):
    cells = [("p", text("P")), *((name, text(name)) for name in NAMES), (None,)]
    return read_page(CONTACTS, CONTACTS, [indexed(cells, scrolled, **keys) for scrolled in scrolls])


def test_a_list_with_a_section_index_is_read_from_its_top_to_its_end():
    assert people(0, 300, 500) == ([{"name": name} for name in NAMES], "")


@pytest.mark.parametrize(
    ("scrolls", "keys", "problem"),
    [
        ((0,), {}, "to its end"),
        ((0, 0), {}, "to its end"),  # a phone that ignores the drag
        ((0, 300, 490), {}, "to its end"),
        ((10, 500), {}, "from its top"),
        ((0, 500), {"bar": False}, "cut short"),
        ((0, 500), {"index": False}, "cut short"),
    ],
)
def test_such_a_list_is_incomplete_without_the_signs_of_both_ends(scrolls, keys, problem):
    reading = people(*scrolls, **keys)
    assert problem in reading.problem and not reading.rows


def test_a_contact_with_a_one_letter_name_is_not_taken_for_a_heading():
    screen = indexed([("q", text("Q")), ("q", text("q")), ("Q", text("Q")), ("2 Contacts",)])
    assert read_page(CONTACTS, CONTACTS, [screen]) == ([{"name": "q"}, {"name": "Q"}], "")


def card(*header, details=(), notes=None, whole=True):
    parts = [text(words, name="ContactCardHeaderView") for words in header]
    parts += [node("Button", label, name="ContactCardDetailsView") for label in details]
    parts += [node("TextView", None, name="ContactCardDetailsView", value=notes)]
    parts += [node("Button", "Share Contact", name="ContactCardActionsAfterProperties")] * whole
    return Screen(tree(node("Button", "Edit"), node("ScrollView", None, *parts, at=(0, 0, 400, 800))))


def test_a_card_gives_the_company_first_and_each_detail_as_a_button():
    details = ("mobile, (555) 010-1", "work, +44 20", "home, a@b.test", "birthday, May 4")
    assert rows(CONTACTS.glimpses, card("ACME", "Ann Lee", details=details, notes="Owes me")) == [
        {"name": "Ann Lee", "company": "ACME", "phone": "(555) 010-1, +44 20", "email": "a@b.test"}
        | {"notes": "Owes me", "other": "birthday, May 4"}
    ]
    assert rows(CONTACTS.glimpses, card("Ann Lee")) == [BLANK_CARD | {"name": "Ann Lee"}]


def test_a_card_whose_tree_was_cut_short_is_not_read():
    assert rows(CONTACTS.glimpses, card("Ann Lee", whole=False)) == []


def reminder(title, state, *more, y=150):
    parts = node("Button", "circle"), node("TextField", "Title", value=title), *more
    inner = node("Other", f"{title}, {state}", *parts, name="<x-apple-reminderkit://REMCDReminder/1>")
    return node("Cell", f"{title}, {state}", inner, at=(0, y, 400, 90))


def reminders(*cells, pages=1):
    bar = node("Other", f"Vertical scroll bar, {pages} pages", at=(370, 100, 30, 600), value="0%")
    screen = titled("Reminders", node("CollectionView", None, *cells, *[bar] * bool(pages), at=(0, 0, 400, 800)))
    return read_page(REMINDERS, REMINDERS, [screen])


def test_reminders_are_read_once_each_below_the_count_of_completed_ones():
    count = node("Cell", None, text("1 Completed"), node("Button", "Clear"))
    listed = reminders(count, reminder("Form, Completed", "Incomplete, Today"), reminder("3 Completed", "Completed"))
    assert listed == (
        [{"title": "Form, Completed", "completed": "no"}, {"title": "3 Completed", "completed": "yes"}],
        "",
    )


@pytest.mark.parametrize(("pages", "problem"), [(3, "to its end"), (0, "cut short")])
def test_the_scroll_bar_of_a_reminders_notes_is_not_the_lists(pages, problem):
    own_bar = node("Other", "Vertical scroll bar, 1 page", at=(370, 160, 30, 600), value="0%")
    assert problem in reminders(reminder("Call", "Incomplete", node("TextView", "Notes", own_bar)), pages=pages).problem


def test_the_real_list_of_contacts(corpus):
    names = ["John Appleseed", "Kate Bell", "Anna Haro", "Daniel Higgins Jr.", "David Taylor", "Hank M. Zakroff"]
    screen = captured(corpus, "contacts-list-picker-ios26.5.wda.json")
    assert read_page(CONTACTS, CONTACTS, [screen]) == ([{"name": name} for name in names], "")


def test_a_real_excerpt_that_shows_no_cells_is_not_taken_for_an_empty_list(corpus):
    screen = captured(corpus, "contacts-list-app-excerpt-ios26.4.json")
    assert read_page(CONTACTS, CONTACTS, [screen]).problem
    assert aimed_at(CONTACTS.add[0], screen) == ["Add"]


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("card-company-email", [{"name": "Noah Reed", "company": "NORTHSTAR", "email": "noah.old@example.test"}]),
        ("card-name-only", [{"name": "Mira Stone"}]),
        ("edit-form-fields", []),
        ("new-form-targets", []),
    ],
)
def test_real_cards_are_read_and_real_forms_are_not(corpus, name, found):
    screen = captured(corpus, f"contacts-{name}-ios26.4.json")
    assert rows(CONTACTS.glimpses, screen) == [BLANK_CARD | row for row in found]


def test_the_steps_for_contacts_find_the_real_fields(corpus):
    new = captured(corpus, "contacts-new-form-targets-ios26.4.json")
    found = [aimed_at(step, new)[0] for step in CONTACTS.add[1:5]]
    assert found == ["First name", "Company", "add phone", "add email"]
    editor = captured(corpus, "contacts-edit-form-fields-ios26.4.json")
    assert [aimed_at(step, editor)[0] for step in CONTACTS.proof.steps[3:5]] == ["mobile", "home"]


def test_the_real_sequence_of_ticking_a_reminder(corpus):
    names = ("1-incomplete", "2-after-tick", "3-more-menu", "4-show-completed")
    screens = before, ticked, menu, shown = [captured(corpus, f"reminders-{name}-ios26.4.json") for name in names]
    call = {"title": "Call Mira"}
    expected = [[call | {"completed": "no"}], [], [], [call | {"completed": "yes"}]]
    assert [rows(REMINDERS.rows, screen) for screen in screens] == expected
    assert shows(ticked, REMINDERS.empty)
    hidden = REMINDERS.hidden_rows
    assert all(any(search(hidden.where, element.name) for element in screen.content) for screen in screens)
    assert [shows(screen, hidden.shown) for screen in screens] == [False, False, False, True]
    assert (aimed_at(hidden.show[0], ticked), aimed_at(hidden.show[1], menu)) == (["More"], ["Show Completed"])
    ticks = {e.label for screen in (before, shown) for e in screen.of_type("Button") if "circle" in e.label}
    assert len(ticks) == 2 and ticks <= set(REMINDERS.causes["changed"])
    assert aimed_at(REMINDERS.add[0], before) == ["New Reminder"]


def test_the_real_page_of_lists_leads_to_the_default_list(corpus):
    screen = captured(corpus, "reminders-5-lists-ios26.4.json")
    assert not is_at(REMINDERS, screen) and not rows(REMINDERS.rows, screen)
    assert aimed_at(REMINDERS.reach[0], screen) == ["Reminders"]
