"""Named gestures."""

from dataclasses import replace

from phoneshell_pipeline.device import verbs
from phoneshell_pipeline.device.driver import Stroke
from phoneshell_pipeline.device.phone import ActionFailed, ActionResult, Phone
from phoneshell_pipeline.device.targets import Point

# From and to, as shares of the screen, and the seconds to rest first. Only the very edge is known to work.
_DRAGS = {
    "notification_centre": ((0.2, 0), (0.2, 0.7), 0.05),
    "control_centre": ((0.92, 0), (0.92, 0.6), 0.05),
    "pull_to_refresh": ((0.5, 0.3), (0.5, 0.8), 0.05),
    "page_left": ((0.85, 0.5), (0.15, 0.5), 0.05),
    "page_right": ((0.15, 0.5), (0.85, 0.5), 0.05),
}


def gesture(phone: Phone, name: str, point: Point | None = None) -> ActionResult:
    """Perform any of `tasks.GESTURES` except `lock`, at a point if it needs one."""
    _, _, width, height = phone.screen().bounds
    if name in _DRAGS:
        (x0, y0), (x1, y1), hold = _DRAGS[name]
        dragged = phone.drag((x0 * width, y0 * height), (x1 * width, y1 * height), hold)
        if name.startswith("page_") and not dragged.changed:  # a drag ends at rest, so the page may snap back
            return phone.act(lambda driver: driver.flick(name.removeprefix("page_")))
        return dragged
    if name == "edge_back":
        return verbs.edge_back(phone)
    if name == "spotlight":
        phone.home()
        return verbs.pull_down_spotlight(phone)
    if name == "app_switcher":  # the finger must rest before it lifts, or this is Home
        return _touch(phone, None, [Stroke((width / 2, height - 1), (width / 2, height * 0.6), rest_seconds=0.8)])
    if name == "flick":
        return phone.act(lambda driver: driver.flick("up"))
    x, y = point or (width / 2, height / 2)
    if name in ("pinch_in", "pinch_out"):
        start, end = (90, 20) if name == "pinch_in" else (20, 90)
        return _touch(phone, None, *([Stroke((x + side * start, y), (x + side * end, y))] for side in (-1, 1)))
    if not point:
        raise ActionFailed(f"{name} needs an element or a point to act on")
    if name in ("swipe_row_left", "swipe_row_right"):
        # A third of the width shows the row's buttons; a full swipe would press the last of them.
        start_share, end_share = (0.7, 0.35) if name == "swipe_row_left" else (0.3, 0.65)
        return replace(phone.drag((start_share * width, y), (end_share * width, y)), point=point)
    if name == "double_tap":
        return phone.act(lambda driver: driver.double_tap((x, y)), point)
    if name == "triple_tap":
        return _touch(phone, point, [Stroke(point)] * 3)
    if name == "two_finger_tap":
        return _touch(phone, point, [Stroke((x - 20, y))], [Stroke((x + 20, y))])
    # Current iPhones sense no pressure: a force touch is a long press.
    return phone.act(lambda driver: driver.long_press((x, y), 1.0), point)


def _touch(phone: Phone, point: Point | None, *fingers: list[Stroke]) -> ActionResult:
    return phone.act(lambda driver: driver.touch(fingers), point)
