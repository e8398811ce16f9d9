"""The vendors' wire formats, for the stand-in model server: how each request is read and refused, and each reply."""

import re

from testkit.wire_formats.anthropic import Anthropic
from testkit.wire_formats.bedrock import Bedrock
from testkit.wire_formats.chat import Chat, OpenRouter
from testkit.wire_formats.gemini import Gemini
from testkit.wire_formats.request import Refusal, Request
from testkit.wire_formats.responses import Responses

__all__ = ["OpenRouter", "Refusal", "Request", "format_at"]

_ON_VERTEX = r"/v1(beta1)?/projects/[\w-]+/locations/[\w-]+/publishers"
_PATHS = {
    "/v1/chat/completions": Chat,
    "/api/v1/chat/completions": OpenRouter,
    "(/openai)?/v1/responses": Responses,
    f"/v1/messages|{_ON_VERTEX}/anthropic/": Anthropic,
    f"/v1beta/models/|{_ON_VERTEX}/google/": Gemini,
    "/model/.+/converse": Bedrock,
}


def format_at(path):
    return next(kind for start, kind in _PATHS.items() if re.match(start, path))()
