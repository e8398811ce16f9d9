"""Measuring and rasterising text with the font that Pillow bundles."""

import threading
import unicodedata
from functools import cache, lru_cache

from PIL import Image, ImageChops, ImageDraw, ImageFont

from phoneshell_pipeline.simulator.node import SCALE

SHADES = (0.35, 0.7, 1.0)
_THRESHOLDS = [[255 * (level >= least) for level in range(256)] for least in (45, 130, 210)]
# The font has little beyond ASCII. Each of these is drawn as the characters given, one over the other.
_STAND_INS = {"×": "x", "÷": "-:", "−": "-", "–": "-", "—": "-", "•": "·", "ß": "B"}
_FREETYPE = threading.Lock()  # a face is shared by every phone in the process, and is not thread-safe


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size * SCALE)


@lru_cache(maxsize=4096)
def _glyph(character: str, size: int, bold: bool) -> tuple[Image.Image, int]:
    """A character's coverage and its advance, in pixels."""
    plain = " " if character.isspace() else unicodedata.normalize("NFD", character)
    parts, em = _STAND_INS.get(character, plain[0]), size * SCALE
    weight = max(1, em // 24) if bold else 0
    with _FREETYPE:
        font = _font(size)
        advance = round(font.getlength(parts[0]) + (em / 16 if plain == " " else 0)) + weight
        image = Image.new("L", (advance + em // 4, line_height(size) * SCALE))
        draw = ImageDraw.Draw(image)
        for part in parts:
            left = (font.getlength(parts[0]) - font.getlength(part)) / 2
            draw.text((left, 0), part, 255, font)
    if "\u0308" in plain:
        for share in (0.3, 0.7):
            draw.circle((advance * share, em * (0.32 if character.islower() else 0.14)), em / 18, 255)
    for _ in range(weight):
        image = ImageChops.lighter(image, ImageChops.offset(image, 1, 0))
    return image, advance


def line_height(size: int) -> int:
    return round(size * 1.25)


@lru_cache(maxsize=8192)
def width(text: str, size: int, bold: bool = False) -> int:
    """In points."""
    return sum(_glyph(character, size, bold)[1] for character in text) // SCALE + 1


@lru_cache(maxsize=1024)
def fit(text: str, size: int, room: int, bold: bool = False) -> str:
    """The text on one line, cut with an ellipsis if it is wider than the room."""
    text, used = text.replace("\n", " "), 0
    if width(text[:200], size, bold) <= room:
        return text[:200]
    for index, character in enumerate(text):
        used += _glyph(character, size, bold)[1]
        if used > (room - size) * SCALE:
            return text[:index] + "…"
    return text


@lru_cache(maxsize=1024)
def wrap(text: str, size: int, room: int, bold: bool = False) -> tuple[str, ...]:
    lines: list[str] = []
    for paragraph in text.split("\n"):
        first, *words = paragraph.split(" ")
        lines.append(first)
        for word in words:
            if width(f"{lines[-1]} {word}", size, bold) <= room:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
    return tuple(fit(line, size, room, bold) for line in lines)


@lru_cache(maxsize=512)
def stencils(text: str, size: int, bold: bool) -> tuple[Image.Image, ...]:
    """One mask for each of `SHADES`, so that smooth text needs only three palette entries."""
    coverage = Image.new("L", ((width(text, size, bold) + 2) * SCALE, line_height(size) * SCALE))
    left = 0
    for character in text:
        image, advance = _glyph(character, size, bold)
        coverage.paste(255, (left, 0), image)
        left += advance
    return tuple(coverage.point(threshold, "1") for threshold in _THRESHOLDS)
