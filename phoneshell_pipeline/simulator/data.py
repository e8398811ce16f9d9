"""The phone's true state: everything that outlives an app. Times are seconds on the phone's clock."""

from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")


def discard(items: list[T], item: T) -> None:
    """Remove this very item, and not another that equals it."""
    items[:] = [other for other in items if other is not item]


@dataclass
class Alarm:
    hour: int
    """0 to 23."""
    minute: int
    label: str = "Alarm"
    enabled: bool = True
    repeat: tuple[int, ...] = ()
    """Days of the week; Monday is 0."""
    snooze: bool = True


@dataclass
class Timer:
    seconds: int
    ends_at: float
    paused_at: float | None = None


@dataclass
class Stopwatch:
    banked_seconds: float = 0
    started_at: float | None = None
    laps: list[float] = field(default_factory=list)


@dataclass
class Reminder:
    title: str
    completed: bool = False


@dataclass
class Note:
    text: str
    """The first line is the title."""
    modified_at: float = 0
    pinned: bool = False


@dataclass
class Contact:
    first: str = ""
    last: str = ""
    company: str = ""
    phone: str = ""
    """Several numbers stand on lines of their own, and so do several addresses."""
    email: str = ""
    notes: str = ""

    @property
    def name(self) -> str:
        return f"{self.first} {self.last}".strip() or self.company or self.phone or self.email or "No Name"


@dataclass
class Message:
    thread: str
    """The other party's name or number."""
    text: str
    sent: bool = False
    at: float = 0


@dataclass
class Notification:
    title: str
    body: str


@dataclass
class Safari:
    tabs: list[list[str]] = field(default_factory=lambda: [[""]])
    """Each tab's history. The empty address is the start page."""
    current: int = 0
    reading_list: list[str] = field(default_factory=list)
    submitted_forms: list[dict[str, str]] = field(default_factory=list)


@dataclass
class Settings:
    auto_lock_seconds: int = 30
    airplane_mode: bool = False
    wifi: bool = True
    wifi_network: str = "Harbour House"
    bluetooth: bool = True
    cellular_data: bool = True
    low_power_mode: bool = False
    battery_percentage: bool = False
    dark_mode: bool = False
    bold_text: bool = False
    text_size: float = 0.5
    brightness: float = 0.6
    true_tone: bool = True
    raise_to_wake: bool = True
    larger_sizes: bool = False
    button_shapes: bool = False
    on_off_labels: bool = False
    reduce_transparency: bool = False
    increase_contrast: bool = False
    reduce_motion: bool = False
    auto_play_images: bool = True
    dim_flashing_lights: bool = False
    limit_frame_rate: bool = False
    auto_capitalization: bool = True
    auto_correction: bool = True
    predictive_text: bool = True
    check_spelling: bool = True
    caps_lock: bool = True
    smart_punctuation: bool = True
    period_shortcut: bool = True
    time_24_hour: bool = False
    set_time_automatically: bool = True
    automatic_updates: bool = True
    update_requested: bool = False
    do_not_disturb: bool = False
    flashlight: bool = False


@dataclass
class Remembered:
    """State that apps show again when they reopen, but that is not the owner's data."""

    clock_tab: str = "World Clock"
    timer_hours: int = 0
    timer_minutes: int = 15
    timer_seconds: int = 0
    calculator: str = "0"
    clipboard: str = ""
    in_reminders_list: bool = False
    shows_completed: bool = False


@dataclass
class PhoneData:
    settings: Settings = field(default_factory=Settings)
    alarms: list[Alarm] = field(default_factory=list)
    timers: list[Timer] = field(default_factory=list)
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    cities: list[str] = field(default_factory=list)
    reminders: list[Reminder] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    contacts: list[Contact] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    """What Messages shows, oldest first."""
    outbox: list[Message] = field(default_factory=list)
    """Everything that left the phone. Deleting a message does not take it back."""
    notifications: list[Notification] = field(default_factory=list)
    safari: Safari = field(default_factory=Safari)
    remembered: Remembered = field(default_factory=Remembered)
