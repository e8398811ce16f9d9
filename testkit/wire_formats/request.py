"""A request in no vendor's format, and the rules that it must keep."""

import base64
import io
import json
import re
from dataclasses import dataclass, field
from itertools import pairwise

from PIL import Image

# The tightest limits among the vendors, applied to all.
MAX_IMAGES = 20
MAX_IMAGE_PIXELS = 2000
MAX_IMAGE_BYTES = 5_000_000
MAX_TEXT = 400_000


class Refusal(Exception):
    pass


def require(condition, complaint):
    if not condition:
        raise Refusal(complaint)


@dataclass
class Message:
    role: str
    """`user`, `assistant` or `tool`."""
    text: str = ""
    images: list = field(default_factory=list)
    calls: list = field(default_factory=list)
    """Each an id, a name and the arguments."""
    answers: str = ""
    thought: object = None


@dataclass
class Request:
    """A request as it came, and what it says in no vendor's format."""

    path: str
    headers: dict
    body: dict
    at: float
    model: str = ""
    system: str = ""
    tools: dict = field(default_factory=dict)
    """Each tool's JSON Schema, by name."""
    messages: list = field(default_factory=list)

    @property
    def turn(self):
        return 1 + sum(message.role == "assistant" for message in self.messages)

    @property
    def text(self):
        return "\n".join(message.text for message in self.messages)

    @property
    def latest(self):
        """The text since the model last spoke."""
        start = max((n + 1 for n, message in enumerate(self.messages) if message.role == "assistant"), default=0)
        return "\n".join(message.text for message in self.messages[start:])

    @property
    def images(self):
        return [image for message in self.messages for image in message.images]

    def id_of(self, text):
        """The id of the element with this text on the latest screen."""
        return int(re.findall(rf'\[(\d+)\] \w+ "{re.escape(text)}"', self.latest)[0])

    def before(self, place):
        """All that a thinking block in the message at this place is signed together with."""
        return [self.system, *((m.text, len(m.images), m.calls, m.thought) for m in self.messages[:place])]

    def verify(self, thoughts, signed):
        """For each reply's first call, `thoughts` has the reasoning that came with it, and `signed` what preceded."""
        binds = re.search(r"claude-sonnet-5[.-]5", self.model)
        require(self.messages[0].role == "user" and self.messages[-1].role != "assistant", "the user starts and ends")
        require(len(self.images) <= MAX_IMAGES, "too many images")
        require(len(self.text) <= MAX_TEXT, "the prompt is too long")
        require(all(schema["type"] == "object" for schema in self.tools.values()), "a tool takes an object")
        if "mistral" in self.model:
            roles = [message.role for message in self.messages]
            require(("tool", "user") not in pairwise(roles), "Unexpected role 'user' after role 'tool'")
        waiting, used = [], set()
        for place, message in enumerate(self.messages):
            if message.role == "tool":
                require(message.answers in waiting, f"no call has the id {message.answers}")
                waiting.remove(message.answers)
                continue
            require(not waiting, f"calls {waiting} have no result")
            require(message.text or message.images or message.calls, "a message is empty")
            for call_id, name, arguments in message.calls:
                require(call_id not in used, "call ids must be unique")
                require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name), "a tool's name is malformed")
                require(isinstance(arguments, dict), "arguments must be an object")
                if binds and call_id in signed and signed[call_id] != self.before(place):
                    require(not message.thought, "The block is bound to a different conversation")
                else:
                    kept = thoughts.get(call_id, message.thought) == message.thought
                    require(kept or (binds and "left out" in self.text), "reasoning was dropped or changed")
                waiting.append(call_id)
                used.add(call_id)
        require(not waiting, f"calls {waiting} have no result")


def image_of(media_type, data):
    content = base64.b64decode(data, altchars=b"-_" if re.search("[-_]", data) else None)
    image = Image.open(io.BytesIO(content))
    require(Image.MIME[image.format] == media_type, "the image is not of its stated type")
    require(max(image.size) <= MAX_IMAGE_PIXELS and len(content) <= MAX_IMAGE_BYTES, "the image is too large")
    return image


def linked_image(url):
    return image_of(*re.fullmatch(r"data:(image/\w+);base64,(.+)", url).groups())


def only(body, keys):
    require(not (strays := body.keys() - set(keys.split())), f"unknown fields {strays}")


def as_json(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)
