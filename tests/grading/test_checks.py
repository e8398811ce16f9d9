import io

import pytest
from PIL import Image, ImageDraw, ImageFont

from phoneshell_pipeline.evidence import ScrollPass, StopReason
from phoneshell_pipeline.screen import Screen
from testkit.trees import evidence, grade, node, text, tree

PAGE = tree(
    node("NavigationBar", None, node("Button", "General", name="BackButton"), text("About", 70), at=(0, 60, 400, 40)),
    node("Cell", "iOS Version, 26.4", text("iOS Version", 110), text("26.4", 110)),
    node("Cell", "Sound", text("Sound", 160), value="Off", at=(0, 150, 400, 44)),
    node(
        "Cell",
        "Period shortcut",
        node("Switch", "“.” Shortcut", value="1", at=(340, 200, 50, 30)),
        at=(0, 200, 400, 44),
    ),
    node("Switch", "Wi\u2011Fi", value="0", at=(340, 250, 50, 30)),
    node("Switch", "Mute", at=(340, 300, 50, 30)),
    node("SearchField", "Search", value="parcel", at=(0, 350, 400, 40)),
    node("PickerWheel", None, value="5 min", at=(0, 400, 100, 200)),
    node("Button", "Stopwatch", at=(0, 750, 100, 50)),
    node("Button", "Timers", value="1", at=(100, 750, 100, 50)),
    text("Hidden", 500, visible=False),
)
LIST = tree(node("Table", None, text("Top"), at=(0, 0, 400, 800)))
FAILED = '<AppiumAUT><XCUIElementTypeAny x="-1" y="-1" width="0" height="0"/></AppiumAUT>'


def holds(check, captured):
    return grade([check], captured, starts_satisfied=True).checks[0].holds


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ({"foreground_app": "the.app"}, True),
        ({"kind": "foreground_app", "app": "The.App"}, False),
        ({"element_exists": "wi-fi"}, True),
        ({"text_on_screen": "Hidden"}, False),
        ({"kind": "element_exists", "text": "Hidden", "negate": True}, True),
        ({"element_exists": "Stop"}, True),
        ({"kind": "element_exists", "text": "Stop", "match": "word"}, False),
        ({"kind": "element_exists", "text": "Timers", "selected": True}, True),
        ({"kind": "element_exists", "text": "Stopwatch", "selected": True}, False),
        ({"kind": "element_exists", "text": "Sound", "element": "Button"}, False),
        ({"kind": "element_exists", "text": "Sound", "page": "About"}, True),
        ({"kind": "element_exists", "text": "Sound", "page": "General"}, False),
        ({"kind": "element_exists", "text": "Gone", "page": "General", "negate": True}, False),
        ({"element_exists": "parcel"}, True),
        ({"kind": "element_exists", "text": "parcel", "in_field": False}, False),
        ({"kind": "element_value", "text": "iOS Version", "value": "26.4", "match": "exact"}, True),
        ({"kind": "element_value", "text": "Sound", "value": "off"}, True),
        ({"kind": "element_value", "text": "Sound", "value": "On", "negate": True}, True),
        ({"kind": "element_value", "text": "Gone", "value": "On", "negate": True}, False),
        ({"switch_on": "Period shortcut"}, True),
        ({"switch_off": "Wi-Fi"}, True),
        ({"switch_on": "Wi-Fi"}, False),
        ({"switch_on": "Bluetooth"}, False),
        ({"kind": "switch_on", "text": "Bluetooth", "negate": True}, False),
        ({"switch_off": "Mute"}, None),
        ({"regex_on_screen": r"(?<![0-9])5 min"}, True),
        ({"regex_on_screen": "^Off$"}, True),
        ({"regex_on_screen": "timers"}, False),
        ({"regex_on_screen": "Stopwatch.Timers"}, False),
        ({"regex_on_screen": r"Stopwatch\nTimers"}, True),
        ({"screen_matches": Screen(PAGE).fingerprint("the.app")}, True),
        ({"screen_matches": Screen(LIST).fingerprint("the.app")}, False),
        ({"screen_matches": "b1453d9979a2872e"}, None),
        ({"app_state": "the.app"}, True),
        ({"kind": "app_state", "app": "other.app", "value": "background"}, True),
        ({"kind": "app_state", "app": "other.app", "value": "not running"}, False),
        ({"kind": "app_state", "app": "unnamed.app", "value": "not running"}, None),
        ({"ocr_contains": "anything"}, None),
    ],
)
def test_each_kind(check, expected):
    assert holds(check, evidence(PAGE, frame={"app_states": ("other.app=background",)})) is expected


@pytest.mark.parametrize(
    ("wanted", "match", "answer", "expected"),
    [
        ("MERIDIAN", "contains", "x" * 500 + " meridian", True),
        ("170", "number", "000170", True),
        ("170", "number", "1700", False),
        ("1700", "number", "It is 1,700.00.", True),
        ("170", "number", "-170", False),
        ("170", "number", "169, 170 or 171", False),
        ("0", "number", "", False),
        ("Lisbon", "exact", ' "lisbon". ', True),
        ("Lisbon", "exact", "Not Lisbon", False),
        ("Lisbon", "word", "Sure, it is Lisbon.", True),
        ("Lisbon", "word", "Porto or Lisbon", False),
        ("Lisbon|Lisboa", "regex", "Porto, Faro, Lisboa", False),
        ("Lisbon|Lisboa", "regex", "In Lisboa", True),
    ],
)
def test_answers(wanted, match, answer, expected):
    assert holds({"kind": "answer_contains", "text": wanted, "match": match}, evidence(PAGE, answer=answer)) is expected


def test_a_negated_answer_check_is_negated():
    assert holds({"kind": "answer_contains", "text": "sorry", "negate": True}, evidence(PAGE, answer="Sorry")) is False


@pytest.mark.parametrize("negate", [False, True])
@pytest.mark.parametrize("kind", ["element_exists", "element_exists_anywhere", "regex_on_screen", "switch_off"])
@pytest.mark.parametrize("captured", [evidence(FAILED), evidence(tree()), evidence(PAGE, frame={"max_depth": 2})])
def test_absence_needs_a_readable_and_complete_tree(captured, kind, negate):
    assert (
        grade([{"kind": kind, "text": "Gone", "negate": negate}], captured, starts_satisfied=True).outcome
        == "ungradable"
    )


def test_a_tree_cut_short_still_proves_what_it_shows():
    assert holds({"element_exists": "Sound"}, evidence(PAGE, frame={"max_depth": 2})) is True


def test_only_anywhere_and_negated_existence_read_the_scroll_pass():
    scrolled = evidence(LIST, scroll=[tree(text("Bottom"))], scroll_pass=ScrollPass.COMPLETE)
    assert holds({"element_exists": "Bottom"}, scrolled) is False
    assert holds({"kind": "element_exists", "text": "Bottom", "negate": True}, scrolled) is False
    assert holds({"element_exists_anywhere": "Gone"}, scrolled) is False
    (result,) = grade([{"element_exists_anywhere": "Bottom"}], scrolled).checks
    assert (result.holds, result.frame, result.element, result.rect) == (True, 2, 1, (20, 100, 200, 20))
    for scroll_pass in (ScrollPass.NONE, ScrollPass.PARTIAL):
        assert (
            "scroll pass"
            in grade([{"element_exists_anywhere": "Gone"}], evidence(LIST, scroll_pass=scroll_pass)).detail
        )


TRUE, FALSE, UNKNOWN = {"element_exists": "Sound"}, {"element_exists": "Gone"}, {"switch_on": "Mute"}


@pytest.mark.parametrize(
    ("checks", "attempt", "expected"),
    [
        ([TRUE], {}, ("pass", True)),
        ([TRUE, UNKNOWN], {}, ("ungradable", None)),
        ([UNKNOWN, FALSE], {}, ("fail", False)),
        ([TRUE], {"stop_reason": StopReason.TIMEOUT}, ("fail", True)),
        ([FALSE], {"stop_reason": StopReason.FAULT, "fault": "screen_locked"}, ("error", None)),
        ([TRUE], {"first": PAGE}, ("invalid", None)),
        ([FALSE], {"first": PAGE, "stop_reason": StopReason.INVALID}, ("ungradable", None)),
    ],
)
def test_the_first_rule_that_applies_decides(checks, attempt, expected):
    verdict = grade(checks, evidence(PAGE, **attempt))
    assert (verdict.outcome, verdict.completed) == expected


def test_weights_give_partial_credit():
    assert grade([{"kind": "element_exists", "text": "Sound", "weight": 3}, FALSE], evidence(PAGE)).score == 0.75


def test_a_regex_that_never_ends_is_the_checkers_error(monkeypatch):
    monkeypatch.setattr("phoneshell_pipeline.screen.text.REGEX_SECONDS", 0.05)
    verdict = grade([{"regex_on_screen": r"^(a|aa)+\1$"}], evidence(tree(text("a" * 90 + "!"))))
    assert (verdict.outcome, verdict.reason) == ("error", "checker_error")


@pytest.mark.slow
def test_ocr_reads_a_word_that_is_only_in_pixels_and_not_the_status_bar():
    pytest.importorskip("rapidocr")
    image, png = Image.new("RGB", (480, 320), "white"), io.BytesIO()
    for y, word in ((10, "CARRIER"), (180, "MERIDIAN")):
        ImageDraw.Draw(image).text((60, y), word, "black", ImageFont.load_default(48))
    image.save(png, "PNG")
    captured = evidence(PAGE, png=png.getvalue(), frame={"screenshot": "png", "status_bar_height": 50, "scale": 2})
    assert [holds({"ocr_contains": word}, captured) for word in ("meridian", "carrier")] == [True, False]
