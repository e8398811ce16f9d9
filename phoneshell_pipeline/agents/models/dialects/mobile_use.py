"""Qwen3-VL, GUI-Owl and MAI-UI: a call of the one function `mobile_use`, written as JSON in `<tool_call>` tags."""

import json
import re
from typing import Any

from phoneshell_pipeline.agents.models.client import ModelReply
from phoneshell_pipeline.agents.models.dialects import actions
from phoneshell_pipeline.agents.models.dialects.actions import ToolRequest, Unreadable, WrittenAction
from phoneshell_pipeline.agents.models.dialects.text_dialect import RULES, TextDialect

_JSON = json.JSONDecoder(strict=False)  # models break lines inside quotes
_THOUGHT = re.compile(r"\A.*</think(?:ing)?>", re.DOTALL)  # a thought may contain a draft of a call
_TAGGED_THOUGHT = re.compile(r"\s*<(think(?:ing)?)>.*?</\1>", re.DOTALL)
_OPENING = re.compile(r"<tool_call>\s*")
_UNTAGGED = re.compile(r'(?=\{\s*"(?:name|action)")')


def _tagged(name: str, arguments: str) -> str:
    return f'<tool_call>\n{{"name": {json.dumps(name)}, "arguments": {arguments}}}\n</tool_call>'


_EXAMPLE = "Action: ...\n" + _tagged("mobile_use", '{"action": "click", "coordinate": [200, 400]}')
_ACTIONS = ["click", "long_press", "swipe", "type", "open", "system_button", "wait", "answer", "terminate"]
_FUNCTION = {
    "name": "mobile_use",
    "description": "Do one thing on the iPhone's touch screen.",
    "parameters": {
        "type": "object",
        "required": ["action"],
        "properties": {
            "action": {
                "type": "string",
                "enum": _ACTIONS,
                "description": "answer gives what the task asks for and ends it. terminate ends it with no answer.",
            },
            "coordinate": {"type": "array", "description": "[x, y] of a click or a long_press, or a swipe's start."},
            "coordinate2": {"type": "array", "description": "[x, y] where a swipe ends."},
            "text": {"type": "string", "description": "The keys for the focused field, an app, or the answer."},
            "time": {"type": "number", "description": "The seconds of a long_press or a wait."},
            "button": {"type": "string", "enum": ["Home", "Back", "Enter"], "description": "For system_button."},
            "status": {"type": "string", "enum": ["success", "failure"], "description": "For terminate."},
        },
    },
}
_PROMPT = f"""\
You operate an iPhone, to carry out one task for its owner. After each action you are sent a screenshot.

<tools>
{json.dumps({"type": "function", "function": _FUNCTION})}
</tools>

In each reply, say in one line what you will do, and then make one call:
{_EXAMPLE}

{RULES}"""


class MobileUse(TextDialect):
    standard_prompt = _PROMPT
    example = _EXAMPLE
    answer_example = _tagged("mobile_use", '{"action": "answer", "text": "..."}')

    def written(self, reply: ModelReply) -> str:
        """A server with a tool parser takes the call out of the text, so it is put back."""
        return "\n".join([reply.text, *(_tagged(call.name, call.arguments) for call in reply.calls)]).strip()

    def read(self, text: str) -> list[ToolRequest]:
        if thought := _THOUGHT.match(text.rpartition("<tool_call>")[0]) or _TAGGED_THOUGHT.match(text):
            text = text[thought.end() :]
        opening, calls, end = _OPENING if _OPENING.search(text) else _UNTAGGED, [], 0
        while found := opening.search(text, end):
            try:
                written, end = _JSON.raw_decode(text, found.end())
                calls.append(_call(_action(written)))
            except (ValueError, RecursionError):
                raise Unreadable("the call is not valid JSON") from None
        if not calls:
            raise Unreadable("your reply has no <tool_call>")
        return calls


def _action(written: Any) -> WrittenAction:
    arguments = written.get("arguments", written) if isinstance(written, dict) else None
    if isinstance(arguments, str):
        arguments = _JSON.decode(arguments)
    if not isinstance(arguments, dict) or not isinstance(name := arguments.get("action"), str):
        raise Unreadable('the call has no "action" among its "arguments"')
    return WrittenAction(name.strip().lower(), arguments)


def _call(action: WrittenAction) -> ToolRequest:
    match action.name:
        case "click":
            return ToolRequest("tap", action.place("coordinate"))
        case "long_press":
            seconds = action.seconds("time", default=actions.LONG_PRESS_SECONDS)
            return ToolRequest("tap", action.place("coordinate") | {"hold_seconds": seconds})
        case "double_click":
            return ToolRequest("gesture", {"name": "double_tap", **action.place("coordinate")})
        case "swipe" | "scroll" if action.has("direction") and not action.has("coordinate2"):
            return action.swipe(actions.FINGER_MOVING if action.name == "swipe" else actions.REVEALING, "coordinate")
        case "swipe" | "scroll" | "drag":
            start, end = action.point("coordinate", "start_coordinate"), action.point("coordinate2", "end_coordinate")
            return actions.drag(start, end)
        case "type":
            return actions.typing(action.text("text"))
        case "open":
            return ToolRequest("open_app", {"name": action.text("text")})
        case "system_button":
            return actions.press(action.text("button"))
        case "key" if action.text("text").lower() == "clear":
            return actions.typing("", clear=True)
        case "key":
            return actions.press(action.text("text"))
        case "wait":
            return ToolRequest("wait", {"seconds": action.seconds("time", default=actions.WAIT_SECONDS)})
        case "answer":
            return ToolRequest("done", {"answer": action.text("text")})
        case "terminate":
            success = action.text("status", default="success").lower() == "success"
            return ToolRequest("done", {"answer": action.text("text", default=""), "success": success})
        case "interact" | "call_user" | "ask_user":
            raise actions.nobody_to_ask()
    raise action.unknown()
