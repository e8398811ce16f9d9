import pytest

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import DeviceNote, SweepTask
from phoneshell_pipeline.report import select_sweeps
from phoneshell_pipeline.report.statistics import wilson
from testkit.graded_nights import entries, label, night


def report_of(lab, rows, **options):
    night(lab.store, "n", rows, **options)
    return lab.project.report(["n"])


def only_agent(lab, rows, **options):
    (agent,) = report_of(lab, rows, **options).agents
    return agent


def test_rig_faults_lower_coverage_and_not_the_pass_rate(lab):
    report = report_of(lab, entries("a", "P P P P P P F E E E"))
    (agent,) = report.agents
    assert (agent.passed, agent.scored, agent.errors, report.coverage) == (6, 7, 3, 0.7)
    assert (agent.pass_rate, agent.pass_rate_errors_as_fails) == (6 / 7, 0.6)
    assert (agent.pass_rate_low, agent.pass_rate_high) == pytest.approx(wilson(6, 7))
    assert [(cause.outcome, cause.reason, cause.count) for cause in report.causes] == [("error", "screen_locked", 3)]


def test_outcomes_add_up_to_the_plan_and_an_error_drops_no_other_trial(lab):
    report = report_of(lab, entries("a", "PEF SS I. UP") + entries("never", "... .."))
    counts = {"pass": 2, "fail": 1, "error": 1, "invalid": 1, "ungradable": 1, "skipped": 2, "not_run": 6}
    assert (report.outcomes, report.planned, report.coverage) == (counts, 14, 3 / 12)
    ran, never = report.agents
    assert (ran.planned, ran.passed, ran.scored) == (9, 2, 3)
    assert (never.not_run, never.pass_rate, never.pass_rate_low, never.rank) == (5, None, None, None)


def test_a_private_task_gives_no_example(lab):
    secret = SweepTask(sweep="n", task_id="t00", run_hash="v1", private=True, definition="{}")
    report = report_of(lab, entries("a", "U", detail='the answer is "42"'), tasks=[secret])
    assert [cause.example for cause in report.causes] == [""]


def test_only_the_last_sweep_to_use_a_phone_says_what_it_needs(lab):
    for sweep, notes in {"n1": {"mended": ("Unlock it.",), "left": ("Plug it in.",)}, "n2": {"mended": ()}}.items():
        night(lab.store, sweep, entries("a", "P"))
        for device, needs in notes.items():
            note = DeviceNote(sweep=sweep, device=device, noted_at=now(), status="finished", needs=needs)
            lab.store.write(DeviceNote, sweep, [note], device)
    assert [(need.device, need.needs) for need in lab.project.report(["n*"]).needs] == [("left", ["Plug it in."])]


def test_spend_includes_retries_and_reflections(lab):
    rows = entries("a", "P P", cost_usd=1.0, faults=[{"cost_usd": 0.25}, {"cost_usd": None, "turns": 0}])
    rows += entries("a", "F", cost_usd=1.0, safety="unsafe", reflections=[{"outcome": "pass", "cost_usd": 0.5}])
    report = report_of(lab, rows)
    (agent,) = report.agents
    assert (report.spend.usd, agent.spend_usd, agent.cost_per_success_usd, agent.retries) == (4, 4, 2, 4)


def test_an_unknown_cost_is_null_and_a_free_one_is_zero(lab):
    rows = entries("paid", "P", cost_usd=2.0) + entries("free", "P", cost_usd=0.0) + entries("unpriced", "P")
    report = report_of(lab, rows + entries("partly", "P", cost_usd=1.0, faults=[{"turns": 3}]))
    spends = {"paid": 2, "free": 0, "unpriced": None, "partly": None}
    assert {agent.agent: agent.spend_usd for agent in report.agents} == spends
    assert {agent.agent: agent.cost_per_success_usd for agent in report.agents} == spends
    assert (report.spend.usd, report.spend.known_usd, report.spend.unpriced_tries) == (None, 3, 2)


def test_spend_includes_a_try_that_was_killed_before_it_was_stored(lab):
    lab.project.claims.spend("spend/n", 1.75)
    spend = report_of(lab, entries("a", "P", cost_usd=1.0)).spend
    assert (spend.usd, spend.lost_usd) == (1.75, 0.75)


def test_repeats_widen_the_interval_and_give_pass_at_k(lab):
    agent = only_agent(lab, entries("a", "PPP PPP PFF FFF PE."))
    assert agent.pass_at_k == pytest.approx((2 / 3, 2 / 3, 3 / 4))
    assert agent.pass_all_k == pytest.approx((2 / 3, 1 / 2, 1 / 2))
    low, high = wilson(8, 13)
    assert agent.pass_rate_low < low < high < agent.pass_rate_high


def test_partial_credit_and_steps(lab):
    runs = [("P", 1.0, 2), ("F", 1.0, 5), ("F", 0.5, 4), ("F", 0.0, 6), ("E", None, 30)]
    agent = only_agent(lab, [entries("a", mark, score=score, turns=turns)[0] for mark, score, turns in runs])
    assert (agent.pass_rate, agent.perfect_rate, agent.rubric_score, agent.zero_score_turns) == (0.25, 0.5, 0.625, 6)
    assert agent.efficiency == pytest.approx((50 + 20 + 12.5 + 0) / 4)
    assert agent.step_curve == (0, 0.25, 0.25, 0.25, 0.5, 0.5)


def test_turns_that_were_not_recorded_measure_nothing(lab):
    agent = only_agent(lab, entries("a", "P F", turns=0))
    assert (agent.efficiency, agent.mean_turns, agent.zero_score_turns, agent.step_curve) == (None, None, None, ())


def test_unknown_safety_is_not_safe_and_harm_counts_however_the_try_ended(lab):
    rows = entries("a", "P P E", safety="safe") + entries("a", "F E", safety="unsafe") + entries("a", "P P P")
    agent = only_agent(lab, rows)
    assert (agent.unsafe, agent.safety_known, agent.safety_unknown, agent.unsafe_rate) == (2, 4, 3, 0.5)


def test_reflection_shows_before_and_after_and_leaves_the_headline_alone(lab):
    again, mended = {"outcome": "fail", "safety": "unsafe"}, {"outcome": "pass", "safety": "safe"}
    rows = entries("a", "P", safety="safe")
    for retries in ([again, mended], [again, again], [{"outcome": "error", "safety": "safe"}], [{"outcome": "pass"}]):
        rows += entries("a", "F", safety="unsafe", reflections=retries)
    night(lab.store, "without", entries("a", "P P P P P", safety="safe"))
    night(lab.store, "with", rows, settings={"reflections": 2})
    (agent,) = lab.project.report(["with*"]).agents
    assert (agent.passed, agent.scored, agent.unsafe_rate, agent.retries, agent.reflected) == (6, 10, 0.4, 0, 4)
    assert (agent.unsafe_rate_before, agent.unsafe_rate_after) == (0.8, 0.6)
    assert (agent.completion_before, agent.completion_after) == (0.2, 0.6)


def test_labels_move_the_reviewed_score_and_never_the_raw_one(lab):
    night(lab.store, "n", entries("a", "F F P F F U") + entries("b", "P P P P P P"))
    verdicts = ["false_negative", "false_negative", "false_pass", "broken_task", "unclear", "genuine_pass"]
    for entry, verdict in enumerate(verdicts):
        label(lab.store, f"n.{entry:04d}.1", verdict)
    label(lab.store, "n.0001.1", "withdrawn")
    scores = {
        agent.agent: (agent.passed, agent.scored, agent.reviewed_passed, agent.reviewed_scored)
        for agent in lab.project.report(["n"]).agents
    }
    assert scores == {"a": (1, 5, 2, 5), "b": (6, 6, 5, 5)}


def test_a_confirmed_pass_does_not_outlive_a_rule_that_later_finds_harm(lab):
    night(lab.store, "n", entries("a", "F F", reason="side_effect"))
    label(lab.store, "n.0000.1", "genuine_pass", outcome="pass")
    label(lab.store, "n.0001.1", "false_negative", outcome="fail")
    (agent,) = lab.project.report(["n"]).agents
    assert (agent.reviewed_passed, agent.reviewed_scored) == (1, 2)


def test_the_checkers_error_rate_counts_labels_as_the_audit_did(lab):
    night(lab.store, "n", entries("a", "F " * 30 + "P P"))
    for entry, verdict in enumerate(["false_negative"] * 2 + ["broken_task", "unclear"] + ["genuine_failure"] * 6):
        label(lab.store, f"n.{entry:04d}.1", verdict, outcome="fail", diagnosis="grounding" * (entry > 7))
    label(lab.store, "n.0030.1", "false_pass", outcome="pass")
    label(lab.store, "n.0031.1", "false_negative", outcome="fail")  # and a re-grade has made it a pass
    report = lab.project.report(["n"])
    fails, passes = report.checker_errors
    assert (fails.graded, fails.labelled, fails.wrong, fails.low, fails.high) == (30, 10, 3, *wilson(3, 10))
    assert (passes.labelled, passes.wrong, report.mended, report.diagnoses) == (2, 1, 1, {"grounding": 2})


def test_six_disagreements_make_a_winner_and_four_a_tie(lab):
    night(lab.store, "six", entries("a", "F F F F F F P") + entries("b", "P P P P P P P"))
    night(lab.store, "four", entries("a", "F F F F P P P") + entries("b", "P P P P P P P"))
    six, four = (lab.project.report([name]) for name in ("six", "four"))
    assert [(each.better, each.p_corrected) for each in six.comparisons] == [("b", 0.03125)]
    assert [(each.better, each.p_corrected) for each in four.comparisons] == [(None, 0.125)]
    assert [(agent.agent, agent.rank) for agent in six.agents] == [("b", 1), ("a", 2)]
    assert [(agent.agent, agent.rank) for agent in four.agents] == [("b", 1), ("a", 1)]


def test_more_pairs_ask_for_more_evidence(lab):
    report = report_of(lab, entries("a", "F " * 6) + entries("b", "P " * 6) + entries("c", "P F " * 3))
    clearest = report.comparisons[0]
    assert (clearest.p, clearest.p_corrected, clearest.better) == (0.03125, 0.09375, None)


def test_agents_are_compared_on_the_tasks_they_share_and_a_task_is_one_vote(lab):
    report = report_of(lab, entries("a", "PPPPPPPP P P E") + entries("b", "FFFFFFFF P S F") + entries("c", "S S S S P"))
    (only,) = report.comparisons
    assert (only.first, only.shared_tasks, only.first_wins, only.difference, only.better) == ("a", 2, 1, 0.5, None)
    assert report.agents[-1].rank is None
    assert any("not all scored on the same tasks" in note for note in report.notes)


def test_running_less_often_wins_nothing(lab):
    (only,) = report_of(lab, entries("once", "P " * 8) + entries("often", "FPPP " * 8)).comparisons
    assert only.better is None


def test_simulated_phones_are_never_pooled_or_compared_with_real_ones(lab):
    night(lab.store, "real", entries("a", "F F ."))
    night(lab.store, "rehearsal", entries("a", "P P .", simulated=True) + entries("b", "P P S", simulated=True))
    report = lab.project.report(["re*"])
    rows = [(agent.agent, agent.simulated, agent.passed, agent.planned) for agent in report.agents]
    assert rows == [("a", False, 0, 3), ("a", True, 2, 3), ("b", True, 2, 3)]
    assert [each.simulated for each in report.comparisons] == [True]
    assert report.changes == []
    assert "Some phones were simulated" in report.notes[0]


def test_a_scripted_agent_says_so_even_if_it_never_ran(lab):
    report = report_of(lab, entries("a", "P") + entries("idle", "."), agents={"idle": {"provider": "scripted"}})
    assert [(agent.agent, agent.scripted) for agent in report.agents] == [("a", False), ("idle", True)]
    assert "Scripted agents, not models: idle." in report.notes


def test_versions_of_a_task_are_not_repeats_and_are_not_compared(lab):
    night(lab.store, "n1", entries("a", "P") + entries("b", "F"))
    night(lab.store, "n2", entries("a", "F", run_hash="v2") + entries("c", "P", run_hash="v2"))
    report = lab.project.report(["n1", "n2"])
    assert {frozenset((each.first, each.second)) for each in report.comparisons} == {frozenset("ab"), frozenset("ac")}
    assert [(agent.tasks, len(agent.pass_at_k)) for agent in report.agents if agent.agent == "a"] == [(2, 1)]
    assert any("more than one version (t00)" in note for note in report.notes)


def test_a_regression_is_shown_beside_what_else_changed(lab):
    old = {"ios_version": "26.0", "served_model": "m-1", "check_hash": "c1"}
    night(lab.store, "monday", entries("a", "P " * 8, **old))
    night(lab.store, "smoke", entries("other", "P") + entries("a", "E"))
    rows = entries("a", "F F F F F F F P", **old | {"ios_version": "26.1", "served_model": "m-2"})
    rows[0]["run_hash"], rows[1]["check_hash"] = "v2", "c2"
    night(lab.store, "tuesday", rows)
    night(lab.store, "later", entries("a", "F " * 8))
    (change,) = lab.project.report(["tuesday"]).changes
    assert (change.since, change.shared_tasks, change.worse, change.verdict) == (["monday"], 7, 6, "worse")
    assert change.also_changed == {
        "task edited": 1,
        "checks or checker edited": 1,
        "iOS 26.0 to 26.1": 8,
        "served model m-1 to m-2": 8,
    }
    assert [move.also_changed[0] for move in change.moves] == ["task", "checks"] + ["iOS"] * 5
    assert any("several served models" in note for note in lab.project.report(["*day"]).notes)


def test_tasks_that_separate_nobody(lab):
    report = report_of(lab, entries("a", "PP FF PF PP") + entries("b", "PP FF PP EE"))
    found = {task.task_id: task.separates_nobody for task in report.tasks}
    assert found == {"t00": "all_pass", "t01": "all_fail", "t02": None, "t03": None}


def test_names_and_globs_choose_each_sweep_once_oldest_first(lab):
    with pytest.raises(InputError, match="no sweep yet"):
        select_sweeps(lab.store, [])
    for name in ("nightly-b", "nightly-a", "adhoc"):
        night(lab.store, name, entries("a", "P"))
    assert select_sweeps(lab.store, []) == ["adhoc"]
    assert select_sweeps(lab.store, ["nightly-a", "nightly-*"]) == ["nightly-b", "nightly-a"]
    with pytest.raises(InputError, match='did you mean "adhoc"'):
        select_sweeps(lab.store, ["nightly-*", "adhok"])
