import random
from itertools import combinations, product
from statistics import fmean

import pytest

from phoneshell_pipeline.report.statistics import (
    Tally,
    clustered_wilson,
    holm,
    pass_all_k,
    pass_at_k,
    sign_test,
    wilson,
)


@pytest.mark.parametrize(
    ("hits", "total", "expected"),
    [(23, 150, [10.4, 22.0]), (0, 10, [0.0, 27.8]), (10, 10, [72.2, 100.0]), (0, 0, [0.0, 100.0])],
)
def test_wilson_gives_the_known_intervals(hits, total, expected):
    assert [round(100 * end, 1) for end in wilson(hits, total)] == expected


def test_wilson_holds_its_rate_even_at_the_ends():
    for total in range(1, 60):
        for hits in range(total + 1):
            low, high = wilson(hits, total)
            assert 0 <= low <= hits / total <= high <= 1


@pytest.mark.parametrize(("wins", "losses", "p"), [(6, 0, 0.031), (0, 6, 0.031), (4, 0, 0.125), (3, 3, 1), (0, 0, 1)])
def test_the_sign_test_gives_the_known_values(wins, losses, p):
    assert round(sign_test(wins, losses), 3) == p


def test_the_sign_test_is_the_share_of_coin_tosses_as_uneven():
    tosses = [sum(toss) for toss in product((0, 1), repeat=9)]
    assert sign_test(7, 2) == pytest.approx(fmean(heads >= 7 or heads <= 2 for heads in tosses))


def test_the_sign_test_takes_more_tasks_than_a_float_can_count_tosses_of():
    assert sign_test(1050, 950) == pytest.approx(0.0268, abs=1e-4)


def test_holm_steps_down_and_never_reorders():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert holm([0.9, 0.8]) == [1, 1]


def test_without_repeats_the_clustered_interval_is_wilsons():
    assert clustered_wilson([Tally(1, 1)] * 23 + [Tally(0, 1)] * 127) == pytest.approx(wilson(23, 150))


@pytest.mark.parametrize("passing", [0, 12, 20])
def test_repeats_that_always_agree_buy_no_certainty(passing):
    tasks = [Tally(5, 5)] * passing + [Tally(0, 5)] * (20 - passing)
    assert clustered_wilson(tasks) == pytest.approx(wilson(passing, 20))


def test_repeats_never_count_for_more_than_independent_trials():
    assert clustered_wilson([Tally(1, 2)] * 10) == pytest.approx(wilson(10, 20))


def test_one_task_is_one_observation_however_often_it_ran():
    assert clustered_wilson([Tally(50, 100)]) == pytest.approx(wilson(0.5, 1))


def test_the_clustered_interval_covers_the_truth_where_the_plain_one_does_not():
    chance = random.Random(1)
    clustered = plain = 0
    for _ in range(1000):
        rates = [chance.betavariate(0.7, 0.3) for _ in range(30)]
        tasks = [Tally.of(chance.random() < rate for _ in range(5)) for rate in rates]
        low, high = clustered_wilson(tasks)
        clustered += low <= 0.7 <= high
        low, high = wilson(sum(task.hits for task in tasks), 150)
        plain += low <= 0.7 <= high
    assert 930 <= clustered <= 970
    assert plain < 820


@pytest.mark.parametrize("k", range(1, 7))
def test_pass_at_k_and_pass_all_k_are_the_means_over_every_choice_of_k_trials(k):
    choices = list(combinations([True] * 4 + [False] * 2, k))
    assert pass_at_k(Tally(4, 6), k) == pytest.approx(fmean(map(any, choices)))
    assert pass_all_k(Tally(4, 6), k) == pytest.approx(fmean(map(all, choices)))
