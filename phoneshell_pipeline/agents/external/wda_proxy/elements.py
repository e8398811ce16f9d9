"""Finding elements in a tree, and finding them again in a later one.

This is done here and not on the phone, so it is the same on every back end, and an action on an element has a target.
"""

import re
import uuid
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from lxml import etree

from phoneshell_pipeline.agents.external.wda_proxy.messages import WdaFailure, invalid
from phoneshell_pipeline.agents.external.wda_proxy.predicates import bad_selector, parse_predicate
from phoneshell_pipeline.agents.external.wda_proxy.trees import PREFIX, attributes_of, plain_name, xml_nodes
from phoneshell_pipeline.screen import Element, Screen

W3C_KEY = "element-6066-11e4-a52e-4f735466cecf"
_FILTER = r"\[(?:(-?\d{1,9})|`((?:[^`]|``)*)`|\$((?:[^$]|\$\$)*)\$)\]"
_LINK = re.compile(rf"(?P<deep>\*\*/)?(?P<type>\*|{PREFIX}\w+)(?P<filters>(?:{_FILTER})*)(?:/(?=.)|\Z)", re.DOTALL)
_HANDLES_KEPT = 10_000


def find(screen: Screen, root: Element, using: str, value: str) -> list[Element]:
    """The elements in `root` that a locator names, in tree order."""
    among = [root, *screen.descendants(root)]
    match using.removeprefix("-ios "):
        case "accessibility id" | "id" | "name":
            return [element for element in among if element.name == value]
        case "class name":
            return _of_type(among, value)
        case "predicate string":
            return _matching(among, value)
        case "class chain":
            return _by_class_chain(screen, root, value)
        case "xpath":
            return _by_xpath(screen, root, value)
        case "link text" | "partial link text":
            name, _, wanted = value.partition("=") if "=" in value else ("name", "", value)
            texts = ((element, str(attributes_of(element).get(plain_name(name)) or "")) for element in among)
            return [element for element, text in texts if (text == wanted if using == "link text" else wanted in text)]
    raise invalid(f'"{using}" is not a way to find elements')


def _of_type(among: Iterable[Element], name: str) -> list[Element]:
    return [element for element in among if name in ("*", f"{PREFIX}Any", PREFIX + element.type)]


def _matching(among: Iterable[Element], predicate: str) -> list[Element]:
    holds = parse_predicate(predicate)
    return [element for element in among if holds(attributes_of(element))]


def _by_class_chain(screen: Screen, root: Element, chain: str) -> list[Element]:
    found, position = [root], 0
    while position < len(chain):
        if not (link := _LINK.match(chain, position)):
            raise bad_selector(f"the class chain {chain!r} cannot be read at {chain[position:]!r}")
        position = link.end()
        below = {e for owner in found for e in screen.descendants(owner) if link["deep"] or e.parent == owner.number}
        found = _of_type(sorted(below), link["type"])
        for index, own, inner in re.findall(_FILTER, link["filters"]):
            if index:  # from 1, or from the end if it is negative
                found = found[int(index) - (int(index) > 0) :][:1] if 0 < abs(int(index)) <= len(found) else []
            elif inner:
                hits = _matching(screen.elements, inner.replace("$$", "$"))
                holders = {holder.number for hit in hits for holder in screen.ancestors(hit)}
                found = [element for element in found if element.number in holders]
            else:
                found = _matching(found, own.replace("``", "`"))
    return found


def _by_xpath(screen: Screen, root: Element, path: str) -> list[Element]:
    nodes = xml_nodes(screen)
    try:
        hits = nodes[root.number].xpath(path)
    except (etree.XPathError, ValueError) as error:
        raise bad_selector(f"the XPath {path!r} cannot be read: {error}") from None
    numbers = {node: number for number, node in enumerate(nodes)}
    found = hits if isinstance(hits, list) else []
    return [screen.elements[numbers[hit]] for hit in found if isinstance(hit, etree._Element) and hit in numbers]


class _Remembered(NamedTuple):
    element: Element
    page: tuple[str, str]
    """The app's name and the page's title."""
    path: int
    """A hash of the types and names from the root down to it."""
    place: int
    twins: int
    """How many elements have that path. It is the one at `place` among them."""


class ElementHandles:
    """The ids that the program knows elements by."""

    def __init__(self) -> None:
        self._known: dict[str, _Remembered] = {}

    def name(self, screen: Screen, elements: list[Element]) -> list[str]:
        paths, by_path = _paths(screen)
        handles = [str(uuid.uuid4()).upper() for _ in elements]
        for handle, element in zip(handles, elements, strict=True):
            twins = by_path[path := paths[element.number]]
            page = screen.name, screen.title
            self._known[handle] = _Remembered(element, page, path, twins.index(element.number), len(twins))
        for handle in list(self._known)[:-_HANDLES_KEPT]:
            del self._known[handle]
        return handles

    def element(self, screen: Screen, handle: str) -> Element:
        """The element that this id refers to, on the given screen."""
        if known := self._known.get(handle):
            twins = _paths(screen)[1][known.path]
            if len(twins) == known.twins:
                return screen.elements[twins[known.place]]
            # Its name may have changed, as a label's does. Rows are not found by position: others may move there.
            was = known.element
            same = [e for e in screen.elements if (e.type, e.rect, e.depth) == (was.type, was.rect, was.depth)]
            if len(same) == 1 and known.page == (screen.name, screen.title):
                in_a_row = was.type == "Cell" or screen.within(same[0], "Cell")
                if was.is_field or not in_a_row:
                    return same[0]
        raise WdaFailure("stale element reference", "the element is not on the screen any more")


def _paths(screen: Screen) -> tuple[list[int], dict[int, list[int]]]:
    """Each element's path from the root, as a hash, and the numbers of the elements that have each path."""
    paths: list[int] = []
    by_path = defaultdict(list)
    for element in screen.elements:
        paths.append(hash((paths[element.parent] if paths else 0, element.type, element.name)))
        by_path[paths[-1]].append(element.number)
    return paths, by_path
