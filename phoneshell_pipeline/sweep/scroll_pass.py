"""Capturing the rest of the final page, so that a check that is corrected later has it to read."""

from phoneshell_pipeline.device import LiveFrame, Phone, verbs
from phoneshell_pipeline.device.recorder import Recorder
from phoneshell_pipeline.device.targets import drag_path
from phoneshell_pipeline.evidence import Phase, ScrollPass
from phoneshell_pipeline.screen import Screen

MAX_DRAGS = 12
_SHARE = 0.5  # leaves room for inertia, so that no row slips between two frames


def scroll_pass(phone: Phone, recorder: Recorder, final: LiveFrame) -> ScrollPass:
    """Down to the end, then up to the start. It drags only inside the list, and stops if the page changes."""
    seen = [final.screen.position]
    for direction, drags in (("down", MAX_DRAGS), ("up", 2 * MAX_DRAGS)):
        if direction == "up" and final.screen.scrolled_share == 0:
            break
        for _ in range(drags):
            if not verbs.scroll(phone, direction, _SHARE):
                break
            if phone.foreground() != final.app or not _same_page(final.screen, phone.screen()):
                return ScrollPass.PARTIAL
            if phone.screen().position not in seen:
                seen.append(phone.screen().position)
                recorder.add_frame(
                    Phase.SCROLL, LiveFrame(phone.screen(visibility=True), final.app, phone.screenshot())
                )
        else:
            return ScrollPass.PARTIAL
    screen = phone.screen()
    blocked = screen.scroller and not drag_path(screen, "down", _SHARE, lists_only=True)
    return ScrollPass.PARTIAL if blocked or not _same_page(final.screen, screen) else ScrollPass.COMPLETE


def _same_page(first: Screen, second: Screen) -> bool:
    return first.title == second.title and bool(first.scroller) == bool(second.scroller)
