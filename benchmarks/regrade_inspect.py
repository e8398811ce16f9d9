"""Inspect AI's side of `benchmarks.regrade`. It runs in Inspect's environment, so it imports nothing of ours.

As a program, it writes an unscored log from a file of trees, or prints how many samples of a scored log passed.
"""

import json
import sys
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import solver


@scorer(metrics=[mean()])
def appeared(text):
    """The cheapest scorer that gives our verdicts: it scans the raw trees, and parses neither."""

    async def score(state, target):
        return Score(value=int(text not in state.store.get("first") and text in state.store.get("final")))

    return score


def write_log(trees_file, folder, steps):
    trees = json.loads(Path(trees_file).read_text(encoding="utf-8"))

    @solver
    def replay():
        async def solve(state, generate):
            for _ in range(int(steps)):
                state.messages += [ChatMessageAssistant(content="Tap the next control."), ChatMessageUser(content="ok")]
            for phase, source in zip(("first", "final"), trees[state.sample_id - 1], strict=True):
                state.store.set(phase, source)
            return state

        return solve

    samples = [Sample(id=number, input="Add an alarm.") for number in range(1, len(trees) + 1)]
    task = inspect_ai.Task(dataset=samples, solver=replay())
    (log,) = inspect_ai.eval(task, model="mockllm/model", log_dir=folder, display="none")
    print(log.location)


def count_passes(log_file):
    (result,) = read_eval_log(log_file, header_only=True).results.scores
    print(round(result.metrics["mean"].value * result.scored_samples))


if __name__ == "__main__":
    {"write": write_log, "count": count_passes}[sys.argv[1]](*sys.argv[2:])
