"""Sessions, reads, the lock, apps and alerts."""

import zlib
from typing import Any
from urllib.parse import urlsplit

import orjson

from phoneshell_pipeline.simulator import paint, source
from phoneshell_pipeline.simulator.apps.safari import SafariApp
from phoneshell_pipeline.simulator.costs import SECONDS, read_factor
from phoneshell_pipeline.simulator.node import HEIGHT, SCALE, WIDTH
from phoneshell_pipeline.simulator.overlays import BATTERY_PERCENT, Dialog
from phoneshell_pipeline.simulator.phone import Session, SimulatedPhone
from phoneshell_pipeline.simulator.routing import Request, WdaError, route
from phoneshell_pipeline.simulator.spec import FaultKind

RESET_BY_A_SESSION = {
    "snapshotMaxDepth": 50,
    "waitForIdleTimeout": 10,
    "animationCoolOffTimeout": 2,
    "maxTypingFrequency": 60,
    "screenshotQuality": 3,
    "accessibilityDeadline": 0,
}
DEFAULT_SETTINGS = RESET_BY_A_SESSION | {"respectSystemAlerts": False, "activeAppDetectionPoint": "80.4,80.4"}
_SPOILERS = {
    FaultKind.TRUNCATED_TREE: source.truncated,
    FaultKind.BROKEN_RECTS: source.with_broken_rects,
    FaultKind.FAILED_CAPTURE: source.failed,
}


@route("GET /status", "trivial", "free", queued=False)
def status(request: Request) -> object:
    version = request.phone.spec.profile.version
    return {
        "ready": True,
        "state": "success",
        "message": "WebDriverAgent is ready to accept commands",
        "device": "iphone",
        "os": {"name": "iOS", "version": version, "sdkVersion": version, "testmanagerdVersion": 65535},
        "ios": {"ip": None},
        "build": {
            "time": "Oct  1 2026 09:41:00",
            "productBundleIdentifier": "com.facebook.WebDriverAgentRunner",
            "version": "16.12.7",
        },
    }


@route("POST /session", "session", "free")
def create_session(request: Request) -> object:
    phone = request.phone
    delete_session(request)  # even a refused create ends the live session
    capabilities = request.body.get("capabilities")
    if not isinstance(capabilities, dict):
        raise WdaError("session not created", "'capabilities' is mandatory to create a new session")
    wanted, session = capabilities.get("alwaysMatch", {}), Session()
    if app := wanted.get("bundleId"):
        if wanted.get("forceAppLaunch", True):
            phone.terminate(app)
        if not phone.launch(app):
            raise WdaError("session not created", f"Cannot launch {app}")
        session.app_to_terminate = app if wanted.get("shouldTerminateApp", True) else None
    request.settings.update(RESET_BY_A_SESSION)
    phone.session = session
    return {"sessionId": session.id, "capabilities": {"device": "iphone", "sdkVersion": phone.spec.profile.version}}


@route("DELETE ", "trivial", queued=False)
def delete_session(request: Request) -> None:
    session, request.phone.session = request.phone.session, None
    if session and session.app_to_terminate:
        request.phone.terminate(session.app_to_terminate)


@route("GET /appium/settings", "trivial")
@route("POST /appium/settings", "trivial")
def settings(request: Request) -> object:
    for key, value in request.body.get("settings", {}).items():
        if key == "activeAppDetectionPoint":
            x, y = map(float, value.split(","))
            request.phone.detection_point, request.settings[key] = (x, y), value
        elif key in request.settings:
            if not isinstance(value, int | float):
                raise WdaError("unknown error", f"'{key}' must be a number or a boolean")
            request.settings[key] = value
    return request.settings


def _excluded(request: Request) -> frozenset[str]:
    return frozenset(request.query.get("excluded_attributes", "").split(","))


def _source_price(request: Request) -> float:
    slow = {"visible", "accessible"}
    if request.query.get("format") == "json":
        slow.add("nativeAccessibilityElement")  # repeats the query behind `accessible`
    usual, phone = SECONDS["source without visibility" if slow <= _excluded(request) else "source"], request.phone
    if not phone.spec.profile.read_cost_varies:
        return usual
    with phone.guard:
        # A phone walks the whole list, however few of its rows reach the tree.
        rows = len(phone.active_app.view.describe().rows)
        return usual * read_factor(rows, any(n.identifier == "ControlCenterView" for n in phone.display().tree.walk()))


def _pid(bundle_id: str) -> int:
    return 1000 + zlib.crc32(bundle_id.encode()) % 9000


def _fail_if_reads_do(phone: SimulatedPhone) -> None:
    if phone.faults.active(FaultKind.FAILED_READS):
        raise WdaError("stale element reference", "The application is not present in the current view anymore")


@route("GET /source", _source_price, "both")
def page_source(request: Request) -> object:
    phone, form = request.phone, request.query.get("format", "xml").lower()
    if form not in ("xml", "json", "description"):
        raise WdaError("invalid argument", f"Unknown source format '{form}'")
    _fail_if_reads_do(phone)
    display, excluded, depth = phone.display(), _excluded(request), request.settings["snapshotMaxDepth"]
    if (key := (form, excluded, depth)) not in display.sources:
        tree, app = display.tree, phone.active_id
        limit = phone.spec.profile.value_bytes
        if limit and any(len(node.value.encode()) > limit for node in tree.walk() if node.value):
            tree = source.with_cut_values(tree, limit)
        for kind, spoil in _SPOILERS.items():
            if phone.faults.active(kind):
                tree = spoil(tree)
        value: Any
        if form == "json":
            value = source.as_json(tree, excluded, depth)
        elif form == "xml":
            value = source.as_xml(tree, excluded, depth, processId=_pid(app), bundleId=app)
        else:
            value = source.as_description(tree)
        written = orjson.dumps(value)
        overflows = phone.spec.profile.infinite_boxes_overflow
        display.sources[key] = orjson.Fragment(source.overflowing(written) if overflows else written)
    return display.sources[key]


@route("GET /screenshot", "screenshot", "both", queued=False)
def screenshot(request: Request) -> object:
    display = request.phone.display()
    return paint.screenshot(display.marks(), display.dark)


@route("GET /wda/activeAppInfo", "read", "both")
def active_app(request: Request) -> object:
    _fail_if_reads_do(request.phone)
    app = "local.pid.0" if request.phone.faults.active(FaultKind.NAMELESS_APP) else request.phone.active_id
    return {"pid": _pid(app), "bundleId": app, "name": "", "processArguments": {"args": [], "env": {}}}


@route("GET /window/size", "read", "both")
def window_size(request: Request) -> object:
    return {"width": WIDTH, "height": HEIGHT}


@route("GET /orientation", "read", "both")
def orientation(request: Request) -> object:
    return "PORTRAIT"


@route("GET /wda/screen", "read", "both")
def screen(request: Request) -> object:
    sizes = {"screenSize": window_size(request), "statusBarSize": {"width": WIDTH, "height": 54}}
    # Appium may withhold the device's own facts, and this phone must never pass for a real one.
    return {"scale": SCALE, **sizes, "builtInPhone": request.phone.name}


@route("GET /wda/device/info", "trivial", "both")
def device_info(request: Request) -> object:
    phone = request.phone
    return {
        "currentLocale": {"en": "en_US", "de": "de_DE"}[phone.spec.language],
        "timeZone": "America/Los_Angeles",
        "name": phone.name,
        "model": "iPhone",
        "uuid": phone.uuid,
        "userInterfaceIdiom": 0,
        "userInterfaceStyle": "dark" if phone.data.settings.dark_mode else "light",
        "isSimulator": True,
        "thermalState": 0,
    }


@route("GET /wda/batteryInfo", "trivial")
def battery(request: Request) -> object:
    return {"level": BATTERY_PERCENT / 100, "state": 2}


@route("GET /wda/locked", "trivial", "both")
def locked(request: Request) -> object:
    return request.phone.locked and not request.phone.lock_unnoticed


@route("POST /wda/lock", "lock", "both", action=True)
def lock(request: Request) -> None:
    request.phone.lock()


@route("POST /wda/unlock", "lock", "both", action=True)
def unlock(request: Request) -> None:
    if not (request.phone.lock_unnoticed or request.phone.unlock()):
        raise WdaError("unknown error", "Timed out while waiting until the screen gets unlocked")


@route("GET /wda/healthcheck", "button", "free", action=True)
@route("POST /wda/homescreen", "button", "free", action=True)
def home(request: Request) -> None:
    request.phone.activate_springboard()


def _launch(phone: SimulatedPhone, bundle_id: str, error: str) -> None:
    if phone.faults.take(FaultKind.REFUSED_LAUNCH):
        raise WdaError(error, f"The system refused to open {bundle_id}: the request was denied as busy")
    if not phone.launch(bundle_id):
        raise WdaError(error, f"The system refused to open {bundle_id}: the application is not installed")


@route("POST /wda/apps/launch", "launch", action=True)
@route("POST /wda/apps/activate", "launch", action=True)
def launch(request: Request) -> None:
    _launch(request.phone, request.string("bundleId"), "invalid argument")


@route("POST /wda/apps/launchUnattached", "launch", "free", action=True)
def launch_unattached(request: Request) -> None:
    _launch(request.phone, request.string("bundleId"), "unknown error")


@route("POST /wda/apps/terminate", "terminate", action=True)
def terminate(request: Request) -> object:
    return request.phone.terminate(request.string("bundleId"))


@route("POST /wda/apps/state", "read")
def app_state(request: Request) -> object:
    phone, app = request.phone, request.string("bundleId")
    return 4 if app in (phone.active_id, phone.active_app.bundle_id) else 2 if app in phone.running else 1


@route("POST /url", "launch", action=True)
def open_url(request: Request) -> None:
    phone, url = request.phone, request.string("url")
    if urlsplit(url).scheme not in ("http", "https"):
        raise WdaError("unknown error", f"No application can open '{url}'")
    _launch(phone, SafariApp.bundle_id, "unknown error")
    if not phone.locked and isinstance(safari := phone.running[SafariApp.bundle_id], SafariApp):
        safari.open_from_outside(url)


def _alert(request: Request) -> Dialog:
    if not (dialog := request.phone.alert()):
        raise WdaError("no such alert", "An attempt was made to operate on a modal dialog when one was not open")
    return dialog


@route("GET /alert/text", "alert", "both")
def alert_text(request: Request) -> object:
    dialog = _alert(request)
    return "\n".join(filter(None, (dialog.title, dialog.message)))


@route("GET /wda/alert/buttons", "alert")
def alert_buttons(request: Request) -> object:
    return [label for label, _ in _alert(request).buttons]


def _answer(request: Request, accept: bool) -> None:
    dialog = _alert(request)
    labels, name = [label for label, _ in dialog.buttons], request.body.get("name")
    if name is not None and name not in labels:
        raise WdaError("invalid element state", f"Failed to find button with label '{name}' for alert")
    by_position = -1 if accept == (dialog.kind == "Alert") else 0
    request.phone.answer(dialog, by_position if name is None else labels.index(name))


@route("POST /alert/accept", "alert", "both", action=True)
def accept_alert(request: Request) -> None:
    _answer(request, accept=True)


@route("POST /alert/dismiss", "alert", "both", action=True)
def dismiss_alert(request: Request) -> None:
    _answer(request, accept=False)
