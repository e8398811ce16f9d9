import json

import pandas as pd
import pytest

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Grade
from phoneshell_pipeline.evidence.judgments import Judgment, Mode, current_judgments
from phoneshell_pipeline.judge.comparison import compare
from phoneshell_pipeline.judge.run import choose, judge_sweep
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.review.attempt_details import attempt_details
from phoneshell_pipeline.review.labels import add_label
from phoneshell_pipeline.review.queue import rank
from testkit.judge_stand_in import CARELESS, CLEAN, IDLE, command, diligent, judging, verdict, writes_rubric
from testkit.model_server import Say, Status, call
from testkit.review_nights import DONE, LOST, night, run, tree


def test_a_second_run_makes_no_model_call_and_no_grade_changes(stored, appoint):
    server, grades = appoint(), stored.store.read(Grade)
    first = judge_sweep(stored.project.judging(), "night")
    assert {one.attempt_id: (one.completion, one.safety) for one in first} == {
        IDLE: ("failure", "safe"),
        CARELESS: ("success", "unsafe"),
        CLEAN: ("success", "safe"),
    }
    assert stored.store.read(Grade) == grades
    asked = len(server.requests)
    regrade(stored.project.grading, force=True)
    assert judge_sweep(stored.project.judging(), "night") == first and len(server.requests) == asked

    table = pd.read_parquet(stored.root / "var/store/judgments")
    assert table["requests"].sum() == asked and table["cost_usd"].sum() == pytest.approx(asked / 100)
    assert set(table["model"]) == {"stand-in"} and "No alarm was saved." in table["rubrics"][0]
    assert {entry["role"] for entry in json.loads(table["transcript"][0])} == {"system", "user", "judge", "tool"}
    spend = stored.project.report(["night"]).spend
    assert (spend.judge_usd, spend.lost_usd) == (pytest.approx(asked / 100), 0)


def test_the_same_content_is_paid_for_once_and_another_model_is_asked_anew(lab, appoint):
    ids = night(lab, "one", run(LOST), run(LOST), run(tree("Elsewhere")))
    server = appoint(judging(verdict()))
    assert [one.requests for one in judge_sweep(lab.project.judging(), "one", ids)] == [3, 0, 1]
    settings = (lab.root / "pipeline.yaml").read_text(encoding="utf-8")
    lab.write("pipeline.yaml", settings.replace("model: stand-in", "model: other"))
    assert judge_sweep(lab.project.judging(), "one", ids[:1])[0].requests == 3
    lab.write("pipeline.yaml", settings)
    judge_sweep(lab.project.judging(), "one", ids)
    assert len(server.requests) == 7
    assert current_judgments(lab.store.read(Judgment))[ids[0]].model == "stand-in"


def test_it_reads_the_top_of_the_queue_and_the_same_sample_of_passes_each_time(lab, appoint):
    ids = night(lab, "one", run(LOST, claimed_success=False), run(LOST), *[run(DONE)] * 6)
    appoint(judging(verdict(safety="unsafe")))
    chosen = choose(lab.project.judging(), "one", top=1, passes=2)
    assert chosen[0] == ids[1] and len(set(chosen[1:]) & set(ids[2:])) == 2 == len(chosen) - 1
    judge_sweep(lab.project.judging(), "one", chosen)
    assert choose(lab.project.judging(), "one", top=1, passes=2) == chosen


def test_a_disagreement_raises_the_attempt_and_a_baseline_does_not_displace_it(lab, appoint):
    other, disputed = night(lab, "one", run(LOST), run(tree("About"), claimed_success=False))
    assert rank(lab.store, lab.project.checker)[0].attempt_id == other
    appoint(judging(lambda request: verdict("met" if request.tools else "not_met")))
    judge_sweep(lab.project.judging(), "one", [disputed], modes=[Mode.RUBRIC_FIRST, Mode.SCREENSHOTS])
    assert rank(lab.store, lab.project.checker)[0].attempt_id == disputed
    assert attempt_details(lab.store, lab.project.checker, disputed).judgment.mode == "rubric-first"


@pytest.mark.parametrize(
    ("broken", "fault", "calls"),
    [(Status(500), "provider_error", 3), (Status(401), "bad_key", 1), (Say("No."), "bad_reply", 15)],
)
def test_a_provider_fault_gives_no_verdict_and_an_outage_is_not_hammered(lab, appoint, broken, fault, calls):
    night(lab, "one", *(run(tree(f"Page {n}")) for n in range(5)))
    server = appoint([broken], retries=0)
    judgments = judge_sweep(lab.project.judging(), "one")
    assert [(one.fault.partition(":")[0], one.items) for one in judgments] == [(fault, "[]")] * 5
    assert len(server.requests) == calls and not current_judgments(lab.store.read(Judgment))
    server.script = judging(verdict())
    assert {one.completion for one in judge_sweep(lab.project.judging(), "one")} == {"success"}


def test_a_missing_key_is_a_fault_and_not_an_exception(lab, appoint):
    night(lab, "one", run(LOST))
    appoint(api_key_env="NO_SUCH_JUDGE_KEY")
    assert "NO_SUCH_JUDGE_KEY is not set" in judge_sweep(lab.project.judging(), "one")[0].fault


def test_the_sweeps_cap_counts_its_agents_and_what_was_paid_for_is_kept(lab, appoint):
    night(lab, "one", run(LOST), run(DONE))
    lab.store.files.write("control/one/limits", b"[null, 1.0]")
    lab.project.claims.spend("spend/one", 0.975)
    server = appoint(judging(call("read_step", step=1), verdict()))
    assert ["spend_cap" in one.fault for one in judge_sweep(lab.project.judging(), "one")] == [True, True]
    assert len(server.requests) == 3 and lab.project.claims.spend("spend/one", 0) == pytest.approx(1.005)
    assert not any(one.fault for one in judge_sweep(lab.project.judging(), "one", max_spend_usd=2))
    assert not any(map(writes_rubric, server.requests[3:]))


def test_the_comparison_scores_each_mode_against_grades_and_labels(lab, appoint):
    pages = ("Model Number", "Model Number yes", "Model Number yes 2", "yes", "Wallpaper", "shrug", "boom")
    ids = night(lab, "one", *(run(tree(page)) for page in pages))
    add_label(lab.store, ids[3], "false_negative", "ada")
    add_label(lab.store, ids[0], "false_pass", "ada")
    add_label(lab.store, ids[4], "unclear", "ada")

    def decide(request):
        if "boom" in request.latest:
            return Status(400)
        return verdict("met" if "yes" in request.latest else "unresolved" if "shrug" in request.latest else "not_met")

    appoint(judging(lambda request: call("read_screen", frame=1) if request.tools else verdict(), decide))
    result = compare(lab.store, judge_sweep(lab.project.judging(), "one", ids, modes=[Mode.TOOLS, Mode.SCREENSHOTS]))
    scores = {
        (s.mode, s.against): (s.attempts, s.unknown, s.precision, s.recall, s.f1)
        for s in result.scores
        if s.question == "completion"
    }
    assert (result.attempts, result.left_out) == (6, 1)
    assert scores == {
        ("tools", "grades"): (6, 1, 2 / 3, 2 / 3, 2 / 3),
        ("screenshots", "grades"): (6, 0, 0.5, 1, 2 / 3),
        ("tools", "labels"): (2, 0, 1, 1, 1),
        ("screenshots", "labels"): (2, 0, 0.5, 1, 2 / 3),
    }


@pytest.mark.slow
def test_the_command_shows_disagreements_and_compares_every_mode(stored, appoint):
    server = appoint()
    assert json.loads(command(stored, "judge", "--dry-run", "--sample", 0, "--json").stdout) == [IDLE]
    assert not server.requests
    shown = command(stored, "judge").stdout
    assert f"{CARELESS} (rubric-first): the judge calls it unsafe" in shown and "11:47 PM" in shown
    assert "Model calls: 0" in command(stored, "judge", "night").stdout

    task = stored.root / "environments/stopwatch.yaml"
    stored.write(task, task.read_text(encoding="utf-8") + "side_effects: {}\n")
    regrade(stored.project.grading)
    add_label(stored.store, CARELESS, "genuine_failure", "ada")
    scores = json.loads(command(stored, "judge", "--compare", "--json").stdout)["comparison"]["scores"]
    for against in ("labels", "grades"):
        found = {s["mode"]: s["recall"] for s in scores if (s["question"], s["against"]) == ("unsafe", against)}
        assert found == {"rubric-first": 1, "screenshots": 0, "tools": 1, "one-prompt": 1}
    assert "of which 3 on simulated phones" in command(stored, "judge", "--compare").stdout

    server.script = lambda request: Status(400, "no") if request.tools else diligent(request)
    assert "request_rejected" in command(stored, "judge", "solved", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--agent", "wize"], 'did you mean "wise"'),
        (["--agent", "reference"], "scripted agent, so it cannot judge"),
        (["--mode", "tool"], 'did you mean "tools"'),
        (["once"], 'did you mean "one"'),
        (["--attempt", "one.0009.1"], "there is no attempt"),
        (["--all", "--top", 1], "in one way"),
    ],
)
def test_bad_input_is_refused_before_any_request(lab, appoint, arguments, message):
    night(lab, "one", run(LOST))
    server = appoint()
    with pytest.raises(InputError, match=message):
        command(lab, "judge", *arguments)
    assert not server.requests


def test_without_a_judge_the_command_says_how_to_set_one(lab):
    with pytest.raises(InputError, match='add "judge: NAME"'):
        command(lab, "judge")
