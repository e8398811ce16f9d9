"""Trees and bundle ids that cannot settle a check."""

import json
from dataclasses import replace

import pytest

from phoneshell_pipeline.evidence import Effect, Evidence, Step
from phoneshell_pipeline.grading.glimpses import glimpse
from phoneshell_pipeline.probes import load_probes
from phoneshell_pipeline.probes.pages import window
from phoneshell_pipeline.screen import Screen
from testkit.trees import evidence, grade, node, text, tree

SETTINGS, SPRINGBOARD = "com.apple.Preferences", "com.apple.springboard"
INFINITE = (-8.9e307, -8.9e307, 1.7e308, 1.7e308)
CUT = "word " * 102 + "wo"
HINT = "For example, Leeds"


def outcome(check, *nodes, **keys):
    return grade([check], evidence(tree(text("Page"), *nodes), **keys)).outcome


def named(name, *nodes):
    return json.dumps(node("Application", name, *nodes, at=(0, 0, 400, 800)))


@pytest.mark.parametrize("negate", [False, True])
@pytest.mark.parametrize("kind", ["foreground_app", "app_state"])
@pytest.mark.parametrize(
    ("app", "name"),
    [
        ("local.pid.0", "Settings"),
        ("None", "Settings"),
        (SPRINGBOARD, "Settings"),
        (SETTINGS, " "),
        (SETTINGS, "Notes"),
    ],
)
def test_an_id_that_is_none_or_not_its_trees_settles_nothing(app, name, kind, negate):
    captured = evidence(named(name, text("Page")), frame={"app": app})
    assert (
        grade([{"kind": kind, "app": SETTINGS, "negate": negate}], captured, starts_satisfied=True).outcome
        == "ungradable"
    )


@pytest.mark.parametrize(
    ("app", "name", "wanted"),
    [
        ("org.example", "Notes", "org.example"),
        (SETTINGS, "设置", SETTINGS),
        ("com.apple.Spotlight", "Spotlight", SPRINGBOARD),
    ],
)
def test_a_borrowed_or_translated_name_is_no_contradiction(app, name, wanted):
    captured = evidence(named(name, text("Page")), frame={"app": app})
    assert grade([{"kind": "foreground_app", "app": wanted}], captured).outcome == "pass"


def test_another_apps_tree_or_a_banner_cannot_show_a_text_to_be_absent():
    banner = node("Other", None, text("Mail"), name="NotificationShortLookView")
    for source, app in ((named("Notes", text("Page")), SETTINGS), (named(" ", banner), SPRINGBOARD)):
        assert grade([{"element_exists": "About"}], evidence(source, frame={"app": app})).outcome == "ungradable"


@pytest.mark.parametrize(
    "check",
    [
        {"kind": "element_exists", "text": "Wi-Fi", "match": "exact"},
        {"kind": "element_exists", "text": "Wi-Fi", "match": "exact", "negate": True},
        {"kind": "regex_on_screen", "text": "^Wi-Fi$"},
        {"kind": "element_value", "text": "Wi-Fi", "value": "1"},
        {"kind": "switch_on", "text": "Wi-Fi"},
    ],
)
def test_an_infinite_box_on_the_checked_element_is_unknown(check):
    lookalike = node("Switch", "Wi-Fi Assist", value="0")
    assert outcome(check, node("Switch", "Wi-Fi", value="1", at=INFINITE), lookalike) != "fail"
    if not check.get("negate"):
        assert outcome(check, node("Switch", "Wi-Fi", value="1", at=INFINITE), lookalike) == "ungradable"
        assert outcome(check, node("Switch", "Other", value="1", at=INFINITE), lookalike) == "fail"
        assert outcome(check, node("Switch", "Wi-Fi", value="1", at=INFINITE, visible=False), lookalike) == "fail"


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ({"kind": "element_exists", "text": "pegs"}, "ungradable"),
        ({"kind": "regex_on_screen", "text": "pegs$"}, "ungradable"),
        ({"kind": "element_value", "text": "Note", "value": "pegs"}, "ungradable"),
        ({"kind": "element_value", "text": "Note", "value": CUT, "match": "exact"}, "ungradable"),
        ({"kind": "element_value", "text": "Note", "value": "word"}, "pass"),
        ({"kind": "element_exists", "text": "pegs", "in_field": False}, "fail"),
    ],
)
def test_a_value_cut_at_512_bytes_proves_only_what_it_holds(check, expected):
    assert outcome(check, node("TextView", "Note", value=CUT)) == expected


def test_a_longer_value_or_a_whole_label_is_not_cut():
    check = {"element_exists": "pegs"}
    assert outcome(check, node("TextView", "Note", value=CUT + "rd")) == "fail"
    assert outcome(check, node("StaticText", CUT + "rd", value=CUT)) == "fail"


def test_a_probe_takes_no_field_from_a_cut_value(tmp_path):
    probes = load_probes(tmp_path)
    for value, cut in ((CUT, True), (CUT[:500], False)):
        field = node("TextView", "Note", value=value)
        [(row, _)] = glimpse(probes["notes"], [Screen(tree(node("TextView", "Note", value="Plan\n" + value[5:])))])
        assert (row == {"title": "Plan"}) is cut
        listed = node("Table", None, node("Cell", "Row", field), at=(0, 0, 400, 800))
        screen = Screen(tree(node("NavigationBar", "Notes"), listed))
        assert ("512 bytes" in window(probes["notes"], screen).problem) is cut


@pytest.mark.parametrize(
    "check",
    [
        {"kind": "element_value", "text": "Town", "value": "Leeds", "match": "word"},
        {"kind": "element_exists", "text": "Leeds", "in_field": True},
        {"kind": "text_on_screen", "text": "Leeds"},
        {"kind": "regex_on_screen", "text": "Leeds"},
    ],
)
def test_a_placeholder_is_not_what_a_field_holds(check):
    assert outcome(check, node("TextField", "Town", text(HINT), value=HINT, placeholderValue=HINT)) == "fail"
    assert outcome(check, node("TextField", "Town", value="Leeds", placeholderValue=HINT)) == "pass"


def test_an_empty_field_is_still_found_by_its_label():
    field = node("SearchField", "Search", value="Search", placeholderValue="Search")
    assert outcome({"element_exists": "Search"}, field) == "pass"
    assert outcome({"kind": "element_exists", "text": "Search", "in_field": True}, field) == "fail"
    assert outcome({"kind": "element_value", "text": "Town", "value": "Town"}, node("TextField", "Town")) == "fail"


def test_a_field_into_which_its_own_placeholder_was_typed_is_unknown():
    source = tree(node("TextField", "Town", value="Leeds", placeholderValue="Leeds"))
    made = evidence(source)
    step = Step(
        sweep="s",
        attempt_id="a",
        step=1,
        turn=1,
        tool="type",
        ok=True,
        effect=Effect.TYPE,
        typed="Leeds",
        frame_before=0,
    )
    typed = Evidence(made.attempt, made.frames, [step], read_tree=made.read_tree)
    for check in ({"kind": "element_value", "text": "Town", "value": "Leeds"}, {"element_exists": "Leeds"}):
        assert grade([check], typed).outcome == "ungradable"


@pytest.mark.parametrize(
    ("control", "expected"),
    [
        (node("Button", "Wi-Fi", value="1"), "ungradable"),
        (node("Cell", None, text("Wi-Fi"), node("Other", value="0")), "ungradable"),
        (node("Button", "Wi-Fi", value="1", traits="ToggleButton, Button"), "pass"),
        (node("Button", "Wi-Fi", value="0", traits="ToggleButton, Button"), "fail"),
        (node("Button", "Wi-Fi", value="Home"), "fail"),
    ],
)
def test_a_control_of_another_type_is_a_switch_only_if_it_says_so(control, expected):
    assert outcome({"kind": "switch_on", "text": "Wi-Fi"}, control) == expected


@pytest.mark.parametrize(
    ("check", "doubtful"),
    [
        ({"element_exists": "pegs"}, node("TextView", "Note", value=CUT)),
        ({"element_exists": "Done"}, node("Button", "Done", at=INFINITE)),
        ({"kind": "switch_on", "text": "Wi-Fi"}, node("Button", "Wi-Fi", value="0")),
    ],
)
def test_an_agent_that_did_nothing_gains_nothing_from_a_doubt(check, doubtful):
    made = evidence(tree(text("Page"), doubtful))
    frames = [replace(frame, tree_hash="1") for frame in made.frames]
    assert grade([check], Evidence(made.attempt, frames, read_tree=made.read_tree)).outcome == "fail"


def test_a_tree_one_level_short_of_the_limit_may_be_cut():
    source = tree(node("Other", None, text("Deep")))
    assert (bool(Screen(source, max_depth=3).gap), bool(Screen(source, max_depth=4).gap)) == (True, False)
