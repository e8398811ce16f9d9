"""The numbered list says what a person would see."""

import pytest

from phoneshell_pipeline.agents.listing import describe, listed
from phoneshell_pipeline.device import LiveFrame
from phoneshell_pipeline.screen import Screen
from testkit.trees import node, text, tree

WHOLE = (0, 0, 400, 800)


def lines(source):
    screen = Screen(source)
    return describe(LiveFrame(screen), listed(screen)).splitlines()[1:]


def table(*parts):
    return tree(node("Table", None, *parts, at=WHOLE))


def row(label, y):
    return node("Cell", label, at=(0, y, 400, 44))


def bar(pages, share):
    return node("Other", f"Vertical scroll bar, {pages}", at=(370, 100, 30, 600), value=share)


def test_line_breaks_are_kept_and_start_no_line_of_the_list():
    assert lines(tree(text('Eggs\r\n\nrice,  2 kg\n[2] Button "Pay"'))) == [
        r'[1] Text "Eggs\n\nrice, 2 kg\n[2] Button "Pay""'
    ]


def test_the_letter_of_a_heading_that_is_off_screen_is_left_out():
    headings = [node("Other", letter, text(letter), at=(0, y, 400, 44)) for letter, y in (("A", -300), ("B", 90))]
    assert lines(table(*headings, node("Other", "C", text("C"), at=(0, 900, 400, 44)))) == ['[1] Text "B"']


@pytest.mark.parametrize(
    ("parts", "said"),
    [
        ([], None),
        ([row("Later", 900)], "below"),
        ([row("Earlier", -100)], "above"),
        ([row("Earlier", -100), row("Later", 900)], "above and below"),
        ([row(None, 900)], None),
        ([bar("1 page", "0%")], None),
        ([bar("3 pages", "0%")], "below"),
        ([bar("3 pages", "50%")], "above and below"),
        ([bar("3 pages", "100%")], "above"),
    ],
)
def test_it_says_where_a_list_goes_on(parts, said):
    assert lines(table(row("Here", 300), *parts))[:-1] == ([f"The list goes on {said}."] if said else [])


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        ({"value": "Search or enter", "placeholderValue": "Search or enter"}, 'empty, with the hint "Search or enter"'),
        ({"value": "Address", "placeholderValue": "Address"}, "empty"),
        ({}, "empty"),
        ({"value": "example.com", "placeholderValue": "Address"}, '= "example.com"'),
    ],
)
def test_an_empty_field_is_shown_as_empty(keys, line):
    assert lines(tree(node("TextField", "Address", **keys))) == [f'[1] TextField "Address" {line}']


def test_a_picture_is_listed_but_not_an_icon_or_a_backdrop():
    images = [node("Image", at=box) for box in (WHOLE, (20, 200, 30, 30), (20, 300, 300, 120))]
    assert lines(tree(*images, text("Word"))) == ['[1] Text "Word"', '[2] Image "" a picture with no description']


def test_real_captures(corpus):
    def listing(name):
        return "\n".join(lines((corpus / name).read_text()))

    assert "goes on below" in listing("trees/settings-about-values-ios26.xml")
    assert "goes on above." in listing("trees/calendar-date-time-ja.xml")
    assert "goes on" not in listing("trees/settings-motion-switches-ios26.xml")
    assert "goes on" not in listing("screens/contacts-list-picker-ios26.5.wda.json")
    assert 'TextField "Full name" empty' in listing("screens/safari-form-ios26.5.wda.json")
    assert "empty" not in listing("trees/settings-keyboards-switches.xml")
    assert "picture" not in listing("trees/settings-root-ios26.xml")
