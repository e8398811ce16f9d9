"""The rows of Settings in the shape that they had before iOS 26."""

from phoneshell_pipeline.simulator.controls import switch, symbol, text
from phoneshell_pipeline.simulator.node import Action, Area, Box, Node, Ref
from phoneshell_pipeline.simulator.rows import ROW, Row


def toggle(title: str, ref: Ref, identifier: str | None = None) -> Row:
    """The cell and its one switch both have the label and the value."""

    def build(rect: Area) -> Node:
        knob = switch(ref, rect, title)
        caption = text(title, rect.x + 16, rect.y + 16, room=rect.width - 100, identifier=identifier)
        return Node("Cell", rect, title, knob.value, children=[caption, knob])

    return Row(ROW, build)


def cell(
    title: str,
    value: str | None = None,
    tap: Action | None = None,
    *,
    identifier: str | None = None,
    icon: str | None = None,
    enabled: bool = True,
) -> Row:
    """The cell has the label and the value, two texts repeat them, and the first has the identifier."""

    def build(rect: Area) -> Node:
        left, right, top = rect.x + (58 if icon else 16), rect.right - (34 if tap else 16), rect.y + 16
        parts = [text(value, right, top, colour="faint", align=1, room=210)] if value else []
        room, colour = (parts[0].rect.x - 8 if parts else right) - left, "text" if enabled else "faint"
        parts.insert(0, text(title, left, top, colour=colour, room=room, identifier=identifier))
        if tap:
            end = Area(rect.right - 32, rect.centre[1] - 10, 20, 20)
            parts.append(Node("Button", end, "chevron", visible=False, ink=symbol("chevron", end, "faint")))
        ink = [Box(Area(rect.x + 16, rect.centre[1] - 15, 30, 30), icon, 8)] if icon else []
        return Node("Cell", rect, title, value, children=parts, enabled=enabled, ink=ink, tap=tap if enabled else None)

    return Row(ROW, build)
