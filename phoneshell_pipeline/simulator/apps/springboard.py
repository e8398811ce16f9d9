"""The home screen, Spotlight, Notification Centre, Control Centre and the lock screen."""

from collections.abc import Mapping
from datetime import datetime
from functools import partial

from phoneshell_pipeline.simulator import rows
from phoneshell_pipeline.simulator.app import App, System, matches, moment, time_of_day
from phoneshell_pipeline.simulator.controls import Button, centred, text
from phoneshell_pipeline.simulator.data import PhoneData
from phoneshell_pipeline.simulator.node import SCREEN, WIDTH, Area, Box, Drag, Input, Node, Ref, Text, window
from phoneshell_pipeline.simulator.page import Page

WALLPAPER, GLASS = "27496d", "4d6b8a"
DOCKED = 2
SPOTLIGHT = "com.apple.Spotlight"
_WEB_SUGGESTION = "Identifier:PunchOutToWebSuggestionCell,Section:1,Row:0"
CONTROLS = (
    ("Airplane Mode", "airplane_mode", "airplane-mode-button"),
    ("Wi-Fi", "wifi", "wifi-button"),
    ("Bluetooth", "bluetooth", "bluetooth-button"),
    ("Do Not Disturb", "do_not_disturb", None),
    ("Low Power Mode", "low_power_mode", None),
    ("Flashlight", "flashlight", None),
)


def lock_screen(when: datetime, data: PhoneData, hours: int, *, locked: bool) -> Node:
    """Notification Centre is the same window, without the padlock."""
    date = text(f"{when:%A, %B} {when.day}", WIDTH // 2, 84, 21, "white", align=0.5)
    time = text(time_of_day(when, hours).split()[0], WIDTH // 2, 110, 96, "white", bold=True, align=0.5)
    time.label = time.value = time_of_day(when, hours)
    parts = [Node("Other", SCREEN, identifier="lockscreen-date-view", children=[date, time])]
    parts[0].hide()  # a real phone calls it invisible too, although it shows
    for index, item in enumerate(data.notifications[:6]):
        rect = Area(14, 330 + 74 * index, 374, 66)
        lines = [
            text(item.title, 30, rect.y + 12, 15, "white", bold=True, room=340, identifier="NotificationTitle"),
            text(item.body, 30, rect.y + 34, 15, "white", room=340),
        ]
        label = f"{item.title}, {item.body}"
        parts.append(Node("ScrollView", rect, label, None, "ListCell", lines, "Button", ink=[Box(rect, GLASS, 20)]))
    if locked:
        parts.append(Node("Other", SCREEN, identifier="proud-lock"))
    elif data.notifications:
        parts.append(Button("Clear", data.notifications.clear, colour="white", fill=GLASS).at(Area(308, 280, 80, 40)))
    else:
        parts.append(text("No Notifications", WIDTH // 2, 480, 19, "white", align=0.5))
    return window(*parts, identifier="SBCoverSheetWindow", ink=[Box(SCREEN, WALLPAPER)])


class SpringBoard(App):
    bundle_id = "com.apple.springboard"
    name = " "

    def __init__(self, system: System, apps: Mapping[str, type[App]]) -> None:
        super().__init__(system)
        self.apps = apps
        self.showing = "icons"
        self.covers: str | None = None
        """The app that a pulled-down panel lies over."""

    def reset(self) -> None:
        self.showing, self.covers, self.query, self.dialog = "icons", None, "", None
        self.blur()

    def pull_down(self, *, controls: bool, over: App) -> None:
        covers = self.covers if over is self else over.bundle_id
        self.reset()
        self.showing, self.covers = "controls" if controls else "notifications", covers

    def _put_away(self) -> bool:
        return self.system.launch(self.covers or self.bundle_id)

    def _swipe_away(self, finger: Drag) -> bool:
        return finger.vertical and finger.dy < -40 and self._put_away()

    def _name(self, app: type[App]) -> str:
        return app.shown_name(self.system.spec.language)

    def _open(self, app: type[App]) -> None:
        if not self.system.launch(app.bundle_id):
            self.ask("Alert", ("OK", None), title=f"Unable to Install “{self._name(app)}”", message="Try again later.")

    def _found(self) -> list[type[App]]:
        return [app for app in self.apps.values() if matches(self.query, self._name(app))]

    def _search_field(self) -> Input:
        def go() -> None:
            if self.query and (found := self._found()):
                self._open(found[0])

        return Input(Ref(self, "query"), "Search", None, "SpotlightSearchField", return_key="go", submit=go)

    def _spotlight(self) -> None:
        self.showing = "spotlight"
        self.focus(self._search_field())

    def first_page(self) -> Page:
        hits = [rows.cell(self._name(app), tap=partial(self._open, app), icon=app.colour) for app in self._found()]
        title = "Siri Suggestions" if not self.query else "Top Hit" if hits else "No Results"
        bottom = (self._search_field(), Button("Cancel", self.reset, "close"))
        listed = [rows.header(title), *(hits if self.query else hits[:4])]
        if self.query and self.profile.spotlight_is_an_app:
            search = partial(self.system.launch, "com.apple.mobilesafari")
            listed += [
                rows.header("Suggestions"),
                rows.cell(self.query.lower(), tap=search, identifier=_WEB_SUGGESTION),
            ]
        return Page("", listed, bottom=bottom, bar=False)

    def pages(self) -> list[Node]:
        if self.showing == "spotlight":
            return super().pages()
        return [self._control_centre() if self.showing == "controls" else self._icons()]

    def windows(self) -> list[Node]:
        if self.showing != "notifications":
            return super().windows()
        cover = lock_screen(moment(self.system.now()), self.data, self.hours, locked=False)
        cover.drag = self._swipe_away
        return [cover]

    def _icons(self) -> Node:
        def pull(finger: Drag) -> bool:
            if finger.vertical and finger.dy > 40:
                self._spotlight()
            return True

        icons, loose = [], len(self.apps) - DOCKED
        for index, app in enumerate(self.apps.values()):
            name = self._name(app)
            x, y = (30 + 93 * (index % 4), 90 + 102 * (index // 4))
            if index >= loose:
                x, y = 123 + 93 * (index - loose), 772
            tile = Area(x, y, 64, 64)
            ink: list[Box | Text] = [Box(tile, app.colour, 15), centred(name[0], tile, 32, "white", bold=True)]
            if index < loose:
                ink.append(centred(name, Area(x - 14, y + 66, 92, 18), 13, "white"))
            rect = tile._replace(height=84 if index < loose else 64)
            icons.append(Node("Icon", rect, name, None, name, traits="Button", ink=ink, tap=partial(self._open, app)))
        dock = Area(14, 756, 374, 96)
        search = Button("Search", self._spotlight, None, "spotlight-pill", "white", GLASS)
        parts = [
            *icons[:loose],
            search.at(Area(161, 706, 80, 30), 13),
            Node("Other", dock, "Dock", children=icons[loose:], ink=[Box(dock, GLASS, 34)]),
        ]
        return Node("Other", SCREEN, None, None, "Home screen icons", parts, ink=[Box(SCREEN, WALLPAPER)], drag=pull)

    def _control_centre(self) -> Node:
        switches = []
        for index, (label, name, identifier) in enumerate(CONTROLS):
            ref = Ref(self.data.settings, name)
            button = Button(label, ref.flip, None, identifier, "white", "blue" if ref.get() else GLASS)
            node = button.at(Area(30 + 178 * (index % 2), 130 + 86 * (index // 2), 164, 72), 15)
            node.type, node.value = "Switch", "1" if ref.get() else "0"
            switches.append(node)
        panel = Node("Other", SCREEN, None, None, "ControlCenterView", switches, ink=[Box(SCREEN, "182c42")])
        panel.tap, panel.drag = self._put_away, self._swipe_away
        return panel
