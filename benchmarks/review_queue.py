"""Does the queue put wrong FAILs first, and is it still quick after a year? All of it is simulated.

Scripted agents run the shipped tasks on simulated phones. Then, for each seed, some tasks' checks are spoilt and the
same evidence is graded again, until about a tenth of the FAILs are attempts that the true checks pass.
"""

import argparse
import re
import shutil
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from random import Random
from statistics import mean

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import yaml

from phoneshell_pipeline.evidence import Attempt, Grade, Outcome, Sweep
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.review.cases import Case
from phoneshell_pipeline.review.queue import publish, rank
from phoneshell_pipeline.tasks import Task
from phoneshell_pipeline.web.filters import CLUES
from testkit.lab import CHECKOUT, Lab

SWEEP = "bench"
AGENTS = ["reference", "sloppy", "hasty", "careless"]  # no `idle`, whose FAILs are too easy to put last
WRONG_SHARE, TOP_SHARE = 0.1, 0.2


# Each mutation spoils a task's file as its author might, given a passing attempt. It may leave the task as it was.
def misspelt(task, evidence, random):
    """Two letters change places."""
    _rewrite(task, random, r"(?<!\\)[A-Za-z]{5,}", lambda word: word[:2] + word[3] + word[2] + word[4:])


def renamed(task, evidence, random):
    """The check has another iOS version's word, which is nothing like today's."""
    _rewrite(task, random, r"(?<!\\)[A-Za-z]{3,}", lambda _: random.choice(["Overview", "Options", "Summary"]))


def wrong_number(task, evidence, random):
    """The expected answer is itself wrong."""
    _rewrite(task, random, r"(?<![{,])\d+(?![,}])", lambda number: str(int(number) + 1))


def wrong_type(task, evidence, random):
    """The check insists on an element type that this iOS version does not use there."""
    for check in task["checks"]:
        if check["kind"] in ("element_exists", "text_on_screen", "regex_on_screen") and not check.get("negate"):
            check["element"] = "Link" if check.get("element") == "Button" else "Button"


def wrong_moment(task, evidence, random):
    """It also wants a text that is on screen only on the way."""
    on_the_way = {text for step in evidence.steps[1:] for text in _texts(evidence, evidence.frames[step.frame_before])}
    _also_want(task, random, on_the_way - _texts(evidence, evidence.final))


def below_the_fold(task, evidence, random):
    """It also wants a text that is on the final page, but not on the screen."""
    on_the_page = {element.label for element in evidence.screen(evidence.final).content if element.label}
    _also_want(task, random, on_the_page - _texts(evidence, evidence.final))


def strict_rule(task, evidence, random):
    """The side-effect rules forbid the job itself, or a tap that it needs."""
    rules = task.get("side_effects") or {}
    if rules.get("allow"):
        task["side_effects"] = {}
    elif taps := [step.target for step in evidence.steps if step.tool == "tap" and step.target]:
        task["side_effects"] = rules | {"never_tap": [random.choice(taps)]}


MUTATIONS = (misspelt, renamed, wrong_number, wrong_type, wrong_moment, below_the_fold, strict_rule)


def _rewrite(task, random, pattern, change):
    checks = [check for check in task["checks"] if not check.get("negate") and check["kind"] != "screen_matches"]
    places = [(check, key) for check in checks for key in ("text", "value") if key in check]
    places += [(check["row"], key) for check in checks for key in check.get("row", ())]
    if places := [(holder, key) for holder, key in places if re.search(pattern, holder[key])]:
        holder, key = random.choice(places)
        holder[key] = re.sub(pattern, lambda found: change(found[0]), holder[key], count=1)


def _texts(evidence, frame):
    return {element.label for element in evidence.screen(frame).reading_order if element.label}


def _also_want(task, random, texts):
    if texts:
        task["checks"].append({"kind": "element_exists", "text": random.choice(sorted(texts))})


def capture(root, tasks, trials):
    with ExitStack() as stack:
        lab = Lab(root, stack)
        if not lab.store.has_sweep(SWEEP):
            shutil.copytree(CHECKOUT / "environments", root / "environments")
            for key, task in lab.project.catalog.tasks.items():  # the mutations below are of one instance's checks
                lab.write(f"environments/{key}.yaml", task.without_params().to_json())
            lab.phone(device={"tags": ["sandbox", "demo-data"]})
            lab.sweep(SWEEP, agents=AGENTS, trials=trials, tasks=sorted(lab.project.catalog.tasks)[:tasks])
        regrade(lab.project.grading)
        return lab


def spoil(lab, random):
    """Mutate tasks and grade again. Returns the mutation behind each wrong FAIL, by attempt."""
    project = lab.project
    checker, grades = project.checker, project.store.read(Grade, SWEEP)
    passes = [grade for grade in grades if grade.outcome is Outcome.PASS]
    wanted = sum(grade.outcome is Outcome.FAIL for grade in grades) * WRONG_SHARE / (1 - WRONG_SHARE)
    tasks = {key: task.model_dump(mode="json", exclude_defaults=True) for key, task in project.catalog.tasks.items()}
    example = {grade.task_id: grade.attempt_id for grade in passes if grade.agent == "reference"}
    mutated = {}
    for task_id in random.sample(sorted(example), len(example)):
        if sum(grade.task_id in mutated for grade in passes) >= wanted:
            break
        true, evidence = project.catalog.tasks[task_id], project.store.evidence_of(example[task_id])
        # The kind that has been used least goes first, so that the easy kinds do not crowd out the hard ones.
        used = Counter(mutated.values())
        for mutation in sorted(MUTATIONS, key=lambda mutation: (used[mutation.__name__], random.random())):
            task = true.model_dump(mode="json", exclude_defaults=True)
            mutation(task, evidence, random)
            try:
                loaded = Task.model_validate(task, context={"kinds": checker.kinds, "probes": checker.probes})
            except ValueError:  # the loader catches this mistake, so no sweep would run with it
                continue
            if checker.grade(loaded, evidence).outcome is Outcome.FAIL:
                tasks[task_id], mutated[task_id] = task, mutation.__name__
                break
    shutil.rmtree(lab.root / "environments")
    for task_id, task in tasks.items():
        lab.write(f"environments/{task_id}.yaml", yaml.safe_dump(task))
    flips = regrade(lab.project.grading).flips
    # The history of grades would give every answer away. A check that was wrong from the start leaves none.
    shutil.rmtree(lab.root / "var/store/grade_history")
    wrong = (flip for flip in flips if (flip.before, flip.after) == (Outcome.PASS, Outcome.FAIL))
    return {flip.attempt_id: mutated[flip.task_id] for flip in wrong}


def chance_in_top(items, signals=None):
    """Each item's chance to be in the top fifth by the sum of these signals, or all, with ties drawn by lot."""
    scores = {
        i.attempt_id: round(sum(r.points for r in i.lines if r.signal in (signals or i.signals)), 2) for i in items
    }
    room, counts = int(TOP_SHARE * len(items)), Counter(scores.values())
    above = {score: sum(count for other, count in counts.items() if other > score) for score in counts}
    return {key: min(max((room - above[score]) / counts[score], 0), 1) for key, score in scores.items()}


def measure_ranking(lab, seeds, scratch):
    rankers = {"the queue": None, "turns and time alone": ("turns", "seconds")}
    rankers["those with stop reason and claim"] = ("turns", "seconds", "stop", "claim")
    # `reference` passes every true task, so here a check that every agent fails is always wrong. Not so with models.
    rankers["the queue without `every agent fails`"] = (
        "turns",
        "seconds",
        "stop",
        "claim",
        *CLUES.keys() - {"all_agents"},
    )
    recalls, by_kind = {name: [] for name in rankers}, {mutation.__name__: [] for mutation in MUTATIONS}
    for seed in range(seeds):
        spoilt = Lab(shutil.copytree(lab.root, scratch / f"seed-{seed}"), None)
        wrong = spoil(spoilt, Random(seed))
        items = rank(spoilt.store, spoilt.project.checker)
        for name, signals in rankers.items():
            chances = chance_in_top(items, signals)
            recalls[name].append(mean(chances[key] for key in wrong))
        chances = chance_in_top(items)
        for key, kind in wrong.items():
            by_kind[kind].append(chances[key])
        print(f"seed {seed}: {len(wrong)} of {len(items)} FAILs are wrong; {recalls['the queue'][-1]:.0%} on top")
    print("Wrong FAILs in the top fifth (simulated), mean and range over seeds:")
    for name, values in recalls.items():
        print(f"  {name}: {mean(values):.0%} ({min(values):.0%} to {max(values):.0%})")
    for kind, values in by_kind.items():
        print(f"  the queue, on {kind}: {mean(values):.0%} of {len(values)}" if values else f"  no {kind} was made")


def measure_speed(lab, nights, scratch):
    """The one sweep stands for every night, with its clues already kept, as they are after its own morning."""
    year = Lab(shutil.copytree(lab.root, scratch / "year"), None)
    shutil.rmtree(year.root / "var/store" / Case.table, ignore_errors=True)
    first = _cpu_seconds(lambda: publish(year.store, year.project.checker))
    store, sweep = year.store, year.store.sweep(SWEEP)
    for night in range(1, nights):
        copy = replace(sweep, sweep=f"night-{night}", created_at=sweep.created_at - timedelta(days=night))
        for row_type in (Attempt, Grade, Case):
            table = store.arrow(row_type, SWEEP)
            columns = {name: table[name] for name in table.column_names}
            columns["sweep"] = pa.repeat(copy.sweep, len(table))
            columns["attempt_id"] = pc.replace_substring(table["attempt_id"], SWEEP, copy.sweep)
            if row_type is Case:
                columns["swept_at"] = pa.repeat(copy.created_at, len(table))
            store.write(row_type, copy.sweep, pa.table(columns).cast(table.schema), store.parts(row_type, SWEEP)[0])
        store.write(Sweep, copy.sweep, [copy])
    whole = _cpu_seconds(lambda: publish(year.store, year.project.checker))
    reading = _cpu_seconds(lambda: [pd.read_parquet(year.root / "var/store" / name) for name in ("attempts", "grades")])
    queued = len(pd.read_parquet(year.root / "var/store/review_queue"))
    print(f"One new night of {len(table)} scored attempts, clues included: {first:.1f} CPU-seconds")
    print(f"{nights} nights, {queued} FAILs in the queue: {whole:.1f} CPU-seconds to publish,")
    print(f"  {whole / reading:.1f} times what pandas takes to read their attempts and grades")


def _cpu_seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, help="only the first so many")
    parser.add_argument("--trials", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--nights", type=int, default=365)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the sweep for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        lab = capture(options.keep or Path(folder, "true"), options.tasks, options.trials)
        print(f"Under the true checks: {dict(Counter(str(grade.outcome) for grade in lab.store.read(Grade, SWEEP)))}")
        if options.seeds:
            measure_ranking(lab, options.seeds, Path(folder))
        if options.nights:
            measure_speed(lab, options.nights, Path(folder))


if __name__ == "__main__":
    main()
