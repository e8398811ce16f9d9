"""App names and bundle ids."""

from collections.abc import Mapping

from phoneshell_pipeline.screen import fold

SPRINGBOARD = "com.apple.springboard"
SETTINGS = "com.apple.Preferences"

_APPLE = {
    "App Store": "AppStore", "Books": "iBooks", "Calculator": "calculator", "Calendar": "mobilecal",
    "Camera": "camera", "Clock": "mobiletimer", "Compass": "compass", "Contacts": "MobileAddressBook",
    "FaceTime": "facetime", "Files": "DocumentsApp", "Health": "Health", "Home Screen": "springboard",
    "Mail": "mobilemail", "Maps": "Maps", "Measure": "measure", "Messages": "MobileSMS", "Music": "Music",
    "Notes": "mobilenotes", "Phone": "mobilephone", "Photos": "mobileslideshow", "Podcasts": "podcasts",
    "Reminders": "reminders", "Safari": "mobilesafari", "Settings": "Preferences", "Shortcuts": "shortcuts",
    "Stocks": "stocks", "Voice Memos": "VoiceMemos", "Wallet": "Passbook", "Weather": "weather",
}  # fmt: skip
NAMES = {name: f"com.apple.{app}" for name, app in _APPLE.items()}


def bundle_id(name: str, more: Mapping[str, str] | None = None) -> str | None:
    """The bundle id for a display name, if it is known. A name with a dot and no space is taken to be one already."""
    known = {fold(key): app for key, app in {**NAMES, **(more or {})}.items()}
    return known.get(fold(name)) or (name if "." in name and " " not in name else None)
