"""A user's own agent: a Python object, or a program that speaks MCP."""

import json
import subprocess
import textwrap

import pytest

from phoneshell_pipeline.agents import AgentFault
from phoneshell_pipeline.errors import Interrupted
from phoneshell_pipeline.evidence import StopReason
from phoneshell_pipeline.evidence.budgets import count_actions
from testkit.lab import wait_until
from testkit.mcp_client import CLIENT

STUBBORN = """
import os, pathlib, signal, subprocess, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
pathlib.Path({pids!r}).write_text(f"{{os.getpid()}},{{subprocess.Popen(['sleep', '500']).pid}}")
"""


def python_agent(rig, code, **keys):
    (rig.root / "mine.py").write_text(textwrap.dedent(code), encoding="utf-8")
    return {"provider": "python", "object": "mine:agent", **keys}


def mcp_agent(rig, code, *arguments, **keys):
    pytest.importorskip("mcp")
    (rig.root / "cli.py").write_text(CLIENT + textwrap.dedent(code), encoding="utf-8")
    return {"provider": "mcp", "command": ["{python}", "-S", "cli.py", *arguments], **keys}


def alive(pids):
    states = subprocess.run(["ps", "-o", "stat=", "-p", pids], capture_output=True, text=True).stdout.split()
    return any(not state.startswith("Z") for state in states)


def test_a_python_agent_is_given_the_exported_classes_and_loads_nothing_heavy(rig):
    code = """
        import sys
        from phoneshell_pipeline import Reply, Toolbox
        def agent(instruction, tools):
            heavy = {"pydantic", "pyarrow"} & sys.modules.keys()
            return isinstance(tools, Toolbox), isinstance(tools.call("observe"), Reply), sorted(heavy)
    """
    assert rig.play(python_agent(rig, code)).answer == "(True, True, [])"


def test_a_python_class_gets_options_screens_and_a_record_of_its_turns(rig):
    code = """
        class agent:
            def __init__(self, app): self.app = app
            async def __call__(self, instruction, tools):
                assert tools.latest.screenshot[:2] == b"\\xff\\xd8" and len(tools.schemas) == 15 and tools.prompt
                calls = [("open_app", {"name": self.app}), ("tap", '{"text": "Airplane Mode"}')]
                tools.turn(calls, said="Flying.", input_tokens=10, cost_usd=0.5)
                return f"{instruction} {tools.max_turns}"
    """
    tools = rig.play(python_agent(rig, code, options={"app": "Settings"}, observation="both"))
    assert rig.truth.data.settings.airplane_mode
    assert (tools.stop_reason, tools.meter.turns, tools.answer) == (
        StopReason.DONE,
        2,
        "Open the About page in Settings. 50",
    )
    assert [(turn.said, turn.input_tokens) for turn in rig.turns] == [("Flying.", 10)] and rig.spent == [0.5]


def test_a_python_agent_is_held_to_turns_and_dollars(rig):
    agent = python_agent(rig, "def agent(_, tools):\n    while True: tools.turn([('observe', {})], cost_usd=1)")
    assert rig.play(agent, rig.tools(turns=2)).stop_reason is StopReason.MAX_STEPS
    assert len(rig.steps) == 2 and sum(rig.spent) == sum(turn.cost_usd for turn in rig.turns) == 3
    assert rig.play(agent, rig.tools(usd=1.5)).stop_reason is StopReason.MAX_COST and len(rig.steps) == 1


@pytest.mark.slow
def test_a_python_agents_declared_waits_are_free_but_bounded(rig):
    code = """
        import time
        def agent(_, tools):
            while True:
                with tools.waiting(): time.sleep(0.3)
    """
    tools = rig.tools(seconds=1)
    rig.play(python_agent(rig, code, max_wait_seconds=1.3), tools)
    assert tools.crash.reason == "agent_stalled" and "max_wait_seconds" in tools.crash.detail
    assert tools.meter.waiting_seconds > 1.3


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("raise KeyError(os.environ['VENDOR_API_KEY'])", "KeyError: '[redacted]'"),
        ("os.kill(os.getpid(), 9)", "it was killed"),
        ("tools.turn([], cost_usd=-1)", "cost_usd"),
        ("\n  with tools.waiting(): tools.call('observe')", "inside tools.waiting"),
        ("os.write(int(sys.argv[1]), bytes([0, 0, 0, 1, 255])); time.sleep(500)", "not a call"),
    ],
)
def test_a_python_agent_that_breaks_has_crashed(rig, monkeypatch, body, why):
    monkeypatch.setenv("VENDOR_API_KEY", "0123456789abcdefghij")
    tools = rig.play(python_agent(rig, f"import os, sys, time\ndef agent(_, tools): {body}"))
    assert (tools.stop_reason, tools.fault, tools.crash.reason) == (StopReason.CRASHED, None, "agent_crashed")
    assert why in tools.crash.detail


@pytest.mark.parametrize(
    ("code", "reason", "why"),
    [
        ("def agent(_, tools):\n  with tools.waiting(): raise ProviderDown('HTTP 529')", "provider_down", "HTTP 529"),
        ("def agent(_, tools): raise ExceptionGroup('', [ProviderDown('HTTP 529')])", "provider_down", "HTTP 529"),
        ("raise ProviderDown('HTTP 529')", "provider_down", "HTTP 529"),
        ("import no_such_module", "agent_did_not_start", "no_such_module"),
    ],
)
def test_a_python_agent_that_cannot_start_or_has_no_provider_is_a_fault(rig, code, reason, why):
    with pytest.raises(AgentFault, match=why) as caught:
        rig.play(python_agent(rig, f"from phoneshell_pipeline import ProviderDown\n{code}"))
    assert (caught.value.reason, caught.value.fatal) == (reason, reason == "agent_did_not_start")


@pytest.mark.slow
@pytest.mark.parametrize(("first", "parked"), [("pass", True), ("tools.call('observe')", False)])
def test_an_outage_that_is_claimed_after_a_turn_wins_no_free_try(rig, first, parked):
    code = f"from phoneshell_pipeline import ProviderDown\ndef agent(_, tools): {first}; raise ProviderDown"
    for task_id in "abc":
        with pytest.raises(AgentFault) as caught:
            rig.play(python_agent(rig, code), id=task_id)
    assert bool(caught.value.retry_at) == parked


def test_calls_beyond_the_cap_are_not_made_and_the_agent_is_told(rig):
    code = """
        def agent(_, tools):
            calls = [("open_app", {"name": "Settings"}), ("observe", {}), ("tap", {"text": "Airplane Mode"})]
            replies = tools.turn([*calls, ("done", {})]) + tools.turn([("observe", {})])
            return [reply.ok for reply in replies], replies[2].text, "at most 2 tool calls" in tools.prompt
    """
    tools = rig.play(python_agent(rig, code, max_calls_per_turn=2), rig.tools(calls=2))
    told = "This call was not made: a turn may hold only 2 calls. Ask again if need be."
    assert tools.answer == str(([True, True, False, False, True], told, True))
    assert not rig.truth.data.settings.airplane_mode and count_actions(rig.steps) == 3


@pytest.mark.parametrize("kind", ["python", "mcp"])
@pytest.mark.slow
def test_the_deadline_ends_the_whole_process_group(rig, kind):
    code = STUBBORN.format(pids=str(pids := rig.root / "pids"))
    if kind == "python":
        agent = python_agent(rig, code + "def agent(_, tools): time.sleep(500)")
    else:
        agent = mcp_agent(rig, code + "send('tools/list'); time.sleep(500)")
    tools = rig.play(agent, rig.tools(seconds=0.7))
    assert tools.stop_reason is StopReason.TIMEOUT
    wait_until(lambda: not alive(pids.read_text(encoding="utf-8")), 20)


def test_stopping_the_sweep_ends_a_python_agent(rig):
    pids = rig.root / "pids"
    code = f"import os, time\ndef agent(_, tools): open({str(pids)!r}, 'w').write(str(os.getpid())); time.sleep(500)"

    def guard():
        if pids.exists() and pids.stat().st_size:
            raise Interrupted

    tools = rig.tools()
    rig.phone.guard = guard
    with pytest.raises(Interrupted):
        rig.play(python_agent(rig, code), tools)
    assert not alive(pids.read_text(encoding="utf-8"))


def test_an_mcp_agent_gets_the_instruction_verbatim_and_the_tools_only_with_its_token(rig):
    code = """
        try:
            send("tools/call", token="stale", name="open_app", arguments={"name": "Notes"})
        except urllib.error.HTTPError as error:
            refused = error.code
        seen = {"argv": sys.argv[2:], "files": os.listdir(), "refused": refused, "token": TOKEN}
        seen["url"] = json.load(open(sys.argv[1]))["mcpServers"]["phone"]["url"] == URL
        seen["tools"] = len(send("tools/list")["tools"])
        seen["parts"] = [part["type"] for part in call("open_app", name="Settings")["content"]]
        seen["error"] = call("tap", id="x")["isError"]
        print(json.dumps({"result": json.dumps(seen), "total_cost_usd": 0.25}))
    """
    instruction = """Say "$(echo hi)"; `echo {config}` && exit's"""
    tools = rig.play(mcp_agent(rig, code, "{config}", "{max_turns}", observation="both"), instruction=instruction)
    assert json.loads(tools.answer) == {
        "argv": ["50", instruction],
        "files": ["mcp.json"],
        "refused": 401,
        "token": "[redacted]",
        "url": True,
        "tools": 15,
        "parts": ["text", "image"],
        "error": True,
    }
    assert list(rig.truth.running) == ["com.apple.Preferences"]
    assert tools.meter.turns == 3 and [turn.cost_usd for turn in rig.turns] == [0, 0.25] and rig.spent == [0.25]


def test_an_mcp_agent_is_held_to_turns_and_to_the_cost_it_reports(rig):
    tools = rig.play(mcp_agent(rig, "while True: call('observe')"), rig.tools(turns=2))
    assert (tools.stop_reason, len(rig.steps), tools.meter.cost_usd) == (StopReason.MAX_STEPS, 2, None)
    code = "call('done'); call('open_app', name='Notes'); print(json.dumps({'total_cost_usd': 2}))"
    assert rig.play(mcp_agent(rig, code), rig.tools(usd=1)).stop_reason is StopReason.MAX_COST
    assert not rig.truth.running


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("call('observe'); sys.exit('out of cheese')", "status 1: out of cheese"),
        ("send('tools/list'); print(json.dumps({'is_error': True, 'result': 'Too long'}))", "Too long"),
    ],
)
def test_an_mcp_agent_that_breaks_has_crashed(rig, code, why):
    tools = rig.play(mcp_agent(rig, code))
    assert (tools.stop_reason, tools.crash.reason) == (
        StopReason.CRASHED,
        "agent_crashed",
    ) and why in tools.crash.detail


def test_a_crash_after_done_changes_nothing(rig):
    tools = rig.play(mcp_agent(rig, "call('done', answer='There.'); sys.exit(75)"))
    assert (tools.stop_reason, tools.answer, tools.crash, tools.fault) == (StopReason.DONE, "There.", None, None)


@pytest.mark.parametrize(
    ("code", "reason", "why"),
    [
        ("call('observe'); print('overloaded'); sys.exit(75)", "provider_down", "overloaded"),
        ("sys.exit(75)", "provider_down", "its provider is down"),
        ("send('tools/list'); print(json.dumps({'is_error': True, 'api_error_status': 529}))", "provider_down", "529"),
        ("sys.exit('no such option')", "agent_did_not_start", "status 1: no such option"),
        ("print('I have no tools.')", "agent_did_not_start", "never reached the MCP server"),
    ],
)
def test_an_mcp_agent_that_cannot_start_or_has_no_provider_is_a_fault(rig, code, reason, why):
    with pytest.raises(AgentFault) as caught:
        rig.play(mcp_agent(rig, code))
    assert caught.value.reason == reason and why in caught.value.detail


@pytest.mark.slow
@pytest.mark.parametrize(
    ("then", "answer"),
    [('call("done", answer="4")', "4"), ('print("bye")', "It is 4."), ("1 / 0", "It is 4.")],
)
def test_a_program_is_asked_for_the_value_alone_and_need_not_reply(rig, then, answer):
    code = f'assert "value alone" in call("done", answer="It is 4.")["content"][0]["text"]\n{then}'
    checks = [{"kind": "answer_is", "type": "number", "value": "4"}]
    tools = rig.play(mcp_agent(rig, code), rig.tools(turns=1), checks=checks)
    assert (tools.stop_reason, tools.meter.turns, tools.answer) == (StopReason.DONE, 1, answer)
    assert rig.recorder.attempt.asked_for_value
