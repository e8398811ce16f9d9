"""The parts of Safari's tree that follow a capture of iOS 26."""

from collections.abc import Sequence
from dataclasses import replace

from phoneshell_pipeline.simulator.controls import Button, field, scroll_bar
from phoneshell_pipeline.simulator.lettering import width
from phoneshell_pipeline.simulator.node import HEIGHT, SCREEN, WIDTH, Area, Box, Input, Node
from phoneshell_pipeline.simulator.rows import Row


def heading(paragraph: Row) -> Row:
    def build(rect: Area) -> Node:
        words = paragraph.build(rect)
        return Node("Other", words.rect, words.label, "1", children=[words])

    return replace(paragraph, build=build)


def nest(title: str, listing: Node) -> Node:
    """Three WebViews. The innermost holds the page, and the middle one the scroll bars."""
    *content, first_bar, second_bar = listing.children
    inner = Node("WebView", SCREEN, children=[Node("Other", SCREEN, title, children=content)])
    across = [scroll_bar(Area(62, HEIGHT - 33, 278, 30)) for _ in range(4)]
    middle = replace(listing, children=[inner, first_bar, across[0], second_bar, across[1]])
    outer = Node("WebView", SCREEN, identifier="WebView", children=[middle])
    document = Node("Other", SCREEN, identifier="TabDocument?IsPrivate=false&IsPageLoaded=true", children=[outer])
    return Node("ScrollView", SCREEN, children=[document, *across[2:]])


def capsule(address: Input, buttons: Sequence[Button], top: int) -> Node:
    """The bottom bar, which is no Toolbar. Its buttons are Back, Page Menu, refresh and More."""
    back, page_menu, refresh, more = buttons
    pill = Area(82, top, WIDTH - 164, 48)
    wide = min(width(address.ref.get() or address.placeholder, 17) + 2, pill.width - 88)
    parts = [
        page_menu.at(Area(pill.x + 4, top + 4, 40, 40)),
        field(address, Area((WIDTH - wide) // 2, top + 14, wide, 20)),
        refresh.at(Area(pill.right - 32, top + 13, 18, 21)),
    ]
    middle = Node("Other", pill, identifier="CapsuleNavigationBar?isSelected=true", children=parts, solid=True)
    middle.ink = [Box(pill, "control", 24)]
    children = [back.at(Area(26, top, 48, 48)), middle, more.at(Area(WIDTH - 74, top, 48, 48))]
    return Node("Other", SCREEN, identifier="CapsuleViewController", children=children)
