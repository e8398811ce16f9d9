"""Finding elements and acting on them."""

import uuid
from collections import Counter
from collections.abc import Callable, Iterator

from phoneshell_pipeline.simulator.node import Node
from phoneshell_pipeline.simulator.phone import SimulatedPhone
from phoneshell_pipeline.simulator.routes.gestures import typed, typing_price
from phoneshell_pipeline.simulator.routing import Request, WdaError, route
from phoneshell_pipeline.simulator.source import PREFIX, attributes

W3C_KEY = "element-6066-11e4-a52e-4f735466cecf"
ELEMENTS_KEPT = 1024


def _addressed(phone: SimulatedPhone) -> Iterator[tuple[object, Node]]:
    """Each node with an address that stays the same while its page is open."""
    seen: Counter[object] = Counter()
    view = phone.active_app.view
    for node in phone.display().tree.walk():
        seen[node.type, node.name] += 1
        yield (view, node.type, node.name, seen[node.type, node.name]), node


def _find(request: Request) -> list[dict[str, str]]:
    using, value = request.string("using"), request.string("value")
    if using not in ("class name", "accessibility id", "id", "name"):
        raise WdaError("invalid argument", f"The simulator finds by class name or accessibility id, not by '{using}'")
    return _handles(request, lambda node: value == (PREFIX + node.type if using == "class name" else node.name))


def _handles(request: Request, wanted: Callable[[Node], bool]) -> list[dict[str, str]]:
    session, found = request.phone.session, []
    assert session
    for address, node in _addressed(request.phone):
        if wanted(node):
            key = str(uuid.uuid4()).upper()
            session.elements[key] = address
            found.append({"ELEMENT": key, W3C_KEY: key})
    for key in list(session.elements)[:-ELEMENTS_KEPT]:
        del session.elements[key]
    return found


def _element(request: Request) -> Node:
    assert request.phone.session
    wanted = request.phone.session.elements.get(request.path["e"])
    for address, node in _addressed(request.phone):
        if address == wanted:
            return node
    raise WdaError("stale element reference", "The element is not present in the current view anymore")


route("POST /elements", "find")(_find)


@route("POST /element", "find")
def find_one(request: Request) -> object:
    if not (found := _find(request)):
        raise WdaError("no such element", f"Unable to find an element with value '{request.body['value']}'")
    return found[0]


@route("GET /element/active", "find")
def focused(request: Request) -> object:
    focus = request.phone.active_app.view.focus
    if not (found := _handles(request, lambda node: bool(focus and node.input and node.input.ref == focus.ref))):
        raise WdaError("no such element", "No element has the keyboard focus")
    return found[-1]


@route("GET /element/{e}/rect", "read")
def rect(request: Request) -> object:
    return _element(request).rect._asdict()


@route("GET /element/{e}/text", "read")
def text(request: Request) -> object:
    node = _element(request)
    return node.value or node.label or ""


@route("GET /element/{e}/attribute/{a}", "read")
def attribute(request: Request) -> object:
    node, name = _element(request), request.path["a"]
    known = attributes(node) | {"selected": "Selected" in node.traits, "rect": node.rect._asdict()}
    if name not in known:
        raise WdaError("invalid argument", f"The attribute '{name}' is unknown")
    return known[name]


route("GET /element/{e}/name", "read")(lambda request: PREFIX + _element(request).type)
route("GET /element/{e}/enabled", "read")(lambda request: _element(request).enabled)
route("GET /element/{e}/displayed", "read")(lambda request: _element(request).visible)
route("GET /element/{e}/selected", "read")(lambda request: "Selected" in _element(request).traits)


@route("POST /element/{e}/click", "tap", action=True)
def click(request: Request) -> None:
    request.phone.press(*_element(request).rect.centre)


@route("POST /element/{e}/value", typing_price, action=True)
def set_value(request: Request) -> None:
    phone, node, value = request.phone, _element(request), typed(request)
    if not node.adjust:
        phone.press(*node.rect.centre)
        phone.type(value)
    elif phone.takes_input() and not node.adjust(value):
        raise WdaError("invalid element state", f"'{value}' is not one of the possible values")


@route("POST /element/{e}/clear", "typing", action=True)
def clear(request: Request) -> None:
    phone, source = request.phone, _element(request).input
    if not source:
        raise WdaError("invalid element state", "The element's value is not text")
    if phone.takes_input():
        phone.active_app.focus(source)
        phone.active_app.write(source, "")


@route("POST /wda/pickerwheel/{e}/select", "wheel", action=True)
def select(request: Request) -> None:
    node, wanted, offset = _element(request), request.body.get("value"), request.number("offset", 0.2)
    way = {"next": 1, "previous": -1}.get(request.string("order").lower())
    if node.type != "PickerWheel" or not way or not 0 < offset <= 0.5:
        raise WdaError("invalid argument", "Needs a picker wheel, order next or previous, and an offset up to 0.5")
    x, y = node.rect.centre
    for _ in range(min(int(request.number("maxAttempts", 25)), 200)):
        if wanted is not None and node.value == wanted:
            return
        request.phone.press(x, y + way * offset * (node.rect.height - 1))
        before, node = node.value, _element(request)
        if node.value == before:
            raise WdaError("invalid element state", f"Picker wheel value has not been changed from '{before}'")
        if wanted in (None, node.value):
            return
    raise WdaError("invalid element state", f"Cannot select the picker wheel value '{wanted}'")
