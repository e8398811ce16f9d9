"""WebDriverAgent's page source, JSON or XML, as a flat list of elements."""

import json
from typing import Any

import orjson
from lxml import etree

from phoneshell_pipeline.screen.element import Element, Rect

MAX_TREE_BYTES = 64_000_000
_FAR = 1e7  # real trees hold infinite and absurd boxes
NOWHERE = Rect(-1, -1, 0, 0)
"""Stands for a box that is infinite, absurd or missing, as it does in WebDriverAgent."""
_PREFIX = "XCUIElementType"
_NO = ("0", False, "false")
_new = tuple.__new__  # a named tuple's own constructor takes three times as long


def parse(source: str) -> tuple[list[Element], str]:
    """The elements, parents first, and the app's bundle id if the source names it. Raises `ValueError`."""
    if len(source) > MAX_TREE_BYTES:
        raise ValueError(f"it is over the limit of {MAX_TREE_BYTES:,} bytes")
    source = source.lstrip()
    try:
        if source.startswith("<"):
            return _from_xml(source)
        root = load_json(source)
        if "type" not in root:  # the whole reply, envelope included
            root = root["value"]
        return _from_xml(root) if isinstance(root, str) else (_from_json(root), "")
    except (etree.XMLSyntaxError, orjson.JSONDecodeError) as error:
        raise ValueError(f"it is not well-formed XML or JSON: {error}") from None
    except (AttributeError, KeyError, TypeError, IndexError):
        raise ValueError("it is not a WebDriverAgent page source") from None


def load_json(text: str | bytes) -> Any:
    """An infinite rectangle is written `1.797693134862316e+308`, which overflows, and which only `json` accepts."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        try:
            return orjson.loads(orjson.dumps(json.loads(text)))  # which makes each infinity null
        except (ValueError, TypeError, RecursionError):
            raise error from None


def _rect(box: Any) -> Rect:
    try:
        x, y, width, height = float(box["x"]), float(box["y"]), float(box["width"]), float(box["height"])
    except (KeyError, TypeError, ValueError):
        return NOWHERE
    return _new(Rect, (x, y, width, height)) if abs(x) + abs(y) + abs(width) + abs(height) < _FAR else NOWHERE


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else str(int(value) if isinstance(value, bool) else value)


def _from_json(root: dict[str, Any]) -> list[Element]:
    elements: list[Element] = []
    stack = [(iter([root]), -1)]
    while stack:
        siblings, parent = stack[-1]
        for node in siblings:
            get, number = node.get, len(elements)
            label, name, value = get("label"), get("name") or get("rawIdentifier"), get("value")
            placeholder, traits = get("placeholderValue"), get("traits")
            fields = (
                number,
                parent,
                len(stack) - 1,
                node["type"].removeprefix(_PREFIX),
                label if type(label) is str else _text(label),
                name if type(name) is str else _text(name),
                "" if value is None else _text(value),
                "" if placeholder is None else _text(placeholder),
                _rect(get("rect")),
                get("isVisible") not in _NO,
                get("isEnabled") not in _NO,
                traits if type(traits) is str else _text(traits),
            )
            elements.append(_new(Element, fields))
            if children := get("children"):
                stack.append((iter(children), number))
                break
        else:
            stack.pop()
    return elements


def _from_xml(source: str) -> tuple[list[Element], str]:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, encoding="utf-8")
    root = etree.fromstring(source.encode(), parser)
    if root.tag == "AppiumAUT":
        root = root[0]
    elements: list[Element] = []
    stack = [(root, -1, 0)]
    while stack:
        node, parent, depth = stack.pop()
        get, number = node.get, len(elements)
        elements.append(
            Element(
                number,
                parent,
                depth,
                node.tag.removeprefix(_PREFIX),
                get("label", ""),
                get("name", ""),
                get("value", ""),
                get("placeholderValue", ""),
                _rect(node.attrib),
                get("visible") != "false",
                get("enabled") != "false",
                get("traits", ""),
            )
        )
        stack += [(child, number, depth + 1) for child in reversed(node) if isinstance(child.tag, str)]
    return elements, root.get("bundleId", "")
