"""Where in a field's text a tap lands."""

from phoneshell_pipeline.simulator.lettering import line_height, width
from phoneshell_pipeline.simulator.node import Node, Text


def characters_after(field: Node, written: str, x: float, y: float) -> int:
    """0 for a tap beyond the end of the text."""
    lines, start = [mark for mark in field.ink if isinstance(mark, Text)], 0
    for line in lines if written else ():
        shown = line.text.removesuffix("…")
        start = max(written.find(shown, start), start)
        if field.type != "TextView" or y < line.y + line_height(line.size):
            before = sum(line.x + width(shown[: n + 1], line.size, line.bold) <= x for n in range(len(shown)))
            return max(len(written) - start - before, 0)
        start += len(shown)
    return 0
