from dataclasses import replace

import pytest

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.evidence import Attempt, DeviceNote, DeviceStatus, StopReason, attempt_id
from phoneshell_pipeline.sweep.estimate import estimate

PRICES = {"input_usd": 1, "output_usd": 1}
MODEL = {"provider": "openai-compatible", "model": "m", "base_url": "http://127.0.0.1:1/v1", "prices": PRICES}


@pytest.fixture
def rack(lab):
    """Two real phones, which are never contacted, and two tasks."""
    lab.configure(agents={"model": MODEL}, sweep={"agents": ["model"]})
    for number in (1, 2):
        lab.write(f"device_pool/rack-{number}.yaml", {"name": f"rack-{number}", "url": f"http://127.0.0.1:{number}"})
    lab.task("a")
    lab.task("b")
    return lab


def remember(lab, name, figures, device="rack-1", **columns):
    """A past sweep. Each task in `figures` took so many minutes and dollars, and six minutes of setup and cleanup."""
    plan = lab.project.freeze_plan(name, lab.project.config.sweep)
    tries = [
        Attempt(
            **vars(entry),
            attempt_id=attempt_id(name, entry.entry, 1),
            device=device,
            stop_reason=StopReason.DONE,
            turns=1,
            model_seconds=figures[entry.task_id][0] * 60,
            cost_usd=figures[entry.task_id][1],
        )
        for entry in plan.entries
        if entry.task_id in figures
    ]
    busy = sum(row.model_seconds + 360 for row in tries)
    note = DeviceNote(sweep=name, device=device, noted_at=now(), status=DeviceStatus.FINISHED, busy_seconds=busy)
    lab.store.write(Attempt, name, [replace(row, **columns) for row in tries])
    lab.store.write(DeviceNote, name, [note], device)
    return plan


def tonight(lab, **settings):
    return estimate(
        lab.store,
        lab.project.farm,
        lab.project.draft_plan("next", lab.project.config.sweep.model_copy(update=settings)),
    )


def test_without_history_only_the_attempts_are_known(rack):
    rack.task("unscripted", solution=[])
    expected = tonight(rack, agents=("model", "reference"), trials=2)
    assert (expected.attempts, expected.hours, expected.cost_usd) == (10, None, None)
    assert [row.cost_usd for row in expected.agents] == [None, 0]
    assert expected.lines()[0] == "next: 10 entries on 2 phones; time unknown, cost unknown."
    assert not rack.store.sweeps()


def test_each_task_counts_at_its_own_history_and_a_new_one_at_the_mean(rack):
    remember(rack, "past", {"a": (24, 1), "b": (84, 3)})
    rack.task("c")
    expected = tonight(rack, trials=2, max_spend_usd=5)
    assert (expected.attempts, expected.hours, expected.cost_usd) == (6, 3, 12)
    assert expected.lines() == [
        "next: 6 entries on 2 phones; about 3.0 hours, about $12.00.",
        "  model: 6 entries; about 6.0 hours of phone time, about $12.00 (from 2 past entries on real phones)",
        "The spending cap of $5.00 is likely to stop the sweep early.",
    ]


def test_a_sweep_that_exists_counts_only_what_remains(rack):
    expected = estimate(rack.store, rack.project.farm, remember(rack, "half", {"a": (24, 1)}))
    assert (expected.attempts, expected.hours, expected.cost_usd) == (1, 0.5, 1)


def test_simulated_history_lends_its_cost_openly_and_never_its_time(rack):
    remember(rack, "rehearsal", {"a": (1, 9), "b": (1, 9)}, device="sim-01", simulated=True)
    expected = tonight(rack)
    assert (expected.hours, expected.cost_usd, expected.agents[0].basis) == (None, 18, "simulated")
    assert "simulated phones" in expected.lines()[1]
    remember(rack, "real", {"a": (24, 1)})
    assert (tonight(rack).hours, tonight(rack).cost_usd) == (0.5, 2)


def test_another_model_under_the_same_name_and_broken_tries_are_no_history(rack):
    remember(rack, "outage", {"a": (1, 0)}, stop_reason=StopReason.FAULT)
    assert tonight(rack).cost_usd is None
    remember(rack, "past", {"a": (24, 1)})
    rack.configure(agents={"model": MODEL | {"model": "bigger"}}, sweep={"agents": ["model"]})
    assert tonight(rack).cost_usd is None
