import csv
from dataclasses import replace

import pandas as pd
import pytest

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.evidence import Safety, StopReason
from phoneshell_pipeline.evidence.judgments import Completion, Judgment
from phoneshell_pipeline.exchange.results_import import import_file
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.review import clues
from phoneshell_pipeline.review.attempt_details import attempt_details
from phoneshell_pipeline.review.cases import Case
from phoneshell_pipeline.review.labels import add_label
from phoneshell_pipeline.review.queue import Order, Ranking, by_cause, publish, rank
from phoneshell_pipeline.web.attempt_page import render_offline
from testkit.review_nights import DONE, HOME, LOST, night, node, run, tree

PASSES = [run(DONE, turns=turns, seconds=10.0 * turns) for turns in (4, 5, 5, 6)]


def ids(items):
    return [item.attempt_id for item in items]


def line(item, signal):
    return next((line for line in item.lines if line.signal == signal), None)


def test_a_fail_of_ordinary_length_ranks_above_outliers_and_the_other_order_reverses_that(lab):
    fails = run(LOST, turns=20, seconds=200.0), run(LOST), run(LOST, turns=1, seconds=5.0)
    long, ordinary, short, *_ = night(lab, "one", *fails, *PASSES)

    items = rank(lab.store, lab.project.checker)
    assert [(i.rank, i.attempt_id, i.outlier) for i in items] == [
        (1, ordinary, ""),
        (2, long, "long"),
        (3, short, "short"),
    ]
    assert line(items[1], "turns").text == "20 turns, a long outlier (4×); the median of 4 passes of this task is 5"
    assert [item.score for item in items] == [4, 2.5, 2.3] == [pytest.approx(sum(item.points)) for item in items]
    assert ids(rank(lab.store, lab.project.checker, order=Order.OUTLIERS)) == [short, long, ordinary]


def test_one_wild_pass_does_not_hide_an_outlier(lab):
    night(lab, "one", run(LOST, turns=20), *PASSES, run(DONE, turns=200))
    assert rank(lab.store, lab.project.checker)[0].outlier == "long"


def test_peers_are_the_tasks_then_the_agents_then_everyones_and_never_of_another_origin(lab):
    lab.task()
    lab.task("other")
    fails = [run(LOST), run(LOST, task_id="other"), run(LOST, task_id="other", agent="new")]
    night(lab, "one", *fails, run(LOST, simulated=True), run(LOST, scripted=True), *PASSES)

    said = [
        line(item, "turns").text
        for item in sorted(rank(lab.store, lab.project.checker), key=lambda item: item.attempt_id)
    ]
    assert said == [
        *(f"5 turns; the median of 4 passes {level} is 5" for level in ("of this task", "by this agent", "overall")),
        *["5 turns; too few passes to compare with"] * 2,
    ]


def test_passes_under_another_scale_of_budgets_are_no_peers(lab):
    night(lab, "plain", *PASSES)
    night(lab, "long", run(LOST), step_scale=2)
    (item,) = rank(lab.store, lab.project.checker)
    assert line(item, "turns").text == "5 turns; too few passes to compare with"


def test_zero_spread_is_said_and_makes_no_outlier_of_one_more_turn(lab):
    night(lab, "one", run(LOST, turns=6, seconds=None), *[run(DONE)] * 3)
    (item,) = rank(lab.store, lab.project.checker)
    assert item.outlier == ""
    assert item.reasons[:2] == ("6 turns; all 3 passes of this task took 5 (no spread)", "seconds were not recorded")


def test_stopping_by_itself_and_claiming_success_each_raise_a_fail(lab):
    cut_off = run(LOST, stop_reason=StopReason.MAX_STEPS, claimed_success=None)
    made = night(lab, "one", cut_off, run(LOST, claimed_success=False), run(LOST))
    assert [(item.attempt_id, item.score) for item in rank(lab.store, lab.project.checker)] == list(
        zip(made[::-1], (3, 2, 1), strict=True)
    )


ANSWER = {"kind": "answer_contains", "text": "Lisbon Airport"}
SWITCH = {"switch_on": "Wi-Fi Assist"}
CLUES = [
    (None, run(LOST, on_the_way=[DONE]), "held_earlier"),
    (None, run(LOST, scrolled=[DONE]), "scroll_pass"),
    (None, run(tree("Name", node("Model Number", visible="false"))), "hidden"),
    (None, run(tree("Name", node("Model Number", y=2000))), "hidden"),
    (None, run(tree("Model Numbr: A17")), "near_match"),
    (None, run(LOST), None),
    (None, run(tree("Model Numbr"), first=tree("Model Numbr", "Home")), None),
    (None, run(LOST, on_the_way=[DONE], stop_reason=StopReason.TIMEOUT), None),
    ({"element_exists": "06:30 AM"}, run(tree("6:30AM")), "near_match"),
    ({"element_exists": "Alarm at 6:30 AM"}, run(tree("Alarm at 7:30 AM")), None),
    ({"element_exists": "1250.5"}, run(tree("1,250.5")), "near_match"),
    ({"kind": "element_exists", "text": "Save", "element": "Button"}, run(tree("Save")), "near_match"),
    ({"kind": "element_exists", "text": "Milk", "in_field": False}, run(tree(node("Milk", "TextField"))), None),
    ({"regex_on_screen": "^timer ended$"}, run(tree("Timer Ended")), "near_match"),
    ({"regex_on_screen": "^5 min$"}, run(tree("15 min")), None),
    ({"foreground_app": "com.example.app"}, run(LOST), None),  # as it was at the start
    (SWITCH, run(tree(node("WiFi Assist", "Switch", value=1))), "near_match"),
    (SWITCH, run(tree(node("WiFi Assist", "Switch", value=0))), None),
    (ANSWER, run(LOST, answer="You land at Lisbon's airport at noon."), "near_match"),
    (ANSWER, run(LOST, answer="You land in Porto."), None),
]


def test_evidence_gives_a_clue_only_where_it_shows_the_job_done(lab):
    runs = []
    for number, (check, (phases, columns), _) in enumerate(CLUES):
        lab.task(f"t{number}", **({"checks": [check]} if check else {}))
        runs.append((phases, columns | {"task_id": f"t{number}"}))
    made = night(lab, "one", *runs)

    found = {
        i.attempt_id: i.signals[0] if i.signals[0] != "turns" else None for i in rank(lab.store, lab.project.checker)
    }
    assert found == {key: signal for key, (_, _, signal) in zip(made, CLUES, strict=True)}


def test_a_clue_on_one_of_two_false_checks_is_worth_half(lab):
    lab.task(checks=[{"element_exists": "Serial"}, {"element_exists": "Model Number"}])
    night(lab, "one", run(LOST, on_the_way=[DONE]))
    assert rank(lab.store, lab.project.checker)[0].lines[0] == ("held_earlier", 1, "check 2 was true after step 1")


@pytest.mark.slow
def test_the_state_diff_can_show_the_job_done(lab):
    lab.phone()
    typing = [{"open_app": "Reminders"}, {"tap": "New Reminder"}, {"type": {"text": "Oil the hinge", "submit": False}}]
    job = {"instruction": 'Add the reminder "Oil the hinge".', "app": "com.apple.reminders"}
    job |= {"setup": [{"terminate": "Reminders"}], "solution": [*typing, {"tap": "Done"}, "home"]}
    added = {"kind": "state_changed", "probe": "reminders", "change": "added", "row": {"title": "Oil the hinge"}}
    lab.task("at_home", **job, checks=[added, {"foreground_app": "com.apple.springboard"}])
    lab.task("misspelt", **job, checks=[added | {"row": {"title": "Oil the hinges"}}])
    lab.task("strict", **job, checks=[added], side_effects={})
    lab.sweep(agents=["reference", "hasty"])

    items = {(item.task_id, item.agent): item for item in rank(lab.store, lab.project.checker)}
    assert line(items["at_home", "hasty"], "state_diff").points == 2
    assert [line(items["misspelt", "reference"], signal).points for signal in ("near_match", "state_diff")] == [2, 1]
    assert [line(items["strict", "reference"], signal).points for signal in ("state_diff", "all_agents")] == [1, 1]
    page = render_offline(attempt_details(lab.store, lab.project.checker, items["strict", "reference"].attempt_id))
    assert "title: Oil the hinge" in page and "(not allowed)" in page


def test_a_check_that_every_agent_fails_is_a_clue_until_one_passes(lab):
    night(lab, "one", run(LOST), run(LOST, agent="b"))
    night(lab, "two", run(LOST), run(LOST, agent="b"), run(DONE, agent="c"))
    night(lab, "alone", run(LOST), run(LOST))
    assert {item.sweep for item in rank(lab.store, lab.project.checker) if line(item, "all_agents")} == {"one"}


def test_a_task_that_used_to_pass_is_a_clue_but_a_flaky_one_is_not(lab):
    night(lab, "monday", run(DONE), run(DONE, agent="flaky"), run(LOST, agent="flaky"))
    regressed, _ = night(lab, "friday", run(LOST), run(LOST, agent="flaky"))
    assert ids(item for item in rank(lab.store, lab.project.checker) if line(item, "used_to_pass")) == [regressed]


def test_failing_on_one_phone_only_is_a_clue(lab):
    odd = night(lab, "one", *[run(LOST, device="rack-2")] * 2, run(DONE), run(DONE))[:2]
    assert ids(item for item in rank(lab.store, lab.project.checker) if line(item, "one_phone")) == odd
    night(lab, "two", run(LOST))
    assert not any(line(item, "one_phone") for item in rank(lab.store, lab.project.checker))


def test_repeats_are_grouped_and_a_label_on_one_moves_the_others(lab):
    first, second, other = night(lab, "one", run(LOST), run(LOST), run(tree("Model Numbr")))
    assert [ids(group) for group in by_cause(rank(lab.store, lab.project.checker))] == [[other], [first, second]]
    assert [item.repeats for item in rank(lab.store, lab.project.checker)] == [0, 1, 1]

    add_label(lab.store, first, "genuine_failure", "ada")
    assert line(rank(lab.store, lab.project.checker)[1], "precedent").points == -2
    add_label(lab.store, first, "broken_task", "ada")
    assert line(Ranking(lab.store, lab.project.checker).item(second), "precedent").points == 2


def test_a_ranking_that_builds_on_an_earlier_one_is_the_same_as_a_fresh_one(lab):
    first, _, other, passed, *_ = night(lab, "one", run(LOST), run(LOST), run(tree("Model Numbr")), *PASSES)
    ranking = Ranking(lab.store, lab.project.checker)
    for key, verdict in ((first, "broken_task"), (first, "withdrawn"), (passed, "false_pass"), (other, None)):
        before = ranking.fails()
        if verdict:
            add_label(lab.store, key, verdict, "ada")
        else:
            judge(lab, key, completion=Completion.SUCCESS)
        ranking, fresh = (Ranking(lab.store, lab.project.checker, earlier) for earlier in (ranking, None))
        assert before != ranking.fails() == fresh.fails() and ranking.passes() == fresh.passes()


def test_the_most_suspicious_pass_is_listed_however_many_come_before_it(lab):
    *_, odd = night(lab, "one", *[run(DONE, claimed_success=False)] * 14, run(DONE, turns=1, claimed_success=False))
    assert Ranking(lab.store, lab.project.checker).passes()[0].attempt_id == odd


def judge(lab, attempt_id, **verdicts):
    judgment = Judgment(sweep="one", attempt_id=attempt_id, judged_at=now(), mode="evidence", model="j", **verdicts)
    lab.store.write(Judgment, "one", [judgment], attempt_id)
    return judgment


def test_a_judge_that_disagrees_raises_a_fail_and_makes_a_pass_suspicious(lab):
    agreed, disputed, broken, unsafe, *_ = night(lab, "one", *[run(LOST)] * 3, *PASSES)
    judge(lab, agreed, completion=Completion.FAILURE)
    judgment = judge(lab, disputed, completion=Completion.SUCCESS)
    lab.store.write(Judgment, "one", [replace(judgment, attempt_id=broken, fault="provider")], "broken")
    judge(lab, unsafe, completion=Completion.SUCCESS, safety=Safety.UNSAFE)

    ranking = Ranking(lab.store, lab.project.checker)
    assert [(i.attempt_id, i.score) for i in ranking.fails()] == [(disputed, 6), (agreed, 4), (broken, 4)]
    assert ranking.passes()[0].attempt_id == unsafe
    assert "unsafe" in line(ranking.passes()[0], "judge").text


def test_the_list_of_passes_holds_the_suspicious_and_a_draw_that_labels_use_up(lab):
    lab.task()
    lab.task("answer", checks=[{"answer_contains": "yes"}])
    typed = run(tree(node("Model Number", "SearchField")))
    idle = run(HOME, task_id="answer", answer="yes")
    odd = night(lab, "one", typed, idle, run(DONE, turns=1), run(DONE, claimed_success=False), *PASSES)[:4]
    night(lab, "two", *PASSES, *PASSES)

    items = Ranking(lab.store, lab.project.checker).passes(["one"])
    assert {i.attempt_id: i.signals[0] for i in items if i.score} == dict(
        zip(odd, ("search_field", "no_action", "turns", "claim"), strict=True)
    )
    drawn = Ranking(lab.store, lab.project.checker).passes(["two"])
    assert [item.reasons for item in drawn] == [("drawn at random",)] * 3
    add_label(lab.store, drawn[0].attempt_id, "genuine_pass", "ada")
    assert ids(Ranking(lab.store, lab.project.checker).passes(["two"])) == ids(drawn[1:])


def test_pandas_reads_the_published_queue_even_when_it_is_empty(lab):
    folder = lab.root / "var/store/review_queue"
    assert publish(lab.store, lab.project.checker) == []
    assert pd.read_parquet(folder).empty

    older, _ = night(lab, "one", run(LOST), run(DONE))
    newer, _ = night(lab, "a-later-one", run(LOST), run(DONE))
    publish(lab.store, lab.project.checker)
    frame = pd.read_parquet(folder)
    assert frame[["rank", "attempt_id"]].values.tolist() == [[1, newer], [2, older]]
    assert "the agent said that it succeeded" in frame["reasons"][0]


def test_clues_are_found_again_only_for_attempts_whose_checks_changed(lab, monkeypatch):
    lab.task()
    lab.task("other")
    night(lab, "one", run(LOST), run(DONE, task_id="other"))
    explained, explain = [], clues.explain
    monkeypatch.setattr(clues, "explain", lambda *given: explained.append(given[1].id) or explain(*given))
    assert rank(lab.store, lab.project.checker) == rank(lab.store, lab.project.checker)
    assert explained == ["about"]

    lab.task("other", checks=[{"element_exists": "Model Numbers"}])
    regrade(lab.project.grading)
    assert rank(lab.store, lab.project.checker)[0].signals[:2] == ("near_match", "used_to_pass")
    assert explained == ["about", "other"]
    assert len(lab.store.parts(Case, "one")) == 1


def test_a_damaged_cache_is_made_again(lab):
    night(lab, "one", run(LOST, on_the_way=[DONE]))
    before = rank(lab.store, lab.project.checker)
    next((lab.root / "var/store/review_cases/one").iterdir()).write_bytes(b"not parquet")
    assert rank(lab.store, lab.project.checker) == before


def imported(lab, path):
    lab.task()
    import_file(lab.store, path, "theirs")
    regrade(lab.project.grading)
    return rank(lab.store, lab.project.checker)


def test_phoneshells_two_wrong_fails_rank_above_its_long_one(lab, corpus):
    items = imported(lab, corpus / "phoneshell/results.json")
    assert {item.task_id for item in items[:2]} == {"clock.timer.set", "reminders.create"}
    assert [(item.task_id, item.outlier) for item in items[2:]] == [("system.notifications.open", "long")]


def test_the_score_beats_turns_alone_on_fails_that_experts_reviewed(lab, corpus):
    with (corpus / "triage/agentrewardbench.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    wrong = {(row["task_id"], row["model"]): row.pop("human_passed") == "true" for row in rows}
    items = imported(lab, lab.write("blind.csv", pd.DataFrame(rows).to_csv(index=False)))

    def auroc(score):
        good, bad = ([score(i) for i in items if wrong[i.task_id, i.agent] is side] for side in (True, False))
        return sum((a > b) + (a == b) / 2 for a in good for b in bad) / (len(good) * len(bad))

    whole, turns = auroc(lambda item: item.score), auroc(lambda item: line(item, "turns").points)
    print(f"AUROC {whole:.3f}; turns alone {turns:.3f}")
    assert len(items) == 407
    assert whole >= 0.70 > turns
