"""A page as an app describes it, and its layout: navigation bar, scrolling list and bottom bar."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import ceil

from phoneshell_pipeline.simulator.controls import Button, field, scroll_bar, select, text
from phoneshell_pipeline.simulator.node import (
    HEIGHT,
    SCREEN,
    WIDTH,
    Action,
    Area,
    Box,
    Dim,
    Drag,
    Input,
    Line,
    Mark,
    Node,
)
from phoneshell_pipeline.simulator.profiles import Profile
from phoneshell_pipeline.simulator.rows import Row

KEYBOARD_TOP = 566
ROWS_IN_TREE = 60
MADE_UP_Y = 91  # where iOS puts the children of a row that is off the screen
LAST_VISIBLE_Y = 850  # rows under a floating bar count as visible down to here


@dataclass
class Page:
    title: str
    rows: Sequence[Row]
    left: Button | None = None
    """Takes the place of the back button."""
    right: Sequence[Button] = ()
    bottom: Sequence[Button | Input] = ()
    """A floating toolbar, which takes taps meant for the rows beneath it."""
    tabs: Sequence[tuple[str, bool, Action]] = ()
    large: bool = False
    grouped: bool = True
    bar: bool = True
    container: str = "Table"
    identifier: str | None = None
    """Of the list."""
    bar_identifier: str | None = None
    """In place of the title."""
    index: bool = False
    """A section index takes the place of the vertical scroll bar."""
    wrap: Callable[[Node], Node] | None = None
    """Puts the list inside what holds it."""
    bottom_bar: Callable[[int], Node] | None = None
    """A bar of the app's own, in place of `bottom`. It is given its top."""


@dataclass(eq=False)
class OpenPage:
    """A page on an app's stack, with what the user has done to it."""

    describe: Callable[[], Page]
    sheet: bool = False
    left: Action | None = None
    """Runs when the page is closed."""
    scroll: float = 0
    swiped: object = None
    focus: Input | None = None
    follow_focus: bool = False
    title: str = ""


def lay_out(view: OpenPage, back: Button | None, profile: Profile) -> Node:
    page = view.describe()
    view.title = page.title
    paper = "sheet" if view.sheet else "grouped" if page.grouped else "page"
    top = 78 if view.sheet else 62
    bar = Area(0, top, WIDTH, (106 if page.large else 54) if page.bar else 0)
    floor = KEYBOARD_TOP if view.focus else HEIGHT - 24
    listing = _listing(
        view, page, profile, bar.bottom, floor - (64 if page.bottom or page.tabs or page.bottom_bar else 0)
    )
    # Rows slide under the bar, so the bar is painted over them.
    head = Node("Other", Area(0, 0, WIDTH, bar.bottom), front=True, solid=True)
    head.ink = [Box(Area(0, 0, WIDTH, bar.bottom), paper)]
    if view.sheet:
        head.ink = [Box(head.rect, "grey"), Box(Area(0, 62, WIDTH, 72), paper, 30, (True, True, False, False))]
    if page.bar:
        head.children = [_navigation_bar(page, bar, page.left or back)]
    parts = [head, page.wrap(listing) if page.wrap else listing]
    if page.bottom_bar:
        parts.append(page.bottom_bar(floor - 54))
    elif page.bottom:
        parts.append(_toolbar(page.bottom, floor - 54))
    elif page.tabs:
        parts.append(_tab_bar(page.tabs))
    ink: list[Mark] = [Dim(), Box(SCREEN, paper)] if view.sheet else [Box(SCREEN, paper)]
    return Node("Other", SCREEN, children=parts, ink=ink, solid=True)


def _navigation_bar(page: Page, rect: Area, left: Button | None) -> Node:
    parts = [left.at(Area(16, rect.y, left.width, 44))] if left else []
    if page.title:
        if page.large:
            parts.append(text(page.title, 16, rect.y + 57, 34, bold=True))
        else:
            parts.append(text(page.title, WIDTH // 2, rect.y + 11, bold=True, align=0.5, room=220))
        parts[-1].traits = "Header"
    x = WIDTH - 8 - sum(button.width + 8 for button in page.right)
    for button in page.right:
        parts.append(button.at(Area(x, rect.y, button.width, 44)))
        x += button.width + 8
    return Node("NavigationBar", rect, identifier=page.bar_identifier or page.title or None, children=parts)


def _toolbar(items: Sequence[Button | Input], y: int) -> Node:
    spare = WIDTH - 40 - sum(item.width for item in items if isinstance(item, Button)) - 8 * (len(items) - 1)
    parts, x = [], 20
    for item in items:
        if isinstance(item, Button):
            parts.append(item.at(Area(x, y, item.width, 44)))
        else:
            parts.append(field(item, Area(x, y, spare, 44), "control"))
        x = parts[-1].rect.right + 8
    return Node("Toolbar", Area(0, y - 8, WIDTH, 86), "Toolbar", children=parts, solid=True)


def _tab_bar(tabs: Sequence[tuple[str, bool, Action]]) -> Node:
    pill, wide, buttons = Area(21, 791, 360, 62), 352 // len(tabs), []
    for index, (label, chosen, tap) in enumerate(tabs):
        button = Button(label, tap, colour="tint" if chosen else "text", fill="control" if chosen else None)
        buttons.append(select(button.at(Area(25 + wide * index, 795, wide, 54), 13), chosen))
    inner = Node("Other", pill, children=[Node("Other", pill, children=buttons)], ink=[Box(pill, "card", 31)])
    return Node("TabBar", Area(0, 791, WIDTH, 83), "Tab Bar", children=[inner], solid=True)


def _listing(view: OpenPage, page: Page, profile: Profile, top: int, bottom: int) -> Node:
    rows = page.rows
    offsets = [0, *accumulate(row.height for row in rows)]
    room = bottom - top
    reach = max(0, offsets[-1] + 8 - room)
    if view.follow_focus and view.focus:
        for row, end in zip(rows, offsets[1:], strict=True):
            if row.input and row.input.ref == view.focus.ref:
                view.scroll = max(min(view.scroll, end - row.height), end - room)
    view.follow_focus = False
    view.scroll = scroll = round(min(max(view.scroll, 0), reach))

    first_shown = next((index for index, end in enumerate(offsets[1:]) if end > scroll), 0)
    start = max(0, min(first_shown - ROWS_IN_TREE // 3, len(rows) - ROWS_IN_TREE))
    floor, inset = KEYBOARD_TOP if view.focus else LAST_VISIBLE_Y, 20 if page.grouped else 0
    children: list[Node] = []
    behind: list[Node] = []
    for index in range(start, min(start + ROWS_IN_TREE, len(rows))):
        row = rows[index]
        rect = Area(inset, top + offsets[index] - scroll, WIDTH - 2 * inset, row.height)
        if rect.bottom <= 0 or rect.y >= HEIGHT:
            node = row.build(rect._replace(y=MADE_UP_Y))
            node.rect = node.rect._replace(y=node.rect.y - MADE_UP_Y + rect.y)
            node.hide()
        else:
            node = _swipeable(view, row, rect) if row.delete else row.build(rect)
            if row.delete and view.swiped is row.item:
                button = Button(row.delete_label, row.delete, colour="white", fill="red")
                place = Area(rect.right - 84, rect.centre[1] - 20, 78, 40)
                (behind if profile.swipe_buttons_follow_list else node.children).append(button.at(place))
            if row.card:
                opens = index == 0 or not rows[index - 1].card
                closes = index == len(rows) - 1 or not rows[index + 1].card
                node.ink = [*_backing(rect, page.grouped, opens, closes), *node.ink]
            if rect.y < top or rect.bottom > floor:
                for part in node.walk():
                    part.visible = top <= part.rect.centre[1] < floor or (
                        part.rect.y < top and part.rect.bottom > floor
                    )
        if row.heading and profile.headings_are_cells:
            node.type = "Cell"
        children.append(node)

    if page.index:
        starts = [offset for row, offset in zip(rows, offsets, strict=False) if row.heading]
        children.insert(1, _section_index(view, Area(WIDTH - 15, top, 15, room), starts))
        children += [scroll_bar(Area(62, bottom - 33, 278, 30)) for _ in range(2)]
    else:
        pages, share = ceil((reach + room) / room), scroll / reach if reach else 0
        children += [scroll_bar(Area(369, top, 30, room), pages, share) for _ in range(2)]
    children += behind

    def drag(finger: Drag) -> bool:
        if finger.vertical:
            view.scroll, view.swiped = view.scroll - finger.dy - finger.glide, None
        return finger.vertical

    # The real first page of Settings calls its list invisible, and the rows in it visible.
    visible = page.container != "CollectionView"
    return Node(page.container, SCREEN, identifier=page.identifier, children=children, drag=drag, visible=visible)


def _section_index(view: OpenPage, rect: Area, starts: Sequence[int]) -> Node:
    def jump(x: float, y: float) -> None:
        if starts:
            view.scroll = starts[int((y - rect.y) / rect.height * len(starts))]

    return Node("Other", rect, "Section index", traits="Adjustable", front=True, tap_at=jump)


def _backing(rect: Area, grouped: bool, opens: bool, closes: bool) -> list[Mark]:
    ink: list[Mark] = []
    if grouped:
        ink.append(Box(rect, "card", 22 if opens or closes else 0, (opens, opens, closes, closes)))
    if not (grouped and closes):
        ink.append(Line(((rect.x + 16, rect.bottom - 1), (rect.right - 16, rect.bottom - 1)), "rule", 0.5))
    return ink


def _swipeable(view: OpenPage, row: Row, rect: Area) -> Node:
    def drag(finger: Drag) -> bool:
        if not finger.vertical:
            view.swiped = row.item if finger.dx < -30 else None
        return not finger.vertical

    if view.swiped is row.item:
        node = row.build(rect._replace(x=rect.x - 88))
        for part in node.walk():
            part.tap = part.input = None
        node.rect, node.tap = rect, lambda: setattr(view, "swiped", None)
    else:
        node = row.build(rect)
    node.drag = drag
    return node
