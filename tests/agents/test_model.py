"""The model agent's loop, through each vendor's real client, against a server that refuses what the vendor would."""

import io
import json
from dataclasses import replace
from itertools import pairwise

import pytest
from PIL import Image, ImageDraw

from phoneshell_pipeline.agents import AgentFault
from phoneshell_pipeline.agents.build import prompt_of
from phoneshell_pipeline.agents.pictures import shrink
from phoneshell_pipeline.agents.spec import AgentSpec
from phoneshell_pipeline.evidence import StopReason
from testkit.model_server import MODELS, Say, Status, by_turn, call

pytestmark = pytest.mark.slow

DONE = call("done", answer="All done.")
PRICES = {"input_usd": 100, "output_usd": 0}  # ten cents a turn


@pytest.mark.parametrize("provider", MODELS)
def test_each_vendor_completes_a_task_with_images_and_reasoning(rig, stand_in, provider):
    def script(request):
        if request.turn == 4:
            return DONE
        target = ("Settings", "Bluetooth, On", "Bluetooth")[request.turn - 1]
        aim = {"text": target, "element": "Switch"} if request.turn == 3 else {"id": request.id_of(target)}
        return Say(f"Now {target}.", [("tap", aim), ("observe", {})], f"Think {request.turn}", tokens=(900, 300, 40))

    server = stand_in(script)
    agent = server.agent(provider, observation="both", thinking="low")
    tools = rig.play(agent)

    assert not rig.truth.data.settings.bluetooth and not server.refusals
    assert (tools.stop_reason, tools.meter.turns, tools.answer) == (StopReason.DONE, 4, "All done.")
    assert [len(request.images) for request in server.requests] == [1, 2, 3, 4]
    promised, last = prompt_of(AgentSpec(**agent)), server.requests[-1]
    assert last.system == promised["system"]
    assert {name: set(schema["properties"]) for name, schema in last.tools.items()} == {
        tool["name"]: set(tool["parameters"]["properties"]) for tool in promised["tools"]
    }
    turn = rig.turns[2]
    assert (turn.said, turn.reasoning, turn.served_model) == ("Now Bluetooth.", "Think 3", MODELS[provider])
    assert (turn.input_tokens, turn.cached_tokens, turn.output_tokens) == (900, 300, 40)
    assert turn.shown.split() == server.requests[2].latest.split()
    assert ("cache_control" in json.dumps(last.body)) == (provider in ("anthropic", "openrouter"))


@pytest.mark.parametrize("provider", MODELS)
def test_broken_calls_cost_one_turn_and_the_next_request_is_valid(rig, stand_in, provider):
    # Google sends no JSON as text.
    truncated = {"id": [6]} if provider in ("google", "vertex") else '{"id": 6, "text": "Sett'
    broken = Say(calls=[("tap", truncated), ("functions.tap<|end|>", {"id": 6})], reasoning="  Keep\nme. ")
    server = stand_in([broken, DONE])
    tools = rig.play(server.agent(provider))
    assert not rig.truth.running and not server.refusals and tools.meter.turns == 2
    assert [message.text[:6] for message in server.requests[1].messages if message.role == "tool"] == ["Error:"] * 2


def test_the_stand_in_refuses_what_a_vendor_would(rig, stand_in, monkeypatch):
    monkeypatch.setattr("phoneshell_pipeline.agents.prompt.shrink", lambda png, size: _png((1290, 2796)))
    with pytest.raises(AgentFault, match="the image is too large"):
        rig.play(stand_in([DONE]).agent(observation="both"))
    server = stand_in(lambda request: replace(call("observe"), reasoning="Hm."))
    server.thoughts = type("Tampered", (dict,), {"get": lambda *_: "Something else."})()
    with pytest.raises(AgentFault, match="reasoning was dropped or changed"):
        rig.play(server.agent())


def _png(size, spot=None):
    image = Image.new("RGB", size, "white")
    if spot:
        ImageDraw.Draw(image).circle(spot, 6, "black")
    image.save(out := io.BytesIO(), "PNG")
    return out.getvalue()


def test_a_place_in_the_shrunken_screenshot_is_the_point_to_tap():
    image = Image.open(io.BytesIO(shrink(_png((1290, 2796), spot=(901, 2401)), (430, 932)))).convert("L")
    assert image.size == (430, 932)
    assert image.point(lambda shade: 255 * (shade < 128)).getbbox() == pytest.approx((298, 798, 302, 802), abs=1)


def test_a_hundred_turns_stay_within_limits_and_mostly_keep_the_cached_prefix(rig, stand_in, monkeypatch):
    small = shrink(_png((8, 8)), (8, 8))
    monkeypatch.setattr("phoneshell_pipeline.agents.prompt.shrink", lambda png, size: small)
    server = stand_in([call("tap", id=999)])
    tools = rig.play(server.agent(observation="both"), rig.tools(turns=100, seconds=500))
    requests = server.requests
    assert (tools.stop_reason, len(requests), server.refusals) == (StopReason.MAX_STEPS, 100, [])
    assert {len(request.images) for request in requests[2:]} == {3, 4, 5, 6}
    assert all(request.text.count('Icon "Settings"') == len(request.images) for request in requests)
    assert "Open the About page" in requests[-1].text
    bodies = [request.body["messages"] for request in requests]
    assert sum(after[: len(before)] == before for before, after in pairwise(bodies)) >= 74


def test_twenty_five_turns_of_large_screenshots_and_a_tap_by_pixel(rig, stand_in, monkeypatch):
    tools = rig.tools(seconds=500)
    x, y = rig.phone.screen().find("Settings")[0].rect.centre
    large = _png((1290, 2796), spot=(x * 1290 / tools.screen.size[0], y * 2796 / tools.screen.size[1]))
    monkeypatch.setattr(rig.phone, "screenshot", lambda: large)

    def script(request):
        if request.turn < 24:
            return call("observe") if request.turn == 1 else call("tap", id=6)
        left, top, right, bottom = request.images[-1].convert("L").point(lambda shade: 255 * (shade < 128)).getbbox()
        return call("tap", x=(left + right) / 2, y=(top + bottom) / 2) if request.turn == 24 else DONE

    server = stand_in(script)
    rig.play(server.agent("anthropic", observation="screenshot"), tools)
    assert tools.meter.turns == 25 and not server.refusals and rig.truth.foreground == "com.apple.Preferences"
    assert (rig.steps[-2].x, rig.steps[-2].y) == pytest.approx((x, y), abs=1)
    assert "shown no ids" in rig.steps[1].result and "[1]" not in server.requests[-1].text


def test_text_with_no_call_is_the_answer_and_a_custom_prompt_replaces_ours(rig, stand_in):
    server = stand_in([Say("It is 42.")])
    tools = rig.play(server.agent(prompt="Be {brief}."))
    assert (tools.stop_reason, tools.answer, tools.claimed_success) == (StopReason.DONE, "It is 42.", None)
    [request] = server.requests
    assert request.system == "Be {brief}." and not request.images and "Model Number" not in json.dumps(request.body)


@pytest.mark.parametrize("provider", MODELS)
def test_thinking_until_the_tokens_run_out_costs_a_turn(rig, stand_in, provider):
    server = stand_in([Say(reasoning="Hm, hm", cut_off=True), DONE])
    assert rig.play(server.agent(provider)).meter.turns == 2
    assert "cut off" in server.requests[1].latest and not server.refusals


def test_throttling_longer_than_the_budget_is_not_charged(rig, stand_in):
    throttled = [Status(429, retry_after=0.5)] * 6
    server = stand_in([*throttled, replace(call("open_app", name="Settings"), seconds=0.3), DONE])
    tools = rig.play(server.agent(), rig.tools(seconds=2.5))
    assert tools.stop_reason is StopReason.DONE and tools.meter.turns == 2
    assert tools.meter.waiting_seconds >= 3 and tools.meter.model_seconds >= 0.3 and tools.meter.device_seconds > 0
    assert tools.meter.model_seconds < tools.meter.seconds < tools.meter.budget.seconds


def test_a_hang_is_the_providers_fault_but_slow_thinking_is_a_timeout(rig, stand_in):
    tools = rig.tools(seconds=0.6)
    with pytest.raises(AgentFault, match="provider_timeout"):
        rig.play(stand_in([Say(seconds=500)]).agent(request_seconds=0.8, retries=0), tools)
    assert tools.meter.turns == 0 and tools.stop_reason is None

    late = replace(call("open_app", name="Settings"), seconds=0.8)
    tools = rig.play(stand_in([late]).agent(prices=PRICES), rig.tools(seconds=0.6))
    assert tools.stop_reason is StopReason.TIMEOUT and not rig.truth.running and rig.spent == [0.1]


def test_the_dollar_budget_ends_an_attempt(rig, stand_in):
    server = stand_in([call("observe")])
    tools = rig.play(server.agent(prices=PRICES), rig.tools(usd=0.25))
    assert (tools.stop_reason, len(server.requests), len(rig.steps)) == (StopReason.MAX_COST, 3, 2)


def test_faults_on_three_tasks_in_a_row_park_the_agent(rig, stand_in):
    agent = stand_in(by_turn(Status(400))).agent()

    def parks(task_id):
        with pytest.raises(AgentFault) as caught:
            rig.play(agent, id=task_id)
        return caught.value.retry_at is not None

    assert [parks(task_id) for task_id in "aabbc"] == [False, False, False, False, True]
