"""An element's attributes by WebDriverAgent's names, and a tree in whichever form the back end did not give."""

import re
from typing import Any

from lxml import etree

from phoneshell_pipeline.screen import Element, Screen

PREFIX = "XCUIElementType"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NOT_A_TAG = re.compile(r"\W", re.ASCII)


def rect_of(element: Element) -> dict[str, int]:
    """The box in whole numbers, because facebook-wda reads a fraction as a share of the screen."""
    return {side: round(points) for side, points in element.rect._asdict().items()}


def attributes_of(element: Element) -> dict[str, Any]:
    return {
        "type": PREFIX + element.type,
        "value": element.value or None,
        "name": element.name or None,
        "label": element.label or None,
        "placeholderValue": element.placeholder or None,
        "traits": element.traits,
        "enabled": element.enabled,
        "visible": element.visible,
        "selected": element.selected,
        **rect_of(element),
    }


def plain_name(attribute: str) -> str:
    """`visible`, `isVisible` and `isWDVisible` are one attribute, as are `x` and `rect.x`."""
    name = re.sub(r"^(isWD|is|wd)(?=[A-Z])", "", attribute)
    name = (name[:1].lower() + name[1:]).removeprefix("rect.")
    return "name" if name == "identifier" else name


def xml_nodes(screen: Screen) -> list[etree._Element]:
    """A node for each element, in the same order. The first is the root."""
    nodes: list[etree._Element] = []
    for element in screen.elements:
        written = {
            key: str(value).lower() if isinstance(value, bool) else _NOT_XML.sub("", str(value))
            for key, value in attributes_of(element).items()
            if value is not None
        }
        nodes.append(node := etree.Element(PREFIX + _NOT_A_TAG.sub("", element.type), written))
        if element.parent >= 0:
            node.set("index", str(len(nodes[element.parent])))
            nodes[element.parent].append(node)
    return nodes


def as_xml(screen: Screen) -> str:
    if screen.source.lstrip().startswith("<") and "<AppiumAUT>" not in screen.source[:200]:
        return screen.source
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + etree.tostring(xml_nodes(screen)[0], encoding="unicode")


def as_json(screen: Screen) -> dict[str, Any]:
    nodes: list[dict[str, Any]] = []
    for element in screen.elements:
        known = attributes_of(element)
        nodes.append(
            {key: known[key] for key in ("name", "label", "value", "placeholderValue", "traits")}
            | {
                "type": element.type,
                "rawIdentifier": known["name"] if element.name != element.label else None,
                "rect": rect_of(element),
                "isEnabled": str(int(element.enabled)),
                "isVisible": str(int(element.visible)),
            }
        )
        if element.parent >= 0:
            nodes[element.parent].setdefault("children", []).append(nodes[-1])
    return nodes[0]
