"""What differs between versions of iOS, as data, with the source of each value.

An app reads a fact from its profile, as in `self.profile.reminder_ticks`, and never compares version numbers.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, TypeVar

T = TypeVar("T")

VERSIONS = (18, 26, 27)


class Basis(StrEnum):
    CAPTURE = "capture"
    """Seen in an accessibility tree of that version."""
    REPORT = "report"
    """From someone's test locators or field notes for that version."""
    GUESS = "guess"
    """No source says what that version does."""


@dataclass(frozen=True)
class Sourced(Generic[T]):
    value: T
    source: Basis


def capture(value: T) -> Sourced[T]:
    return Sourced(value, Basis.CAPTURE)


def report(value: T) -> Sourced[T]:
    return Sourced(value, Basis.REPORT)


def guess(value: T) -> Sourced[T]:
    return Sourced(value, Basis.GUESS)


class VersionFact(Generic[T]):
    """One fact. `plain` is for a phone that names no version. A version left out is guessed to be like iOS 26."""

    def __init__(
        self, plain: T, ios26: Sourced[T], *, ios18: Sourced[T] | None = None, ios27: Sourced[T] | None = None
    ) -> None:
        self.plain = plain
        self.by_version = {18: ios18 or guess(ios26.value), 26: ios26, 27: ios27 or guess(ios26.value)}

    def __get__(self, profile: "Profile", owner: type) -> T:
        return self.plain if profile.ios is None else self.by_version[profile.ios].value


class WheelInput(StrEnum):
    """What turns a picker wheel when it is sent as text."""

    NUMBER = "number"
    """`5` will do for `05 minutes`."""
    WHOLE_VALUE = "whole value"
    """Anything else is refused."""
    NOTHING = "nothing"
    """The call succeeds, and the wheel stays where it is."""


class Profile:
    """The facts of one version of iOS, or of the plain screens if `ios` is None."""

    def __init__(self, ios: int | None) -> None:
        self.ios = ios

    version = VersionFact("26.4", capture("26.4"), ios18=report("18.3.2"), ios27=report("27.0.1"))
    """What the phone says that it runs."""
    follows_24_hour_time = VersionFact(False, guess(True), ios18=report(True))
    """Times are shown as the switch in Settings says."""
    read_cost_varies = VersionFact(False, report(True))
    """Reading the tree takes longer with a long list, and in Control Centre."""

    # WebDriverAgent and the system

    homescreen_leaves_overlays = VersionFact(False, report(True))
    """`/wda/homescreen` only activates SpringBoard, so Spotlight and the panels that it shows stay up."""
    spotlight_is_an_app = VersionFact(False, capture(True))
    """It has a bundle id of its own, and suggests a web search for the query. Another report says SpringBoard."""
    edge_points = VersionFact(20, report(0))
    """How near the top or the left edge a drag must start to be the system's."""
    drags_coast = VersionFact(True, report(False))
    tap_places_caret = VersionFact(False, guess(True))
    value_bytes = VersionFact[int | None](None, guess(512))
    """How much of a value a tree holds, by Appium's manual, which names no version."""
    infinite_boxes_overflow = VersionFact(False, guess(True))
    """A broken box may be written as a number that is too large for a double."""
    wda_turns_off_corrections = VersionFact(False, guess(True))
    """Auto-Correction and Predictive Text go off whenever WebDriverAgent starts, by its source."""
    lock_flag_starts_false = VersionFact(False, guess(True))
    """By its source, a WebDriverAgent that starts on a locked phone says unlocked. Two presses of Home unlock it."""

    # Lists

    swipe_buttons_follow_list = VersionFact(False, capture(True))
    """The buttons behind a swiped row belong to the list, after its scroll bars, and not to the row."""
    headings_are_cells = VersionFact(False, capture(True))
    """Seen in Contacts. For other apps it is a guess."""

    # Contacts

    contacts_have_an_index = VersionFact(False, capture(True))
    """A `Section index` takes the place of the vertical scroll bar, and an empty Cell ends the list."""
    contacts_have_lists = VersionFact(False, guess(True))
    """The list has a back button, which was captured. The page that it leads to was not."""
    card_has_identifiers = VersionFact(False, capture(True))
    """The card is a ScrollView of Buttons, under the company in capitals and then the name."""
    editor_adds_fields = VersionFact(False, capture(True))
    """A number or an address has no field until `add phone` or `add email` is tapped. The field is named by kind."""
    editor_cancel_label = VersionFact("Cancel", capture("close"), ios18=guess("Cancel"))
    delete_contact_is_visible = VersionFact(True, report(True), ios27=report(False))
    """Whether the tree calls the button that confirms a deletion visible."""

    # Reminders

    reminder_ticks = VersionFact(
        ("Incomplete", "Completed"), capture(("circle", "circle.inset.filled")), ios27=report(("Circle", "Circle"))
    )
    """The label of the tick, before and after it is tapped. For iOS 27, only the first is reported."""
    hides_completed = VersionFact(False, capture(True))
    """A ticked reminder leaves the list, until `More` and `Show Completed` bring it back."""
    reminders_have_lists = VersionFact(False, capture(True))
    """The first page is a list of lists. Lists and reminders have identifiers."""
    reminders_have_notes = VersionFact(False, capture(True))
    """A row may hold a `Notes` field, which has a vertical scroll bar of its own."""

    # Safari

    nested_web_views = VersionFact(False, capture(True))
    """A page is three WebViews, with the scroll bars in the middle one, and its heading is an Other."""
    address_identifier = VersionFact("URL", capture("TabBarItemTitle"))
    """While the address is not being edited."""
    address_in_capsule = VersionFact(False, capture(True), ios18=guess(False))
    """The address is as wide as its text, between `Page Menu` and `refresh`, and there is `More` but no `Tabs`."""
    owner_has_tabs = VersionFact(False, guess(True))

    # Clock

    alarm_confirm = VersionFact("Save", guess("Save"), ios18=report("Save"), ios27=report("Done"))
    """The button that saves an alarm."""
    clock_delete = VersionFact("Delete", guess("Delete"), ios27=report("trash"))
    """The button behind a swiped row. A British phone says `bin`. For cities it is a guess."""
    alarm_label_field = VersionFact("Label", guess(""), ios18=report(""))
    """The label of the field for an alarm's name. Without one, the field is known only by its value, `Alarm`."""
    alarm_switch_rise = VersionFact(0, report(16))
    """How many points above the middle of its row an alarm's switch sits. The number is a guess."""
    wheels_take = VersionFact(WheelInput.NUMBER, report(WheelInput.WHOLE_VALUE), ios18=report(WheelInput.NOTHING))

    # Settings

    older_settings_rows = VersionFact(False, capture(False), ios18=guess(True))
    """A row's cell has its label and value, and holds one plain switch. The captures of this are older than iOS 18."""
    power_mode_page = VersionFact(True, report(True), ios18=guess(False))
    """Low Power Mode has a page of its own under Battery."""
    appearance_page = VersionFact(False, report(False), ios27=report(True))
    """Light and Dark have a row on the first page, and a sample time in their labels."""
    appearance_identifier = VersionFact("", report("DBSDeviceAppearanceOption"))
    """What comes before Light or Dark in the names of their buttons."""
    wifi_switch = VersionFact("Wi-Fi", report("Wi\u2011Fi"))
    corrects_typing = VersionFact(True, guess(False))
    """Auto-Correction and Predictive Text are on. WebDriverAgent turns both off when it starts."""

    # Messages

    conversation_separator = VersionFact("", report(", "), ios18=report(". "))
    """What joins sender, text and time in a row's label. Without one, a row reads sender, age and text."""
    conversations_twice = VersionFact(False, report(True))
    """Each row is in the tree twice. That the second is inside the first is a guess."""
    conversation_delete = VersionFact("Delete", report("trash"))
    messages_identifiers = VersionFact(False, report(True))
    """The list, the compose bar and bubbles have identifiers, and a conversation's title is a button."""
    delete_message = VersionFact("Delete Message", report("\u200eDelete Message"))

    # Notes

    notes_by_date = VersionFact(False, guess(True))
    """The list has headings such as Today, and a row gives a time, a day or a date."""

    # Calculator

    calculator_keys = VersionFact(False, capture(True))
    """Its keys have the type Key, and its display is two scroll views with U+200E before each part."""
