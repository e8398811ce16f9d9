"""What a re-grade leaves for a reviewer to see and to do."""

import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from phoneshell_pipeline.cli.app import app
from phoneshell_pipeline.evidence import Label, current_labels
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.review.labels import add_label
from phoneshell_pipeline.review.queue import Ranking, publish, rank
from phoneshell_pipeline.review.regrades import past_regrades
from testkit.review_nights import DONE, LOST, night, run, ungradable


def edit(lab, text):
    lab.task(checks=[{"element_exists": text}])
    return regrade(lab.project.grading)


def printed(lab, *words):
    done = CliRunner().invoke(app, ["--project", str(lab.root), *words], catch_exceptions=False)
    return " ".join(done.output.split())


def queue(lab):
    return [(item.attempt_id, item.outcome) for item in rank(lab.store, lab.project.checker)]


@pytest.mark.slow
def test_each_regrade_has_its_own_flips_across_sweeps(lab):
    (lost,), (done,) = night(lab, "one", run(LOST)), night(lab, "two", run(DONE))
    for text in ("Wallpaper", "Wallpape", "Wallpap!"):
        lab.task(checks=[{"kind": "element_exists", "text": text, "match": "exact"}])
        regrade(lab.project.grading)
    found = past_regrades(lab.store, ["one", "two"])
    assert [(one.regraded, [(f.attempt_id, f.before, f.after) for f in one.flips]) for one in found] == [
        (2, []),
        (2, [(lost, "pass", "fail")]),
        (2, [(lost, "fail", "pass"), (done, "pass", "fail")]),
    ]


@pytest.mark.slow
def test_the_terminal_names_the_flips_and_shows_the_check_as_it_was(lab):
    done, _ = night(lab, "one", run(DONE), run(LOST))
    lab.task(checks=[{"element_exists": "Serial Number"}])
    assert "This grade is stale" in printed(lab, "review", "show", done)
    assert f"pass fail 1 {done}" in printed(lab, "regrade", "--no-refresh")
    shown = printed(lab, "review", "show", done)
    earlier = shown.partition("earlier verdict")[2]
    assert "PASS 20" in earlier and 'true element_exists "Model Number" StaticText "Model Number"' in earlier
    assert "stale" not in shown


@pytest.mark.slow
def test_a_label_that_a_regrade_contradicts_returns_to_the_head_of_the_queue_until_it_is_given_again(lab):
    denied, agreed, done = night(lab, "one", run(LOST), run(LOST), run(DONE))
    add_label(lab.store, denied, "genuine_failure", "ada")
    add_label(lab.store, agreed, "false_negative", "ada")
    assert queue(lab) == []
    edit(lab, "Wallpaper")
    assert queue(lab) == [(denied, "pass"), (done, "fail")]
    assert Ranking(lab.store, lab.project.checker).passes() == []
    assert "A re-grade contradicts 1 label." in " ".join(lab.project.report(["one"]).notes)
    add_label(lab.store, denied, "false_pass", "ada")
    assert queue(lab) == [(done, "fail")]


def test_an_ungradable_attempt_is_in_the_queue_and_a_label_settles_it(lab):
    (unknown,) = night(lab, "one", ungradable())
    assert queue(lab) == [(unknown, "ungradable")]
    add_label(lab.store, unknown, "genuine_pass", "ada")
    (agent,) = lab.project.report(["one"]).agents
    assert (queue(lab), agent.scored, agent.reviewed_passed, agent.reviewed_scored) == ([], 0, 1, 1)


@pytest.mark.slow
def test_withdrawing_a_label_withdraws_its_copies_but_not_one_that_was_looked_at_since(lab):
    (first, looked_at), _ = night(lab, "one", run(LOST), run(LOST)), night(lab, "two", run(LOST))
    printed(lab, "review", "label", first, "genuine_failure", "--repeats", "--author", "ada")
    add_label(lab.store, looked_at, "genuine_failure", "bo")
    assert len(current_labels(lab.store.read(Label))) == 3
    printed(lab, "review", "label", first, "withdrawn", "--author", "ada")
    assert list(current_labels(lab.store.read(Label))) == [looked_at]


@pytest.mark.slow
def test_another_verdict_withdraws_the_copies_that_it_does_not_renew(lab):
    first, second = night(lab, "one", run(LOST), run(LOST))

    def after(*words):
        printed(lab, "review", "label", first, *words, "--author", "ada")
        return {key: label.verdict for key, label in current_labels(lab.store.read(Label)).items()}

    after("genuine_failure", "--repeats")
    assert after("false_negative", "--repeats") == {first: "false_negative", second: "false_negative"}
    assert after("false_negative", "--reason", "reworded") == {first: "false_negative", second: "false_negative"}
    assert after("genuine_failure", "--diagnosis", "tool") == {first: "genuine_failure"}


@pytest.mark.slow
def test_programs_are_given_only_the_fails_without_a_label_unless_they_ask_for_all(lab):
    denied, done, unknown = night(lab, "one", run(LOST), run(DONE), ungradable())
    add_label(lab.store, denied, "genuine_failure", "ada")
    edit(lab, "Wallpaper")

    def listed(*words):
        result = CliRunner().invoke(app, ["--project", str(lab.root), "review", "list", "--json", *words])
        return [(row["rank"], row["attempt_id"]) for row in json.loads(result.stdout)]

    assert listed() == [(1, done)]
    assert listed("--all") == [(1, denied), (2, done), (3, unknown)]
    publish(lab.store, lab.project.checker)
    assert pd.read_parquet(lab.root / "var/store/review_queue")["attempt_id"].tolist() == [done]
