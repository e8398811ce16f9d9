"""Turns the element ids and coordinates in an agent's call into places on the phone's current screen."""

from dataclasses import dataclass

from phoneshell_pipeline.agents.listing import MAX_ELEMENTS
from phoneshell_pipeline.agents.pictures import Units
from phoneshell_pipeline.device import ActionFailed, Phone
from phoneshell_pipeline.device.targets import Point, aim
from phoneshell_pipeline.screen import Element, Screen


@dataclass(frozen=True)
class ToolContext:
    """A phone, and the numbered elements of the screen that the agent last saw."""

    phone: Phone
    seen: list[Element] | None
    """None if the agent was shown no list."""
    seen_on: Screen
    units: Units
    first_id: int = 1
    earlier: tuple["ToolContext", ...] = ()
    """The screens that ids below `first_id` refer to. Only MCP agents have any; see `ToolRunner.unique_ids`."""

    def point(self, x: float, y: float) -> Point:
        """Convert a position from the agent's units to points."""
        if self.phone.screen().bounds[2:] != self.seen_on.bounds[2:]:
            raise ActionFailed("the screen has turned since you saw it")
        return self.units.in_points(x, y, self.seen_on.bounds[2:])

    def reach(self, number: int) -> tuple[Element, Point]:
        """The element that had this id, where it is now. The screen may have moved while the agent thought."""
        if self.seen is None:
            raise ActionFailed("you are shown no ids; give x and y, or a text")
        if 1 <= number <= MAX_ELEMENTS:  # a position in the latest list, even if the ids shown start higher
            number += self.first_id - 1
        if 1 <= number < self.first_id:
            return next(shown for shown in reversed(self.earlier) if shown.first_id <= number).reach(number)
        if not self.first_id <= number <= (last := self.first_id + len(self.seen) - 1):
            raise ActionFailed(f"there is no element {number}; ids run from {self.first_id} to {last}")
        wanted, screen = self.seen[number - self.first_id], self.phone.screen()
        then, same = _twins(self.seen_on, wanted), _twins(screen, wanted)
        if len(then) > 1 or len(same) > 1:  # such as a Delete button in every row: keep to the same row
            row = _row_label(self.seen_on, wanted)
            in_row = [e for e in same if _row_label(screen, e) == row]
            if sum(_row_label(self.seen_on, e) == row for e in then) == len(in_row) == 1:
                same = in_row
            else:
                same = [e for e in in_row if e.rect == wanted.rect and len(same) == len(then)]
        if not same or not (point := aim(screen, same[-1])):
            raise ActionFailed(f"element {number} is no longer within reach")
        return same[-1], point


def _twins(screen: Screen, like: Element) -> list[Element]:
    return [e for e in screen.shown if (e.type, e.label, e.name) == (like.type, like.label, like.name)]


def _row_label(screen: Screen, element: Element) -> str:
    row = screen.within(element, "Cell")
    return row.label or " ".join(e.label for e in screen.descendants(row)) if row else ""
