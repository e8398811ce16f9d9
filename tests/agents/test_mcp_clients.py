"""The MCP server, against clients that send one reply's calls in turn, give up on a call, or never stop sending."""

import json
import textwrap

import pytest

from phoneshell_pipeline.evidence import StopReason
from testkit.mcp_client import CLIENT

pytest.importorskip("mcp")
pytestmark = pytest.mark.slow

HELPERS = r"""
import http.client, re, threading, urllib.parse
def text(result): return result["content"][0]["text"]
def id_of(label, result): return int(re.search(rf'\[(\d+)\] \w+ "{label}', text(result))[1])
def post(message, token=TOKEN):
    connection = http.client.HTTPConnection(urllib.parse.urlsplit(URL).netloc)
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json", "Accept": "application/json"}
    connection.request("POST", "/mcp", json.dumps({"jsonrpc": "2.0", **message}), headers)
    return connection
def begin(number, tool, /, **arguments):
    return post({"id": number, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})
"""


def play(rig, code, tools=None):
    (rig.root / "cli.py").write_text(CLIENT + HELPERS + textwrap.dedent(code), encoding="utf-8")
    tools = rig.play({"provider": "mcp", "command": ["{python}", "-S", "cli.py"]}, tools)
    assert not tools.crash, tools.crash
    return tools


def test_an_id_from_an_earlier_screen_never_hits_another_element(rig):
    code = """
        settings = call("open_app", name="Settings")
        general = call("tap", id=id_of("General", settings))
        stale = call("tap", id=id_of("Wi-Fi", settings))
        assert "[201] " in text(settings) and "[201] " not in text(general)
        assert id_of("About", call("observe")) == id_of("About", general)
        call("tap", id=id_of("About", general))
        print(text(stale))
    """
    assert "no longer within reach" in play(rig, code).answer
    assert [step.target for step in rig.steps if step.tool == "tap"] == ["General", "", "About"]


def test_a_program_that_counts_places_in_the_list_by_itself_still_hits_them(rig):
    code = r"""
        def place_of(label, result):
            return [label in line for line in re.findall(r"(?m)^\[.*", text(result))].index(True) + 1
        general = call("tap", id=place_of("General", call("open_app", name="Settings")))
        call("tap", id=place_of("About", general))
    """
    play(rig, code)
    assert [step.target for step in rig.steps if step.tool == "tap"] == ["General", "About"]


def test_an_id_still_holds_while_its_element_is_there(rig):
    code = """
        keys = call("open_app", name="Calculator")
        for key in '7', '8', '9': last = call("tap", id=id_of(key + '"', keys))
        print(text(last))
    """
    assert "789" in play(rig, code).answer


@pytest.mark.parametrize(
    "give_up",
    ["queued.close()", "post({'method': 'notifications/cancelled', 'params': {'requestId': 2}}).getresponse()"],
)
def test_a_call_that_the_client_gave_up_on_is_not_carried_out(rig, give_up):
    code = f"""
        slow = begin(1, "wait_for", text="Never", seconds=2)
        time.sleep(0.3)
        queued = begin(2, "open_app", name="Settings")
        time.sleep(0.3)
        {give_up}
        slow.getresponse()
        call("done")
    """
    play(rig, code)
    assert [step.tool for step in rig.steps] == ["wait_for", "done"] and not rig.truth.running


def test_a_client_that_always_has_a_call_waiting_still_runs_out_of_turns(rig):
    code = """
        waiting = [begin(0, "wait_for", text="Never", seconds=1), *(begin(n, "observe") for n in range(1, 30))]
        time.sleep(500)
    """
    assert play(rig, code, rig.tools(turns=2)).stop_reason is StopReason.MAX_STEPS and len(rig.steps) <= 20


def test_the_server_keeps_to_the_protocol(rig):
    code = """
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
        print(json.dumps({"result": json.dumps({
            "challenge": post({}, token="stale").getresponse().headers["WWW-Authenticate"],
            "version": send("initialize", **hello)["serverInfo"]["version"],
            "reads": [tool["name"] for tool in send("tools/list")["tools"] if tool["annotations"]["readOnlyHint"]],
            "unknown": json.load(begin(1, "tapp").getresponse())["error"],
        })}))
    """
    seen = json.loads(play(rig, code).answer)
    assert seen["challenge"] == "Bearer" and seen["version"] and {"tap", "done"}.isdisjoint(seen["reads"])
    assert "observe" in seen["reads"] and [step.tool for step in rig.steps] == ["tapp"]
    assert seen["unknown"] == {"code": -32602, "message": 'unknown tool "tapp"; did you mean "tap"?'}
