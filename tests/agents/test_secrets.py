"""No secret of a project reaches anything that is stored, whichever agent repeats it."""

import json
import os
import zipfile
from dataclasses import replace
from io import BytesIO
from unittest import mock

import pyarrow.parquet as pq
import pytest

from phoneshell_pipeline.agents import AgentSpec
from phoneshell_pipeline.agents.keys import redactor
from phoneshell_pipeline.evidence import Attempt, DeviceNote, Evidence, StopReason, Turn
from phoneshell_pipeline.sweep.notes import NoteWriter
from phoneshell_pipeline.sweep.redaction import fit_to_store
from phoneshell_pipeline.tasks import Task
from testkit.attempts import blank_attempt
from testkit.lab import ABOUT
from testkit.mcp_client import CLIENT
from testkit.model_server import Say, Status, by_turn, call

IN_THE_FILE = {"OPENAI_API_KEY_2": "second-canary-key", "NOTE": "canary88", "ODD": 'é"canary\\ /x'}
IN_THE_ENVIRONMENT = {
    "GATE": "canary-gate",
    "HOOK": "hook:canary-address",
}
ALL = " ".join((IN_THE_FILE | IN_THE_ENVIRONMENT).values())
CALLS = [("open_app", {"name": "Settings"}), ("type", {"into": "Search", "text": ALL}), (ALL, {"x": ALL})]


def texts(name, content):
    """A file's bytes, and all that they unpack to."""
    yield name, content
    if content.startswith(b"PAR1"):
        yield name, str(pq.read_table(BytesIO(content)).to_pylist()).encode()
    elif content.startswith(b"PK"):
        with zipfile.ZipFile(BytesIO(content)) as archive:
            for member in archive.namelist():
                yield from texts(f"{name}:{member}", archive.read(member))


@pytest.mark.slow
def test_no_secret_is_in_the_store_a_bundle_or_var(lab, stand_in):
    pytest.importorskip("mcp")
    lab.write(
        ".env", "".join(f"{name}={json.dumps(value, ensure_ascii=False)}\n" for name, value in IN_THE_FILE.items())
    )
    lab.write("said.json", json.dumps([ALL, CALLS]))
    read = f"import json\nALL, CALLS = json.load(open({str(lab.root / 'said.json')!r}))\n"
    lab.write("mine.py", f"{read}def agent(_, tools):\n    tools.turn(CALLS, said=ALL)\n    exit(repr(ALL))")
    lab.write("cli.py", f"{CLIENT}{read}for name, given in CALLS[:2]: call(name, **given)\nprint(ALL)")
    agents = {
        "python": {"provider": "python", "object": "mine.py:agent"},
        "mcp": {"provider": "mcp", "command": ["{python}", "-S", "cli.py"]},
        "model": stand_in(by_turn(Say(ALL, CALLS, ALL), call("done", answer=ALL))).agent(),
        "parked": stand_in([Status(429, ALL, retry_after=10**5)]).agent(),
    }
    lab.configure(agents=agents | {"unused": stand_in([]).agent(headers_env={"X-Gate": "GATE"})}, webhook_env="HOOK")
    lab.task()
    lab.phone()

    lab.cli("sweep", "test", *(f"--agent={name}" for name in agents), status=1, env=IN_THE_ENVIRONMENT)
    lab.cli("store", "export", "var/bundle.zip")

    files = [path for path in (lab.root / "var").rglob("*") if path.is_file()]
    stored = [found for path in files for found in texts(path.name, path.read_bytes())]
    assert [name for name, content in stored if b"canary" in content] == []
    assert any(b"[redacted]" in content for name, content in stored if name.startswith("bundle.zip:"))
    said = {row.agent: (row.answer + row.detail).count("[redacted]") for row in lab.store.read(Attempt)}
    assert said == dict.fromkeys(agents, 5)


@pytest.mark.slow
def test_a_value_that_the_task_itself_holds_is_left_alone(lab, stand_in):
    lab.write(".env", "CITY=Ouagadougou\nGUEST_PASSWORD=correct-horse-battery\n")
    lab.configure(agents={"model": stand_in([call("done", answer="Ouagadougou correct-horse-battery")]).agent()})
    lab.task(checks=[{"answer_contains": "Ouagadougou"}, {"answer_contains": "correct-horse-battery"}])
    lab.phone()
    with mock.patch.dict(os.environ):
        assert [grade.outcome for grade in lab.sweep(agents=["model"])] == ["pass"]


def test_the_login_of_a_device_is_struck(lab, monkeypatch):
    monkeypatch.setenv("FARM_LOGIN", "ana-the-tester")
    login = {"user_env": "FARM_LOGIN", "key_env": "FARM_LOGIN"}
    lab.write("device_pool/far.yaml", {"name": "far", "backend": "appium", "url": "http://127.0.0.1:4723", **login})
    assert lab.project.devices and redactor(AgentSpec(provider="scripted"))("ana-the-tester") == "[redacted]"


def test_a_variable_in_a_devices_address_or_capabilities_is_struck(lab, monkeypatch):
    monkeypatch.setenv("FARM_PATH", "t0ken-in-path")
    monkeypatch.setenv("FARM_ACCESS", "short-access")
    keys = {"url": "http://127.0.0.1:4723/${FARM_PATH}", "capabilities": {"farm:options": {"key": "${FARM_ACCESS}"}}}
    lab.write("device_pool/far.yaml", {"name": "far", "backend": "appium", **keys})
    assert lab.project.devices and redactor()("t0ken-in-path short-access") == "[redacted] [redacted]"


def test_what_a_phones_own_programs_print_is_redacted_in_its_note(lab, monkeypatch):
    monkeypatch.setenv("TUNNEL_KEY", key := "0123456789abcdefg")
    news, said = [], f"the runner ended with status 1 (the key {key} has expired)"
    notes = NoteWriter(lab.store, "test", "far", news.append)
    notes.phone = mock.Mock(take_events=lambda: (said,))
    notes.quarantine("wda_unreachable", said)
    (note,) = lab.store.read(DeviceNote, "test")
    assert note.events == note.needs == (said.replace(key, "[redacted]"),)
    assert news and key not in str(news)


def test_a_numbered_key_of_the_environment_is_struck(monkeypatch):
    monkeypatch.setenv("VENDOR_API_KEY_2", "0123456789abcdefg")
    assert redactor(AgentSpec(provider="scripted"))("<0123456789abcdefg>") == "<[redacted]>"


def test_what_no_agent_wrote_is_redacted_too_and_a_long_answer_says_that_it_was_cut(monkeypatch):
    monkeypatch.setenv("HUSH", secret := "hush-hush")
    attempt = replace(blank_attempt(), answer=f"first {'x' * 10**6} {secret}", events=(f"saw {secret}",))
    turn = Turn(sweep=secret, attempt_id=f"{secret}.0000.1", turn=1, shown=secret)
    task = Task.model_validate({"id": "about", "name": "about", **ABOUT})
    spec = AgentSpec(provider="openai", model="any", api_key_env="HUSH")
    fit = fit_to_store(Evidence(attempt, turns=[turn]), task, spec)
    assert (fit.attempt.events, fit.turns) == (("saw [redacted]",), [replace(turn, shown="[redacted]")])
    answer = fit.attempt.answer
    assert answer.startswith("first") and answer.endswith("[redacted]") and len(answer) < 50_100
    assert "[cut here: 950,017 characters were not stored]" in answer


def test_a_secret_in_a_fault_does_not_reach_the_runs_log(lab, monkeypatch):
    monkeypatch.setenv("FARM_API_KEY", secret := "farm-0123456789abcdef")
    news, names = [], {"sweep": "test", "entry": 0, "task_id": "t", "agent": "a", "trial": 1, "attempt_id": ""}
    attempt = Attempt(**names, stop_reason=StopReason.FAULT, fault="wda_down", detail=f"bad key {secret}")
    NoteWriter(lab.store, "test", "far", news.append).tell_of(attempt)
    assert [each.text for each in news] == ["t with a: wda_down: bad key [redacted]"]
