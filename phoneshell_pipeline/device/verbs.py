"""What a person does on a phone, in terms of what the screen says. Tasks, probes and agents all act through these."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from phoneshell_pipeline.device.apps import NAMES, SYSTEM_APPS, bundle_id
from phoneshell_pipeline.device.driver import Refused
from phoneshell_pipeline.device.fields import type_text as type_text
from phoneshell_pipeline.device.phone import ActionFailed, ActionResult, Phone
from phoneshell_pipeline.device.sent import TAP_SLOP_POINTS
from phoneshell_pipeline.device.targets import Point, Target, aim, drag_path
from phoneshell_pipeline.screen import Element, Match, Screen, fold, matches

_MAX_SWIPES = 8
_FINGER_MOVES = {"down": (0, -1), "up": (0, 1), "left": (-1, 0), "right": (1, 0)}
_BACK_LABELS = ("back", "cancel", "close")
_WHEEL_ROW_POINTS = 32
_MAX_WHEEL_TAPS = 64
_WORD = re.compile(r"[^\W\d]+")


def swipe(phone: Phone, direction: str, share: float = 0.6, start: Point | None = None) -> ActionResult:
    """`down` reveals what is below; `left` moves the finger left. From a `start`, the share is of the whole screen."""
    if start:
        _, _, width, height = phone.screen().bounds
        (x, y), (right, down) = start, _FINGER_MOVES[direction]
        end = min(max(x + right * share * width, 1), width - 1), min(max(y + down * share * height, 1), height - 1)
        if math.dist(start, end) < 2 * TAP_SLOP_POINTS:
            raise ActionFailed("there is no room to swipe that way from so near the edge")
        return phone.drag(start, end)
    path = drag_path(phone.screen(), direction, share, lists_only=False)
    if not path:
        raise ActionFailed("there is no place to swipe that is clear of wheels and sliders")
    return phone.drag(*path)


def scroll(phone: Phone, direction: str, share: float = 0.6) -> bool:
    """Drag inside the page's list, and say whether it moved. Where there is no list, nothing is sent."""
    before = phone.screen()
    if not (path := drag_path(before, direction, share, lists_only=True)):
        return False
    if direction == "up" and before.scrolled_share == 0:  # pulling further would refresh the page or close a sheet
        return False
    phone.drag(*path)
    return before.position != phone.screen().position


def locate(phone: Phone, target: Target, direction: str = "down") -> tuple[Element, Point]:
    """Scroll until a target is within a finger's reach."""
    legs = {direction: _MAX_SWIPES, "up" if direction == "down" else "down": 2 * _MAX_SWIPES}
    while True:
        screen = phone.screen()
        closeness, found = target.best(screen, screen.shown)
        element = found[target.nth - 1] if len(found) >= target.nth else None
        # The tree often holds rows that are off screen: one of them may be the closer match, and says which way to go.
        closer, beyond = target.best(screen, beyond_the_fold(screen))
        if beyond and (not element or closer < closeness) and any(legs.values()):
            heading = beyond[0] if beyond[0].type == "Cell" else screen.within(beyond[0], "Cell")
        elif element and (point := aim(screen, element)):
            return element, point
        else:
            heading = element
        ways = [way for way, left in legs.items() if left]
        if not ways:
            raise ActionFailed(f"{target} is covered" if element else f"there is no {target} on this page")
        toward = heading and ("down" if heading.rect.centre[1] > screen.bounds.centre[1] else "up")
        way = toward if toward in ways else ways[0]
        legs[way] = legs[way] - 1 if scroll(phone, way, 0.3 if element and heading is element else 0.6) else 0


def beyond_the_fold(screen: Screen) -> list[Element]:
    """The rows of the list in front that are scrolled off the screen, each with its parts."""
    rows = [e for e in screen.content if e.type == "Cell" and e.rect.area and not e.rect.clip(screen.bounds)]
    in_front = [row for row in rows if screen.scroller and screen.scroller in screen.ancestors(row)]
    return [element for row in in_front for element in (row, *screen.descendants(row))]


def tap(phone: Phone, target: Target) -> ActionResult:
    element, point = locate(phone, target)
    return replace(phone.tap(point), target=element) if element.text else phone.tap(point)


def locate_field(phone: Phone, target: Target) -> tuple[Element, Point]:
    """Like `locate`, but it prefers a field, since a message or a row beside one often has the same words."""
    screen = phone.screen()
    for field in target.best(screen, [element for element in screen.shown if element.is_field or target.within])[1]:
        if field.is_field and (point := aim(screen, field)):
            return field, point
    return locate(phone, target)


def open_app(phone: Phone, name: str) -> None:
    """By bundle id or display name. A name that we do not know is looked up in Spotlight."""
    if app := bundle_id(name, phone.device.apps):
        return phone.launch(app)
    phone.home()
    pull_down_spotlight(phone)
    with suppress(ActionFailed):
        type_text(phone, name, None, submit=False, clear=True)
        if point := spotlight_hit(phone.screen(), name):
            phone.tap(point)
            if any((app := phone.foreground()) not in SYSTEM_APPS for _ in phone.until()):
                phone.invalidate_screen()
                # A result that is no app, such as a contact or a note, opens in one of Apple's.
                if app not in NAMES.values() or fold(phone.screen().name) == fold(name):
                    return None
    phone.home()
    raise ActionFailed(f'there is no app called "{name}"')


def spotlight_hit(screen: Screen, name: str) -> Point | None:
    """Where Spotlight shows a result of this name. Its suggestions repeat the query, and open a web search."""
    results = [
        element
        for element in screen.shown
        if not any(e.is_field or "SuggestionCell" in e.name for e in (element, *screen.ancestors(element)))
    ]
    _, hits = Target(name, match=Match.EXACT).best(screen, results)
    return aim(screen, hits[0]) if hits else None


def pull_down_spotlight(phone: Phone) -> ActionResult:
    _, _, width, height = phone.glance().bounds
    return phone.drag((width / 2, height * 0.35), (width / 2, height * 0.7))


def open_url(phone: Phone, url: str) -> ActionResult:
    address = url if re.match(r"(?!localhost:\d)[a-zA-Z][\w+\-]*:", url) else f"https://{url}"
    try:
        return phone.act(lambda driver: driver.open_url(address))
    except Refused as refusal:
        raise ActionFailed(f"the phone would not open {url} ({refusal.detail})") from None


def press(phone: Phone, button: str) -> ActionResult:
    if button == "return":
        if not (phone.screen().of_type("Keyboard") or phone.ask(lambda driver: driver.focused_text()) is not None):
            raise ActionFailed("no field has the keyboard; tap a field first")
        return phone.keys("\n")
    if button != "back":
        return phone.act(lambda driver: driver.press(button))
    screen = phone.screen()
    for element in screen.of_type("Button"):
        if (element.name == "BackButton" or fold(element.label) in _BACK_LABELS) and (point := aim(screen, element)):
            return phone.tap(point)
    return edge_back(phone)


def edge_back(phone: Phone) -> ActionResult:
    _, _, width, height = phone.screen().bounds
    return phone.drag((0, height / 2), (width * 0.8, height / 2))


def answer_alert(phone: Phone, choice: str) -> ActionResult:
    """`choice` is `accept`, `dismiss` or a label. With over two buttons it must be a label, or `dismiss` for Cancel."""
    buttons = phone.ask(lambda driver: driver.alert_buttons())  # not by its text: an action sheet often has none
    if buttons is None:
        raise ActionFailed("no alert is showing")
    if not buttons:
        raise ActionFailed("the alert has no buttons")
    # A sheet's buttons come in the opposite order.
    is_sheet = fold(choice) in ("accept", "dismiss") and bool(phone.screen().of_type("Sheet"))
    by_place = {"accept": buttons[0 if is_sheet else -1], "dismiss": buttons[-1 if is_sheet else 0]}
    if len(buttons) > 2:  # the last of a location prompt's is Don't Allow, and the first may be a switch
        by_place = {"dismiss": "Cancel"} if "Cancel" in buttons else {}
    label = next((button for button in buttons if fold(button) == fold(choice)), by_place.get(fold(choice)))
    if label is None and fold(choice) in ("accept", "dismiss"):
        raise ActionFailed(f'"{choice}" could mean several buttons; name one of {", ".join(buttons)}')
    if label is None:
        raise ActionFailed(f'the alert has no "{choice}" button, only {", ".join(buttons)}')
    before = phone.glance()
    effect = phone.act(lambda driver: driver.answer_alert(label))
    # An alert can be missing from the tree, and the log must still say which button was pressed.
    button = next(iter(before.find(label, Match.EXACT, before.of_type("Button"))), None)
    button = button or before.elements[0]._replace(type="Button", label=label, name=label)
    return replace(effect, changed=effect.changed or not phone.alert(), target=button)


def wait(phone: Phone, seconds: float) -> None:
    for _ in phone.until(seconds):
        phone.invalidate_screen()


def wait_for(phone: Phone, text: str, seconds: float) -> Element:
    for _ in phone.until(seconds):
        phone.invalidate_screen()
        if found := phone.screen().find(text):
            return found[0]
    raise ActionFailed(f'"{text}" did not appear in {seconds:g} s')


def set_value(phone: Phone, control: Element, value: str) -> None:
    """Ask a wheel or a slider to take a value. The caller reads back whether it did."""
    if handle := phone.ask(lambda driver: driver.handle_of(control)):
        phone.act(lambda driver: driver.set_value(handle, value))


def wheels(screen: Screen) -> list[Element]:
    return sorted(screen.of_type("PickerWheel"), key=lambda wheel: wheel.rect.x)


def set_picker(phone: Phone, value: str, index: int) -> ActionResult:
    """Turn a wheel until it reads `value`. A swipe overshoots, so ask for the value, then tap row by row."""

    def wheel() -> Element:
        # The wheels of one picker are all covered or all in front, so only a second picker calls for visibility.
        shown = wheels(phone.glance())
        if len({each.parent for each in shown}) > 1:
            shown = wheels(phone.screen())
        if index >= len(shown):
            raise ActionFailed(f"there is no wheel {index}: the screen has {len(shown)}, counted from 0")
        return shown[index]

    first = wheel()
    for _ in _turn_wheel(phone, first, value, index):
        if _reads(wheel().value, value):
            return ActionResult(
                wheel().value != first.value, f'the wheel reads "{wheel().value}"', first, first.rect.centre
            )
    raise ActionFailed(f'the wheel has no "{value}"; it now reads "{wheel().value}"')


def _leading_number(text: str) -> int | None:
    return int(found[0]) if (found := re.match(r"\d+", text.strip())) else None


def _reads(shown: str, wanted: str) -> bool:
    """All the numbers must agree, and each word that was asked for must be there, in full or shortened."""
    shown, wanted = fold(shown), fold(wanted)
    numbers = [[int(number) for number in re.findall(r"\d+", text)] for text in (wanted, shown)]
    if not numbers[0]:
        return matches(wanted, shown, Match.WORD)
    words = [word.removesuffix("s") or word for word in _WORD.findall(shown)]
    return numbers[0] == numbers[1] and all(
        any(word.startswith(asked) or asked.startswith(word) for word in words) for asked in _WORD.findall(wanted)
    )


def _turn_wheel(phone: Phone, wheel: Element, value: str, index: int) -> Iterator[None]:
    """Yields after each move, so that the caller can read the wheel."""
    yield
    with suppress(Refused, ActionFailed):  # wheels differ in which spellings of a value they take
        set_value(phone, wheel, value)
    yield
    x, y = wheel.rect.centre
    at, wanted = _leading_number(wheels(phone.screen())[index].value), _leading_number(value)
    onward = -1 if at is not None and wanted is not None and wanted < at else 1
    for step in (onward, -onward):
        seen: set[str] = set()
        while len(seen) < _MAX_WHEEL_TAPS and (reading := wheels(phone.screen())[index].value) not in seen:
            seen.add(reading)
            phone.tap((x, y + step * _WHEEL_ROW_POINTS))
            yield
