"""AutoGLM-Phone: a thought, then a call such as `do(action="Tap", element=[500,310])` or `finish(message="17")`."""

import json
import re

from phoneshell_pipeline.agents.models.client import ModelReply
from phoneshell_pipeline.agents.models.dialects import actions
from phoneshell_pipeline.agents.models.dialects.actions import NotOffered, ToolRequest, Unreadable, WrittenAction
from phoneshell_pipeline.agents.models.dialects.text_dialect import RULES, TextDialect
from phoneshell_pipeline.agents.prompt import joined
from phoneshell_pipeline.agents.tool_runner import ToolResult
from phoneshell_pipeline.device.apps import NAMES, SPRINGBOARD

_CALL = re.compile(r"\b(?:do\(\s*action\s*=|finish\(\s*(?:message\s*=|\)))", re.ASCII)
_TAGS = re.compile(r"</?(?:think|answer)>")
_MOST_TRIED = 20
_APP_NAMES = {app: name for name, app in reversed(NAMES.items())} | {SPRINGBOARD: "System Home"}

_PROMPT = f"""\
You operate an iPhone, to carry out one task for its owner. After each action you are sent a screenshot.

Reply as <think>what you see, and what you will do next</think><answer>one of the calls below</answer>

do(action="Launch", app="Settings")
do(action="Tap", element=[x,y])
do(action="Double Tap", element=[x,y])
do(action="Long Press", element=[x,y])
do(action="Swipe", start=[x,y], end=[x,y])
do(action="Type", text="text")  # replaces what the focused field holds; end the text with \\n to press Return
do(action="Back")
do(action="Home")
do(action="Wait", duration="2 seconds")
finish(message="the answer, if the task asks for one")

{RULES}"""


class AutoGlm(TextDialect):
    standard_prompt = _PROMPT
    example = '<think>...</think><answer>do(action="Tap", element=[200,400])</answer>'
    answer_example = '<answer>finish(message="...")</answer>'
    picture_first = True

    def opening(self, task: str, screen: ToolResult) -> str:
        return joined(task, _screen_info(screen))

    def caption(self, screen: ToolResult) -> str:
        return joined("** Screen Info **", _screen_info(screen))

    def written(self, reply: ModelReply) -> str:
        """The model expects <think> and <answer> tags in its history, so they are added if the reply lacks them."""
        if not (found := _find(reply.text)):
            return reply.text
        start, end, _ = found
        thought = joined(reply.reasoning, _TAGS.sub("", reply.text[:start]).strip())
        return f"<think>{thought}</think><answer>{reply.text[start:end]}</answer>"

    def read(self, text: str) -> list[ToolRequest]:
        if not (found := _find(text)):
            raise Unreadable("your reply does not end with a whole call of do or finish")
        return [_call(found[2])]


def _screen_info(screen: ToolResult) -> str:
    return json.dumps({"current_app": _APP_NAMES.get(screen.app, screen.app)})


def _find(text: str) -> tuple[int, int, WrittenAction] | None:
    """The call that a reply ends with, and where it starts and ends. The thought may quote others."""
    begin, end = max(text.find("</think>"), text.find("<answer>"), 0), text.rfind(")") + 1
    if _TAGS.sub("", text[end:]).strip(" \n`.。"):
        return None
    starts = [found.start() for found in _CALL.finditer(text, begin)][-_MOST_TRIED:]
    for start in starts:
        if action := actions.python_call(text[start:end]):
            return start, end, action
    for start in reversed(starts):
        if action := actions.call_with_loose_quotes(text[start:end], "text|message"):
            return start, end, action
    return None


def _call(written: WrittenAction) -> ToolRequest:
    if written.name == "finish":
        return ToolRequest("done", {"answer": written.text("message", default="")})
    action = WrittenAction(written.text("action"), written.arguments)
    match action.name.strip().lower().replace("_", " "):
        case "launch":
            return ToolRequest("open_app", {"name": action.text("app")})
        case "tap":  # its `message` would ask a person to confirm; nobody is asked, and the tap is made
            return ToolRequest("tap", action.place("element"))
        case "double tap":
            return ToolRequest("gesture", {"name": "double_tap", **action.place("element")})
        case "long press":
            return ToolRequest("tap", action.place("element") | {"hold_seconds": actions.LONG_PRESS_SECONDS})
        case "swipe":
            return actions.drag(action.point("start"), action.point("end"))
        case "type" | "type name":
            return actions.typing(action.text("text"), clear=True)
        case "back" | "home":
            return actions.press(action.name)
        case "wait":
            return ToolRequest("wait", {"seconds": action.seconds("duration", default=actions.WAIT_SECONDS)})
        case "note":  # what it notes stays in its history
            return ToolRequest("observe", {})
        case "call api":
            raise NotOffered("there is no service to call. Read the screen yourself")
        case "take over" | "interact":
            raise actions.nobody_to_ask()
    raise action.unknown()
