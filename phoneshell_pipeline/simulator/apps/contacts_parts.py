"""The parts of Contacts' tree that follow captures of iOS 26."""

from dataclasses import replace

from phoneshell_pipeline.simulator import rows
from phoneshell_pipeline.simulator.controls import Button, field, text
from phoneshell_pipeline.simulator.data import Contact
from phoneshell_pipeline.simulator.node import SCREEN, Action, Area, Box, Input, Node, Ref
from phoneshell_pipeline.simulator.page import Page
from phoneshell_pipeline.simulator.rows import ROW, Row

_KINDS = {"phone": ("mobile", "home", "work", "school"), "email": ("home", "work", "school")}
_DETAIL = "ContactCardDetailsView"
_SCROLLER = "ContactCardScrollViewReader"

FOOTER = Row(30, lambda rect: Node("Cell", rect), card=False)


def kind(name: str, number: int) -> str:
    """What a contact's first, second or later number or address is called."""
    return _KINDS[name][number] if number < len(_KINDS[name]) else "other"


def letter(capital: str) -> Row:
    def build(rect: Area) -> Node:
        words = text(capital, rect.x + 22, rect.y + 10, 15, "faint", bold=True)
        return Node("Cell", rect, capital.lower(), children=[words])

    return Row(38, build, card=False, heading=True)


def person(name: str, tap: Action) -> Row:
    def build(rect: Area) -> Node:
        place = Area(rect.x + 22, rect.y + 10, 40, 40)
        photo = Node("Button", place, f"Contact photo for {name}", traits="Button", ink=[Box(place, "rule", 20)])
        return Node("Cell", rect, name, children=[photo, text(name, rect.x + 72, rect.y + 19, room=300)], tap=tap)

    return Row(60, build)


def hold_list(listing: Node) -> Node:
    return Node("Other", SCREEN, identifier="ContactsListView", children=[listing])


def card(contact: Contact) -> Page:
    listed = [rows.gap()]
    if contact.company and contact.company != contact.name:
        listed.append(_named(rows.paragraph(contact.company.upper(), 15, "faint", centre=True)))
    listed += [_named(rows.paragraph(contact.name, 30, bold=True, centre=True)), rows.gap()]
    for name in _KINDS:
        listed += [_detail(kind(name, n), line) for n, line in enumerate(getattr(contact, name).splitlines())]
    listed += [_notes(contact), rows.gap(), *map(_action, ("Share Contact", "Add to Favorites"))]

    def hold(listing: Node) -> Node:
        return Node("ScrollView", SCREEN, identifier=_SCROLLER, children=[listing])

    return Page("", listed, container="ScrollView", identifier=_SCROLLER, bar_identifier="CNContactView", wrap=hold)


def _named(header: Row) -> Row:
    return replace(header, build=lambda rect: replace(header.build(rect), identifier="ContactCardHeaderView"))


def _detail(title: str, value: str) -> Row:
    def build(rect: Area) -> Node:
        words = [text(title, rect.x + 16, rect.y + 10, 15, "faint"), text(value, rect.x + 16, rect.y + 32, room=330)]
        return Node("Button", rect, f"{title}, {value}", None, _DETAIL, words, "Button")

    return Row(64, build)


def _notes(contact: Contact) -> Row:
    """It is written straight on the card, with no editor."""
    source = Input(Ref(contact, "notes"), identifier=_DETAIL, type="TextView")

    def build(rect: Area) -> Node:
        title = text("Notes", rect.x + 16, rect.y + 10, 15, "faint", identifier=_DETAIL)
        return Node("Other", rect, children=[title, field(source, Area(rect.x + 16, rect.y + 32, rect.width - 32, 44))])

    return Row(84, build, input=source)


def _action(label: str) -> Row:
    def build(rect: Area) -> Node:
        words = [text(label, rect.x + 16, rect.y + 16)]
        return Node("Button", rect, label, None, "ContactCardActionsAfterProperties", words, "Button")

    return Row(ROW, build)


def adder(name: str, tap: Action | None) -> Row:
    def build(rect: Area) -> Node:
        plus = Button(f"Insert add {name}", tap, "plus", colour="white", fill="green")
        inside = [plus.at(Area(rect.x + 14, rect.y + 13, 26, 26)), text(f"add {name}", rect.x + 54, rect.y + 16)]
        return Node("Cell", rect, f"add {name}", children=inside, traits="Button", tap=tap)

    return Row(ROW, build)


# They do nothing here, but put Delete Contact far below the fold.
OTHER_FIELDS = [
    row for name in ("pronouns", "url", "address", "birthday", "date") for row in (rows.gap(), adder(name, None))
]
