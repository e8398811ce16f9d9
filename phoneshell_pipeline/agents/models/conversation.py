"""The messages of one exchange with a model, with old screens left out. Slow to import, so import it late."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal
from uuid import uuid4

from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    SystemPromptPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from phoneshell_pipeline.agents.models.client import ModelReply
from phoneshell_pipeline.agents.spec import USUAL_SCREENS_KEPT

_LEFT_OUT = "(An earlier screen, left out.)"
_KEPT_WITH_BOUND_THINKING = 10
"""Screens kept for a model that loses its thinking at each cut. Twice this is the most images all vendors take."""


@dataclass
class _Said:
    """One user message, or one tool's result."""

    text: str
    screen: str
    images: Sequence[bytes]
    answers: ToolCallPart | None = None

    def parts(self, images_apart: bool) -> list[ModelRequestPart]:
        text = "\n\n".join(filter(None, (self.text, self.screen)))
        pictures = [
            BinaryContent(image, media_type="image/png" if image.startswith(b"\x89PNG") else "image/jpeg")
            for image in self.images
        ]
        content: str | list[str | BinaryContent] = [text, *pictures] if pictures else text
        if not (call := self.answers):
            return [UserPromptPart(content)]
        if pictures and images_apart:
            return [ToolReturnPart(call.tool_name, text, call.tool_call_id), UserPromptPart(pictures)]
        return [ToolReturnPart(call.tool_name, content, call.tool_call_id)]


def screens_left_out(messages: Sequence[ModelMessage]) -> int:
    """How many screens a `Conversation` had cut from its history when it gave these messages."""
    return int((messages[0].metadata or {}).get("screens_left_out", 0))


class Conversation:
    """Call `add_user` and send `messages`. Then call `add_reply`, `add_tool_result` for each call, and send again.

    `text` is always kept. `screen` and `images` (PNG or JPEG) are dropped once they are old, as `screens_kept` says.
    """

    def __init__(self, system_prompt: str, screens_kept: int | Literal["auto", "all"] = "all") -> None:
        self._system_prompt, self._screens_kept = system_prompt, screens_kept
        self._thinking_is_bound, self._left_out = False, 0
        self._history: list[_Said | ModelResponse] = []
        self._screens: list[_Said] = []
        self._unanswered: list[ToolCallPart] = []
        self._call_ids: set[str] = set()

    def add_user(self, text: str, screen: str = "", images: Sequence[bytes] = ()) -> None:
        self._add(_Said(text, screen, images))

    def add_reply(self, completion: ModelReply) -> None:
        """Add the reply unchanged, with its reasoning, except for what would make the provider refuse the history."""
        if not (completion.calls or completion.text):
            return
        self._thinking_is_bound = completion.thinking_is_bound
        parts = [part for part in completion.response.parts if completion.calls or not isinstance(part, ToolCallPart)]
        parts = [self._repaired(part) if isinstance(part, ToolCallPart) else part for part in parts]
        self._history.append(response := replace(completion.response, parts=parts))
        self._unanswered = response.tool_calls

    def add_tool_result(self, text: str, screen: str = "", images: Sequence[bytes] = ()) -> None:
        """Add the result of the first unanswered call. If there is no such call, it becomes a user message."""
        self._add(_Said(text, screen, images, self._unanswered.pop(0) if self._unanswered else None))

    @property
    def messages(self) -> list[ModelMessage]:
        first = ModelRequest([SystemPromptPart(self._system_prompt)], metadata={"screens_left_out": self._left_out})
        messages: list[ModelMessage] = [first]
        apart = False
        for item in self._history:
            if isinstance(item, ModelResponse):
                messages.append(item)
                # Chat Completions has no image in a tool's result, and the library's way round it escapes the text.
                apart = item.provider_name in ("openrouter", "openai-compatible")
            elif isinstance(last := messages[-1], ModelRequest):
                last.parts = sorted([*last.parts, *item.parts(apart)], key=lambda p: isinstance(p, UserPromptPart))
            else:
                messages.append(ModelRequest(item.parts(apart)))
        return messages

    def _add(self, said: _Said) -> None:
        self._history.append(said)
        if said.screen or said.images:
            self._screens.append(said)
        if (kept := self._screens_kept) == "auto":
            kept = _KEPT_WITH_BOUND_THINKING if self._thinking_is_bound else USUAL_SCREENS_KEPT
        # Cut several at a time, because each cut invalidates the provider's cache from there on.
        if isinstance(kept, int) and len(self._screens) > 2 * kept:
            self._cut(len(self._screens) - kept)

    def _cut(self, screens: int) -> None:
        for old in self._screens[:screens]:
            old.screen, old.images = _LEFT_OUT, ()
        del self._screens[:screens]
        self._left_out += screens
        if self._thinking_is_bound:  # each block is signed together with all that came before it
            for item in self._history:
                if isinstance(item, ModelResponse):
                    item.parts = [part for part in item.parts if not isinstance(part, ThinkingPart)]

    def _repaired(self, call: ToolCallPart) -> ToolCallPart:
        """Some servers give every call the same id, and vendors refuse a name that no tool could have."""
        if not call.tool_call_id or call.tool_call_id in self._call_ids:
            call = replace(call, tool_call_id=uuid4().hex[:9])
        self._call_ids.add(call.tool_call_id)
        name = call.tool_name
        return (
            call if name.isascii() and name.isidentifier() and len(name) <= 64 else replace(call, tool_name="unknown")
        )
