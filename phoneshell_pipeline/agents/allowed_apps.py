"""Keeping an agent inside the apps that a device file allows."""

from contextlib import suppress

from phoneshell_pipeline.agents.tools import OpenApp, OpenUrl, Tool
from phoneshell_pipeline.device import ActionFailed, Device, Phone
from phoneshell_pipeline.device.apps import NAMES, SPRINGBOARD, SYSTEM_APPS, bundle_id
from phoneshell_pipeline.errors import FaultReason, RigFault

_OPENS = {
    "http": "Safari", "https": "Safari", "sms": "Messages", "imessage": "Messages", "mailto": "Mail", "tel": "Phone",
    "facetime": "FaceTime", "prefs": "Settings", "app-prefs": "Settings", "maps": "Maps", "calshow": "Calendar",
    "shortcuts": "Shortcuts", "mobilenotes": "Notes", "x-apple-reminderkit": "Reminders", "clock-alarm": "Clock",
}  # fmt: skip


def allows(device: Device, app: str) -> bool:
    """Whether an agent may enter the app with this bundle id."""
    if device.allowed_apps is None:
        return True
    allowed = (*SYSTEM_APPS, *(bundle_id(name, device.apps) or name for name in device.allowed_apps))
    return app.lower() in map(str.lower, allowed)


class AppAllowList:
    def __init__(self, phone: Phone) -> None:
        self._phone, self._device = phone, phone.device

    def check_tool(self, tool: Tool, last_app: str) -> None:
        """Refuse to open an app that is not allowed. A link of an unknown kind is refused, since opening it may act."""
        if self._device.allowed_apps is None:
            return
        if isinstance(tool, OpenApp) and not allows(self._device, bundle_id(tool.name, self._device.apps) or ""):
            raise ActionFailed(self._refusal(f"open {tool.name}"))
        if isinstance(tool, OpenUrl):
            scheme, colon, rest = tool.url.lower().partition(":")
            is_bare_address = not colon or "." in scheme or (rest[:1].isdigit() and scheme == "localhost")
            if not allows(self._device, NAMES.get("Safari" if is_bare_address else _OPENS.get(scheme, ""), "")):
                raise ActionFailed(self._refusal("open that link"))
        if refusal := self.leave_app(last_app):  # an app may have come up while the agent thought
            raise ActionFailed(refusal)

    def leave_app(self, last_app: str) -> str:
        """Leave the app in front if it is not allowed, as after a tap on its icon. Returns the refusal, if any."""
        if self._device.allowed_apps is None:
            return ""
        self._phone.screen()  # let a launch finish
        if allows(self._device, app := self._phone.foreground()):
            return ""
        with suppress(ActionFailed):
            self._phone.launch(last_app if allows(self._device, last_app) else SPRINGBOARD)
        if not allows(self._device, self._phone.foreground()):
            raise RigFault(FaultReason.DEAD_INPUT, f"{app} is not in allowed_apps, and the phone would not leave it")
        return self._refusal(f"enter {app}")

    def _refusal(self, what: str) -> str:
        allowed = ", ".join(self._device.allowed_apps or ()) or "the home screen"
        return f"you may not {what}; this phone allows only {allowed}"
