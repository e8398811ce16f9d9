"""Opt-in: a sweep against a real inference server that you have started. docs/models.md has the commands."""

import os

import pytest

from phoneshell_pipeline.evidence import Attempt, Turn

URL = os.environ.get("PHONESHELL_MODEL_URL")


@pytest.mark.skipif(not URL, reason="PHONESHELL_MODEL_URL is not set")
def test_a_tiny_real_model_is_scored_with_a_readable_trajectory(lab):
    model = os.environ.get("PHONESHELL_MODEL", "HuggingFaceTB/SmolLM2-1.7B-Instruct")
    agent = {"provider": "openai-compatible", "model": model, "base_url": URL, "temperature": 0, "max_tokens": 96}
    lab.configure(agents={"smol": agent})
    lab.task(max_steps=3, timeout_seconds=500)
    lab.phone()

    [grade] = lab.sweep(agents=["smol"])

    [attempt], turns = lab.store.read(Attempt), lab.store.read(Turn)
    print(*(f"--- shown\n{turn.shown}\n--- said\n{turn.said}" for turn in turns), grade.reason, attempt, sep="\n")
    assert grade.outcome.scored
    assert len(turns) == attempt.turns >= 1
    assert "Open the About page" in turns[0].shown and 'Icon "Settings"' in turns[0].shown
    assert attempt.answer or lab.store.evidence_of(attempt.attempt_id).steps
    assert attempt.served_model and attempt.input_tokens > 100 and attempt.output_tokens > 0
    assert attempt.cost_usd is None
