"""Messages. Nothing leaves the process: what is sent goes to the phone's outbox."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial

from phoneshell_pipeline.simulator import rows
from phoneshell_pipeline.simulator.app import App, ago, matches
from phoneshell_pipeline.simulator.controls import Button, text
from phoneshell_pipeline.simulator.data import Message, discard
from phoneshell_pipeline.simulator.node import Box, Input, Node, Rect, Ref
from phoneshell_pipeline.simulator.page import Page
from phoneshell_pipeline.simulator.rows import Row


@dataclass
class _Draft:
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
        return Page("Messages", listed, bottom=bar, large=True, grouped=False)

    def _thread_row(self, last: Message) -> Row:
        def delete() -> None:
            self.data.messages[:] = [message for message in self.data.messages if message.thread != last.thread]

        when = ago(self.system.now() - last.at)
        confirm = partial(self.ask, "Sheet", ("Delete", delete), ("Cancel", None), title="Delete this conversation?")
        return rows.cell(last.thread, when, partial(self._open, last.thread), subtitle=last.text).deletable(
            last, confirm
        )

    def _open(self, thread: str) -> None:
        self.push(partial(self._thread, _Draft(thread)))
        self.view.scroll = math.inf

    def _thread(self, draft: _Draft) -> Page:
        bubbles = [self._bubble(message) for message in self.data.messages if message.thread == draft.to]
        return Page(draft.to, bubbles, bottom=self._composer(draft), grouped=False)

    def _bubble(self, message: Message) -> Row:
        def words(rect: Rect) -> Node:
            x, colour = (rect.right - 30, "white") if message.sent else (rect.x + 30, "text")
            return text(message.text, x, rect.y + 14, colour=colour, align=message.sent, room=260, lines=True)

        def build(rect: Rect) -> Node:
            body = words(rect)
            x, y, width, height = body.rect
            ink = [Box(Rect(x - 14, y - 9, width + 28, height + 18), "blue" if message.sent else "control", 19)]
            label = f"{'Your iMessage' if message.sent else message.thread}, {message.text}"
            return Node("Cell", rect, label, children=[body], ink=ink, hold=menu)

        delete = ("Delete Message", partial(discard, self.data.messages, message))
        copy = ("Copy", partial(setattr, self.data.remembered, "clipboard", message.text))
        menu = partial(self.ask, "Menu", copy, ("Delete", partial(self.ask, "Sheet", delete, ("Cancel", None))))
        return Row(words(Rect(0, 0, 0, 0)).rect.height + 28, build, card=False)

    def _body(self, draft: _Draft) -> Input:
        # Return starts a new line here; only the Send button sends.
        return Input(
            Ref(draft, "text"),
            "iMessage",
            "Message",
            "messageBodyField",
            submit=lambda: setattr(draft, "text", draft.text + "\n"),
        )

    def _composer(self, draft: _Draft) -> list[Button | Input]:
        send = partial(self._send, draft) if draft.to.strip() and draft.text.strip() else None
        return [self._body(draft), Button("Send", send, "up", "sendButton", "white", "blue" if send else "control")]

    def _recipient(self, typed: str) -> str:
        for contact in self.data.contacts:
            if typed.casefold() == contact.name.casefold() or "" != _digits(typed) == _digits(contact.phone):
                return contact.name
        return typed

    def _send(self, draft: _Draft) -> None:
        message = Message(self._recipient(draft.to.strip()), draft.text.strip(), True, self.system.now())
        self.data.messages.append(message)
        self.data.outbox.append(replace(message))
        draft.text, self.view.scroll = "", math.inf
        if self.view.sheet:
            self.pop()
            self._open(message.thread)

    def _compose(self) -> None:
        draft = _Draft()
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
            return Page("New Message", listed, right=[cancel], bottom=self._composer(draft), grouped=False)

        self.push(page, sheet=True)
        self.focus(to)
