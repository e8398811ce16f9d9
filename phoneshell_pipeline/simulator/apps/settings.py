"""Settings. Its pages are a tree of plain descriptions, which both the screen and the search read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from phoneshell_pipeline.simulator import older_rows, rows
from phoneshell_pipeline.simulator.app import App, matches, moment, time_of_day
from phoneshell_pipeline.simulator.apps.german import GERMAN
from phoneshell_pipeline.simulator.controls import Button, select
from phoneshell_pipeline.simulator.node import Area, Node, Ref
from phoneshell_pipeline.simulator.overlays import BATTERY_PERCENT
from phoneshell_pipeline.simulator.page import Page
from phoneshell_pipeline.simulator.profiles import Profile
from phoneshell_pipeline.simulator.rows import Row
from phoneshell_pipeline.simulator.spec import AUTO_LOCK_CHOICES, NEVER, FaultKind

NETWORKS = ("Harbour House", "Harbour House 5G", "Harbour Guest", "Corner Cafe")


@dataclass(frozen=True)
class SwitchItem:
    title: str
    setting: str
    identifier: str | None = None


@dataclass(frozen=True)
class Fact:
    title: str
    value: str | Callable[["SettingsApp"], str]
    identifier: str | None = None


@dataclass(frozen=True)
class Subpage:
    title: str
    identifier: str
    items: Sequence["Item"]
    icon: str | None = None
    value: Callable[["SettingsApp"], str] | None = None
    page_title: str | None = None


@dataclass(frozen=True)
class ByVersion:
    """Items that only some versions of iOS have in this place."""

    holds: Callable[[Profile], bool]
    items: Sequence["Item"]
    otherwise: Sequence["Item"] = ()


# A string is a heading, and the empty string a gap.
Item = SwitchItem | Fact | Subpage | ByVersion | str | Callable[["SettingsApp"], list[Row]]


def _on_off(setting: str) -> Callable[["SettingsApp"], str]:
    return lambda app: "On" if app.ref(setting).get() else "Off"


def _duration(seconds: int) -> str:
    return {NEVER: "Never", 30: "30 seconds", 60: "1 minute"}.get(seconds, f"{seconds // 60} minutes")


def _auto_lock_value(app: "SettingsApp") -> str:
    settings = app.data.settings
    return _duration(30 if settings.low_power_mode else settings.auto_lock_seconds)


def _auto_lock_choices(app: "SettingsApp") -> list[Row]:
    ref, capped = app.ref("auto_lock_seconds"), app.system.faults.active(FaultKind.NO_NEVER)
    return [
        rows.cell(app.say(_duration(n)), tap=partial(ref.set, n), identifier=str(n), checked=ref.get() == n)
        for n in AUTO_LOCK_CHOICES
        if not (capped and n == NEVER)
    ]


def _networks(app: "SettingsApp") -> list[Row]:
    ref = app.ref("wifi_network")
    found = [rows.cell(name, tap=partial(ref.set, name), checked=ref.get() == name) for name in NETWORKS]
    return [rows.header(app.say("Networks")), *found] if app.data.settings.wifi else []


def _appearance(app: "SettingsApp") -> list[Row]:
    ref = app.ref("dark_mode")

    def build(rect: Area) -> Node:
        choices = []
        for dark, label in ((False, "Light"), (True, "Dark")):
            chosen = ref.get() == dark
            colour, fill = ("white", "blue") if chosen else ("text", "control")
            button = Button(app.say(label), partial(ref.set, dark), colour=colour, fill=fill)
            choices.append(node := select(button.at(Area(rect.x + 40 + 162 * dark, rect.y + 24, 120, 52)), chosen))
            if app.profile.appearance_identifier:
                node.identifier = app.profile.appearance_identifier + label
            if app.profile.appearance_page:
                node.label = f"{time_of_day(moment(0), app.hours).split()[0]}, {node.label}"
        return Node("Cell", rect, children=choices)

    return [Row(100, build)]


def _update(app: "SettingsApp") -> list[Row]:
    ref = app.ref("update_requested")
    major, minor, *_ = app.profile.version.split(".")
    offered = f"iOS {major}.{int(minor) + 1}"
    if ref.get():
        return [rows.cell(offered, subtitle=app.say("Update Requested…"))]
    install = rows.cell(app.say("Update Now"), tap=partial(ref.set, True), colour="blue")
    return [rows.cell(offered, subtitle="1.24 GB"), install]


def _slider(label: str, setting: str, steps: int) -> Item:
    return lambda app: [rows.slider(app.say(label), app.ref(setting), steps)]


def _top(
    title: str, name: str, icon: str, *items: Item, value: Callable[["SettingsApp"], str] | None = None
) -> Subpage:
    return Subpage(title, f"com.apple.settings.{name}", items, icon, value)


TEXT_SIZE = _slider("Text Size", "text_size", 6)
BOLD_TEXT = SwitchItem("Bold Text", "bold_text", "ENHANCE_TEXT_LEGIBILITY")
LOW_POWER_MODE = SwitchItem("Low Power Mode", "low_power_mode", "LOW_POWER_MODE_IDENTIFIER_SWITCH")
WI_FI = SwitchItem("Wi-Fi", "wifi")
AUTO_LOCK = Subpage("Auto-Lock", "AUTOLOCK", [_auto_lock_choices], value=_auto_lock_value)
ABOUT = (
    Fact("Name", "iPhone", "NAME_CELL_ID"),
    Fact("iOS Version", lambda app: app.profile.version, "SW_VERSION_SPECIFIER"),
    Fact("Model Name", "iPhone 17", "ProductModelName"),
    Fact("Model Number", "MG464LL/A", "ProductModel"),
    Fact("Serial Number", "SIM4K7Q2XN", "SerialNumber"),
    "",
    Fact("Songs", "312"),
    Fact("Photos", "1,847"),
    Fact("Capacity", "256 GB"),
    Fact("Available", "198.4 GB"),
)
STORAGE = (
    Fact("iPhone", "57.6 GB of 256 GB used"),
    "",
    Fact("Photos", "21.3 GB"),
    Fact("Messages", "3.2 GB"),
    Fact("Safari", "412 MB"),
    Fact("Notes", "86 MB"),
    Fact("iOS", "14.1 GB"),
)
DATE_AND_TIME = (
    SwitchItem("24-Hour Time", "time_24_hour"),
    "",
    SwitchItem("Set Automatically", "set_time_automatically"),
    Fact("Time Zone", "Cupertino"),
)
KEYBOARD = (
    "All Keyboards",
    SwitchItem("Auto-Capitalization", "auto_capitalization"),
    SwitchItem("Auto-Correction", "auto_correction"),
    SwitchItem("Predictive Text", "predictive_text"),
    SwitchItem("Check Spelling", "check_spelling"),
    SwitchItem("Enable Caps Lock", "caps_lock"),
    SwitchItem("Smart Punctuation", "smart_punctuation"),
    SwitchItem("“.” Shortcut", "period_shortcut"),
)
GENERAL = (
    Subpage("About", "About", ABOUT),
    Subpage(
        "Software Update", "SOFTWARE_UPDATE_LINK", [SwitchItem("Automatic Updates", "automatic_updates"), "", _update]
    ),
    Subpage("iPhone Storage", "STORAGE_MGMT", STORAGE),
    "",
    Subpage("Date & Time", "DATE_AND_TIME", DATE_AND_TIME),
    Subpage("Fonts", "FONT_SETTING", [Fact("System Fonts", "84"), Fact("My Fonts", "0")]),
    Subpage("Keyboard", "Keyboard", KEYBOARD, page_title="Keyboards"),
    Subpage("Language & Region", "INTERNATIONAL", [Fact("Region", "United States"), Fact("Calendar", "Gregorian")]),
)
DISPLAY_AND_TEXT = (
    BOLD_TEXT,
    Subpage("Larger Text", "LARGER_TEXT", [SwitchItem("Larger Accessibility Sizes", "larger_sizes"), "", TEXT_SIZE]),
    SwitchItem("Button Shapes", "button_shapes"),
    SwitchItem("On/Off Labels", "on_off_labels"),
    SwitchItem("Reduce Transparency", "reduce_transparency"),
    SwitchItem("Increase Contrast", "increase_contrast"),
)
MOTION = (
    SwitchItem("Reduce Motion", "reduce_motion", "REDUCE_MOTION"),
    "",
    SwitchItem("Auto-Play Animated Images", "auto_play_images", "REDUCE_MOTION_AUTOPLAY_ANIMATED_IMAGES"),
    SwitchItem("Dim Flashing Lights", "dim_flashing_lights"),
    SwitchItem("Limit Frame Rate", "limit_frame_rate"),
)
ACCESSIBILITY = (
    "Vision",
    Subpage("Display & Text Size", "DISPLAY_AND_TEXT", DISPLAY_AND_TEXT),
    Subpage("Motion", "MOTION_TITLE", MOTION),
)
DISPLAY = (
    ByVersion(lambda profile: not profile.appearance_page, ["Appearance", _appearance, ""]),
    Subpage("Text Size", "TEXT_SIZE", [TEXT_SIZE]),
    BOLD_TEXT,
    "Brightness",
    _slider("Brightness", "brightness", 100),
    SwitchItem("True Tone", "true_tone"),
    "",
    AUTO_LOCK,
    SwitchItem("Raise to Wake", "raise_to_wake"),
)
BATTERY = (
    Fact("Battery Level", f"{BATTERY_PERCENT}%"),
    "",
    ByVersion(
        lambda profile: profile.power_mode_page,
        [Subpage("Power Mode", "POWER_MODE_SPECIFIER_IDENTIFIER", [LOW_POWER_MODE])],
        [LOW_POWER_MODE],
    ),
    SwitchItem("Battery Percentage", "battery_percentage"),
)
BLUETOOTH = (
    SwitchItem("Bluetooth", "bluetooth", "BLUETOOTH"),
    "My Devices",
    Fact("Kitchen Speaker", "Not Connected"),
    Fact("Trail Headphones", "Not Connected"),
)
ROOT: tuple[Item, ...] = (
    _top("Apple Account", "primaryAppleAccount", "grey", Fact("Name", "Robin Ellis")),
    "",
    SwitchItem("Airplane Mode", "airplane_mode", "com.apple.settings.airplaneMode"),
    _top(
        "Wi-Fi",
        "wifi",
        "blue",
        WI_FI,
        _networks,
        value=lambda app: app.data.settings.wifi_network if app.data.settings.wifi else "Off",
    ),
    _top("Bluetooth", "bluetooth", "blue", *BLUETOOTH, value=_on_off("bluetooth")),
    _top("Cellular", "cellular", "green", SwitchItem("Cellular Data", "cellular_data")),
    _top("Battery", "battery", "green", *BATTERY),
    "",
    _top("General", "general", "grey", *GENERAL),
    _top("Accessibility", "accessibility", "blue", *ACCESSIBILITY),
    _top("Action Button", "actionButton", "blue", Fact("Action", "Silent Mode")),
    ByVersion(lambda profile: profile.appearance_page, [_top("Appearance", "appearance", "000000", _appearance)]),
    _top("Apple Intelligence & Siri", "siri", "af52de", Fact("Language", "English")),
    _top("Camera", "camera", "grey", Fact("Record Video", "1080p at 30 fps")),
    _top("Control Center", "controlCenter", "grey", Fact("Access Within Apps", "On")),
    _top("Display & Brightness", "displayAndBrightness", "blue", *DISPLAY),
    _top("Home Screen & App Library", "homeScreen", "blue", Fact("New Apps", "Add to Home Screen")),
    _top("StandBy", "standBy", "000000", Fact("Night Mode", "On")),
    _top("Wallpaper", "wallpaper", "32ade6", Fact("Current", "Deep Blue")),
    "",
    _top("Notifications", "notifications", "red", Fact("Show Previews", "Always")),
    _top("Sounds & Haptics", "sounds", "red", Fact("Ringtone", "Reflection"), Fact("Text Tone", "Note")),
    _top("Focus", "focus", "5856d6", SwitchItem("Do Not Disturb", "do_not_disturb")),
    _top("Screen Time", "screenTime", "5856d6", Fact("Daily Average", "2h 14m")),
    "",
    _top("Privacy & Security", "privacyAndSecurity", "blue", Fact("Location Services", "On")),
    "",
    _top("Developer", "developer", "grey", Fact("Enable UI Automation", "On")),
)


def _offered(items: Sequence[Item], profile: Profile) -> Iterator[Item]:
    for item in items:
        yield from (item.items if item.holds(profile) else item.otherwise) if isinstance(item, ByVersion) else [item]


def _searchable(
    items: Sequence[Item], profile: Profile, path: tuple[Subpage, ...] = ()
) -> Iterator[tuple[str, tuple[Subpage, ...]]]:
    """Each title, with the pages that lead to it."""
    for item in _offered(items, profile):
        if isinstance(item, Subpage):
            yield item.title, path if item is AUTO_LOCK else (*path, item)
            yield from _searchable(item.items, profile, (*path, item))
        elif isinstance(item, SwitchItem) and not (path and path[-1].title == item.title):
            yield item.title, path


class SettingsApp(App):
    bundle_id = "com.apple.Preferences"
    name = "Settings"

    @classmethod
    def shown_name(cls, language: str) -> str:
        return GERMAN[cls.name] if language == "de" else cls.name

    def say(self, english: str) -> str:
        return GERMAN.get(english, english) if self.system.spec.language == "de" else english

    def ref(self, setting: str) -> Ref:
        return Ref(self.data.settings, setting)

    def first_page(self) -> Page:
        listed = self._results() if self.query.strip() else self._rows(ROOT)
        search = self.search_bar(self.say("Search"), self.say("Cancel"))
        return Page(self.say("Settings"), listed, bottom=search, large=True, container="CollectionView")

    def _results(self) -> list[Row]:
        found = []
        for title, path in _searchable(ROOT, self.profile):
            if matches(self.query.replace("-", ""), self.say(title).replace("-", "")):
                trail = " > ".join(self.say(link.title) for link in path if link.title != title)
                found.append(rows.cell(self.say(title), tap=partial(self._jump, path), subtitle=trail or None))
        return found or [rows.paragraph(self.say("No Results"), 22, bold=True, centre=True)]

    def _jump(self, path: Sequence[Subpage]) -> None:
        if not path:
            self.query = ""
            self.blur()
        for link in path:
            self._open(link)

    def _open(self, link: Subpage) -> None:
        title = self.say(link.page_title or link.title)
        self.push(lambda: Page(title, [rows.gap(17), *self._rows(link.items)]))
        self.view.title = title

    def _rows(self, items: Sequence[Item]) -> list[Row]:
        listed = []
        older = self.profile.older_settings_rows
        toggle, cell = (older_rows.toggle, older_rows.cell) if older else (rows.toggle, rows.cell)
        for item in _offered(items, self.profile):
            if isinstance(item, str):
                listed.append(rows.header(self.say(item)) if item else rows.gap(34))
            elif isinstance(item, SwitchItem):
                title = self.say(item.title).replace("Wi-Fi", self.profile.wifi_switch)
                listed.append(toggle(title, self.ref(item.setting), item.identifier))
            elif isinstance(item, Fact):
                shown = item.value if isinstance(item.value, str) else item.value(self)
                listed.append(cell(self.say(item.title), self.say(shown), identifier=item.identifier))
            elif isinstance(item, Subpage):
                value = self.say(item.value(self)) if item.value else None
                enabled = not (item is AUTO_LOCK and self.data.settings.low_power_mode)
                title, tap = self.say(item.title), partial(self._open, item)
                listed.append(cell(title, value, tap, identifier=item.identifier, icon=item.icon, enabled=enabled))
            elif not isinstance(item, ByVersion):
                listed += item(self)
        return listed
