"""Choosing an element, and a point where a finger would really reach it."""

from dataclasses import dataclass, replace

from phoneshell_pipeline.screen import Element, Match, Rect, Screen, matches

Point = tuple[float, float]

_BARS = ("NavigationBar", "TabBar", "Toolbar", "SearchField", "StatusBar")
_SCROLLING = ("Table", "CollectionView", "ScrollView", "WebView")
_DRAGGABLE = ("Picker", "PickerWheel", "DatePicker", "Slider", "Switch", "Map")
_CLOSENESS = (Match.EXACT, Match.WORD, Match.CONTAINS)
_FINGER_POINTS = 12
_PAGE_DEPTH = 2  # application, window, page
_SYSTEM_EDGE_SHARE = 0.06  # a drag from nearer the top or bottom belongs to the system


@dataclass(frozen=True)
class Target:
    """An element as a person would ask for it."""

    text: str
    element: str = ""
    """Only this element type."""
    nth: int = 1
    match: Match = Match.CONTAINS
    """The loosest match that will do."""
    alternatives: tuple[str, ...] = ()
    """Other texts that it may have. The closest match wins. In a tie, the text that is listed first wins."""
    within: str = ""
    """The text of the row that holds it."""

    def __str__(self) -> str:
        texts = " or ".join(f'"{text}"' for text in (self.text, *self.alternatives))
        number = f" number {self.nth}" if self.nth > 1 else ""
        return f"{self.element} {texts}{number}".lstrip() + (f' within "{self.within}"' if self.within else "")

    def closeness(self, element: Element) -> int:
        """0 for the closest kind of match."""
        return next(n for n, how in enumerate(_CLOSENESS) if any(matches(self.text, t, how) for t in element.texts))

    def best(self, screen: Screen, among: list[Element]) -> tuple[int, list[Element]]:
        """How close the best matches are, with 0 the closest, and those matches from the top down."""
        texts, row_closeness = (self.text, *self.alternatives), 0
        if self.within:
            row_closeness, named = Target(self.within).best(screen, among)
            parts = {part.number for element in named for part in row_parts(screen, element)}
            among = [element for element in among if element.number in parts]
        ranked = {
            (*rank, place): elements
            for place, text in enumerate(texts)
            for rank, elements in replace(self, text=text)._ranked(screen, among).items()
        }
        if not ranked:
            return len(_CLOSENESS) ** 2 * len(texts), []
        _, closeness, _, place = rank = min(ranked)
        numbers = {element.number for element in ranked[rank]}
        # A cell and the button inside it that repeats its label are one thing; the inner one takes the tap.
        outer = {ancestor.number for element in ranked[rank] for ancestor in screen.ancestors(element)}
        # So are two copies of a row in one place, as Messages lists them.
        distinct = {(e.type, e.label, e.rect): e for n in sorted(numbers - outer) for e in [screen.elements[n]]}
        found = sorted(distinct.values(), key=lambda e: (e.rect.y, e.rect.x))
        return (row_closeness * len(_CLOSENESS) + closeness) * len(texts) + place, found

    def _ranked(self, screen: Screen, among: list[Element]) -> dict[tuple[bool, int, bool], list[Element]]:
        ranked: dict[tuple[bool, int, bool], list[Element]] = {}
        for found in screen.find(self.text, self.match, among):
            if self._only_part_of_identifier(found):
                continue
            owner = self._owner(screen, found)
            if element := owner or self._in_its_row(screen, found):
                # Plain text, what was typed into a field, and the keyboard's own keys are the last resort.
                plain = not (element.is_control or self.element)
                typed = element.is_field and not matches(self.text, f"{element.label} {element.name}")
                unlikely = not owner or plain or typed or on_keyboard(screen, element)
                ranked.setdefault((unlikely, self.closeness(found), plain), []).append(element)
        return ranked

    def _only_part_of_identifier(self, element: Element) -> bool:
        """Every row of Settings is named `com.apple.settings...`, and none of them is "Apple" or "Settings"."""
        seen = matches(self.text, element.label, self.match) or matches(self.text, element.value, self.match)
        return bool(element.label) and not seen and not matches(self.text, element.name, Match.EXACT)

    def _in_its_row(self, screen: Screen, found: Element) -> Element | None:
        """A control that has no text of its own, such as a reminder's circle, is named by its row."""
        row = found if found.type == "Cell" else screen.within(found, "Cell")
        return (
            next((e for e in screen.descendants(row) if e.type.lower() == self.element.lower()), None) if row else None
        )

    def _owner(self, screen: Screen, element: Element) -> Element | None:
        lineage = (element, *screen.ancestors(element))
        if self.element:
            return next((e for e in lineage if e.type.lower() == self.element.lower()), None)
        return _whole_switch(screen, element) or next((e for e in lineage if e.is_control), element)


def row_parts(screen: Screen, element: Element) -> list[Element]:
    """The row that an element is part of, with all that it holds. That is its cell, if it has one."""
    row = element if element.type == "Cell" else screen.within(element, "Cell") or element
    if not row.is_control and row.parent >= 0 and not any(screen.descendants(row)):
        around = screen.elements[row.parent]  # a caption stands beside the controls of its row
        row = around if around.type not in _SCROLLING and around.rect.height < screen.bounds.height / 2 else row
    # A table keeps the buttons of a swiped row outside its cell.
    over = [e for e in screen.shown if e.parent == row.parent and e.type == "Button" and row.rect.holds(*e.rect.centre)]
    return [row, *screen.descendants(row), *over]


def _whole_switch(screen: Screen, element: Element) -> Element | None:
    """On iOS 26 a labelled switch is the whole row. It holds its label, as a button, and the switch that is seen."""
    return next((e for e in (element, *screen.ancestors(element)) if e.type == "Switch" and e.label), None)


def on_keyboard(screen: Screen, element: Element) -> bool:
    window = screen.within(element, "Window")
    return any(screen.within(keyboard, "Window") == window for keyboard in screen.of_type("Keyboard"))


def clear_area(screen: Screen, element: Element) -> Rect | None:
    """The band of the screen in which nothing floats over this element."""
    top, bottom = screen.bounds.y, screen.bounds.bottom
    lineage = [element, *screen.ancestors(element)]
    covers = [] if on_keyboard(screen, element) else screen.of_type("Keyboard")
    if scroller := next((e for e in lineage if e.type in _SCROLLING and e.rect.area), None):
        # Rows slide under the bars and still count as visible there.
        covers += [bar for bar in screen.of_type(*_BARS) if scroller not in screen.ancestors(bar)]
        top, bottom = max(top, scroller.rect.y), min(bottom, scroller.rect.bottom)  # and it shows nothing beyond itself
    if screen.within(element, "Alert", "Sheet"):
        covers = []
    for cover in covers:
        if cover not in lineage and cover.rect.height < screen.bounds.height / 2:
            if cover.rect.centre[1] < screen.bounds.centre[1]:
                top = max(top, cover.rect.bottom)
            else:
                bottom = min(bottom, cover.rect.y)
    return Rect(screen.bounds.x, top, screen.bounds.width, bottom - top).clip(screen.bounds)


def aim(screen: Screen, element: Element) -> Point | None:
    """Where to put a finger to reach an element; None if it is covered."""
    if element.type == "Switch":  # on iOS 26 the labelled switch is the whole row, and only the inner one responds
        element = next((e for e in screen.descendants(element) if e.type == "Switch"), element)
    area = clear_area(screen, element)
    reachable = element.rect.clip(area) if area else None
    if not reachable or reachable.height < min(_FINGER_POINTS, element.rect.height):
        return None
    return reachable.centre


def under(screen: Screen, point: Point) -> Element | None:
    """The smallest named control at a point, else the smallest thing with text."""
    here = [
        element
        for element in screen.reading_order
        if element.rect.holds(*point) and (area := clear_area(screen, element)) and area.holds(*point)
    ]
    found = min(here, key=lambda e: (not e.is_control, not (e.label or e.name), e.rect.area), default=None)
    return found and (_whole_switch(screen, found) or found)


def drag_path(screen: Screen, direction: str, share: float, lists_only: bool) -> tuple[Point, Point] | None:
    """A drag that scrolls, starting clear of wheels, sliders and switches. `down` reveals what is below."""
    scroller, bounds = screen.scroller, screen.bounds
    if lists_only and not scroller:
        return None
    edge = bounds.height * _SYSTEM_EDGE_SHARE
    area: Rect | None = Rect(bounds.x, bounds.y + edge, bounds.width, bounds.height - 2 * edge)
    for limit in (scroller.rect, clear_area(screen, scroller)) if scroller else ():
        area = area.clip(limit) if area and limit else None
    if not area:
        return None
    sign = 1 if direction in ("down", "left") else -1
    middle_x, middle_y = area.centre
    if direction in ("left", "right"):
        reach = sign * area.width * share / 2
        return (middle_x + reach, middle_y), (middle_x - reach, middle_y)
    obstacles = [element.rect for element in screen.of_type(*_DRAGGABLE)]
    for offset in (share / 2, 0.45, share / 4, 0.0):
        for across in (0.5, 0.2, 0.8, 0.03):
            start = (area.x + area.width * across, middle_y + sign * area.height * offset)
            if not any(obstacle.holds(*start) for obstacle in obstacles):
                return start, (start[0], min(max(start[1] - sign * area.height * share, area.y), area.bottom))
    return None


def is_layered(screen: Screen) -> bool:
    """Whether the tree holds covered things that only visibility attributes, which are slow to read, can tell apart."""
    if screen.of_type("Alert", "Sheet", "Menu", "Popover") or len(screen.of_type("NavigationBar")) > 1:
        return True
    if screen.elements and not screen.elements[0].text.strip():  # SpringBoard, whose name is one space
        return True
    # A page that is presented over another is a second child of the window, or is in a second window.
    controls = [e for e in screen.shown if e.is_control and not on_keyboard(screen, e)]
    return len({page.number for e in controls for page in screen.ancestors(e) if page.depth == _PAGE_DEPTH}) > 1
