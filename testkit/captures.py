"""Real screens that were captured in MobileBuildMCP's formats, as trees that a probe can read.

Those formats give each element's role, texts and place in the tree's order. They do not give its parent, and they call
a Cell or a list `other`. So every element becomes a child of the application, with the type that its role names, and
nothing is added. An element without a frame gets a box on screen, since the compact format lists only what is shown.
"""

import json
import re

from phoneshell_pipeline.screen import Screen
from testkit.trees import node

_TYPES = {
    "button": "Button",
    "image": "Image",
    "other": "Other",
    "scroll-view": "ScrollView",
    "slider": "Slider",
    "text": "StaticText",
    "text-field": "TextField",
}
_COLUMNS = ("ref", "action", "role", "label", "value", "identifier")
_OUTLINE = re.compile(r'( *)(\w+)(?: id=([^"]+?))?(?: "(.*?)")?(?: value="(.*)")?')


def captured(corpus, name):
    """The screen in one of the corpus's JSON files."""
    source = (corpus / "screens" / name).read_text(encoding="utf-8")
    if name.endswith(".wda.json"):
        return Screen(source)
    capture = json.loads(source)
    lines = (line for group in ("targets", "scroll", "text") for line in capture.get(group, ()))
    elements = capture.get("elements") or [dict(zip(_COLUMNS, line.split("|"), strict=True)) for line in lines]
    by_place = {int(element["ref"][1:]): element for element in elements}
    children = (_node(by_place[place]) for place in sorted(by_place))
    return Screen(json.dumps(node("Application", None, *children, at=(0, 0, 440, 956))))


def _node(element):
    label, frame = element.get("label") or None, element.get("frame")
    box = {"at": [frame[side] for side in ("x", "y", "width", "height")]} if frame else {}
    name = element.get("identifier") or label
    return node(_TYPES[element["role"]], label, name=name, value=element.get("value") or None, **box)


def outlined(corpus, name):
    """The source of a screen that was captured as an indented outline. It has no boxes, so each line gets its own."""
    holders = {}
    for number, line in enumerate((corpus / "screens" / name).read_text(encoding="utf-8").splitlines()[2:]):
        plain = re.sub(r"\\u\{(\w+)\}", lambda found: chr(int(found[1], 16)), line)
        indent, kind, identifier, label, value = _OUTLINE.fullmatch(plain).groups()
        box = (0, 30 * number, 430, 28) if indent else (0, 0, 430, 932)
        holders[len(indent)] = made = node(kind, label, name=identifier or label, value=value, at=box)
        if indent:
            holders[len(indent) - 2].setdefault("children", []).append(made)
    return json.dumps(holders[0])
