"""Messages. Nothing leaves the process: what is sent goes to the phone's outbox."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial

from phoneshell_pipeline.simulator import rows
from phoneshell_pipeline.simulator.app import App, ago, matches, moment, stamp, time_of_day
from phoneshell_pipeline.simulator.controls import Button, text
from phoneshell_pipeline.simulator.data import Message, discard
from phoneshell_pipeline.simulator.node import Area, Box, Input, Node, Ref
from phoneshell_pipeline.simulator.page import Page
from phoneshell_pipeline.simulator.rows import Row

THREAD_BAR = "CKChat"  # our guess, after the name of the compose bar


@dataclass
class _MessageDraft:
    to: str = ""
    text: str = ""


def _digits(number: str) -> str:
    return "".join(filter(str.isdigit, number))


class Messages(App):
    bundle_id = "com.apple.MobileSMS"
    name = "Messages"
    colour = "green"

    def ticks(self) -> Hashable:
        now = self.system.now()
        return tuple((now - message.at) // 60 for message in self.data.messages)

    def first_page(self) -> Page:
        latest: dict[str, Message] = {}
        for message in reversed(self.data.messages):
            if matches(self.query, message.thread, message.text):
                latest.setdefault(message.thread, message)
        bar = self.search_bar()
        if len(bar) == 1:
            bar.append(Button("Compose", self._compose, "compose", "composeButton"))
        listed = [*map(self._thread_row, latest.values())] or [rows.paragraph("No Results", 22, centre=True)]
        page = Page("Messages", listed, bottom=bar, large=True, grouped=False)
        if self.profile.messages_identifiers:
            page.container, page.identifier = "CollectionView", "ConversationList"
        return page

    def pages(self) -> list[Node]:
        pages = super().pages()
        for bar in (node for page in pages for node in page.walk() if node.identifier == THREAD_BAR):
            title = bar.children[-1]
            title.type, title.identifier, title.value, title.traits = "Button", "ConversationTitle", None, "Button"
        return pages

    def _named(self, identifier: str) -> str | None:
        return identifier if self.profile.messages_identifiers else None

    def _thread_row(self, last: Message) -> Row:
        def delete() -> None:
            self.data.messages[:] = [message for message in self.data.messages if message.thread != last.thread]

        confirm = partial(self.ask, "Sheet", ("Delete", delete), ("Cancel", None), title="Delete this conversation?")
        if self.profile.conversation_separator:
            row = Row(68, partial(self._thread_cell, last))
        else:
            when = ago(self.system.now() - last.at)
            row = rows.cell(last.thread, when, partial(self._open, last.thread), subtitle=last.text)
        return row.deletable(last, confirm, self.profile.conversation_delete)

    def _thread_cell(self, last: Message, rect: Area) -> Node:
        when = stamp(last.at, self.system.now(), self.hours)
        parts = [
            text(last.thread, rect.x + 16, rect.y + 11, bold=True, room=250),
            text(last.text, rect.x + 16, rect.y + 35, 15, "faint"),
            text(when, rect.right - 16, rect.y + 13, 15, "faint", align=1),
        ]
        label = self.profile.conversation_separator.join((last.thread, last.text, when))
        cell = Node("Cell", rect, label, children=parts, traits="Button", tap=partial(self._open, last.thread))
        return replace(cell, children=[cell]) if self.profile.conversations_twice else cell

    def _open(self, thread: str) -> None:
        self.push(partial(self._thread, _MessageDraft(thread)))
        self.view.scroll = math.inf

    def _thread(self, draft: _MessageDraft) -> Page:
        bubbles = [self._bubble(message) for message in self.data.messages if message.thread == draft.to]
        bottom = self._composer(draft)
        return Page(draft.to, bubbles, bottom=bottom, grouped=False, bar_identifier=self._named(THREAD_BAR))

    def _bubble(self, message: Message) -> Row:
        def words(rect: Area) -> Node:
            x, colour = (rect.right - 30, "white") if message.sent else (rect.x + 30, "text")
            return text(message.text, x, rect.y + 14, colour=colour, align=message.sent, room=260, lines=True)

        def build(rect: Area) -> Node:
            body = words(rect)
            x, y, width, height = body.rect
            ink = [Box(Area(x - 14, y - 9, width + 28, height + 18), "blue" if message.sent else "control", 19)]
            label = f"{'Your iMessage' if message.sent else message.thread}, {message.text}"
            if self.profile.messages_identifiers:
                label += f", {time_of_day(moment(message.at), self.hours)}"
                body.type, body.identifier = "TextView", "CKBalloonTextView"
            return Node("Cell", rect, label, children=[body], ink=ink, hold=menu)

        delete = (self.profile.delete_message, partial(discard, self.data.messages, message))
        copy = ("Copy", partial(setattr, self.data.remembered, "clipboard", message.text))
        menu = partial(self.ask, "Menu", copy, ("Delete", partial(self.ask, "Sheet", delete, ("Cancel", None))))
        return Row(words(Area(0, 0, 0, 0)).rect.height + 28, build, card=False)

    def _body(self, draft: _MessageDraft) -> Input:
        # Return starts a new line here; only the Send button sends.
        return Input(
            Ref(draft, "text"),
            "iMessage",
            "Message",
            "messageBodyField",
            submit=lambda: setattr(draft, "text", draft.text + "\n"),
        )

    def _composer(self, draft: _MessageDraft) -> list[Button | Input]:
        send = partial(self._send, draft) if draft.to.strip() and draft.text.strip() else None
        return [self._body(draft), Button("Send", send, "up", "sendButton", "white", "blue" if send else "control")]

    def _recipient(self, typed: str) -> str:
        for contact in self.data.contacts:
            if typed.casefold() == contact.name.casefold() or "" != _digits(typed) == _digits(contact.phone):
                return contact.name
        return typed

    def _send(self, draft: _MessageDraft) -> None:
        message = Message(self._recipient(draft.to.strip()), draft.text.strip(), True, self.system.now())
        self.data.messages.append(message)
        self.data.outbox.append(replace(message))
        draft.text, self.view.scroll = "", math.inf
        if self.view.sheet:
            self.pop()
            self._open(message.thread)

    def _compose(self) -> None:
        draft = _MessageDraft()
        to = Input(Ref(draft, "to"), label="To:", identifier="To:", submit=lambda: choose(draft.to))

        def choose(name: str) -> None:
            draft.to = self._recipient(name.strip())
            self.focus(self._body(draft))

        def page() -> Page:
            listed = [rows.entry(to, "To:")]
            if draft.to.strip() and self.view.focus is to:
                listed += [
                    rows.cell(contact.name, tap=partial(choose, contact.name), subtitle=contact.phone, checked=False)
                    for contact in self.data.contacts
                    if matches(draft.to, contact.name, contact.phone)
                ]
            cancel = Button("Cancel", self.pop, "close")
            bottom, bar = self._composer(draft), self._named("CKComposeChat")
            return Page("New Message", listed, right=[cancel], bottom=bottom, grouped=False, bar_identifier=bar)

        self.push(page, sheet=True)
        self.focus(to)
