"""WebDriverAgent's page source, JSON or XML, as a flat list of elements."""

import json
from math import hypot
from typing import Any

import msgspec
import orjson
from lxml import etree
from msgspec.structs import astuple

from phoneshell_pipeline.screen.element import Element, Rect

MAX_TREE_BYTES = 64_000_000
_FAR = 1e7  # real trees hold infinite and absurd boxes
NOWHERE = Rect(-1, -1, 0, 0)
"""Stands for a box that is infinite, absurd or missing, as it does in WebDriverAgent."""
_PREFIX = "XCUIElementType"
_NO = ("0", False, "false")
_new = tuple.__new__  # a named tuple's own constructor takes three times as long


class _Box(msgspec.Struct, gc=False):
    x: Any = None
    y: Any = None
    width: Any = None
    height: Any = None


class _Node(msgspec.Struct, gc=False, rename="camel"):
    """The keys that are read. Skipping the others is most of what makes a tree quick to decode."""

    type: Any = None
    label: Any = None
    name: Any = None
    raw_identifier: Any = None
    value: Any = None
    placeholder_value: Any = None
    traits: Any = None
    rect: _Box | list[Any] | str | float | bool | None = None
    is_visible: Any = None
    is_enabled: Any = None
    children: "list[_Node] | None" = None


_decode = msgspec.json.Decoder(_Node).decode


def parse(source: str) -> tuple[list[Element], str]:
    """The elements, parents first, and the app's bundle id if the source names it. Raises `ValueError`."""
    if len(source) > MAX_TREE_BYTES:
        raise ValueError(f"it is over the limit of {MAX_TREE_BYTES:,} bytes")
    source = source.lstrip()
    try:
        if source.startswith("<"):
            return _from_xml(source)
        try:
            root = _decode(source)
        except (msgspec.DecodeError, RecursionError, UnicodeError):  # an infinite box, or not a tree at all
            root = msgspec.convert(load_json(source), _Node)
        if root.type is None:  # the whole reply, envelope included
            if isinstance(root.value, str):
                return _from_xml(root.value)
            root = msgspec.convert(root.value, _Node)
        return _from_json(root), ""
    except (etree.XMLSyntaxError, orjson.JSONDecodeError) as error:
        raise ValueError(f"it is not well-formed XML or JSON: {error}") from None
    except (AttributeError, TypeError, IndexError, RecursionError, msgspec.ValidationError):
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


def _rect(x: Any, y: Any, width: Any, height: Any) -> Rect:
    try:
        box = float(x), float(y), float(width), float(height)
    except (TypeError, ValueError, OverflowError):
        return NOWHERE
    return _new(Rect, box) if hypot(*box) < _FAR else NOWHERE


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else str(int(value) if isinstance(value, bool) else value)


def _from_json(root: _Node) -> list[Element]:
    elements: list[Element] = []
    stack = [(iter([root]), -1)]
    while stack:
        (siblings, parent), depth = stack[-1], len(stack) - 1
        for node in siblings:
            kind, label, name, identifier, value, placeholder, traits, box, visible, enabled, children = astuple(node)
            name, number = name or identifier, len(elements)
            fields = (
                number,
                parent,
                depth,
                kind.removeprefix(_PREFIX),
                label if type(label) is str else _text(label),
                name if type(name) is str else _text(name),
                "" if value is None else _text(value),
                "" if placeholder is None else _text(placeholder),
                _rect(box.x, box.y, box.width, box.height) if type(box) is _Box else NOWHERE,
                visible == "1" or visible not in _NO,
                enabled == "1" or enabled not in _NO,
                traits if type(traits) is str else _text(traits),
            )
            elements.append(_new(Element, fields))
            if children:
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
                _rect(get("x"), get("y"), get("width"), get("height")),
                get("visible") != "false",
                get("enabled") != "false",
                get("traits", ""),
            )
        )
        stack += [(child, number, depth + 1) for child in reversed(node) if isinstance(child.tag, str)]
    return elements, root.get("bundleId", "")
