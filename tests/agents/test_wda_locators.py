"""Finding elements as WebDriverAgent's locators do, and the two forms of a tree."""

import json

import pytest

from phoneshell_pipeline.agents import AgentSpec
from phoneshell_pipeline.agents.external.wda_proxy.elements import ElementHandles, find
from phoneshell_pipeline.agents.external.wda_proxy.messages import WdaFailure
from phoneshell_pipeline.agents.external.wda_proxy.trees import as_json, as_xml
from phoneshell_pipeline.screen import Screen


def node(kind, label, y=0, *children, **more):
    rect = {"x": 0, "y": y, "width": 400, "height": 800 if kind in ("Application", "Table") else 40}
    return {"type": kind, "label": label, "name": label, "rect": rect, "children": children, **more}


def page(*rows, heading="Rooms"):
    cells = [
        node("Cell", row, 100 + 40 * place, node("Switch", "", 100 + 40 * place, value=str(place % 2)))
        for place, row in enumerate(rows)
    ]
    hidden = node("Button", "Ana's", 700, isVisible="0")
    return Screen(
        json.dumps(node("Application", "App", 0, node("StaticText", heading), node("Table", "", 0, *cells), hidden))
    )


ROOMS = page("Café", "Hall 2", "Attic")


@pytest.mark.parametrize(
    ("using", "value", "found"),
    [
        ("id", "Attic", ["Attic"]),
        ("class name", "XCUIElementTypeButton", ["Ana's"]),
        ("partial link text", "label=all", ["Hall 2"]),
        ("xpath", "//XCUIElementTypeCell[*[@value='1']]", ["Hall 2"]),
        ("predicate string", "label ==[cd] 'CAFE' || name == 'Ana\\'s'", ["Café", "Ana's"]),
        ("predicate string", "type ENDSWITH 'Cell' and not (label BEGINSWITH 'A' OR rect.y < 120)", ["Hall 2"]),
        ("predicate string", r"wdLabel MATCHES[c] 'hall \d' AND isVisible == 1", ["Hall 2"]),
        ("predicate string", 'label IN {"Attic", "Cellar"} OR label LIKE "C?f*"', ["Café", "Attic"]),
        ("predicate string", "visible == false", ["Ana's"]),
        ("predicate string", "value == 1", ["1"]),
        ("class chain", "**/XCUIElementTypeAny[`label CONTAINS 'tt' AND true`]", ["Attic"]),
        ("class chain", "XCUIElementTypeTable/XCUIElementTypeCell[2]", ["Hall 2"]),
        ("class chain", "**/XCUIElementTypeCell[$value == '0'$][-1]", ["Attic"]),
        ("class chain", "**/XCUIElementTypeCell[`label != 'a/b'`][4]", []),
        ("class chain", "XCUIElementTypeCell", []),
    ],
)
def test_locators(using, value, found):
    assert [element.text for element in find(ROOMS, ROOMS.elements[0], using, value)] == found


@pytest.mark.parametrize(
    ("using", "value"),
    [
        ("predicate string", "colour == 'red'"),
        ("predicate string", "label == 'open"),
        ("predicate string", "label =="),
        ("predicate string", "label MATCHES '('"),
        ("predicate string", "(" * 5000),
        ("class chain", "**/Cell["),
        ("xpath", "//["),
    ],
    ids=lambda text: text[:20],
)
def test_a_locator_that_cannot_be_read_is_refused(using, value):
    with pytest.raises(WdaFailure) as raised:
        find(ROOMS, ROOMS.elements[0], using, value)
    assert raised.value.code == "invalid selector"


def test_an_id_follows_its_element_and_never_passes_to_another_row():
    handles, before = ElementHandles(), page("Twin", "Twin", "Attic")
    heading, twin, attic = handles.name(before, [before.elements[number] for number in (1, 3, 7)])
    after = page("Twin", "Attic", heading="2 rooms")
    assert handles.element(after, attic).rect.y == 140
    assert handles.element(after, heading).label == "2 rooms"
    with pytest.raises(WdaFailure, match="not on the screen"):
        handles.element(after, twin)


def test_a_tree_is_the_same_in_either_form():
    as_text = Screen(as_xml(ROOMS))
    assert as_text.elements == ROOMS.elements == Screen(json.dumps(as_json(as_text))).elements


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"answer_pattern": "Result: .*"}, "one group"),
        ({"answer_pattern": "("}, "not a regular expression"),
        ({"command": ["agent", "{config}"]}, "unknown placeholder"),
        ({"provider": "mcp", "port": 8100}, "does not take"),
    ],
)
def test_settings_that_cannot_work_are_refused(keys, problem):
    with pytest.raises(ValueError, match=problem):
        AgentSpec.model_validate({"provider": "wda", "command": ["agent"], **keys})
