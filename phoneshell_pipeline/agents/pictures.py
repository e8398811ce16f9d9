"""Screenshots as models get them, and the units in which a model names a place on one."""

import io
import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from PIL import Image

from phoneshell_pipeline.agents.spec import AgentSpec, Coordinates
from phoneshell_pipeline.device import ActionFailed
from phoneshell_pipeline.device.frames import shape_mismatch
from phoneshell_pipeline.device.targets import Point
from phoneshell_pipeline.evidence import Evidence, Turn

Size = tuple[float, float]

# Qwen2.5-VL, on which UI-TARS 1.5 is built, takes sides that are multiples of 28, and from 100 to 16,384 such squares.
_PATCH_PIXELS = 28
_FEWEST_PATCHES, _MOST_PATCHES = 100, 16384


class Units(NamedTuple):
    """The largest x and y in an agent's coordinates, and the name of their unit."""

    width: float
    height: float
    name: str = "points"

    def __str__(self) -> str:
        return f"{self.width:g} x {self.height:g} {self.name}"

    def in_points(self, x: float, y: float, screen: Size) -> Point:
        """A position on the right or bottom edge is moved just inside the screen, since a drag may begin there."""
        if not (0 <= x <= self.width and 0 <= y <= self.height):
            raise ActionFailed(f"that point is off the screen, which is {self}")
        width, height = screen
        return min(x * (width / self.width), width - 0.5), min(y * (height / self.height), height - 0.5)


@dataclass(frozen=True)
class Sight:
    """The size of the pictures that one agent is sent, and the unit of its coordinates."""

    pictures: bool = False
    longest_side: int | Literal["full"] | None = None
    """In pixels. None means one pixel per point."""
    coordinates: Coordinates = "points"
    in_patches: bool = False
    """Round each side as the model's server would, because the model counts pixels in the resized picture."""

    @classmethod
    def of(cls, spec: AgentSpec) -> Self:
        coordinates = spec.coordinates or ("pixels" if spec.picture_size else "points")
        in_patches = spec.dialect != "tools" and coordinates == "pixels"
        return cls(spec.observation != "tree", spec.picture_size, coordinates, in_patches)

    def picture_size(self, png: bytes | None, screen: Size) -> tuple[int, int]:
        """Never larger than the screenshot, except to fill whole patches."""
        width, height = screen
        if self.longest_side and png:
            width, height = Image.open(io.BytesIO(png)).size
            scale = 1 if self.longest_side == "full" else min(1, self.longest_side / max(width, height))
            width, height = width * scale, height * scale
        size = max(1, round(width)), max(1, round(height))
        return _whole_patches(*size) if self.in_patches else size

    def units(self, png: bytes | None, screen: Size) -> Units:
        if self.coordinates == "pixels":
            return Units(*self.picture_size(png, screen), "pixels")
        return Units(1000, 1000, "thousandths") if self.coordinates == 1000 else Units(*screen)


def _whole_patches(width: int, height: int) -> tuple[int, int]:
    across, down = width / _PATCH_PIXELS, height / _PATCH_PIXELS
    columns, rows = max(1, round(across)), max(1, round(down))
    if columns * rows > _MOST_PATCHES:
        scale = math.sqrt(_MOST_PATCHES / (across * down))
        columns, rows = math.floor(across * scale), math.floor(down * scale)
    elif columns * rows < _FEWEST_PATCHES:
        scale = math.sqrt(_FEWEST_PATCHES / (across * down))
        columns, rows = math.ceil(across * scale), math.ceil(down * scale)
    return columns * _PATCH_PIXELS, rows * _PATCH_PIXELS


def shrink(png: bytes, size: Size, pixels: tuple[int, int] | None = None) -> bytes:
    """A JPEG of the size `pixels`. The default is one pixel per point, which is within every vendor's limits.

    Raises `OSError` unless `png` is an image with the screen's shape, since stretching it would mislead the model.
    """
    image = Image.open(io.BytesIO(png)).convert("RGB")
    if mismatch := shape_mismatch(image.size, size):
        raise OSError(mismatch)
    resized = image.resize(pixels or Sight().picture_size(png, size), Image.Resampling.LANCZOS, reducing_gap=1.5)
    resized.save(out := io.BytesIO(), "JPEG", quality=85)
    return out.getvalue()


def picture_shown(evidence: Evidence, turn: Turn) -> bytes | None:
    """The JPEG that an agent was shown for a turn. None if it got none, or the screenshot has been pruned."""
    if turn.frame is None or not turn.picture_size:
        return None
    frame, (width, height) = evidence.frames[turn.frame], turn.picture_size
    png = evidence.screenshot(frame)
    return shrink(png, (frame.width, frame.height), (width, height)) if png else None
