"""Models that aim at a picture, through a real client, against the simulated phone."""

import io
import json

import pytest
from lxml import html
from PIL import Image
from starlette.testclient import TestClient

from phoneshell_pipeline.agents import AgentSpec
from phoneshell_pipeline.agents.pictures import picture_shown
from phoneshell_pipeline.evidence import StopReason
from phoneshell_pipeline.web.server import build_app
from testkit.model_server import Say, call
from testkit.phones import sweep_with_driver
from testkit.pixel_model import TASK, PixelModel, resized_to

MODEL = {"provider": "openai-compatible", "model": "m", "base_url": "http://127.0.0.1:1/v1"}
GO_HOME = {
    "ui-tars": "Action: press_home()",
    "mobile-use": '<tool_call>{"name": "mobile_use", "arguments": {"action": "system_button", "button": "Home"}}',
    "autoglm": 'Stay. do(action="Home")',
}
# An agent's keys, whether it writes thousandths, and the picture that it gets of each of two screens.
AGENTS = [
    ({"dialect": "ui-tars"}, False, (812, 1736), (756, 1344)),
    ({"dialect": "mobile-use"}, True, (804, 1748), (750, 1334)),
    ({"dialect": "autoglm"}, True, (804, 1748), (750, 1334)),
    ({"observation": "screenshot", "coordinates": 1000}, True, (402, 874), (375, 667)),
    ({"observation": "both", "picture_size": 1200}, False, (552, 1200), (675, 1200)),
]


@pytest.mark.slow
@pytest.mark.parametrize("small", [False, True], ids=["402x874", "375x667"])
@pytest.mark.parametrize("row", AGENTS, ids=lambda row: "-".join(map(str, row[0].values())))
def test_a_model_that_aims_from_its_picture_taps_drags_types_and_answers(lab, stand_in, row, small):
    keys, thousandths, *sizes = row
    server, phone = stand_in(model := PixelModel(keys.get("dialect", "tools"), thousandths)), lab.phone()
    lab.task(**TASK)
    lab.configure(agents={"model": server.agent(**keys)}, sweep={"agents": ["model"]})
    (grade,) = sweep_with_driver(lab, **(resized_to(375, 667, 2) if small else {}))
    assert grade.outcome == "pass", grade.detail
    assert "Buy oat milk" not in [item.title for item in phone.data.reminders]
    assert {picture.size for picture in model.pictures} == {sizes[small]}
    assert all(bool(request.tools) != ("dialect" in keys) for request in server.requests)
    evidence = lab.store.evidence_of(grade.attempt_id)
    assert [step.effect for step in evidence.steps] == ["tap", "drag", "tap", "tap", "type", "read"]
    recovered = [Image.open(io.BytesIO(picture_shown(evidence, turn))) for turn in evidence.turns]
    assert [picture.tobytes() for picture in recovered] == [picture.tobytes() for picture in model.pictures]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "pictures"), [("ui-tars", 6), ("mobile-use", 3), ("autoglm", 1)])
def test_the_history_has_every_reply_and_the_latest_pictures(rig, stand_in, name, pictures):
    server = stand_in([Say(GO_HOME[name])])
    tools = rig.play(server.agent(dialect=name, picture_size=400), rig.tools(turns=8))
    last = server.requests[-1]
    assert (tools.stop_reason, last.turn, len(last.images)) == (StopReason.MAX_STEPS, 8, pictures)
    assert "Open the About page" in last.messages[0].text and bool(last.system) == (name != "ui-tars")
    assert "8 replies" in last.system + last.text
    if name == "autoglm":
        assert last.latest == '** Screen Info **\n\n{"current_app": "System Home"}'
        assert last.messages[-2].text == '<think>Stay.</think><answer>do(action="Home")</answer>'
    else:
        assert not last.latest


@pytest.mark.slow
def test_a_reply_of_no_use_costs_a_turn_and_is_never_the_answer(rig, stand_in):
    replies = ["It is 17.", "Action: call_user()", "Action: click(point='9000 1')", "Action: finished(content='18')"]
    server = stand_in(list(map(Say, replies)))
    tools = rig.play(server.agent(dialect="ui-tars"))
    assert (tools.answer, tools.meter.turns) == ("18", 4)
    for request, turn, why in zip(
        server.requests[1:], rig.turns[1:], ("Reply in this form", "nobody is there", "812 x 1736 pixels"), strict=True
    ):
        assert why in request.latest and request.latest == turn.shown


@pytest.mark.slow
def test_a_model_that_terminates_without_the_value_is_shown_how_to_answer(rig, stand_in):
    # The first call is one that the server's own parser took out of the text.
    server = stand_in([call("mobile_use", action="terminate"), Say('<tool_call>{"action": "answer", "text": "17"}')])
    tools = rig.play(
        server.agent(dialect="mobile-use"), checks=[{"kind": "answer_is", "type": "number", "value": "17"}]
    )
    assert '"action": "answer"' in server.requests[1].latest
    assert (tools.answer, tools.stop_reason) == ("17", StopReason.DONE)


@pytest.mark.slow
def test_the_review_page_and_the_exports_show_a_dialects_turns(lab, stand_in, command, tmp_path):
    drag = "Action: drag(start_point='600 900', end_point='200 900')"
    server = stand_in([Say("Hm."), Say(drag), Say("Action: finished()")])
    lab.phone()
    lab.task()
    lab.configure(agents={"model": server.agent(dialect="ui-tars")})
    (grade,) = lab.sweep(agents=["model"])
    client = TestClient(build_app(lab.root), base_url="http://127.0.0.1:3001")
    page = html.fromstring(client.get(f"/attempts/{grade.attempt_id}").text)
    assert "1. drag left" in page.text_content() and page.xpath("//g[@class='drag']/line")
    assert ["no action" in heading.text_content() for heading in page.xpath("//h3")] == [True, False, False]
    link = page.xpath("//a[contains(@class, 'seen')]/@href")[1]
    assert Image.open(io.BytesIO(client.get(link).content)).tobytes() == server.requests[1].images[-1].tobytes()
    assert client.get(link.replace("/2.jpg", "/4.jpg")).status_code == 404

    command(lab, "store", "export", tmp_path / "out", "--format", "atif")
    (document,) = (json.loads(path.read_bytes()) for path in (tmp_path / "out").rglob("*.json"))
    task, unread, dragged, *_ = document["steps"]
    assert task["message"][0]["text"] == server.requests[0].text and "ui-tars dialect" in document["notes"]
    assert "Nothing was done" in unread["observation"]["results"][0]["content"]
    assert (dragged["message"], dragged["extra"]) == (drag, {"picture_size": [812, 1736]})
    assert dragged["tool_calls"][0]["arguments"] == {"x": 600, "y": 900, "to_x": 200, "to_y": 900}


def test_a_dialect_needs_no_other_key_and_its_settings_survive_the_store():
    spec = AgentSpec.model_validate(MODEL | {"Dialect": "UI-TARS", "coordinates": "1000", "picture_size": None})
    assert (spec.observation, spec.coordinates, spec.picture_size) == ("screenshot", 1000, "full")
    assert AgentSpec.model_validate(spec.model_dump(mode="json", exclude_unset=True)) == spec


def test_auto_keeps_as_many_screens_as_the_dialect_does():
    assert AgentSpec.model_validate(MODEL | {"dialect": "autoglm", "screens_kept": "Auto"}).screens_kept == 1


def test_any_agent_may_state_the_usual_number_of_screens_as_in_the_first_release():
    assert AgentSpec.model_validate({"provider": "python", "object": "own.py:run", "screens_kept": 3})
    with pytest.raises(ValueError, match='does not take "screens_kept"'):
        AgentSpec.model_validate({"provider": "python", "object": "own.py:run", "screens_kept": 4})


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        (MODEL | {"dialect": "autoglm", "observation": "tree"}, "only screenshots"),
        (MODEL | {"coordinates": "pixels"}, "sent no picture"),
        (MODEL | {"picture_size": 1000}, "sent no picture"),
        (MODEL | {"coordinates": 999}, "points, pixels or 1000"),
        (MODEL | {"observation": "both", "picture_size": "800x600"}, "full, or 200 to 8000"),
        ({"provider": "scripted", "dialect": "autoglm"}, 'does not take "dialect"'),
    ],
)
def test_settings_that_cannot_work_are_refused(keys, why):
    with pytest.raises(ValueError, match=why):
        AgentSpec.model_validate(keys)
