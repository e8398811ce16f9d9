"""What each dialect makes of a reply's text. The replies are invented, in the forms that the models' makers publish."""

import io
import json
import os
import subprocess
from pathlib import Path

import pytest
from PIL import Image
from pydantic_ai.messages import ModelResponse

from phoneshell_pipeline.agents import AgentSpec, ToolResult
from phoneshell_pipeline.agents.models.client import ModelReply
from phoneshell_pipeline.agents.models.dialects import new_dialect, recognise
from phoneshell_pipeline.agents.pictures import Sight
from testkit import peer_ui_tars

pytestmark = pytest.mark.slow  # Pydantic AI takes a second to import
MODEL = {"provider": "openai-compatible", "model": "m", "base_url": "http://127.0.0.1:1/v1"}
PLACE, PATH = {"x": 196, "y": 434}, {"x": 500, "y": 800, "to_x": 500, "to_y": 300}
WAIT = "wait", {"seconds": 2}


def blank(width, height):
    Image.new("1", (width, height)).save(png := io.BytesIO(), "PNG")
    return png.getvalue()


SCREEN = ToolResult(True, "", "", blank(201, 437), (402, 874), app="com.apple.Preferences")


def replied(name, text, **keys):
    """The dialect after one reply, and the calls that it read."""
    dialect = new_dialect(AgentSpec(**MODEL, dialect=name, **keys))
    dialect.start("Do {date} it.", 9, SCREEN)
    parsed = dialect.parse(ModelReply(text, "", (), "", None, None, None, None, 0, None))
    assert parsed.answer is None
    return dialect, [(call.name, json.loads(call.arguments)) for call in parsed.calls]


def tars(action):
    return "ui-tars", f"Thought: I tried Action: press_home() before.\nAction: {action}"


def qwen(action, **arguments):
    call = json.dumps({"name": "mobile_use", "arguments": {"action": action, **arguments}})
    return "mobile-use", f"Action: Next.\n<tool_call>\n{call}\n</tool_call>"


def glm(action):
    return "autoglm", f'I will not finish(message="yet"). {action}'


def swipe(direction, distance=0.4, **start):
    return "swipe", {"direction": direction, "distance": distance, **start}


UNDERSTOOD = [
    (tars("click(point='<point>196 434</point>')"), ("tap", PLACE)),
    (tars("click(start_box='<|box_start|>(196,434)<|box_end|>')"), ("tap", PLACE)),
    (tars("```\nclick(start_box='[190, 430, 202, 438]')\n```"), ("tap", PLACE)),
    (tars("long_press(point='<point>196 434</point>')"), ("tap", PLACE | {"hold_seconds": 1})),
    (tars(r"type(content='Oslo\n')"), ("type", {"text": "Oslo", "submit": True})),
    (tars("type(content='one\ntwo')"), ("type", {"text": "one\ntwo"})),
    (tars(r"type(content='it's C:\dir (old)\n')"), ("type", {"text": r"it's C:\dir (old)", "submit": True})),
    (tars("type(content='a)\n\nAction: wait()')"), ("type", {"text": "a)\n\nAction: wait()"})),
    (tars("scroll(start_box='(196,434)', direction='down')"), swipe("down", **PLACE)),
    (tars("scroll(direction='right')"), swipe("left", 0.6)),
    (tars("drag(start_point='<point>500 800</point>', end_point='<point>500 300</point>')"), ("drag", PATH)),
    (tars("open_app(app_name='设置')"), ("open_app", {"name": "设置"})),
    (tars("press_back()\n\nwait()"), ("press", {"button": "back"}), ("wait", {"seconds": 2})),
    (tars(r"finished(content='It\'s 17')"), ("done", {"answer": "It's 17"})),
    (tars("finished()"), ("done", {"answer": ""})),
    (qwen("click", coordinate=[196, 434]), ("tap", PLACE)),
    (qwen("click", coordinate=[190, 430, 202, 438]), ("tap", PLACE)),
    (qwen("long_press", coordinate=[196, 434], time=3), ("tap", PLACE | {"hold_seconds": 3})),
    (qwen("double_click", coordinate=[196, 434]), ("gesture", {"name": "double_tap", **PLACE})),
    (qwen("swipe", coordinate=[500, 800], coordinate2=[500, 300]), ("drag", PATH)),
    (qwen("drag", start_coordinate=[500, 800], end_coordinate=[500, 300]), ("drag", PATH)),
    (qwen("swipe", direction="up"), swipe("down")),
    (qwen("swipe", direction="left", coordinate=[196, 434]), swipe("left", 0.6, **PLACE)),
    (qwen("type", text="<tool_call> } </tool_call>"), ("type", {"text": "<tool_call> } </tool_call>"})),
    (qwen("type", text="a </think> b"), ("type", {"text": "a </think> b"})),
    (qwen("open", text="Notes"), ("open_app", {"name": "Notes"})),
    (qwen("system_button", button="Enter"), ("press", {"button": "return"})),
    (qwen("key", text="volume_up"), ("press", {"button": "volume_up"})),
    (qwen("wait", time=1.5), ("wait", {"seconds": 1.5})),
    (qwen("answer", text=17), ("done", {"answer": "17"})),
    (qwen("terminate", status="fail"), ("done", {"answer": "", "success": False})),
    (("mobile-use", f"{qwen('terminate')[1]} No.</think>{qwen('wait')[1]}"), ("wait", {"seconds": 2})),
    (("mobile-use", '{"name": "mobile_use", "arguments": "{\\"action\\": \\"wait\\"}"}'), ("wait", {"seconds": 2})),
    (("mobile-use", '<think>{"action": "terminate"}?</think>{"name": "mobile_use", "action": "wait"}'), WAIT),
    (glm('do(action="Tap", element=[196,434], message="Pay")'), ("tap", PLACE)),
    (glm('<answer>do(action="Long Press", element=[196,434])</answer>'), ("tap", PLACE | {"hold_seconds": 1})),
    (glm('do(action="Double Tap", element=[196,434])'), ("gesture", {"name": "double_tap", **PLACE})),
    (glm('do(action="Swipe", start=[500,800], end=[500,300])'), ("drag", PATH)),
    (glm('do(action="Type", text="say "hi" (twice)")'), ("type", {"text": 'say "hi" (twice)', "clear": True})),
    (glm('do(action="Type_Name", text="finish()")'), ("type", {"text": "finish()", "clear": True})),
    (glm('do(action="Launch", app="Settings")'), ("open_app", {"name": "Settings"})),
    (glm('do(action="Home")'), ("press", {"button": "home"})),
    (glm('do(action="Wait", duration="3 seconds")'), ("wait", {"seconds": 3})),
    (glm('do(action="Note", message="True")'), ("observe", {})),
    (glm('finish(message="It is "17".\nDone.")'), ("done", {"answer": 'It is "17".\nDone.'})),
    (("autoglm", '好了finish(message="17")'), ("done", {"answer": "17"})),
]
NOT_DONE = [
    (("ui-tars", "The serial number is 17."), 'no "Action:"'),
    (("ui-tars", ""), "empty or cut off"),
    (tars("finished(content='1"), "not a whole call"),
    (tars("click(point=open('x').read())"), "not a whole call"),
    (tars("click(point=" + "[" * 5000 + ")"), "not a whole call"),
    (tars("click(point='<point>196</point>')"), "needs point, as two numbers"),
    (tars("scroll(direction='around')"), "direction must be"),
    (tars("press_home()\n\nright_single(point='1 2')"), 'no action "right_single"'),
    (tars("type(content='Oslo') click(point='<point>1 2</point>')"), "not a whole call"),
    (tars("finished(content='17')\nThought: Or not.\nAction: finished(content='18')"), "not a whole call"),
    (("mobile-use", f"<think>{qwen('terminate')[1]} No.</think>"), "no <tool_call>"),
    (tars("call_user()"), "nobody is there"),
    (tars("hotkey(key='ctrl c')"), 'an iPhone has no "ctrl c" button'),
    (("mobile-use", "It is 17."), "no <tool_call>"),
    (
        ("mobile-use", '<tool_call>{"name": "mobile_use", "arguments": {"action": "answer", "text": "1'),
        "not valid JSON",
    ),
    (("mobile-use", "<tool_call>[1]</tool_call>"), 'no "action"'),
    (qwen("click", coordinate=[float("nan"), 1]), "as two numbers"),
    (qwen("type", text=["a"]), "needs text"),
    (qwen("\ud800"), "no action"),
    (qwen("system_button", button="Menu"), 'an iPhone has no "Menu" button'),
    (qwen("ask_user", text="Which?"), "nobody is there"),
    (("autoglm", "It is 17."), "does not end with a whole call"),
    (glm('do(action="Tap", element=[196'), "does not end with a whole call"),
    (glm("Or shall I?"), "does not end with a whole call"),
    (glm('do(action="Take_over", message="Log in")'), "nobody is there"),
    (glm('do(action="Call_API", instruction="Sum up")'), "no service"),
]


@pytest.mark.parametrize("row", UNDERSTOOD, ids=lambda row: row[0][1][-50:])
def test_an_action_becomes_calls_of_our_tools(row):
    (name, text), *calls = row
    assert replied(name, text)[1] == calls
    assert recognise(text) == name


@pytest.mark.parametrize(("reply", "why"), NOT_DONE, ids=[why for _, why in NOT_DONE])
def test_the_model_is_told_why_nothing_was_done(reply, why):
    dialect, calls = replied(*reply)
    told = dialect.feedback([], SCREEN)
    assert not calls and why in told and told.encode()
    assert told in dialect.messages[-1].parts[0].content


@pytest.mark.parametrize("name", ["ui-tars", "mobile-use", "autoglm"])
def test_the_examples_that_a_model_is_shown_can_be_read(name):
    dialect, _ = replied(name, "")
    assert [replied(name, text)[1][0][0] for text in (dialect.example, dialect.answer_example)] == ["tap", "done"]


@pytest.mark.parametrize(
    "text",
    [
        "[tap(id=5)]",
        "I will open it.\nopen_app(name='Settings')",
        "```tool_code\nprint(default_api.swipe(direction='down'))\n```",
        'tap({"id": 5})',
        "observe()",
        '<invoke name="tap"><parameter name="id">5</parameter></invoke>',
        '{"arguments": {"id": 5}, "name": "tap"}',
        '{"tool": "tap", "id": 5}',
        "<|channel|>commentary to=functions.tap",
    ],
)
def test_a_call_of_our_tools_that_is_written_as_text_is_no_answer(text):
    dialect = new_dialect(AgentSpec(**MODEL))
    assert dialect.parse(ModelReply(text, "", (), "", None, None, None, None, 0, ModelResponse([]))).answer is None
    assert recognise(text) == "tools"


@pytest.mark.parametrize(
    "text",
    [
        "17",
        "Action: I opened Settings (General).",
        "What to do (action first).",
        '{"name": "Al"}',
        "One alert(s), of the type (A=1).",
        '{"name": "Al", "status": "done"}',
    ],
)
def test_a_plain_answer_is_in_no_dialect(text):
    assert recognise(text) is None


@pytest.mark.parametrize("action", ["call_user()", "press_enter()", "hotkey(key='enter')", "left_double(point='1 2')"])
def test_no_action_of_ui_tars_is_taken_for_a_plain_answer(action):
    assert recognise(f"Thought: So.\nAction: {action}") == "ui-tars"


def test_an_official_prompt_keeps_its_braces_and_the_task_keeps_its_own():
    dialect, _ = replied("mobile-use", "", prompt='{"a": {b}} {width}x{height} {instruction} in {language}')
    assert dialect.messages[0].parts[0].content == '{"a": {b}} 1000x1000 Do {date} it. in English'
    dialect, _ = replied("ui-tars", "", prompt="Be brief.")
    assert dialect.messages[0].parts[0].content[0] == "Be brief.\n\nDo {date} it."


def test_ui_tars_agrees_with_its_makers_own_package():
    if not (environment := os.environ.get("PHONESHELL_PEERS")):
        pytest.skip("PHONESHELL_PEERS is not set; `make peers` builds that environment")
    screens = [(402, 874, 1), (402, 874, 3), (375, 667, 2), (874, 402, 3), (440, 956, 3), (70, 150, 1), (1032, 1376, 4)]
    actions = [
        "click(point='<point>37 150</point>')",
        "long_press(start_box='(190,20)')",
        "scroll(point='<point>100 301</point>', direction='down')",
        "drag(start_point='<point>11 390</point>', end_point='<point>180 7</point>')",
    ]
    cases = [(f"Thought: So.\nAction: {action}", screen) for action in actions for screen in screens]
    asked = json.dumps([(reply, width * scale, height * scale) for reply, (width, height, scale) in cases])
    command = [Path(environment, "bin", "python"), "-I", peer_ui_tars.__file__]
    peer = json.loads(subprocess.run(command, input=asked, capture_output=True, text=True, check=True).stdout)
    sight = Sight.of(AgentSpec(**MODEL, dialect="ui-tars"))
    for (reply, (width, height, scale)), theirs in zip(cases, peer["read"], strict=True):
        units = sight.units(blank(width * scale, height * scale), (width, height))
        assert list(units[:2]) == theirs["size"]
        dialect, ((_, ours),) = replied("ui-tars", reply, prompt=peer["prompt"])
        inputs = theirs["actions"][0]["action_inputs"]
        for box, x, y in [("start_box", "x", "y"), ("end_box", "to_x", "to_y")][: 1 + ("end_box" in inputs)]:
            across, down, *_ = json.loads(inputs[box])
            assert units.in_points(ours[x], ours[y], (width, height)) == pytest.approx((across * width, down * height))
        opening, history = dialect.messages
        assert opening.parts[0].content[0] == peer["prompt"].format(language="English", instruction="Do {date} it.")
        assert history.text == theirs["history"]
