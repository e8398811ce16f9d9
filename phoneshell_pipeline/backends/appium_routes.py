"""The Appium request for each WebDriverAgent route. Appium serves no route under `/wda`, but has a command for each."""

from typing import Any, NamedTuple
from urllib.parse import parse_qsl


class Command(NamedTuple):
    name: str
    """Its name in error messages."""
    method: str
    path: str
    """Relative to the session's URL."""
    body: dict[str, Any] | None


# These take the same arguments as the route does.
_SCRIPTS = {
    "/wda/device/info": "deviceInfo",
    "/wda/screen": "deviceScreenInfo",
    "/wda/batteryInfo": "batteryInfo",
    "/wda/activeAppInfo": "activeAppInfo",
    "/wda/locked": "isLocked",
    "/wda/lock": "lock",
    "/wda/unlock": "unlock",
    "/wda/apps/launch": "launchApp",
    "/wda/apps/terminate": "terminateApp",
    "/wda/apps/state": "queryAppState",
    "/wda/tap": "tap",
    "/wda/doubleTap": "doubleTap",
    "/wda/touchAndHold": "touchAndHold",
    "/wda/dragfromtoforduration": "dragFromToForDuration",
    "/wda/swipe": "swipe",
    "/wda/pressButton": "pressButton",
}


def command_for(method: str, target: str, body: dict[str, Any] | None) -> Command:
    route, _, query = target.partition("?")
    given = body or {}
    match route:
        case _ if route in _SCRIPTS:
            return _script(_SCRIPTS[route], **given)
        case "/source":
            asked = dict(parse_qsl(query))
            return _script("source", format=asked.get("format"), excludedAttributes=asked.get("excluded_attributes"))
        case "/wda/homescreen":
            return _script("backgroundApp", seconds=-1)
        case "/wda/performIoHidEvent":
            key = {"page": given.get("page"), "usage": given.get("usage")}
            return _script("performIoHidEvent", **key, durationSeconds=given.get("duration"))
        case "/wda/alert/buttons":
            return _script("alert", action="getButtons")
        case "/alert/accept":
            return _script("alert", action="accept", buttonLabel=given.get("name"))
        case "/wda/keys":  # `mobile: keys` is for hardware keyboards
            route = "/keys"
        case _ if route.startswith("/element/") and route.endswith("/value") and route.count("/") == 3:
            body = {
                "text": "".join(map(str, typed))
                if isinstance(typed := given.get("text", given.get("value")), list)
                else typed
            }
    return Command(f"{method} {route}", method, route, body)


def _script(script: str, /, **arguments: Any) -> Command:
    name, arguments = f"mobile: {script}", {key: value for key, value in arguments.items() if value is not None}
    return Command(name, "POST", "/execute/sync", {"script": name, "args": [arguments]})
