import json
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.grading.one_screen import grade_screen
from phoneshell_pipeline.screen import Match, Screen, matches
from phoneshell_pipeline.tasks import Task
from testkit.trees import node, text, tree


def test_the_facts_of_real_captures_hold(corpus):
    expected = json.loads((corpus / "trees/expected.json").read_text(encoding="utf-8"))
    assert len(expected) == 21
    for name, facts in expected.items():
        source = (corpus / "trees" / name).read_text(encoding="utf-8")
        elements = Screen(source).elements

        def outcome(kind, wanted, negate=False, source=source):
            check = {"kind": kind, "text": wanted, "negate": negate}
            return grade_screen(Checker(), Task(id="t", name="t", instruction="t", checks=[check]), source).outcome

        assert (len(elements), sum(e.visible for e in elements)) == (facts["node_count"], facts["visible_node_count"])
        absent = [outcome("element_exists", facts["absent_text"], negate) for negate in (False, True)]
        assert absent == (["ungradable"] * 2 if name.startswith("failed") else ["fail", "pass"]), name
        if "on_screen_text" in facts:
            assert outcome("element_exists", facts["on_screen_text"]) == "pass", name
        if "off_screen_text" in facts:
            assert outcome("element_exists", facts["off_screen_text"]["text"]) == "fail", name
        if switch := facts.get("switch"):
            (found,) = (e for e in elements if e.type == "Switch" and e.label == switch["label"])
            assert (found.is_on, found.visible) == (switch["on"], switch["visible"])
            positions = [outcome(kind, switch["label"]) == "pass" for kind in ("switch_on", "switch_off")]
            assert positions == [switch["visible"] and switch["on"], switch["visible"] and not switch["on"]]


@pytest.mark.parametrize(
    ("wanted", "shown", "how", "expected"),
    [
        ("Wi-Fi", "Wi\u2011Fi", Match.EXACT, True),
        ("7:30 AM", "\u200e7:30\u202fAM", Match.EXACT, True),
        ("7 o'clock", "7 o’clock", Match.EXACT, True),
        ("2,438 步", "2,438\ufffc步", Match.EXACT, True),
        ("STRASSE", "Straße", Match.EXACT, True),
        ("cafe\u0301", "Café", Match.EXACT, True),
        ("Stop", "Stopwatch", Match.CONTAINS, True),
        ("Stop", "Stopwatch", Match.WORD, False),
        ("1:00", "11:00", Match.WORD, False),
        ("5", "5.5", Match.WORD, False),
        ("5", "It is 5.", Match.WORD, True),
        ("", "anything", Match.CONTAINS, False),
        ("Privacy…$", "Privacy…", Match.REGEX, True),
        ("Privacy…$", "Privacy123", Match.REGEX, False),
        ("am", "AM", Match.REGEX, False),
    ],
)
def test_text_is_compared_as_a_person_reads_it(wanted, shown, how, expected):
    assert matches(wanted, shown, how) is expected


def test_the_status_bar_scroll_bars_and_app_name_are_not_on_screen():
    bar = node("Other", "Barre de défilement verticale", at=(370, 100, 30, 600), value="100%")
    screen = Screen(tree(node("StatusBar", None, node("Other", "100% battery power")), bar, text("Sum")))
    assert not screen.find("100") and not screen.find("App")
    assert screen.find("Sum")


def test_children_of_a_row_beyond_the_fold_are_not_on_screen_whatever_their_boxes_say():
    assert not Screen(tree(node("Cell", None, text("Developer"), at=(0, 2000, 400, 44)))).find("Developer")


@pytest.mark.parametrize(
    "source", ["", "nonsense", "[]", "{}", "3", '{"value": {"error": "x"}}', "<a><b></a>", "<AppiumAUT/>"]
)
def test_what_is_not_a_tree_is_a_problem_and_never_an_exception(source):
    assert Screen(source).problem


def test_the_fingerprint_ignores_numbers_and_tells_pages_apart():
    def fingerprint(label):
        return Screen(tree(node("Button", label))).fingerprint("app")

    assert fingerprint("Lap 1") == fingerprint("Lap 22") != fingerprint("Reset")


labels = st.text(st.characters(exclude_categories=("Cs", "Cc", "Cn")), min_size=1, max_size=8)
boxes = st.tuples(*[st.integers(-900, 900)] * 4)
nodes = st.recursive(
    st.builds(node, st.sampled_from(["Button", "Cell", "Other"]), labels, at=boxes, visible=st.booleans()),
    lambda inner: st.builds(
        lambda parent, children: parent | {"children": children}, inner, st.lists(inner, min_size=1, max_size=3)
    ),
    max_leaves=12,
)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(nodes)
def test_json_and_xml_of_one_tree_read_alike(child):
    def as_xml(item):
        attributes = {"label": item["label"], "name": item["name"], "visible": str(item["isVisible"] == "1").lower()}
        element = ElementTree.Element(
            f"XCUIElementType{item['type']}", attributes | {k: str(v) for k, v in item["rect"].items()}
        )
        element.extend(as_xml(inner) for inner in item.get("children", []))
        return element

    source = tree(child)
    assert Screen(ElementTree.tostring(as_xml(json.loads(source)), "unicode")).elements == Screen(source).elements != []
