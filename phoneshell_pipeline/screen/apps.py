"""Apple's apps and the system's own, and whether a bundle id can be believed."""

from phoneshell_pipeline.screen.screen import Screen

SPRINGBOARD = "com.apple.springboard"
SPOTLIGHT = "com.apple.Spotlight"
SYSTEM_APPS = (SPRINGBOARD, SPOTLIGHT)
"""In front when no app is. Reports differ on which of the two Spotlight belongs to."""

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
_SPRINGBOARD_NAME = " "
_COVER_SHEET = "SBCoverSheetWindow"  # Notification Centre, and the lock screen
_OVERLAYS = (_COVER_SHEET, "SpotlightSearchField", "ControlCenterView", "focus-module", "orientation-lock")
_SWITCHER_CARD = "card:"  # a guess: we have no capture of the app switcher


def is_bundle_id(app: object) -> bool:
    """While an app starts or ends, WebDriverAgent may give null or `local.pid.0`. Old stores hold null as `None`."""
    return isinstance(app, str) and app not in ("", "None") and not app.startswith("local.pid.")


def app_doubt(app: str, screen: Screen) -> str:
    """Why a tree and the bundle id that was read with it cannot both be right; empty if they can."""
    if screen.app:
        owner = screen.app if is_bundle_id(screen.app) else ""
    elif screen.name == _SPRINGBOARD_NAME:
        owner = SPRINGBOARD
    else:  # anyone may call an app Notes, so a name can only contradict an id of Apple's
        owner = NAMES.get(screen.name, "") if app in NAMES.values() else ""
    if not (owner and is_bundle_id(app)) or owner == app or {owner, app} <= set(SYSTEM_APPS):
        return ""
    return f"the phone says that {app} is in front, but the tree is that of {owner}"


def shows_only_a_banner(screen: Screen) -> bool:
    """Whether WebDriverAgent took a notification's banner for the app in front, and so left that app out."""
    if screen.name != _SPRINGBOARD_NAME or not any(e.name == "NotificationShortLookView" for e in screen.shown):
        return False
    return not (screen.of_type("Icon", "Alert") or shows_an_overlay(screen))


def shows_an_overlay(screen: Screen) -> bool:
    """Whether Spotlight, Notification Centre, Control Centre or the app switcher lies over the home screen."""
    return any(e.name in _OVERLAYS or e.name.startswith(_SWITCHER_CARD) for e in screen.shown)


def shows_the_padlock(screen: Screen) -> bool:
    return any(element.name == "proud-lock" for element in screen.shown)
