"""Painting a screen as a PNG. The image has a palette, which is several times cheaper to fill and compress than RGB."""

import base64
import io
from functools import lru_cache

from PIL import Image, ImageDraw

from phoneshell_pipeline.simulator.lettering import SHADES, stencils
from phoneshell_pipeline.simulator.node import HEIGHT, SCALE, WIDTH, Box, Line, Mark, Text

# Light, then dark appearance. Any other colour is given as six hex digits.
THEME = {
    "page": ("ffffff", "000000"),
    "grouped": ("f2f2f7", "000000"),
    "sheet": ("f2f2f7", "1c1c1e"),
    "card": ("ffffff", "2c2c2e"),
    "control": ("e6e6eb", "3a3a3c"),
    "keyboard": ("d4d6dc", "202022"),
    "rule": ("dcdce0", "444448"),
    "text": ("000000", "ffffff"),
    "faint": ("76767c", "9c9ca2"),
    "tint": ("007aff", "ff9f0a"),
    "white": ("ffffff", "ffffff"),
    "blue": ("007aff", "0a84ff"),
    "green": ("34c759", "30d158"),
    "red": ("ff3b30", "ff453a"),
    "orange": ("ff9500", "ff9f0a"),
    "grey": ("8e8e93", "636366"),
}


class _Canvas:
    def __init__(self, dark: bool) -> None:
        self.dark = dark
        self.image = Image.new("P", (WIDTH * SCALE, HEIGHT * SCALE))
        self.draw = ImageDraw.Draw(self.image)
        self.palette = [bytes(3)]

    def rgb(self, colour: str) -> bytes:
        return bytes.fromhex(THEME[colour][self.dark] if colour in THEME else colour)

    def index(self, rgb: bytes) -> int:
        if rgb not in self.palette:
            if len(self.palette) == 256:
                return min(range(256), key=lambda i: sum(abs(a - b) for a, b in zip(self.palette[i], rgb, strict=True)))
            self.palette.append(rgb)
        return self.palette.index(rgb)

    def add(self, mark: Mark) -> None:
        if isinstance(mark, Text):
            self.text(mark)
        elif isinstance(mark, Box):
            x, y, width, height = (side * SCALE for side in mark.rect)
            fill = self.index(self.rgb(mark.colour))
            if mark.radius and width and height:
                radius = min(mark.radius * SCALE, min(width, height) // 2 - 2 * bool(mark.corners))
                self.draw.rounded_rectangle((x, y, x + width - 1, y + height - 1), radius, fill, corners=mark.corners)
            else:
                self.image.paste(fill, (x, y, x + width, y + height))
        elif isinstance(mark, Line):
            points = [(x * SCALE, y * SCALE) for x, y in mark.points]
            self.draw.line(points, self.index(self.rgb(mark.colour)), round(mark.width * SCALE))
        else:
            self.palette = [bytes(round(part * (1 - mark.share)) for part in rgb) for rgb in self.palette]

    def text(self, mark: Text) -> None:
        x, y = mark.x * SCALE, mark.y * SCALE
        middle = y + mark.size * SCALE // 2
        if not (0 <= middle < self.image.height and x < self.image.width):
            return
        under = self.image.getpixel((max(x, 0), middle))
        assert isinstance(under, int)
        paper, ink = self.palette[under], self.rgb(mark.colour)
        for shade, stencil in zip(SHADES, stencils(mark.text, mark.size, mark.bold), strict=True):
            blend = bytes(round(a + (b - a) * shade) for a, b in zip(paper, ink, strict=True))
            self.image.paste(self.index(blend), (x, y), stencil)


@lru_cache(maxsize=256)
def screenshot(marks: tuple[Mark, ...], dark: bool) -> str:
    """A base64 PNG."""
    canvas = _Canvas(dark)
    for mark in marks:
        canvas.add(mark)
    canvas.image.putpalette(b"".join(canvas.palette))
    png = io.BytesIO()
    canvas.image.save(png, "PNG", compress_level=2, bits=8)
    return base64.b64encode(png.getvalue()).decode()
