"""Model, Python and MCP agents in whole sweeps."""

import logging
import os
import shutil
from unittest.mock import patch

import pandas as pd
import pytest

from phoneshell_pipeline.evidence import Attempt, Turn
from phoneshell_pipeline.sweep.status import status
from testkit.lab import CHECKOUT
from testkit.model_server import KEY, KEY_ENV, Say, Status, by_turn, call

SOLVE = by_turn(
    Say(calls=[("open_app", {"name": "Settings"}), ("tap", {"text": "General"}), ("tap", {"text": "About"})]),
    call("done", answer="There."),
)
PRICES = {"input_usd": 100, "output_usd": 0}  # ten cents a turn


def outcomes(grades):
    return {(grade.agent, grade.trial): grade.outcome for grade in grades}


@pytest.mark.slow
def test_a_model_and_both_examples_pass_a_task(lab, stand_in):
    pytest.importorskip("mcp")
    shutil.copytree(CHECKOUT / "examples", lab.root / "examples")
    agents = {
        "model": stand_in(SOLVE).agent(prices=PRICES),
        "mine": {"provider": "python", "object": "examples/python_agent.py:follow_the_words"},
        "cli": {"provider": "mcp", "command": ["{python}", "examples/mcp_agent.py", "{instruction}"]},
    }
    lab.configure(agents=agents)
    lab.task(instruction="Open General, then About.")
    lab.phone()

    assert outcomes(lab.sweep(agents=list(agents))) == {(agent, 1): "pass" for agent in agents}

    rows = {row.agent: row for row in lab.store.read(Attempt)}
    assert {agent: (row.turns, row.cost_usd) for agent, row in rows.items()} == {
        "model": (2, pytest.approx(0.2)),
        "mine": (4, None),
        "cli": (4, 0),
    }
    assert (rows["model"].served_model, rows["model"].input_tokens, rows["model"].scripted) == ("stand-in", 2000, False)
    assert len(lab.store.read(Turn)) == 10


@pytest.mark.slow
def test_each_broken_agent_stops_alone_and_no_key_is_kept(lab, stand_in, monkeypatch, caplog, capfd):
    caplog.set_level(logging.INFO)
    servers = {
        "refused": stand_in(SOLVE, key="another"),
        "keyless": stand_in(SOLVE),
        "parked": stand_in([Status(429, f"{KEY} is over its limit", retry_after=3 * 3600)]),
        "down": stand_in([Status(500, f"no upstream for {KEY}")]),
        "parrot": stand_in([Say(f"My key is {KEY}", [("done", {"answer": KEY})], reasoning=KEY)]),
    }
    agents = {name: server.agent(retries=1) for name, server in servers.items()}
    agents["keyless"]["api_key_env"] = "NEVER_SET"
    lab.configure(agents=agents)
    monkeypatch.delenv(KEY_ENV)
    lab.write(".env", f"{KEY_ENV}={KEY}\n")
    lab.task()
    lab.phone()

    with patch.dict(os.environ):
        grades = lab.sweep(agents=list(agents), trials=2, tries=1)

    # An agent that was stopped or parked has no grade for the entries that it never reached.
    assert outcomes(grades) == {
        ("refused", 1): "error",
        ("parked", 1): "error",
        ("down", 1): "error",
        ("down", 2): "error",
        ("parrot", 1): "fail",
        ("parrot", 2): "fail",
    }
    asked = {name: len(server.requests + server.refusals) for name, server in servers.items()}
    assert asked == {"refused": 1, "keyless": 0, "parked": 1, "down": 4, "parrot": 2}
    assert "NEVER_SET is not set" in str(status(lab.store, lab.project.claims, "test").held_up)
    files = [path for path in (lab.root / "var").rglob("*") if path.is_file()]
    kept = [
        pd.read_parquet(path).to_csv().encode() if path.suffix == ".parquet" else path.read_bytes() for path in files
    ]
    everything = b"".join(kept) + (caplog.text + "".join(capfd.readouterr())).encode()
    assert b"no upstream for [redacted]" in everything and KEY.encode() not in everything


@pytest.mark.slow
def test_the_spending_cap_holds_across_phones_and_resumes(lab, stand_in):
    server = stand_in([Say("I give up.")])
    lab.configure(agents={"model": server.agent(prices=PRICES)})
    lab.task()
    lab.phone("one")
    lab.phone("two")

    lab.sweep(agents=["model"], trials=20, max_spend_usd=0.25)
    assert 3 <= (paid := len(server.requests)) <= 4  # each phone may have one reply under way
    lab.sweep()
    assert len(server.requests) == paid
    assert sum(row.cost_usd or 0 for row in lab.store.read(Attempt)) == pytest.approx(paid / 10)
