"""Contacts."""

from dataclasses import astuple, dataclass, replace
from functools import partial
from itertools import groupby

from phoneshell_pipeline.simulator import rows
from phoneshell_pipeline.simulator.app import App, System, matches
from phoneshell_pipeline.simulator.apps import contacts_parts as parts
from phoneshell_pipeline.simulator.controls import Button
from phoneshell_pipeline.simulator.data import Contact, discard
from phoneshell_pipeline.simulator.node import Input, Node, Ref
from phoneshell_pipeline.simulator.page import Page
from phoneshell_pipeline.simulator.rows import Row

NAMES = {"first": "First name", "last": "Last name", "company": "Company"}
PLACEHOLDERS = {"phone": "Phone", "email": "Email"}


@dataclass
class Detail:
    """One number or address in the editor."""

    text: str = ""


def _filed_under(contact: Contact) -> str:
    return f"{contact.last} {contact.name}".strip().upper()


class Contacts(App):
    bundle_id = "com.apple.MobileAddressBook"
    name = "Contacts"
    colour = "a2845e"

    def __init__(self, system: System) -> None:
        super().__init__(system)
        if self.profile.contacts_have_lists:
            self.push(self._list)

    def first_page(self) -> Page:
        if not self.profile.contacts_have_lists:
            return self._list()
        everyone = rows.cell("All Contacts", str(len(self.data.contacts)), partial(self.push, self._list))
        return Page("Lists", [everyone], large=True)

    def windows(self) -> list[Node]:
        windows = super().windows()
        if self.dialog and not self.profile.delete_contact_is_visible:
            for node in windows[-1].walk():
                node.visible &= node.label != "Delete Contact"
        return windows

    def _list(self) -> Page:
        indexed = self.profile.contacts_have_an_index and not self.query
        found = [contact for contact in self.data.contacts if matches(self.query, *astuple(contact))]
        listed = []
        for letter, group in groupby(sorted(found, key=_filed_under), lambda contact: _filed_under(contact)[0]):
            listed += [] if self.query else [parts.letter(letter) if indexed else rows.header(letter)]
            for each in group:
                row = rows.cell(each.name, tap=partial(self._open, each), checked=False)
                listed.append(parts.person(each.name, partial(self._open, each)) if indexed else row)
        bar = self.search_bar()
        if len(bar) == 1:
            bar.append(Button("Add", partial(self._edit, None), "plus"))
        nothing = "No Contacts" if indexed else "No Results"
        page = Page(
            "Contacts", listed or [rows.paragraph(nothing, 22, bold=True, centre=True)], bottom=bar, grouped=False
        )
        if indexed and listed:
            page = replace(
                page, rows=[*listed, parts.FOOTER], index=True, container="CollectionView", wrap=parts.hold_list
            )
        return page

    def _open(self, contact: Contact) -> None:
        self.push(partial(self._card, contact))

    def _card(self, contact: Contact) -> Page:
        edit = Button("Edit", partial(self._edit, contact))
        if self.profile.card_has_identifiers:
            return replace(parts.card(contact), right=[edit])
        listed = [rows.gap(), rows.paragraph(contact.name, 30, bold=True, centre=True)]
        if contact.company and contact.company != contact.name:
            listed.append(rows.paragraph(contact.company, 17, "faint", centre=True))
        ways = (("mobile", contact.phone), ("email", contact.email))
        listed += [rows.gap(), *(rows.cell(kind, subtitle=value) for kind, value in ways if value)]
        return Page("", listed, right=[edit])

    def _edit(self, original: Contact | None) -> None:
        draft = replace(original) if original else Contact()
        details = {name: [Detail(line) for line in getattr(draft, name).splitlines()] for name in PLACEHOLDERS}
        if not self.profile.editor_adds_fields:
            details = {name: lines or [Detail()] for name, lines in details.items()}
        self.push(partial(self._form, draft, details, original), sheet=True)

    def _form(self, draft: Contact, details: dict[str, list[Detail]], original: Contact | None) -> Page:
        def as_saved() -> Contact:
            lines = {name: "\n".join(filter(None, (d.text.strip() for d in each))) for name, each in details.items()}
            return replace(draft, **{name: getattr(draft, name).strip() for name in NAMES}, **lines)

        def save() -> None:
            saved = as_saved()
            self.pop()
            if original:
                vars(original).update(vars(saved))
            else:
                self.data.contacts.append(saved)
                self._open(saved)

        def delete() -> None:
            assert original
            discard(self.data.contacts, original)
            self.pop()  # the editor
            self.pop()  # the card

        listed = [rows.gap(), *(rows.entry(Input(Ref(draft, name), label, label)) for name, label in NAMES.items())]
        listed += [row for name, lines in details.items() for row in self._detail_rows(name, lines)]
        if self.profile.editor_adds_fields:
            listed += parts.OTHER_FIELDS
        if original:
            confirm = partial(self.ask, "Sheet", ("Delete Contact", delete), ("Cancel", None))
            listed += [rows.gap(), rows.cell("Delete Contact", tap=confirm, colour="red")]
        done = Button("Done", save if any(astuple(as_saved())) else None, colour="blue")
        return Page(
            "" if original else "New Contact", listed, Button(self.profile.editor_cancel_label, self.pop), [done]
        )

    def _detail_rows(self, name: str, lines: list[Detail]) -> list[Row]:
        placeholder = PLACEHOLDERS[name]
        if not self.profile.editor_adds_fields:
            return [rows.entry(Input(Ref(line, "text"), placeholder, placeholder)) for line in lines]

        def source(number: int) -> Input:
            return Input(Ref(lines[number], "text"), placeholder, identifier=parts.kind(name, number))

        def add() -> None:
            lines.append(Detail())
            self.focus(source(len(lines) - 1))

        return [rows.gap(), *(rows.entry(source(number)) for number in range(len(lines))), parts.adder(name, add)]
