"""The messages of one exchange with a model, with old screens left out. Slow to import, so import it late."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import uuid4

from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    SystemPromptPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from phoneshell_pipeline.agents.models.client import ModelReply

_LEFT_OUT = "(An earlier screen, left out.)"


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


class Conversation:
    """Call `say`, send `messages`, `add_reply` the reply, `answer` each of its calls, and send `messages` again.

    `text` stays for good. `screen` and `images` (PNG or JPEG) are dropped once they are old, if `screens_kept` is set.
    """

    def __init__(self, system_prompt: str, screens_kept: int | None = None) -> None:
        self._system_prompt, self._screens_kept = system_prompt, screens_kept
        self._history: list[_Said | ModelResponse] = []
        self._screens: list[_Said] = []
        self._unanswered: list[ToolCallPart] = []
        self._call_ids: set[str] = set()

    def add_user(self, text: str, screen: str = "", images: Sequence[bytes] = ()) -> None:
        self._add(_Said(text, screen, images))

    def add_reply(self, completion: ModelReply) -> None:
        """Reasoning goes back exactly as it came. Only what would get the next request refused is mended."""
        if not (completion.calls or completion.text):
            return
        parts = [self._mended(p) if isinstance(p, ToolCallPart) else p for p in completion.response.parts]
        self._history.append(response := replace(completion.response, parts=parts))
        self._unanswered = response.tool_calls

    def add_tool_result(self, text: str, screen: str = "", images: Sequence[bytes] = ()) -> None:
        """The result of the first call that has none yet, or else a user message."""
        self._add(_Said(text, screen, images, self._unanswered.pop(0) if self._unanswered else None))

    @property
    def messages(self) -> list[ModelMessage]:
        messages: list[ModelMessage] = [ModelRequest([SystemPromptPart(self._system_prompt)])]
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
        # Several at a time: each cut spoils the provider's cache from there on.
        if (kept := self._screens_kept) and len(self._screens) > 2 * kept:
            for old in self._screens[:-kept]:
                old.screen, old.images = _LEFT_OUT, ()
            del self._screens[:-kept]

    def _mended(self, call: ToolCallPart) -> ToolCallPart:
        """Some servers give every call the same id, and vendors refuse a name that no tool could have."""
        if not call.tool_call_id or call.tool_call_id in self._call_ids:
            call = replace(call, tool_call_id=uuid4().hex[:9])
        self._call_ids.add(call.tool_call_id)
        name = call.tool_name
        return (
            call if name.isascii() and name.isidentifier() and len(name) <= 64 else replace(call, tool_name="unknown")
        )
