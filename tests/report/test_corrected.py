"""The corrected rate, from the draw to the estimate, against verdicts whose truth is known."""

from statistics import fmean

import pytest

from phoneshell_pipeline.evidence import LabelVerdict, Outcome
from phoneshell_pipeline.report.estimator import Count, Stratum, difference, wrong_verdicts
from phoneshell_pipeline.report.statistics import wilson
from testkit.samples import Review, expert_runs, population

# True rate: (40 - 4 + 12 + 4) / 160. The queue's score finds most wrong FAILs.
KINDS = ("a", "fail", 3.0, 40, 12), ("a", "fail", 1.0, 80, 4), ("a", "pass", 0.0, 40, 4)
USUAL = population(*KINDS)


def labelled(size=40, seed=0, runs=USUAL):
    review = Review(runs)
    review.label(review.draw(size, seed))
    return review


def holds(found, rate):
    return found.low - 1e-9 <= rate <= found.high + 1e-9


def test_each_stratum_is_weighted_by_its_size_and_not_by_its_labels():
    assert wrong_verdicts([Stratum(20, 10, 0.5, 5, 5), Stratum(200, 10, 0.1, 1, 9)]).value == pytest.approx(30)


def test_one_stratum_of_a_huge_sweep_has_wilsons_interval():
    _, low, high = wrong_verdicts([Stratum(10**9, 150, 23 / 150, 23, 127)])
    assert (low / 10**9, high / 10**9) == pytest.approx(wilson(23, 150))


def test_a_difference_has_the_interval_of_newcombes_own_example():
    first, second = (Count(hits / total, *wilson(hits, total)) for hits, total in ((56, 70), (48, 80)))
    assert difference(first, second) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_finding_no_mistake_does_not_prove_that_there_is_none():
    found = labelled(runs=population(("a", "fail", 1.0, 100, 0), ("a", "pass", 0.0, 100, 0))).corrected()["a"]
    assert found.rate == 0.5 and found.low < 0.45 and found.high > 0.55


def test_with_every_attempt_labelled_the_rate_is_exact():
    found = labelled(1000).corrected()["a"]
    assert (found.rate, found.low, found.high) == pytest.approx((52 / 160,) * 3)
    assert (found.labels, found.labels_to_halve) == (160, None)


def test_unclear_labels_keep_the_verdict_and_count_both_ways_in_the_interval():
    review = labelled(1000)
    review.label(["n.0020.1", "n.0021.1", "n.0159.1"], LabelVerdict.UNCLEAR)
    found = review.corrected()["a"]
    assert (found.low, found.rate, found.high) == pytest.approx((51 / 160, 52 / 160, 54 / 160))


def test_labels_chosen_by_hand_count_for_their_own_attempt_only():
    review = Review(runs := population(("a", "fail", 1.0, 100, 10)))
    review.label(key for key, passed in runs.truth.items() if passed)
    assert review.corrected() == {"a": "no sample has been drawn"}
    review.label(review.draw(20, 0))
    assert review.corrected()["a"].rate == pytest.approx(0.1)


def test_mistakes_found_by_hand_after_the_sample_are_not_counted_twice():
    for seed in range(10):
        review = labelled(20, seed, runs := population(("a", "fail", 1.0, 100, 20)))
        before = review.corrected()["a"]
        review.label(key for key, passed in runs.truth.items() if passed)
        after = review.corrected()["a"]
        assert (after.rate, after.low) == pytest.approx((max(before.rate, 0.2), max(before.low, 0.2)))


def test_picking_the_mistakes_out_of_a_sample_gives_no_rate():
    review = Review(USUAL)
    review.label(key for key in review.draw(60, 0) if review.truth[key] != review.results[key].passed)
    assert "too little of the sample is labelled" in review.corrected()["a"]


def test_unclear_labels_do_not_show_that_the_checker_is_right():
    review = Review(USUAL)
    review.label(review.draw(100, 0), LabelVerdict.UNCLEAR)
    found = review.error_rates()["fail"]
    assert (found.rate, found.low, found.high) == pytest.approx((0, 0, 1))


def test_a_draw_that_was_passed_over_counts_both_ways_in_the_interval():
    review = Review(population(("a", "fail", 1.0, 100, 0)))
    drawn = review.draw(20, 0)
    review.label(drawn[:10])
    stopped = review.corrected()["a"], review.error_rates()["fail"]
    review.label(drawn[11:])
    for before, after in zip(stopped, (review.corrected()["a"], review.error_rates()["fail"]), strict=True):
        assert (after.rate, after.labels) == (0, 10) and after.high > before.high + 0.05


def test_one_seed_draws_other_tasks_from_each_sweep():
    review = Review(*(population(*KINDS, sweep=name) for name in "mn"))
    first, second = ({key.partition(".")[2] for key in review.draw(20, 7, name)} for name in "mn")
    assert len(first & second) < 10


def test_a_sample_too_small_for_its_strata_says_so():
    assert "too small" in labelled(3).corrected()["a"]


def test_a_regrade_that_mends_only_the_sampled_mistakes_moves_no_estimate():
    review = labelled()
    before = review.corrected(), review.error_rates()
    for key in review.labelled:
        review.results[key].outcome = Outcome.PASS if review.truth[key] else Outcome.FAIL
    assert (review.corrected(), review.error_rates()) == before


def test_a_broken_task_is_left_out_of_the_rate_and_is_a_wrong_verdict():
    review = labelled(1000)
    review.label(["n.0020.1"], LabelVerdict.BROKEN_TASK)
    review.results["n.0020.1"].broken = True
    assert review.corrected()["a"].rate == pytest.approx(52 / 159)
    assert review.error_rates()["fail"].rate == pytest.approx(17 / 120)


def test_pooled_sweeps_each_need_a_sample_and_count_by_their_size():
    review = Review(USUAL, population(("a", "pass", 0.0, 40, 0), sweep="m"))
    review.label(review.draw(1000, 0))
    assert review.corrected() == {"a": "no sample has been drawn from m"}
    review.label(review.draw(4, 0, "m"))
    assert review.corrected()["a"].rate == pytest.approx(92 / 200)


def test_a_few_attempts_that_came_after_the_draw_widen_the_interval_and_many_need_another_sample():
    for late in (4, 40):
        review = Review(population(*KINDS, ("a", "fail", 1.0, late, 0)))
        everyone, review.candidates = review.candidates, review.candidates[:160]
        review.label(review.draw(1000, 0))
        found = review.corrected()["a"]
        if late == 4:
            assert (found.low, found.rate, found.high) == pytest.approx((52 / 164, 52 / 164, 56 / 164))
        else:
            assert "40 attempts that came later" in found
        review.candidates = everyone
        review.label(review.draw(1000, 1))
        assert review.corrected()["a"].high == pytest.approx(52 / (160 + late))


def half(review, seed):
    review.label(review.draw(60, seed)[:30])


def twice(review, seed):
    review.label(review.draw(30, seed)[:15])
    review.label([one.attempt_id for one in review.candidates[:20]])
    review.label(review.draw(20, seed + 1000))


def few(review, seed):
    review.label(review.draw(10, seed))


@pytest.mark.slow
@pytest.mark.parametrize("way", [half, twice, few])
@pytest.mark.parametrize(
    "runs",
    [
        USUAL,
        population(("a", "fail", 3.0, 40, 0), ("a", "fail", 1.0, 80, 24), ("a", "pass", 0.0, 40, 0)),
        population(("a", "fail", 1.0, 150, 2), ("a", "pass", 0.0, 10, 0)),
    ],
    ids=["usual", "the score misleads", "mistakes are rare"],
)
def test_the_interval_holds_the_truth_and_the_rate_has_no_bias(way, runs):
    found = []
    for seed in range(200):
        way(review := Review(runs), seed)
        found.append(review.corrected()["a"])
    assert fmean(holds(each, runs.true_rate("a")) for each in found) >= 0.93
    assert fmean(each.rate for each in found) == pytest.approx(runs.true_rate("a"), abs=0.03)


@pytest.mark.slow
def test_the_labels_said_to_halve_the_interval_do():
    runs, ratios = population(*((*kind[:3], 10 * kind[3], 10 * kind[4]) for kind in KINDS)), []
    for seed in range(15):
        before = (review := labelled(60, seed, runs)).corrected()["a"]
        review.label(review.draw(before.labels_to_halve, seed + 1000))
        after = review.corrected()["a"]
        ratios.append((after.high - after.low) / (before.high - before.low))
    assert fmean(ratios) == pytest.approx(0.5, abs=0.06)


@pytest.mark.slow
def test_on_runs_that_experts_reviewed_it_beats_the_raw_rate(lab, corpus):
    runs, found, raw = expert_runs(lab, corpus), [], []
    for seed in range(100):
        found += [(each, runs.true_rate(agent)) for agent, each in labelled(160, seed, runs).corrected().items()]
    for agent in {one.row for one in runs.candidates}:
        graded = fmean(one.outcome == "pass" for one in runs.candidates if one.row == agent)
        raw.append(abs(graded - runs.true_rate(agent)))
    assert fmean(holds(*pair) for pair in found) >= 0.93
    assert fmean(abs(each.rate - true) for each, true in found) < fmean(raw) / 2
