"""The routes that send the phone no action, and so cost no turn."""

import base64
import io

import orjson
from PIL import Image

from phoneshell_pipeline.agents.external.wda_proxy import elements, trees
from phoneshell_pipeline.agents.external.wda_proxy.messages import WdaFailure, WdaRequest, invalid
from phoneshell_pipeline.agents.external.wda_proxy.proxy import FOCUSED, Proxy, route
from phoneshell_pipeline.errors import FaultReason, RigFault

_RUN_STATES = {"not running": 1, "background": 3, "foreground": 4}
_UNPLUGGED, _CHARGING = 1, 2
_PROPERTIES = {"name": "type", "displayed": "visible"}
NO_ALERT = "no such alert", "no alert is showing"


@route("GET /status", "GET /health")
def status(proxy: Proxy, request: WdaRequest) -> object:
    return {
        "ready": True,
        "state": "success",
        "message": "WebDriverAgent is ready to accept commands",
        "device": "iphone",
        "os": {"name": "iOS", "version": proxy.info.ios_version, "sdkVersion": proxy.info.ios_version},
        "ios": {"ip": None},  # the phone's own address would let the program bypass the proxy
        "build": {"version": proxy.info.wda_version, "productBundleIdentifier": "com.facebook.WebDriverAgentRunner"},
    }


@route("GET /")
def session(proxy: Proxy, request: WdaRequest) -> object:
    capabilities = {"device": "iphone", "sdkVersion": proxy.info.ios_version}
    return {"sessionId": request.session or next(reversed(proxy.sessions), None), "capabilities": capabilities}


@route("DELETE /")
def end_session(proxy: Proxy, request: WdaRequest) -> None:
    """Leave the session's app open. WebDriverAgent would close it, and the screen to be graded would be lost."""
    if request.session:
        proxy.sessions.remove(request.session)


@route("GET /appium/settings", "POST /appium/settings")
def settings(proxy: Proxy, request: WdaRequest) -> object:
    if isinstance(wanted := request.body.get("settings"), dict):
        proxy.settings |= wanted
    return proxy.settings


@route("POST /timeouts", "DELETE /actions", "POST /wda/unlock")
def nothing_to_do(proxy: Proxy, request: WdaRequest) -> None:
    """No finger stays down between requests, and an attempt ends when the phone locks."""


@route("GET /screenshot")
def screenshot(proxy: Proxy, request: WdaRequest) -> object:
    png = proxy.steps.screenshot()
    try:
        image = Image.open(io.BytesIO(png))
        if (ratio := proxy.scale / proxy.info.scale) != 1:
            size, resized = (round(image.width * ratio), round(image.height * ratio)), io.BytesIO()
            image.convert("RGB").resize(size, Image.Resampling.BILINEAR).save(resized, "PNG", compress_level=1)
            png = resized.getvalue()
    except OSError:
        raise RigFault(FaultReason.UNREADABLE_SCREEN, "the phone's screenshot is not an image") from None
    return base64.b64encode(png).decode()


@route("GET /source")
def source(proxy: Proxy, request: WdaRequest) -> object:
    if (form := request.query.get("format", "xml").lower()) not in ("xml", "json"):
        raise invalid(f'the format of a source must be xml or json, not "{form}"')
    visibility = "visible" not in request.query.get("excluded_attributes", "").split(",")
    screen = proxy.steps.tree(visibility, xml=form == "xml")
    if form == "xml":
        return trees.as_xml(screen)
    return orjson.Fragment(screen.source) if screen.source.startswith("{") else trees.as_json(screen)


@route("GET /window/size")
def window_size(proxy: Proxy, request: WdaRequest) -> object:
    bounds = proxy.steps.latest.bounds
    return {"width": round(bounds.width), "height": round(bounds.height)}


@route("GET /window/rect")
def window_rect(proxy: Proxy, request: WdaRequest) -> object:
    return trees.rect_of(proxy.steps.latest.elements[0])


@route("GET /wda/screen")
def screen(proxy: Proxy, request: WdaRequest) -> object:
    status_bar = {"width": round(proxy.steps.latest.bounds.width), "height": round(proxy.info.status_bar_height)}
    scale = int(proxy.scale) if proxy.scale % 1 == 0 else proxy.scale
    return {"scale": scale, "screenSize": window_size(proxy, request), "statusBarSize": status_bar}


@route("GET /orientation")
def orientation(proxy: Proxy, request: WdaRequest) -> object:
    return "PORTRAIT" if proxy.phone.ask(lambda driver: driver.is_upright()) else "LANDSCAPE"


@route("POST /orientation")
def keep_orientation(proxy: Proxy, request: WdaRequest) -> None:
    if request.text("orientation").upper() != orientation(proxy, request):
        raise WdaFailure("unsupported operation", "the screen may not be turned, since nothing would turn it back")


@route("GET /wda/locked")
def locked(proxy: Proxy, request: WdaRequest) -> object:
    if proxy.phone.locked():  # the attempt would be over if the program had locked it
        raise RigFault(FaultReason.SCREEN_LOCKED, "the phone is locked")
    return False


@route("GET /wda/activeAppInfo")
def active_app(proxy: Proxy, request: WdaRequest) -> object:
    return {"bundleId": proxy.phone.foreground(), "name": "", "pid": 0, "processArguments": {"args": [], "env": {}}}


@route("GET /wda/apps/list")
def active_apps(proxy: Proxy, request: WdaRequest) -> object:
    return [{"bundleId": proxy.phone.foreground(), "pid": 0}]


@route("POST /wda/apps/state")
def app_state(proxy: Proxy, request: WdaRequest) -> object:
    return _RUN_STATES.get(proxy.phone.run_state(request.text("bundleId")), 0)


@route("GET /wda/device/info")
def device_info(proxy: Proxy, request: WdaRequest) -> object:
    info = proxy.info
    return {
        "currentLocale": info.locale,
        "timeZone": info.time_zone,
        "name": info.name,
        "model": "iPhone",
        "uuid": info.identity,
        "userInterfaceIdiom": 0,
        "isSimulator": info.simulated,
        "thermalState": info.thermal_state,
    }


@route("GET /wda/batteryInfo")
def battery(proxy: Proxy, request: WdaRequest) -> object:
    level, unplugged = proxy.phone.ask(lambda driver: driver.battery())
    return {"level": -1 if level is None else level, "state": _UNPLUGGED if unplugged else _CHARGING}


@route("GET /alert/text")
def alert_text(proxy: Proxy, request: WdaRequest) -> object:
    if not (text := proxy.phone.alert()):
        if not proxy.steps.latest.of_type("Sheet"):  # an action sheet often has no text
            raise WdaFailure(*NO_ALERT)
        alert_buttons(proxy, request)
    return text


@route("GET /wda/alert/buttons")
def alert_buttons(proxy: Proxy, request: WdaRequest) -> object:
    if (buttons := proxy.phone.ask(lambda driver: driver.alert_buttons())) is None:
        raise WdaFailure(*NO_ALERT)
    return buttons


@route("POST /element", "POST /elements", "POST /element/{element}/elements?")
def find(proxy: Proxy, request: WdaRequest) -> object:
    using, value = request.text("using"), request.text("value")
    tree = proxy.steps.tree(visibility="visible" in value.lower())
    root = proxy.element(tree, request.parts["element"]) if request.parts else tree.elements[0]
    found = elements.find(tree, root, using, value)
    if request.path.endswith("/elements"):
        return list(map(_reference, proxy.handles.name(tree, found)))
    if not found:
        raise WdaFailure("no such element", f"no element has the {using} {value!r}")
    return _reference(proxy.handles.name(tree, found[:1])[0])


@route("GET /element/active")
def focused(proxy: Proxy, request: WdaRequest) -> object:
    if proxy.phone.ask(lambda driver: driver.focused_text()) is None:
        raise WdaFailure("no such element", "no field has the keyboard")
    return _reference(FOCUSED)


def _reference(handle: str) -> dict[str, str]:
    return {"ELEMENT": handle, elements.W3C_KEY: handle}


@route("GET /element/{element}/(?P<property>rect|text|name|enabled|displayed|selected)")
@route("GET /element/{element}/attribute/{attribute}")
def attribute(proxy: Proxy, request: WdaRequest) -> object:
    asked = request.parts.get("property", "")
    name = _PROPERTIES.get(asked, asked) or trees.plain_name(request.parts["attribute"])
    tree = proxy.steps.tree(visibility=True) if name == "visible" else proxy.steps.recent_tree()
    element = proxy.element(tree, request.parts["element"])
    known = trees.attributes_of(element) | {"rect": trees.rect_of(element), "text": element.value or element.label}
    return known[name] if name in known else proxy.pass_on_read(request)


route(
    "GET /wda/accessibleSource",
    "GET /wda/element/{element}/(accessible|accessibilityContainer)",
    "GET /element/{element}/screenshot",
    "GET /wda/(device/location|simulatedLocation)",
    "POST /wda/getPasteboard",
)(Proxy.pass_on_read)
