"""UI-TARS: a thought, then `Action:` and a call such as `click(point='<point>196 434</point>')`."""

import re

from phoneshell_pipeline.agents.models.client import ModelReply
from phoneshell_pipeline.agents.models.dialects import actions
from phoneshell_pipeline.agents.models.dialects.actions import ToolRequest, Unreadable, WrittenAction
from phoneshell_pipeline.agents.models.dialects.text_dialect import RULES, TextDialect

_START = ("point", "start_point", "start_box")
_END = ("end_point", "end_box")
_CALL = r"[\s`]*(?=\w+\()"
_BARE_BOX = re.compile(r"(?<=_box=')\(\d+,\s*\d+\)(?=')")

_PROMPT = (
    """\
You operate an iPhone, to carry out one task for its owner. After each action you are sent a screenshot.

Reply with two lines:
Thought: what you see, and what you will do next
Action: one of the calls below

click(point='<point>x y</point>')
long_press(point='<point>x y</point>')
type(content='text')  # into the focused field; end the text with \\n to press Return
scroll(point='<point>x y</point>', direction='down')  # the side to bring into view: up, down, left or right
drag(start_point='<point>x y</point>', end_point='<point>x y</point>')
open_app(app_name='Settings')
press_home()
press_back()
wait()
finished(content='the answer, if the task asks for one')

"""
    + RULES
    + "\n\nTask: {instruction}"
)


class UiTars(TextDialect):
    standard_prompt = _PROMPT
    example = "Thought: ...\nAction: click(point='<point>200 400</point>')"
    answer_example = "Action: finished(content='...')"
    has_system_prompt = False

    def written(self, reply: ModelReply) -> str:
        """Servers leave out the special tokens around a box, and the model expects them in its history."""
        return _BARE_BOX.sub(r"<|box_start|>\g<0><|box_end|>", reply.text)

    def read(self, text: str) -> list[ToolRequest]:
        # A thought may quote an action in the middle of a line.
        found = re.search(rf"(?m)^Action:{_CALL}", text) or re.search(rf"(?s).*Action:{_CALL}", text)
        if not found:
            raise Unreadable('your reply has no "Action:" with a call after it')
        source = text[found.end() : text.rfind(")") + 1]
        if whole := actions.python_call(source):
            return [_call(whole)]
        parts = re.split(rf"(?<=\))[ \t]*\n(?:\s*Action:)?{_CALL}", source)
        return [_call(_action(part)) for part in parts]


def _action(source: str) -> WrittenAction:
    if action := actions.python_call(source) or actions.call_with_loose_quotes(source, "content"):
        return action
    raise Unreadable("the action is not a whole call with named, quoted arguments")


def _call(action: WrittenAction) -> ToolRequest:
    match action.name:
        case "click":
            return ToolRequest("tap", action.place(*_START))
        case "long_press":
            return ToolRequest("tap", action.place(*_START) | {"hold_seconds": actions.LONG_PRESS_SECONDS})
        case "left_double":
            return ToolRequest("gesture", {"name": "double_tap", **action.place(*_START)})
        case "type":
            return actions.typing(action.text("content"))
        case "scroll":
            return action.swipe(actions.REVEALING, *_START)
        case "drag":
            return actions.drag(action.point("start_point", *_START), action.point(*_END))
        case "open_app":
            return ToolRequest("open_app", {"name": action.text("app_name")})
        case "press_home" | "press_back" | "press_enter":
            return actions.press(action.name.removeprefix("press_"))
        case "hotkey":
            return actions.press(action.text("key"))
        case "wait":
            return ToolRequest("wait", {"seconds": actions.WAIT_SECONDS})
        case "finished":
            return ToolRequest("done", {"answer": action.text("content", default="")})
        case "call_user":
            raise actions.nobody_to_ask()
    raise action.unknown()
