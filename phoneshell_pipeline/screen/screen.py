"""What one tree shows."""

import hashlib
import re
from collections.abc import Iterator
from functools import cached_property

from phoneshell_pipeline.screen.element import Element, Rect
from phoneshell_pipeline.screen.parse import NOWHERE, parse
from phoneshell_pipeline.screen.text import Match, fold, matches, tidy

DEFAULT_MAX_DEPTH = 50  # WebDriverAgent's own
_SCROLL_BAR_POINTS = 34
_LINE_POINTS = 8
_ROUNDING_POINTS = 2
_SCROLLERS = ("Table", "CollectionView", "ScrollView", "WebView")
_SCROLLER_SHARE = 0.12
_TITLE_BUTTON = "ConversationTitle"  # in Messages the title is a button, and its bar is named after a class
_TICKING = re.compile(r"^[\d:.,]+$")
_DIGITS = re.compile(r"\d+")


class Screen:
    """A parsed page source. One that cannot be read is an empty screen with a `problem`."""

    def __init__(self, source: str, max_depth: int = DEFAULT_MAX_DEPTH) -> None:
        self.source, self.max_depth = source, max_depth
        self.problem = ""
        self.elements: list[Element] = []
        self.app = ""
        """The bundle id, where the source names it."""
        try:
            self.elements, self.app = parse(source)
        except ValueError as error:
            self.problem = f"the tree cannot be read: {error}"
        self.bounds = self.elements[0].rect if self.elements else Rect(0, 0, 0, 0)
        self.name = self.elements[0].name if self.elements else ""
        """The app's display name. SpringBoard's is one space."""
        if not self.problem and (self.elements[0].type != "Application" or self.bounds.area <= 0):
            self.problem = "the capture failed: the tree has no application with a size"

    @cached_property
    def gap(self) -> str:
        """Why this tree cannot prove that something is absent; empty if it can."""
        if self.problem:
            return self.problem
        # Nobody has confirmed whether the limit counts the root.
        if any(element.depth >= self.max_depth - 1 for element in self.elements):
            return f"the tree reaches the depth limit of {self.max_depth}, so it may be cut short"
        # Rows beyond the fold have no real box either, but a tree with visibility attributes marks those invisible.
        boxless = any(e.type == "Cell" and e.visible and e.rect.area <= 0 for e in self.elements)
        if boxless and not all(element.visible for element in self.elements):
            return "the tree has a visible row with no place on the screen"
        if not any(element.depth and element.text for element in self.shown):
            return "the tree shows no text at all"
        return ""

    @cached_property
    def unplaced(self) -> list[Element]:
        """Visible elements with text that may or may not be on screen, because they or their row have no usable box."""
        if NOWHERE not in [element.rect for element in self.elements]:
            return []
        lost: set[int] = set()
        for element in self.content:
            if (element.type == "Cell" and element.visible and element.rect == NOWHERE) or element.parent in lost:
                lost.add(element.number)
        return [e for e in self.content if e.visible and e.texts and (e.rect == NOWHERE or e.number in lost)]

    @cached_property
    def has_placeholder(self) -> bool:
        return any(element.shows_placeholder for element in self.shown if element.placeholder)

    @cached_property
    def cut(self) -> list[Element]:
        """The shown elements whose value may be cut short."""
        return [element for element in self.shown if element.value and element.is_cut]

    @cached_property
    def content(self) -> list[Element]:
        """Everything but the status bar and scroll bars, on screen or not, in tree order."""
        if self.problem:
            return []
        chrome: set[int] = set()
        for element in self.elements:
            is_bar = element.type in ("StatusBar", "ScrollBar") or ("%" in element.value and _is_scroll_bar(element))
            if is_bar or element.parent in chrome:
                chrome.add(element.number)
        return [element for element in self.elements if element.number not in chrome] if chrome else self.elements

    @cached_property
    def shown(self) -> list[Element]:
        """The content that overlaps the screen and is not marked invisible, in tree order."""
        left, top, right, bottom = self.bounds.x, self.bounds.y, self.bounds.right, self.bounds.bottom
        shown = []
        away: set[int] = set()
        for element in self.content:
            x, y, width, height = element.rect
            inside = width > 0 and height > 0 and x < right and y < bottom and x + width > left and y + height > top
            # The children of a row that is off screen get made-up boxes inside the screen.
            if element.parent in away or (element.type == "Cell" and not inside):
                away.add(element.number)
            elif inside and element.visible:
                shown.append(element)
        return shown

    @cached_property
    def folded(self) -> str:
        """A line for each shown element, with its folded texts."""
        return "\n".join([f"{fold(e.label)}\t{fold(e.name)}\t{fold(e.value)}" for e in self.shown])

    def _holding(self, wanted: str) -> list[Element]:
        """The shown elements whose line in `folded` has this folded text."""
        lines = self.folded.split("\n") if wanted and wanted in self.folded else ()
        return [self._shown_at(number) for number, line in enumerate(lines) if wanted in line]

    def _shown_at(self, number: int) -> Element:
        return self.shown[number]

    @cached_property
    def reading_order(self) -> list[Element]:
        """The shown elements that have text, from the top line down and from left to right."""
        with_text = (element for element in self.shown if element.depth and element.texts)
        return sorted(with_text, key=lambda element: (element.rect.y // _LINE_POINTS, element.rect.x))

    @cached_property
    def title(self) -> str:
        """The page title in the frontmost navigation bar."""
        for bar in reversed(self.of_type("NavigationBar")):
            if button := next((e for e in self.of_type("Button") if e.name == _TITLE_BUTTON), None):
                return button.text
            # A back button's label is the previous page's title, and a bar's name may be a class name.
            inside = self.descendants(bar)
            heading = next((e.text for e in inside if e.type == "StaticText" and not self.within(e, "Button")), "")
            return heading or bar.name
        return ""

    @cached_property
    def scroller(self) -> Element | None:
        """The list or page that a vertical drag would scroll: the largest, and of equals the frontmost."""
        if self.of_type("Alert"):
            return None
        # A list can be marked invisible while it holds all the visible rows.
        holders = {e.number for e in self.shown}
        for element in reversed(self.elements):
            if element.number in holders:
                holders.add(element.parent)
        areas = [
            (inside.area, element.number)
            for element in self.content
            if element.type in _SCROLLERS and element.number in holders and (inside := element.rect.clip(self.bounds))
        ]
        area, number = max(areas, default=(0, 0))
        if area <= _SCROLLER_SHARE * self.bounds.area:
            return None
        # A web page is several WebViews, one inside another, and the one that scrolls holds the bar.
        front = self.elements[number]
        nested = [front, *(e for e in self.ancestors(front) if e.type == front.type and e.rect == front.rect)]
        return next((each for each in nested if any(self._scroll_bars(each, vertical=True))), front)

    @cached_property
    def position(self) -> list[tuple[str, str, float]]:
        """Differs once the list has scrolled. Empty if there is no list."""
        rows = self.descendants(self.scroller) if self.scroller else ()
        # A running timer's text changes where it stands, so the digits of a clock time do not count.
        return [(e.type, _TICKING.sub("", e.label), e.rect.y) for e in rows if not _is_scroll_bar(e)]

    @property
    def scrolled_share(self) -> float | None:
        """How far down the list is, from 0 to 1, by its scroll bar or else by its `overhang`."""
        if self.scroll_bar and (number := _DIGITS.match(self.scroll_bar.value)):
            return int(number[0]) / 100
        if not self.overhang:
            return None
        above, below = self.overhang
        return above / (above + below) if above else 0

    @cached_property
    def scroll_bar(self) -> Element | None:
        """The list's vertical scroll bar."""
        return next(self._scroll_bars(self.scroller, vertical=True), None) if self.scroller else None

    @cached_property
    def overhang(self) -> tuple[float, float] | None:
        """For a list with a section index in place of that bar: the points of rows above the index, and below it.

        The index spans the room between the bars, and rows slide under those. So nothing is above it only at the top
        of the list, and nothing below it only at the end. None unless a horizontal scroll bar follows the last row,
        which shows that the tree was not cut short.
        """
        if not (scroller := self.scroller) or self.scroll_bar:
            return None
        parts = [element for element in self.descendants(scroller) if element.parent == scroller.number]
        cells = [element for element in parts if element.type == "Cell"]
        index = next((element for element in parts if _is_section_index(element, scroller)), None)
        placed = [cell.rect for cell in cells if cell.rect.area]
        bars = self._scroll_bars(scroller, vertical=False)
        if not (index and placed and any(bar.number > cells[-1].number for bar in bars)):
            return None
        above = index.rect.y - min(box.y for box in placed)
        below = max(box.bottom for box in placed) - index.rect.bottom

        def beyond(points: float, outermost: Element) -> float:
            # A row that is not drawn may have no box.
            return index.rect.height if not outermost.rect.area else points if points > _ROUNDING_POINTS else 0

        return beyond(above, cells[0]), beyond(below, cells[-1])

    def _scroll_bars(self, scroller: Element, vertical: bool) -> Iterator[Element]:
        for bar in self.descendants(scroller):
            if (bar.type == "ScrollBar" or _is_scroll_bar(bar)) and (bar.rect.height > bar.rect.width) == vertical:
                row = self.within(bar, "Cell")  # a text field in a row can have a bar of its own
                if not row or row.number < scroller.number:
                    yield bar

    def is_selected(self, element: Element) -> bool:
        """Whether an element, or the row or tab that it is part of, is the chosen one."""
        owners = [e for e in (element, *self.ancestors(element)) if e.is_control]
        marks = (e for row in owners if row.type == "Cell" for e in self.descendants(row))
        return element.selected or any(e.selected for e in owners) or any(e.name == "checkmark" for e in marks)

    def of_type(self, *types: str) -> list[Element]:
        return [element for element in self.shown if element.type in types]

    def find(self, text: str, how: Match = Match.CONTAINS, among: list[Element] | None = None) -> list[Element]:
        """The shown elements (or those `among`) that match, best first: the shortest text, then the highest."""
        if among is None:
            among = self.shown if how is Match.REGEX else self._holding(fold(text))
        if not among:
            return []
        # The app's name is not something on its screen.
        found = [e for e in among if e.depth and any(matches(text, own, how) for own in e.texts)]
        return sorted(found, key=lambda element: (len(element.text), element.rect.y))

    def ancestors(self, element: Element) -> Iterator[Element]:
        while element.parent >= 0:
            element = self.elements[element.parent]
            yield element

    def descendants(self, element: Element) -> Iterator[Element]:
        for number in range(element.number + 1, len(self.elements)):
            if self.elements[number].depth <= element.depth:
                return
            yield self.elements[number]

    def within(self, element: Element, *types: str) -> Element | None:
        """The nearest ancestor of one of these types."""
        return next((ancestor for ancestor in self.ancestors(element) if ancestor.type in types), None)

    def fingerprint(self, app: str) -> str:
        """Names a page by its app, title and controls, whatever numbers it shows and wherever they stand."""
        controls = {
            f"{element.type}|{_DIGITS.sub('#', tidy(element.name or element.label).casefold())}|{element.selected}"
            for element in self.shown
            if element.is_control and element.type != "Key"
        }
        page = "\n".join([app, _DIGITS.sub("#", tidy(self.title)), *sorted(controls)])
        return "fp1-" + hashlib.sha256(page.encode()).hexdigest()[:16]


def _is_scroll_bar(element: Element) -> bool:
    # The label is translated, so shape decides too: a thin unnamed strip whose value is a percentage.
    if element.type != "Other" or not element.value.endswith("%"):
        return False
    thin, long = sorted(element.rect[2:])
    return "scroll bar" in element.text or (thin <= _SCROLL_BAR_POINTS and long > 2 * thin and not element.is_control)


def _is_section_index(element: Element, scroller: Element) -> bool:
    # The label is translated, so shape decides: a long, thin strip with a name.
    thin = 0 < element.rect.width <= _SCROLL_BAR_POINTS and element.rect.height > scroller.rect.height / 2
    return thin and bool(element.label) and element.type != "Cell"
