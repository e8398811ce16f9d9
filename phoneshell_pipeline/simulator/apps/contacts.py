"""Contacts."""

from dataclasses import replace
from functools import partial
from itertools import groupby

from phoneshell_pipeline.simulator import rows
from phoneshell_pipeline.simulator.app import App, matches
from phoneshell_pipeline.simulator.controls import Button
from phoneshell_pipeline.simulator.data import Contact, discard
from phoneshell_pipeline.simulator.node import Input, Ref
from phoneshell_pipeline.simulator.page import Page

FIELDS = {"first": "First name", "last": "Last name", "company": "Company", "phone": "Phone", "email": "Email"}


def _filed_under(contact: Contact) -> str:
    return f"{contact.last} {contact.name}".strip().upper()


class Contacts(App):
    bundle_id = "com.apple.MobileAddressBook"
    name = "Contacts"
    colour = "a2845e"

    def first_page(self) -> Page:
        found = [contact for contact in self.data.contacts if matches(self.query, *vars(contact).values())]
        listed = []
        for letter, group in groupby(sorted(found, key=_filed_under), lambda contact: _filed_under(contact)[0]):
            listed += [] if self.query else [rows.header(letter)]
            listed += [rows.cell(each.name, tap=partial(self._open, each), checked=False) for each in group]
        bar = self.search_bar()
        if len(bar) == 1:
            bar.append(Button("Add", partial(self._edit, None), "plus"))
        empty = [rows.paragraph("No Results", 22, bold=True, centre=True)]
        return Page("Contacts", listed or empty, bottom=bar, grouped=False)

    def _open(self, contact: Contact) -> None:
        self.push(partial(self._card, contact))

    def _card(self, contact: Contact) -> Page:
        listed = [rows.gap(), rows.paragraph(contact.name, 30, bold=True, centre=True)]
        if contact.company and contact.company != contact.name:
            listed.append(rows.paragraph(contact.company, 17, "faint", centre=True))
        ways = (("mobile", contact.phone), ("email", contact.email))
        listed += [rows.gap(), *(rows.cell(kind, subtitle=value) for kind, value in ways if value)]
        return Page("", listed, right=[Button("Edit", partial(self._edit, contact))])

    def _edit(self, original: Contact | None) -> None:
        self.push(partial(self._form, replace(original) if original else Contact(), original), sheet=True)

    def _form(self, draft: Contact, original: Contact | None) -> Page:
        def save() -> None:
            saved = Contact(**{name: value.strip() for name, value in vars(draft).items()})
            self.pop()
            if original:
                vars(original).update(vars(saved))
            else:
                self.data.contacts.append(saved)
                self._open(saved)

        def delete() -> None:
            assert original
            discard(self.data.contacts, original)
            self.quit()

        listed = [rows.gap(), *(rows.entry(Input(Ref(draft, name), label, label)) for name, label in FIELDS.items())]
        if original:
            confirm = partial(self.ask, "Sheet", ("Delete Contact", delete), ("Cancel", None))
            listed += [rows.gap(), rows.cell("Delete Contact", tap=confirm, colour="red")]
        done = Button("Done", save if any(value.strip() for value in vars(draft).values()) else None, colour="blue")
        return Page("" if original else "New Contact", listed, Button("Cancel", self.pop), [done])
