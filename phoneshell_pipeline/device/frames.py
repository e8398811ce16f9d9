"""What a phone showed at one moment, whether its parts agree, and whether two screens differ."""

import io
import math
import re
from dataclasses import dataclass, field
from datetime import datetime

from PIL import Image

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.screen import Screen
from phoneshell_pipeline.screen.apps import app_doubt

_CLOCK = re.compile(r"\d+(?::\d\d)+(?:[.,]\d+)?(?!\s?[AaPp][Mm])")
_DIGITS = re.compile(r"\d")
_SHAPE_TOLERANCE = 0.02


@dataclass(frozen=True)
class LiveFrame:
    """A frame that is not in the store yet."""

    screen: Screen
    app: str = ""
    png: bytes | None = None
    alert: str = ""
    locked: bool = False
    app_states: dict[str, str] = field(default_factory=dict)
    taken_at: datetime = field(default_factory=now)

    @property
    def contradiction(self) -> str:
        """Why the tree, the bundle id and the screenshot cannot all be of one screen; empty if they can."""
        try:
            pixels = Image.open(io.BytesIO(self.png or b"")).size
        except OSError:
            return "the phone's screenshot is not an image"
        return shape_mismatch(pixels, self.screen.bounds[2:]) or app_doubt(self.app, self.screen)


def shape_mismatch(pixels: tuple[int, int], points: tuple[float, float]) -> str:
    """A message if the screenshot and the screen differ in shape, so that positions cannot be mapped; else empty."""
    if math.isclose(pixels[0] * points[1], pixels[1] * points[0], rel_tol=_SHAPE_TOLERANCE):
        return ""
    return "the screenshot is {} x {} pixels, and the screen {:g} x {:g} points".format(*pixels, *points)


def stood_still(earlier: Screen, later: Screen) -> bool:
    """Whether the two screens are the same, apart from a countdown that ticks."""

    def layout(screen: Screen) -> list[tuple[object, ...]]:
        return [
            (e.type, e.rect.y, _DIGITS.sub("", e.label)) + (() if _DIGITS.search(e.label) else e.rect)
            for e in screen.content
        ]

    return not later.problem and layout(later) == layout(earlier)


def went_elsewhere(before: Screen, after: Screen) -> bool:
    """Whether another page opened or the list scrolled. Text can change by itself, but these need a touch."""
    if before.title != after.title:
        return bool(before.title and after.title)
    return None not in (shares := {before.scrolled_share, after.scrolled_share}) and len(shares) == 2


def appearance(screen: Screen) -> list[tuple[object, ...]]:
    """A value for comparing screens. It leaves out a running clock, and visibility, which not every read has."""
    seen: list[tuple[object, ...]] = []
    for element in screen.content:
        texts, clocks = _CLOCK.subn("", f"{element.label}\n{element.name}\n{element.value}")
        seen.append((element.type, texts, element.rect.y if clocks else element.rect, element.enabled, element.traits))
    return seen
