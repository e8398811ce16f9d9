"""Safari, on the built-in pages. It never opens a connection."""

from functools import partial
from types import SimpleNamespace
from urllib.parse import quote_plus, unquote_plus

from phoneshell_pipeline.simulator import rows
from phoneshell_pipeline.simulator.app import App, System, matches
from phoneshell_pipeline.simulator.apps import safari_parts
from phoneshell_pipeline.simulator.apps.web import PAGES, Block, Form, Link, Picture
from phoneshell_pipeline.simulator.controls import Button, centred, field, text
from phoneshell_pipeline.simulator.node import Area, Box, Input, Node, Ref
from phoneshell_pipeline.simulator.page import Page
from phoneshell_pipeline.simulator.rows import Row

SEARCH = "search.example.com/?q="
START: tuple[Block, ...] = ("Start Page", "Favorites", Link("Town Guide", "example.org"))
UNREACHABLE: tuple[Block, ...] = (
    "Cannot Open Page",
    "Safari can’t open the page because the server can’t be found.",
)


def _address(typed: str) -> str:
    if " " in typed or "." not in typed:
        return SEARCH + quote_plus(typed)
    host, slash, path = typed.split("://")[-1].partition("#")[0].partition("/")
    return (host.lower().removeprefix("www.") + slash + path).rstrip("/")


def _content(address: str) -> tuple[Block, ...]:
    if not address.startswith(SEARCH):
        return PAGES.get(address.partition("?")[0], UNREACHABLE) if address else START
    query = unquote_plus(address.removeprefix(SEARCH))
    hits = [
        Link(str(blocks[0]), place)
        for place, blocks in PAGES.items()
        if matches(query, *(block for block in blocks if isinstance(block, str)))
    ]
    return (f"{query} - Search", f"{len(hits)} result{'s' * (len(hits) != 1)}", *hits)


class SafariApp(App):
    bundle_id = "com.apple.mobilesafari"
    name = "Safari"
    colour = "blue"

    def __init__(self, system: System) -> None:
        super().__init__(system)
        self.typed = ""
        self.answers = SimpleNamespace()

    @property
    def history(self) -> list[str]:
        return self.data.safari.tabs[self.data.safari.current]

    def open_from_outside(self, url: str) -> None:
        self.close_dialog()
        self._new_tab(_address(url))

    def _arrive(self) -> None:
        self.quit()
        self.blur()
        self.view.scroll, self.answers = 0, SimpleNamespace()

    def _visit(self, address: str) -> None:
        self.history.append(address)
        self._arrive()

    def swipe_back(self) -> None:
        if len(self.history) > 1 and not self.dialog:
            self.history.pop()
            self._arrive()

    def _new_tab(self, address: str = "") -> None:
        self.data.safari.tabs.append([address])
        self._switch(len(self.data.safari.tabs) - 1)

    def _switch(self, index: int) -> None:
        self.data.safari.current = index
        self._arrive()

    def first_page(self) -> Page:
        address = self.history[-1]
        title, *blocks = _content(address)
        heading = rows.paragraph(str(title), 28, bold=True)
        listed = [rows.gap(), safari_parts.heading(heading) if self.profile.nested_web_views else heading]
        listed += [row for block in blocks for row in self._rows(block)]

        def go() -> None:
            if self.typed.strip():
                self._visit(_address(self.typed.strip()))

        def select_all() -> None:
            self.typed, self.all_selected = address, True

        ref = Ref(self, "typed")
        name = "URL" if self.view.focus else self.profile.address_identifier
        bar = Input(
            ref, "Search or enter website name", "Address", name, return_key="go", submit=go, focused=select_all
        )
        page = Page("", listed, grouped=False, bar=False, container="WebView")
        if self.profile.nested_web_views:
            page.wrap = partial(safari_parts.nest, str(title))
        if self.view.focus:
            editing = self.view.focus.ref == ref
            page.bottom = [bar, Button("Cancel", self.blur, "close")] if editing else [Button("Done", self.blur)]
            return page
        searched = address.startswith(SEARCH)
        self.typed = unquote_plus(address.removeprefix(SEARCH)) if searched else address.partition("/")[0]
        back = Button("Back", self.swipe_back if len(self.history) > 1 else None, "back", "BackButton")
        if self.profile.address_in_capsule:
            page_menu = partial(self.ask, "Menu", ("Find on Page", None), ("Request Desktop Website", None))
            buttons = (
                back,
                Button("Page Menu", page_menu, "menu", "PageFormatMenuButton", fill=None),
                Button("refresh", self._arrive, "refresh", "ReloadButton", fill=None),
                Button("More", self._more, "more", "MoreMenuButton"),
            )
            page.bottom_bar = partial(safari_parts.capsule, bar, buttons)
        else:
            page.bottom = [back, bar, Button("Tabs", partial(self.push, self._tabs), "tabs", "TabOverviewButton")]
        return page

    def _more(self) -> None:
        keep = partial(self.data.safari.reading_list.append, self.history[-1])
        choices = (
            ("Add to Reading List", keep),
            ("New Tab", self._new_tab),
            ("All Tabs", partial(self.push, self._tabs)),
        )
        self.ask("Menu", *choices)

    def _rows(self, block: Block) -> list[Row]:
        if isinstance(block, Link):
            return [Row(44, partial(self._link, block), card=False)]
        if isinstance(block, Picture):
            return [Row(200, partial(self._picture, block), card=False)]
        return self._form(block) if isinstance(block, Form) else [rows.paragraph(block)]

    def _link(self, link: Link, rect: Area) -> Node:
        menu = partial(
            self.ask,
            "Menu",
            ("Open", partial(self._visit, link.address)),
            ("Open in New Tab", partial(self._new_tab, link.address)),
            ("Add to Reading List", partial(self.data.safari.reading_list.append, link.address)),
            ("Copy Link", partial(setattr, self.data.remembered, "clipboard", f"https://{link.address}")),
            ("Share…", None),
        )
        words = text(link.label, rect.x + 16, rect.y + 11, colour="blue")
        tap = partial(self._visit, link.address)
        return Node("Link", words.rect, link.label, children=[words], traits="Link", tap=tap, hold=menu)

    def _picture(self, picture: Picture, rect: Area) -> Node:
        frame = Area(rect.x + 16, rect.y + 10, rect.width - 32, 180)
        ink = (Box(frame, "fbe8b5", 8), centred(picture.word, frame, 48, "3b2a00", bold=True))
        return Node("Image", frame, traits="Image", ink=ink)

    def _form(self, form: Form) -> list[Row]:
        answers = vars(self.answers)

        def submit() -> None:
            if all(answers[name].strip() for name in form.fields):
                self.data.safari.submitted_forms.append(dict(answers))
                self._visit(form.leads_to)
            else:
                self.ask("Alert", ("Close", None), title="Fill out every field.")

        def box(source: Input, rect: Area) -> Node:
            return field(source, Area(rect.x + 16, rect.y + 6, rect.width - 32, 44), "control")

        listed = []
        for name in form.fields:
            answers.setdefault(name, "")
            source = Input(Ref(self.answers, name), name, name)
            listed.append(Row(56, partial(box, source), card=False, input=source))
        button = Button(form.button, submit, colour="white", fill="blue")
        return [*listed, Row(56, lambda rect: button.at(Area(rect.x + 16, rect.y + 6, 140, 44)), card=False)]

    def _tabs(self) -> Page:
        state = self.data.safari

        def close(index: int) -> None:
            del state.tabs[index]
            state.tabs = state.tabs or [[""]]
            state.current = min(state.current - (index < state.current), len(state.tabs) - 1)

        def tab(index: int, rect: Area) -> Node:
            address, tap = state.tabs[index][-1], partial(self._switch, index)
            node = rows.cell(str(_content(address)[0]), tap=tap, subtitle=address or None, checked=False).build(rect)
            cross = Button("Close", partial(close, index), "close", fill=None)
            node.children.append(cross.at(Area(rect.right - 48, rect.y + 4, 44, 44)))
            return node

        count = len(state.tabs)
        listed = [Row(68, partial(tab, index)) for index in range(count)]
        new = Button("New Tab", self._new_tab, "plus", "AddTabButton")
        return Page(f"{count} Tab{'s' * (count > 1)}", listed, new, [Button("Done", self.pop, colour="blue")])
