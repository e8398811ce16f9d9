import json
from collections import Counter

import pytest
from typer.testing import CliRunner

from phoneshell_pipeline.cli.app import app
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence.samples import Draw
from phoneshell_pipeline.evidence.verify import verify
from phoneshell_pipeline.review.labels import add_label
from phoneshell_pipeline.review.sample import draw
from testkit.graded_nights import entries, night
from testkit.lab import Lab
from testkit.samples import population

RUNS = population(("a", "fail", 3.0, 30, 0), ("a", "fail", 1.0, 60, 0), ("a", "pass", 0.0, 30, 0))
RIGHT = {"pass": "genuine_pass", "fail": "genuine_failure"}


def command(lab, *words):
    done = CliRunner().invoke(app, ["--project", str(lab.root), *map(str, words)], catch_exceptions=False)
    return json.loads(done.stdout) if "--json" in words else " ".join(done.output.split())


def drawn(rows):
    return [row.attempt_id for row in rows if row.place]


def test_each_attempt_is_drawn_as_often_as_its_stored_chance_says_and_likely_mistakes_most():
    chance = {row.attempt_id: row.chance for row in draw("n", RUNS.candidates, 30, 0)}
    times = Counter(key for seed in range(150) for key in drawn(draw("n", RUNS.candidates, 30, seed)))
    assert sum(chance.values()) == pytest.approx(30)
    assert max(abs(times[key] / 150 - chance[key]) for key in chance) < 0.15
    assert chance["n.0000.1"] > chance["n.0119.1"] > chance["n.0030.1"] > 0


def test_a_seed_gives_the_same_sample_again():
    same, again, other = (drawn(draw("n", RUNS.candidates, 30, seed)) for seed in (1, 1, 2))
    assert same == again != other


def test_a_second_sample_keeps_the_strata_and_asks_only_for_new_labels():
    first = draw("n", RUNS.candidates, 30, 1)
    rescored = [one._replace(score=-one.score) for one in RUNS.candidates]
    second = draw("n", rescored, 20, 2, drawn(first), first)
    assert {(row.attempt_id, row.stratum) for row in second} == {(row.attempt_id, row.stratum) for row in first}
    assert len(set(drawn(second)) - set(drawn(first))) == 20


@pytest.mark.slow
def test_from_the_draw_to_the_report_and_through_a_bundle_into_another_store(lab, tmp_path):
    night(lab.store, "n", entries("a", "P " * 10 + "F " * 20, regradable=False))
    other = Lab(tmp_path / "other", None)

    def send():
        command(lab, "store", "export", tmp_path / "n.zip", "--overwrite")
        command(other, "store", "import", tmp_path / "n.zip", "--sweep", "theirs", "--no-refresh")

    send()
    agent = command(lab, "report", "--json")["agents"][0]
    assert (agent["corrected"], agent["not_corrected"]) == (None, "no sample has been drawn")
    sample = command(lab, "review", "sample", "--sweep", "n", "--size", 12, "--seed", 1, "--json")
    assert len(sample) == 12 and {"attempt_id", "task_id", "agent"} <= sample[0].keys()
    assert "No corrected rate for a: too little of the sample is labelled" in command(lab, "report")
    for row in sample:
        add_label(lab.store, row["attempt_id"], RIGHT[row["outcome"]], "ada")
    report = command(lab, "report", "--json")
    found = report["agents"][0]["corrected"]
    assert found["low"] < found["rate"] == pytest.approx(1 / 3) and found["high"] > 0.4 and found["labels"] == 12
    assert [(each["outcome"], each["rate"]) for each in report["sampled_errors"]] == [("fail", 0), ("pass", 0)]
    assert "random sample" in command(lab, "report") and "overstates" not in command(lab, "report")

    send()
    send()
    assert len(other.store.read(Draw)) == 30 and verify(other.store).problems == []
    assert command(other, "report", "--json")["agents"][0]["corrected"] == found

    command(lab, "store", "export", tmp_path / "public.zip", "--public")
    command(public := Lab(tmp_path / "public", None), "store", "import", tmp_path / "public.zip", "--no-refresh")
    assert command(public, "report", "--json")["agents"][0]["corrected"] == found

    assert "Drew 18 attempts of n with seed 2, which is all" in command(lab, "review", "sample", "--seed", 2)
    assert len(lab.store.parts(Draw, "n")) == 2


def test_a_sweep_with_no_verdict_has_nothing_to_draw(lab):
    night(lab.store, "n", entries("a", "E S"))
    with pytest.raises(InputError, match="no PASS or FAIL to draw"):
        command(lab, "review", "sample")
