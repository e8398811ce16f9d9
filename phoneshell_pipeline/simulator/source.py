"""The tree as WebDriverAgent's `/source` writes it, and the ways in which a real capture goes wrong."""

import re
from collections.abc import Set
from dataclasses import replace
from typing import Any

from lxml import etree

from phoneshell_pipeline.simulator.node import Area, Node

PREFIX = "XCUIElementType"
_ACCESSIBLE = {"Button", "StaticText", "Switch", "Key", "Icon", "Link", "Slider", "PickerWheel"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_JSON_KEYS = {
    "visible": "isVisible",
    "accessible": "isAccessible",
    "enabled": "isEnabled",
    "focused": "isFocused",
    "nativeAccessibilityElement": "isNativeAccessibilityElement",
    **{key: key for key in ("frame", "nativeFrame", "traits", "placeholderValue", "minValue", "maxValue")},
}
_BROKEN = (Area(-1, -1, 0, 0), Area(2**31 - 1, 2**31 - 1, 0, 0), Area(-(2**62), -(2**62), 2**63 - 1, 2**63 - 1))


def as_json(root: Node, excluded: Set[str], depth: int) -> dict[str, Any]:
    dropped = [key for name, key in _JSON_KEYS.items() if name in excluded]
    framed = not {"frame", "nativeFrame"} <= excluded

    def entry(node: Node, levels: int) -> dict[str, Any]:
        x, y, width, height = node.rect
        frame = f"{{{{{x}, {y}}}, {{{width}, {height}}}}}" if framed else ""
        accessible = "1" if node.type in _ACCESSIBLE or node.input else "0"
        result: dict[str, Any] = {
            "type": node.type,
            "name": node.identifier or node.label,
            "label": node.label,
            "value": node.value,
            "rawIdentifier": node.identifier,
            "rect": {"y": y, "x": x, "width": width, "height": height},
            "frame": frame,
            "nativeFrame": frame,
            "traits": node.traits,
            "isEnabled": "1" if node.enabled else "0",
            "isVisible": "1" if node.visible else "0",
            "isAccessible": accessible,
            "isNativeAccessibilityElement": accessible,
            "isFocused": "0",
            "customActions": None,
        }
        if node.input:
            result["placeholderValue"] = node.input.placeholder or None
        elif node.type == "Slider":
            result |= {"minValue": 0, "maxValue": 1}
        for key in dropped:
            result.pop(key, None)
        if node.children and levels > 0:
            result["children"] = [entry(child, levels - 1) for child in node.children]
        return result

    return entry(root, depth)


def attributes(node: Node) -> dict[str, Any]:
    return {
        "type": PREFIX + node.type,
        "value": node.value,
        "name": node.name,
        "label": node.label,
        "enabled": node.enabled,
        "visible": node.visible,
        "accessible": node.type in _ACCESSIBLE or node.input is not None,
        **node.rect._asdict(),
        "traits": node.traits,
        "placeholderValue": node.input.placeholder or None if node.input else None,
    }


def as_xml(root: Node, excluded: Set[str], depth: int, **of_root: object) -> str:
    dropped = {name.lower() for name in excluded}

    def element(node: Node, levels: int, **more: object) -> etree._Element:
        written = {
            key: str(value).lower() if isinstance(value, bool) else _NOT_XML.sub("", str(value))
            for key, value in (attributes(node) | more).items()
            if value is not None and key.lower() not in dropped
        }
        result = etree.Element(PREFIX + node.type, written)
        if levels > 0:
            result.extend([element(child, levels - 1, index=index) for index, child in enumerate(node.children)])
        return result

    body = etree.tostring(element(root, depth, index=0, **of_root), encoding="unicode", pretty_print=True)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}'


def as_description(node: Node, indent: str = "") -> str:
    x, y, width, height = node.rect
    label = f", label: '{node.label}'" if node.label else ""
    line = f"{indent}{node.type}, {{{{{x}, {y}}}, {{{width}, {height}}}}}{label}\n"
    return line + "".join(as_description(child, indent + "  ") for child in node.children)


def failed(node: Node) -> Node:
    """The shape of the tree, and nothing else."""
    return Node("Any", _BROKEN[0], visible=False, children=[failed(child) for child in node.children])


def truncated(node: Node) -> Node:
    """Every list loses the later half of its rows, and what follows them."""
    children = node.children
    if node.type in ("Table", "CollectionView", "WebView"):
        cells = [index for index, child in enumerate(children) if child.type == "Cell"]
        children = children[: cells[len(cells) // 2] if cells else len(children) // 2]
    return replace(node, children=[truncated(child) for child in children])


def with_cut_values(node: Node, limit: int) -> Node:
    value = node.value and node.value.encode()[:limit].decode(errors="ignore")
    return replace(node, value=value, children=[with_cut_values(child, limit) for child in node.children])


def overflowing(written: bytes) -> bytes:
    """The largest of the broken boxes as iOS writes an infinite one: rounded up, to beyond what a double holds."""
    return written.replace(b":%d" % _BROKEN[2].width, b":1.797693134862316e+308")


def with_broken_rects(node: Node) -> Node:
    """Every third row, with all that it holds, has an empty or an enormous frame."""

    def broken(part: Node, rect: Area) -> Node:
        return replace(part, rect=rect, children=[broken(child, rect) for child in part.children])

    children = [
        broken(child, _BROKEN[index // 3 % 3])
        if index % 3 == 1 and child.type in ("Cell", "Icon")
        else with_broken_rects(child)
        for index, child in enumerate(node.children)
    ]
    return replace(node, children=children)
