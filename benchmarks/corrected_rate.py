"""Does a corrected rate's interval hold the truth? AgentRewardBench's experts (arXiv 2504.08942) stand as the reviewer.

It needs PHONESHELL_CORPUS. The true rate is the one that the experts' labels of all the runs give.
"""

import argparse
import os
import tempfile
from pathlib import Path
from random import Random
from statistics import fmean

from phoneshell_pipeline.report.estimator import Count, Stratum, difference, wrong_verdicts
from phoneshell_pipeline.report.statistics import wilson
from testkit.lab import Lab
from testkit.samples import Review, expert_runs


def as_drawn(review, size, seed):
    review.label(review.draw(size, seed))


def half_labelled(review, size, seed):
    review.label(review.draw(size, seed)[: size // 2])


def in_two_samples(review, size, seed):
    as_drawn(review, size // 2, seed)
    as_drawn(review, size // 2, -1 - seed)


def _queue_top(review, count):
    waiting = [one for one in review.candidates if one.outcome == "fail" and not review.results[one.attempt_id].label]
    review.label(one.attempt_id for one in sorted(waiting, key=lambda one: -one.score)[:count])


def after_40_from_the_queue(review, size, seed):
    _queue_top(review, 40)
    as_drawn(review, size, seed)


def between_two_samples_40_from_the_queue(review, size, seed):
    as_drawn(review, size // 2, seed)
    _queue_top(review, 40)
    as_drawn(review, size // 2, -1 - seed)


def with_the_labels_that_halve_it(review, size, seed):
    as_drawn(review, size, seed)
    as_drawn(review, sum(found.labels_to_halve or 0 for found in review.corrected().values()), -1 - seed)


def simple_random(runs, size, seed):
    """Each agent's share of passes among its labels, with Wilson's interval and the finite population correction."""
    drawn = Random(seed).sample(runs.candidates, size)
    for agent in sorted({one.row for one in runs.candidates}):
        total = sum(one.row == agent for one in runs.candidates)
        own = [runs.truth[one.attempt_id] for one in drawn if one.row == agent]
        effective = len(own) * (total - 1) / (total - len(own))
        yield agent, fmean(own), *wilson(fmean(own) * effective, effective)


def simple_random_by_verdict(runs, size, seed):
    """The same draw with the report's estimator, which uses the checker's verdicts."""
    drawn = set(Random(seed).sample(runs.candidates, size))
    for agent in sorted({one.row for one in runs.candidates}):
        own, wrong = [one for one in runs.candidates if one.row == agent], []
        for outcome in ("fail", "pass"):
            alike = [one for one in own if one.outcome == outcome]
            seen = [runs.truth[one.attempt_id] == (outcome == "fail") for one in alike if one in drawn]
            strata = [Stratum(len(alike), len(seen), fmean(seen), sum(seen), len(seen) - sum(seen))] if seen else []
            wrong.append(wrong_verdicts(strata) if strata else Count(0, 0, len(alike)))
        yield agent, *((len(alike) + count) / len(own) for count in difference(*wrong))


def show(name, runs, found):
    true = {agent: runs.true_rate(agent) for agent in {row[0] for row in found}}
    held = fmean(low - 1e-9 <= true[agent] <= high + 1e-9 for agent, _, low, high in found)
    errors = [100 * (rate - true[agent]) for agent, rate, _, _ in found]
    width = fmean(100 * (high - low) for *_, low, high in found)
    print(f"{name:42} holds {held:6.1%}, error {fmean(map(abs, errors)):5.2f}, bias {fmean(errors):+.2f}, {width=:.1f}")


def measure(way, runs, size, seeds):
    found, wrong, labels = [], [], []
    for seed in range(seeds):
        way(review := Review(runs), size, seed)
        found += [(agent, each.rate, each.low, each.high) for agent, each in review.corrected().items()]
        wrong += review.error_rates().values()
        labels.append(len(review.labelled))
    show(f"{way.__name__.replace('_', ' ')} ({fmean(labels):.0f})", runs, found)
    return found, wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=160)
    parser.add_argument("--seeds", type=int, default=500)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runs = expert_runs(Lab(Path(folder), None), Path(os.environ["PHONESHELL_CORPUS"]))
    agents = sorted({one.row for one in runs.candidates})
    raw = {agent: fmean(one.outcome == "pass" for one in runs.candidates if one.row == agent) for agent in agents}
    misses = {agent: 100 * abs(raw[agent] - runs.true_rate(agent)) for agent in agents}
    print(f"In points. The raw rates are off by {fmean(misses.values()):.2f}. In brackets are the labels given.")
    found, wrong = measure(as_drawn, runs, options.size, options.seeds)
    for agent in agents:
        show(f"  {agent[:28]}, raw {misses[agent]:.1f}", runs, [row for row in found if row[0] == agent])
    for outcome in ("fail", "pass"):
        true = fmean(runs.truth[c.attempt_id] == (outcome == "fail") for c in runs.candidates if c.outcome == outcome)
        own = [each for each in wrong if each.outcome == outcome]
        held, mean = fmean(each.low <= true <= each.high for each in own), fmean(each.rate for each in own)
        print(f"  wrong {outcome.upper()}: {true:.1%}, estimated at {mean:.1%}; holds {held:.1%}")
    for way in (simple_random, simple_random_by_verdict):
        rows = [row for seed in range(options.seeds) for row in way(runs, options.size, seed)]
        show(way.__name__.replace("_", " "), runs, rows)
    for way in (
        half_labelled,
        in_two_samples,
        after_40_from_the_queue,
        between_two_samples_40_from_the_queue,
        with_the_labels_that_halve_it,
    ):
        measure(way, runs, options.size, options.seeds)


if __name__ == "__main__":
    main()
