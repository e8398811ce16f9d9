"""A stand-in phone model. It knows nothing of the phone but the latest picture in each request, and aims by colour."""

import io
import json

from PIL import Image, ImageChops

from testkit.model_server import Say, call

COLOURS = {"orange": (255, 149, 0), "red": (255, 59, 48), "blue": (0, 122, 255), "grey": (118, 118, 124)}
TASK = {
    "instruction": 'Delete the first reminder, add "Tune the piano", and tell me the colour of the Delete button.',
    "app": "com.apple.reminders",
    "checks": [
        {"kind": "state_changed", "probe": "reminders", "change": "removed", "row": {"title": "Buy oat milk"}},
        {"kind": "state_changed", "probe": "reminders", "change": "added", "row": {"title": "Tune the piano"}},
        {"kind": "answer_is", "type": "text", "value": "red"},
    ],
    "solution": [],
}


def patch(picture, colour, part=(0, 0, 1, 1)):
    """The box around all of a colour in a part of the picture, or None."""
    left, top, right, bottom = (round(share * side) for share, side in zip(part, picture.size * 2, strict=True))
    area = picture.convert("RGB").crop((left, top, right, bottom))
    red, green, blue = ImageChops.difference(area, Image.new("RGB", area.size, COLOURS[colour])).split()
    box = ImageChops.lighter(ImageChops.lighter(red, green), blue).point(lambda far: 255 * (far < 14)).getbbox()
    return box and (box[0] + left, box[1] + top, box[2] + left, box[3] + top)


class PixelModel:
    """Solves `TASK` once. It writes places in the picture's own pixels, or with `thousandths` as shares of it."""

    def __init__(self, dialect, thousandths):
        self._write, self._thousandths, self._moves = _WRITERS[dialect], thousandths, self._solve()
        self.pictures = []

    def __call__(self, request):
        self.pictures.append(request.images[-1])
        return self._write(*next(self._moves))

    def _solve(self):
        yield "tap", self._middle("orange")
        _, top, _, _ = patch(self.pictures[-1], "grey", (0.05, 0.19, 0.09, 1))  # the first row's circle
        width, height = self.pictures[-1].size
        yield "drag", *(self._place(share * width, top + height / 80) for share in (0.75, 0.4))
        (colour,) = (name for name in ("red", "blue", "orange") if patch(self.pictures[-1], name, (0.7, 0.1, 1, 0.5)))
        yield "tap", self._middle(colour)
        yield "tap", self._middle("blue")
        yield "type", "Tune the piano\n"
        yield "answer", colour

    def _middle(self, colour):
        left, top, right, bottom = patch(self.pictures[-1], colour)
        return self._place((left + right) / 2, (top + bottom) / 2)

    def _place(self, x, y):
        width, height = self.pictures[-1].size
        return [round(1000 * x / width), round(1000 * y / height)] if self._thousandths else [round(x), round(y)]


def _ui_tars(move, first, second=None):
    def point(place):
        return "'<point>{} {}</point>'".format(*place)

    action = {
        "tap": lambda: f"click(point={point(first)})",
        "drag": lambda: f"drag(start_point={point(first)}, end_point={point(second)})",
        "type": lambda: f"type(content={first!r})",
        "answer": lambda: f"finished(content={first!r})",
    }[move]()
    return Say(f"Thought: Next, {move}.\nAction: {action}")


def _mobile_use(move, first, second=None):
    arguments = {
        "tap": {"action": "click", "coordinate": first},
        "drag": {"action": "swipe", "coordinate": first, "coordinate2": second},
    }.get(move, {"action": move, "text": first})
    return Say(
        f"Action: {move}.\n<tool_call>\n{json.dumps({'name': 'mobile_use', 'arguments': arguments})}\n</tool_call>"
    )


def _autoglm(move, first, second=None):
    action = {
        "tap": f'do(action="Tap", element={first})',
        "drag": f'do(action="Swipe", start={first}, end={second})',
        "type": f'do(action="Type", text={json.dumps(first)})',
        "answer": f'finish(message="{first}")',
    }[move]
    return Say(f"<think>Next, {move}.</think><answer>{action}</answer>")


def _tools(move, first, second=()):
    if move in ("tap", "drag"):
        return call(move, **dict(zip(("x", "y", "to_x", "to_y"), (*first, *second), strict=False)))
    return call("type", text=first) if move == "type" else call("done", answer=first)


_WRITERS = {"ui-tars": _ui_tars, "mobile-use": _mobile_use, "autoglm": _autoglm, "tools": _tools}


def resized_to(width, height, scale):
    """Verbs for `with_driver` that stretch the simulated phone to another size: its tree, picture and touches."""
    across, down = width / 402, height / 874

    def box(node):
        if {"x", "y", "width", "height"} <= node.keys():
            return {key: value * (across if key in ("x", "width") else down) for key, value in node.items()}
        return node

    def screenshot(real):
        Image.open(io.BytesIO(real())).resize((width * scale, height * scale)).save(png := io.BytesIO(), "PNG")
        return png.getvalue()

    def touch(real, *arguments):
        return real(*((one[0] / across, one[1] / down) if isinstance(one, tuple) else one for one in arguments))

    return {
        "source": lambda real, *arguments: json.dumps(json.loads(real(*arguments), object_hook=box)),
        "screenshot": screenshot,
    } | dict.fromkeys(("tap", "double_tap", "long_press", "drag"), touch)
