"""Samples of made-up verdicts, labelled by a reviewer who knows the truth. No store is involved."""

import csv
from datetime import UTC, datetime
from typing import NamedTuple

from phoneshell_pipeline.evidence import Label, LabelVerdict, Outcome
from phoneshell_pipeline.exchange.results_import import import_file
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.report.corrected import Sample
from phoneshell_pipeline.report.results import Result, grouped
from phoneshell_pipeline.review.queue import Ranking
from phoneshell_pipeline.review.sample import Candidate, candidates_of, draw

VERDICTS = {
    (Outcome.FAIL, False): LabelVerdict.GENUINE_FAILURE,
    (Outcome.FAIL, True): LabelVerdict.FALSE_NEGATIVE,
    (Outcome.PASS, True): LabelVerdict.GENUINE_PASS,
    (Outcome.PASS, False): LabelVerdict.FALSE_PASS,
}
_TIME = datetime(2026, 1, 1, tzinfo=UTC)


class Population(NamedTuple):
    candidates: list[Candidate]
    truth: dict[str, bool]
    """By attempt: whether it really passed."""

    def true_rate(self, agent):
        own = [self.truth[one.attempt_id] for one in self.candidates if one.row == agent]
        return sum(own) / len(own)


def population(*kinds, sweep="n"):
    """Each kind is an agent, an outcome, a score, how many attempts have them, and how many of those are wrong."""
    candidates, truth = [], {}
    for agent, outcome, score, count, wrong in kinds:
        for number in range(count):
            candidates.append(one := Candidate(f"{sweep}.{len(truth):04d}.1", agent, Outcome(outcome), score))
            truth[one.attempt_id] = (outcome == "pass") != (number < wrong)
    return Population(candidates, truth)


def expert_runs(lab, corpus):
    """AgentRewardBench's runs, imported without its experts' labels and scored by the real queue."""
    with (corpus / "triage/agentrewardbench.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    passed = [row.pop("human_passed") == "true" for row in rows]
    lab.task()
    blind = "\n".join(",".join(row) for row in (rows[0], *(row.values() for row in rows)))
    import_file(lab.store, lab.write("blind.csv", blind), "n")
    regrade(lab.project.grading)
    candidates = candidates_of(Ranking(lab.store, lab.project.checker), "n")
    return Population(candidates, {f"n.{entry:04d}.1": truth for entry, truth in enumerate(passed)})


class Review:
    """One reviewer's work on some sweeps."""

    def __init__(self, *populations):
        self.candidates = [one for each in populations for one in each.candidates]
        self.truth = {key: value for each in populations for key, value in each.truth.items()}
        self.results = {
            key: Result(key.partition(".")[0], number, f"t{number}", agent, key, outcome)
            for number, (key, agent, outcome, _) in enumerate(self.candidates)
        }
        self.draws = []

    @property
    def labelled(self):
        return {key for key, result in self.results.items() if result.label}

    def draw(self, size, seed, sweep="n"):
        """Returns the attempts to label, in their order."""
        own, labelled = [one for one in self.candidates if one.attempt_id.startswith(f"{sweep}.")], self.labelled
        rows = draw(sweep, own, size, seed, labelled, [row for row in self.draws if row.sweep == sweep])
        self.draws += rows
        return [row.attempt_id for row in rows if row.place and row.attempt_id not in labelled]

    def label(self, keys, verdict=None):
        for key in keys:
            result = self.results[key]
            result.label = Label(
                sweep=result.sweep,
                attempt_id=key,
                label_id=key,
                labelled_at=_TIME,
                verdict=verdict or VERDICTS[result.outcome, self.truth[key]],
                author="test",
                outcome=result.outcome,
            )

    def corrected(self):
        sample = Sample(self.draws)
        return {
            agent: sample.corrected(own) for agent, own in grouped(self.results.values(), lambda r: r.agent).items()
        }

    def error_rates(self):
        return {each.outcome: each for each in Sample(self.draws).error_rates(list(self.results.values()))}
