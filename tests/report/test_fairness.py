"""What a report shows so that scores can be compared: bounds, outages, actions and the scale of budgets."""

import pytest

from phoneshell_pipeline.evidence import Step
from phoneshell_pipeline.evidence.budgets import UNDELIVERED
from phoneshell_pipeline.report.results import read_results
from phoneshell_pipeline.report.sections import Wording
from testkit.graded_nights import entries, night


def table(report, title):
    (section,) = (section for section in Wording(report).sections(brief=True) if section.title == title)
    return [dict(zip(section.headers, row, strict=True)) for row in section.rows]


def test_rates_are_bounded_by_what_was_left_unscored(lab):
    night(lab.store, "n", entries("a", "PPP", safety="safe") + entries("a", "F", safety="unsafe"))
    night(lab.store, "m", entries("a", "F E U . S I"))
    (row,) = (report := lab.project.report(["n", "m"])).agents
    assert (row.pass_rate_min, row.pass_rate, row.pass_rate_max) == (3 / 8, 3 / 5, 6 / 8)
    assert (row.unsafe_rate_min, row.unsafe_rate, row.unsafe_rate_max) == (1 / 8, 1 / 4, 5 / 8)
    assert table(report, "What was left out")[0]["Pass rate"] == "37.5 to 75.0"


def test_claims_of_an_outage_are_counted_even_if_a_retry_passed(lab):
    night(lab.store, "n", entries("a", "P P", faults=[{"fault": "provider_down"}] * 2) + entries("b", "P F"))
    shown = table(lab.project.report(["n"]), "What was left out")
    assert {row["Agent"]: row["Said provider down"] for row in shown}["a"] == "4"
    assert {row["Agent"]: row["Pass rate"] for row in shown}["a"] == "0.0 to 100.0"


def test_batching_raises_efficiency_by_turns_and_not_by_actions(lab):
    night(lab.store, "n", entries("batch", "P", turns=2, actions=4) + entries("single", "P", turns=5, actions=4))
    rows = lab.project.report(["n"]).agents
    assert [(row.efficiency, row.action_efficiency, row.mean_actions) for row in rows] == [(50, 20, 4), (20, 20, 4)]


@pytest.mark.parametrize(("imported", "actions"), [("", 2), ("pass", None)])
def test_actions_that_were_not_stored_are_counted_from_the_steps(lab, imported, actions):
    night(lab.store, "n", entries("a", "P", imported_outcome=imported))
    calls = [("tap", UNDELIVERED), ("tap", "Done."), ("observe", "Done."), ("done", "")]
    ids = {"sweep": "n", "attempt_id": "n.0000.1", "turn": 1}
    lab.store.write(Step, "n", [Step(**ids, step=n, tool=tool, result=said) for n, (tool, said) in enumerate(calls)])
    assert read_results(lab.store, "n")[0].actions == actions


def test_scales_are_never_pooled_or_compared(lab):
    night(lab.store, "plain", entries("a", "F " * 8))
    night(lab.store, "long", entries("a", "P " * 8), settings={"time_scale": 2.0, "step_scale": 1.5})

    both = lab.project.report(["plain", "long"])

    assert {row.agent: row.pass_rate for row in both.agents} == {"a": 0, "a [time x2, steps x1.5]": 1}
    assert not both.comparisons and not any("more than one version" in note for note in both.notes)
    (change,) = both.changes
    assert (change.shared_tasks, change.also_changed) == (0, {"budgets unscaled to time x2, steps x1.5": 8})
    assert "The tasks' budgets were scaled: time x2, steps x1.5." in lab.project.report(["long"]).notes
