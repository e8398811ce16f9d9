"""The routes that type, press buttons, answer alerts, and open or close apps."""

import re
from contextlib import suppress
from typing import Any, cast

from phoneshell_pipeline.agents.external.wda_proxy import reads
from phoneshell_pipeline.agents.external.wda_proxy.messages import (
    WdaFailure,
    WdaRequest,
    invalid,
    number_in,
    press_seconds,
)
from phoneshell_pipeline.agents.external.wda_proxy.proxy import FOCUSED, Proxy, action, route
from phoneshell_pipeline.agents.external.wda_proxy.touches import element_of, reach
from phoneshell_pipeline.agents.tools import OpenApp, OpenUrl
from phoneshell_pipeline.device import ActionFailed, verbs
from phoneshell_pipeline.device.apps import SPRINGBOARD, SYSTEM_APPS
from phoneshell_pipeline.device.driver import Refused
from phoneshell_pipeline.device.phone import NotInstalled
from phoneshell_pipeline.device.targets import aim, on_keyboard
from phoneshell_pipeline.evidence import Effect
from phoneshell_pipeline.screen import fold

_BUTTONS = {"home": "home", "volumeup": "volume_up", "volumedown": "volume_down"}
_CONSUMER_PAGE = 12  # of the USB standard's table of keys
_HARDWARE_KEYS = {0x40: "home", 0xE9: "volume_up", 0xEA: "volume_down"}
_KEY_SECONDS = 0.05
_BUNDLE_ID = re.compile(r"[\w-]+(\.[\w-]+)+", re.ASCII)
_RUNNER = re.compile(r"xctrunner|WebDriverAgent", re.IGNORECASE)
_LONGEST_NAME, _LONGEST_URL = 200, 2000
_MOST_WHEEL_TAPS = 25


@route("POST /session")
def create_session(proxy: Proxy, request: WdaRequest) -> object:
    """Give the program a session id, while the phone keeps our session. If it names an app, restart that app."""
    wanted = _capabilities(request.body)
    if app := wanted.get("bundleId"):

        def start() -> None:
            if wanted.get("forceAppLaunch", True):
                proxy.phone.terminate(_allowed(proxy, app))
            _launch(proxy, app)

        try:
            proxy.steps.act("open_app", request, start)
        except WdaFailure as failure:
            raise WdaFailure("session not created", str(failure)) from None
    request.session = proxy.new_session()
    return reads.session(proxy, request)


def _capabilities(body: dict[str, Any]) -> dict[str, Any]:
    given = body["capabilities"] if isinstance(body.get("capabilities"), dict) else {}
    first = given["firstMatch"][:1] if isinstance(given.get("firstMatch"), list) else []
    parts = [part for part in (*first, given.get("alwaysMatch")) if isinstance(part, dict)]
    return {key.rpartition(":")[2]: value for part in parts for key, value in part.items()}


def _allowed(proxy: Proxy, app: object) -> str:
    if not (isinstance(app, str) and len(app) <= _LONGEST_NAME and _BUNDLE_ID.fullmatch(app)):
        raise invalid('"bundleId" must be a bundle id, such as com.apple.Preferences')
    if _RUNNER.search(app):
        raise invalid("WebDriverAgent's own app may not be opened or closed")
    proxy.steps.require_allowed(OpenApp(name=app))
    return app


def _launch(proxy: Proxy, app: object) -> None:
    try:
        proxy.phone.launch(_allowed(proxy, app))
    except NotInstalled as failure:
        raise invalid(str(failure)) from None


@action("open_app", "POST /wda/apps/(launch|activate|launchUnattached)")
def launch(proxy: Proxy, request: WdaRequest) -> None:
    _launch(proxy, request.body.get("bundleId"))


@action("close_app", "POST /wda/apps/terminate")
def terminate(proxy: Proxy, request: WdaRequest) -> object:
    app = _allowed(proxy, request.body.get("bundleId"))
    if was_running := proxy.phone.run_state(app) in ("foreground", "background"):
        proxy.phone.terminate(app)
    return was_running


@action("open_url", "POST /url")
def open_url(proxy: Proxy, request: WdaRequest) -> None:
    if len(url := request.text("url")) > _LONGEST_URL:
        raise invalid(f"a link may have {_LONGEST_URL} characters")
    proxy.steps.require_allowed(OpenUrl(url=url))
    try:
        proxy.steps.send(lambda driver: driver.open_url(url))
    except Refused as refusal:
        raise WdaFailure("unknown error", f"the phone would not open {url} ({refusal.detail})") from None


@action("home", "POST /wda/homescreen", "GET /wda/healthcheck")
def home(proxy: Proxy, request: WdaRequest) -> None:
    """Some phones accept Home and do nothing. `Phone.home` handles that, but is slow because it reads a whole tree."""
    if proxy.steps.app not in SYSTEM_APPS:
        with suppress(Refused, ActionFailed):
            if not proxy.phone.send(lambda driver: driver.home()) and proxy.phone.foreground() == SPRINGBOARD:
                return
    proxy.phone.home()


@action("lock", "POST /wda/lock")
def lock(proxy: Proxy, request: WdaRequest) -> None:
    proxy.phone.lock()


@action("press", "POST /wda/pressButton")
def press_button(proxy: Proxy, request: WdaRequest) -> object:
    return _press(proxy, request, _BUTTONS.get(request.text("name").lower().replace("_", "")))


@action("press", "POST /wda/performIoHidEvent")
def press_hardware_key(proxy: Proxy, request: WdaRequest) -> object:
    page, usage = number_in(request.body, "page"), int(number_in(request.body, "usage"))
    request.body["duration"] = press_seconds(number_in(request.body, "duration", _KEY_SECONDS))
    return _press(proxy, request, _HARDWARE_KEYS.get(usage) if page == _CONSUMER_PAGE else None)


def _press(proxy: Proxy, request: WdaRequest, button: str | None) -> object:
    if not button:
        return proxy.pass_on(request)
    proxy.steps.send(lambda driver: driver.press(button))
    return None


@action("type", "POST /wda/keys", "POST /alert/text", f"POST /element/{FOCUSED}/value")
def keys(proxy: Proxy, request: WdaRequest) -> None:
    if text := request.keys:
        proxy.steps.send(lambda driver: driver.keys(text))


@action("clear", f"POST /element/{FOCUSED}/clear")
def clear_focused(proxy: Proxy, request: WdaRequest) -> None:
    proxy.steps.send(lambda driver: driver.clear_field())


@action("clear", "POST /element/{element}/clear")
def clear(proxy: Proxy, request: WdaRequest) -> None:
    if not (element := element_of(proxy, request)).is_field:
        raise ActionFailed(f"{element} holds no text to clear")
    if element.entered:
        verbs.type_text(proxy.phone, "", reach(proxy, request), submit=False, clear=True)


@action("type", "POST /element/{element}/value")
def set_value(proxy: Proxy, request: WdaRequest) -> None:
    text, (element, point) = request.keys, reach(proxy, request)
    if element.type not in ("PickerWheel", "Slider"):
        verbs.type_text(proxy.phone, text, (element, point), submit=False, clear=False)
        return
    if not (handle := proxy.phone.ask(lambda driver: driver.handle_of(element))):
        raise WdaFailure("stale element reference", "the phone cannot find that element")
    is_slider = element.type == "Slider"
    proxy.steps.note(target=element.text, target_type=element.type, x=point[0], y=point[1], sideways=is_slider)
    if is_slider:  # as when a finger moves it
        proxy.steps.note(effect=Effect.TAP)
    try:
        proxy.steps.send(lambda driver: driver.set_value(handle, text))
    except Refused as refusal:  # a value that the control does not have is no fault of the rig
        raise WdaFailure("unknown error", f"the phone would not set that value ({refusal.detail})") from None


@action("turn_wheel", "POST /wda/pickerwheel/{element}/select")
def turn_wheel(proxy: Proxy, request: WdaRequest) -> None:
    """Tap beside the middle of a wheel: once, or until it shows `value`."""
    wheel, wanted = element_of(proxy, request), request.body.get("value")
    way, offset = {"next": 1, "previous": -1}.get(request.text("order").lower()), number_in(request.body, "offset", 0.2)
    if wheel.type != "PickerWheel" or not way or not 0 < offset <= 0.5:
        raise invalid('it needs a picker wheel, the "order" next or previous, and an "offset" of up to 0.5')
    (x, y), taps = wheel.rect.centre, min(int(number_in(request.body, "maxAttempts", 25)), _MOST_WHEEL_TAPS)
    for _ in range(1 if wanted is None else taps):
        if (shown := element_of(proxy, request).value) == wanted:
            return
        proxy.phone.tap((x, y + way * offset * (wheel.rect.height - 1)))
        if element_of(proxy, request).value == shown:
            raise ActionFailed(f'the wheel does not turn past "{shown}"')
    if wanted not in (None, element_of(proxy, request).value):
        raise ActionFailed(f'the wheel did not reach "{wanted}"')


@route("POST /wda/keyboard/dismiss")
def hide_keyboard(proxy: Proxy, request: WdaRequest) -> object:
    """An iPhone has no key for this, so WebDriverAgent taps one of those that the request names."""
    if not request.session:  # Open-AutoGLM sends this after all typing, and counts on nothing happening
        raise WdaFailure("unknown command", f"{request.route} needs a session")
    names = request.body.get("keyNames")
    wanted = {fold(str(name)) for name in names} if isinstance(names, list) else set()

    def tap_the_key() -> None:
        if not (screen := proxy.phone.screen()).of_type("Keyboard"):
            return
        for key in screen.of_type("Key", "Button"):
            if wanted & set(map(fold, key.texts)) and on_keyboard(screen, key) and (point := aim(screen, key)):
                proxy.phone.tap(point)
                return
        raise ActionFailed('the keyboard has none of the keys in "keyNames"')

    return proxy.steps.act("hide_keyboard", request, tap_the_key)


@route("POST /alert/(?P<choice>accept|dismiss)")
def answer_alert(proxy: Proxy, request: WdaRequest) -> object:
    """Programs send this in case an alert is showing, so it is a step only if one is."""
    buttons = cast(list[str], reads.alert_buttons(proxy, request))

    def press() -> None:
        # Without a name WebDriverAgent chooses by position, and a sheet's buttons come in the opposite order.
        last = (request.parts["choice"] == "accept") != bool(proxy.phone.screen().of_type("Sheet"))
        label = request.body.get("name") or next(reversed(buttons) if last else iter(buttons), "")
        if label not in buttons:
            raise ActionFailed(f'the alert has no "{label}" button, only {", ".join(buttons)}')
        proxy.steps.send(lambda driver: driver.answer_alert(label))

    return proxy.steps.act("alert", request, press)
