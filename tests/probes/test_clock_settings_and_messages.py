"""The probes of Clock, Settings, Messages and Calculator on the shapes that real iOS gives, and on its captures."""

from pathlib import Path

import pytest

from phoneshell_pipeline.probes import Probe, load_probes, read_page, read_rows
from phoneshell_pipeline.screen import Screen
from testkit.trees import node, text, tree

PROBES = load_probes(Path("nowhere"))
SETTINGS = PROBES["settings"]


def page(title, *parts):
    head = node("NavigationBar", None, text(title, y=50), at=(0, 40, 400, 44))
    bar = node("Other", "Vertical scroll bar, 1 page", at=(370, 100, 30, 600), value="0%")
    return Screen(tree(head, node("CollectionView", None, *parts, bar, at=(0, 0, 400, 800))))


def cell(label, *parts, y=100):
    return node("Cell", label, *parts, at=(0, y, 400, 60))


def read(name, screen):
    probe = PROBES[name.partition("/")[0]]
    return read_page(probe, probe.pages[name], [screen])


@pytest.mark.parametrize(
    "label",
    [
        "Ana Ruiz, Yes, at 7:15. Bring cash., 9:41\u202fAM",
        "Ana Ruiz, Yes, at 7:15. Bring cash., 21:41",
        "Ana Ruiz, Yes, at 7:15. Bring cash., Yesterday",
        "Ana Ruiz, Yes, at 7:15. Bring cash., 10/1/26",
        "Ana Ruiz. Yes, at 7:15. Bring cash.. Thursday",
        "Ana Ruiz. Yes, at 7:15. Bring cash.. 9:41 AM",
        "Ana Ruiz, 2 days ago, Yes, at 7:15. Bring cash.",
    ],
)
def test_a_conversation_reads_alike_on_each_version_whatever_its_date(label):
    row = {"to": "Ana Ruiz", "text": "Yes, at 7:15. Bring cash."}
    assert read("messages", page("Messages", cell(label))) == ([row], "")


def test_a_conversation_of_another_shape_is_not_guessed_at():
    assert "cannot be read" in read("messages", page("Messages", cell("Ana Ruiz, Hello, a while back"))).problem


def test_a_row_that_is_in_the_tree_twice_is_one_row_and_twins_are_two():
    label = "Ana, Hello, 9:41 AM"
    shapes = [cell(label, cell(label))], [cell(label), cell(label)], [cell(label), cell(label, y=160)]
    assert [len(read("messages", page("Messages", *cells)).rows) for cells in shapes] == [1, 1, 2]


def test_what_is_sent_goes_to_the_title_button_and_is_not_a_bubble():
    title = node("Button", "Ana Ruiz", text("AR"), name="ConversationTitle", at=(150, 40, 100, 44))
    bar = node("NavigationBar", None, node("Button", "Messages", name="BackButton"), title, name="CKChat")
    bubble = node("TextView", "Message, received", name="CKBalloonTextView")
    screen = Screen(tree(bar, bubble, node("TextField", None, name="messageBodyField", value="On my way")))
    (seen,) = read_rows(PROBES["messages"].sent.row, screen, screen.shown)
    assert (screen.title, seen.row) == ("Ana Ruiz", {"to": "Ana Ruiz", "text": "On my way"})


@pytest.mark.parametrize(
    ("name", "title", "prefix"),
    [("settings/display", "Display & Brightness", ""), ("settings/appearance", "Appearance", "9:41, ")],
)
def test_appearance_is_read_on_whichever_page_has_it(name, title, prefix):
    choices = node("Button", f"{prefix}Light"), node("Button", f"{prefix}Dark", value="1")
    rows, problem = read(name, page(title, cell(None, *choices), node("Switch", "Bold Text", value="0")))
    assert not problem and {"name": "Appearance", "value": "Dark"} in rows


def test_display_and_brightness_is_complete_without_appearance():
    screen = page("Display & Brightness", node("Switch", "Bold Text", value="0"))
    assert read("settings/display", screen) == ([{"name": "Bold Text", "value": "Off"}], "")


MOTION = "settings-motion-switches-ios26"
KEYBOARDS = "settings-keyboards-switches"


@pytest.mark.parametrize(
    ("capture", "complete", "switches"),
    [
        (KEYBOARDS, {"settings/keyboard"}, 14),
        (MOTION, {"settings/motion"}, 6),
        ("settings-about-values-ios26", set(), 0),
        ("settings-accessibility-375x667", set(), 0),
        ("settings-root-390x844", set(), 0),  # Apple's simulator has no Airplane Mode, Wi-Fi or Bluetooth
        ("settings-root-ios26", set(), 0),
        ("settings-root-zh-device", set(), 1),  # the probe is for English, but a switch is read in any language
    ],
)
def test_each_real_page_of_settings_is_taken_only_for_itself(corpus, capture, complete, switches):
    screen = Screen((corpus / "trees" / f"{capture}.xml").read_text(encoding="utf-8"))
    assert {name for name in SETTINGS.pages if not read(name, screen).problem} == complete
    glimpsed = [seen.row for reader in SETTINGS.glimpses for seen in read_rows(reader, screen, screen.content)]
    assert len(glimpsed) == switches and all(row["value"] in ("On", "Off") for row in glimpsed)


def test_a_probe_that_keeps_nothing_has_no_page_and_no_rows():
    assert PROBES["calculator"].pages == {}
    with pytest.raises(ValueError, match="has no rows"):
        PROBES["calculator"].check_row({"sum": "7"}, literal=True)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"keeps_nothing": True, "title": "Sums"}, "reads nothing; remove `title`"),
        ({}, '"title" is missing'),
        ({"title": "Sums"}, '"rows" is missing'),
        ({"title": "Sums", "rows": [{"fields": {"sum": {}}}], "fallback": True}, "only one of `more_pages`"),
    ],
)
def test_a_probe_either_reads_a_page_or_says_that_it_need_not(keys, message):
    with pytest.raises(ValueError, match=message):
        Probe.model_validate({"name": "sums", "app": "an.app", **keys})
