"""A report: the stored grades and labels of some sweeps, summed up. Building one changes no table."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.claims import Claims, Key
from phoneshell_pipeline.errors import InputError, plural, unknown_name_message
from phoneshell_pipeline.evidence import DeviceKind, Outcome, Store, Sweep, SweepTask
from phoneshell_pipeline.evidence.judgments import Judgment
from phoneshell_pipeline.evidence.samples import Draw
from phoneshell_pipeline.report import benchmark
from phoneshell_pipeline.report.changes import LOOK_BACK, ScoreChange, changes
from phoneshell_pipeline.report.comparison import Comparison
from phoneshell_pipeline.report.corrected import Corrected, Sample, SampledErrorRate, SampleProgress
from phoneshell_pipeline.report.coverage import Need, Spend, UnscoredCause, causes, count_outcomes, needs, spend
from phoneshell_pipeline.report.flaws import FlawedTask, flawed_tasks
from phoneshell_pipeline.report.phone_time import PhoneTime, phone_time
from phoneshell_pipeline.report.results import (
    NOT_RUN,
    Result,
    apart_by_scale,
    grouped,
    read_results,
    records,
    sweeps_in_order,
)
from phoneshell_pipeline.report.setups import FailedSetup, failed_setups
from phoneshell_pipeline.report.solutions import Unsolved, never_solved
from phoneshell_pipeline.report.staleness import FindStale, stale_grades
from phoneshell_pipeline.report.standings import Standing, standings
from phoneshell_pipeline.report.statistics import Tally
from phoneshell_pipeline.report.words import listed


@dataclass(frozen=True)
class Night:
    """One agent's score in one of the report's sweeps."""

    sweep: str
    agent: str
    simulated: bool
    scripted: bool
    device_kind: DeviceKind
    passed: int
    scored: int


@dataclass(frozen=True, kw_only=True)
class Report:
    """docs/report.md describes each field."""

    sweep: str
    """The latest of `sweeps`."""
    sweeps: list[str]
    made_at: datetime
    simulated: bool
    scripted: bool
    notes: list[str]
    """What a reader must know before quoting a figure."""
    stale: list[str]
    left_out: list[str]
    """For each task file that was asked for and could not be used, its place and the cause."""
    failed_setups: list[FailedSetup]
    unsolved: list[Unsolved]
    flawed: list[FlawedTask]
    planned: int
    scored: int
    coverage: float | None
    outcomes: dict[str, int]
    unfinished: list[str]
    """The sweeps in which something was not run or ended in an error."""
    causes: list[UnscoredCause]
    needs: list[Need]
    spend: Spend
    phone_time: list[PhoneTime]
    agents: list[Standing]
    corrected: list[Corrected | str]
    """For each of `agents`: its corrected rate, or why there is none."""
    sample: SampleProgress | None
    comparisons: list[Comparison]
    changes: list[ScoreChange]
    nights: list[Night]
    tasks: list[benchmark.TaskScore]
    checker_errors: list[benchmark.CheckerErrorRate]
    sampled_errors: list[SampledErrorRate]
    broken_tasks: list[str]
    mended: int
    diagnoses: dict[str, int]

    def to_json(self) -> dict[str, Any]:
        value = asdict(self)
        for agent, found in zip(value["agents"], value.pop("corrected"), strict=True):
            del agent["sweep"], agent["inputs_hash"]  # these belong to the leaderboard, where a row is one sweep's
            agent["corrected"], agent["not_corrected"] = (None, found) if isinstance(found, str) else (found, None)
        return value


def select_sweeps(store: Store, patterns: Sequence[str]) -> list[str]:
    """The sweeps that these names and globs mean, oldest first; the latest if there are none."""
    return _select(sweeps_in_order(store), patterns)


def build_report(store: Store, claims: Claims, sweeps: list[str], find_stale: FindStale, audits: Store) -> Report:
    """Pool the sweeps that `select_sweeps` makes of these names.

    The latest of them is compared with the others, or, if it is the only one, with the sweeps before it.
    """
    history = sweeps_in_order(store)
    stored = {name: read_results(store, name) for name in _select(history, sweeps)}
    by_sweep = apart_by_scale(stored)
    names = list(by_sweep)
    results = [result for own in by_sweep.values() for result in own]
    earlier = reversed(names[:-1] or history[: history.index(names[-1])][-LOOK_BACK:])
    outcomes = count_outcomes(results)
    scored = outcomes[Outcome.PASS] + outcomes[Outcome.FAIL]
    agents, comparisons = standings(names[-1], results)
    stale = stale_grades(find_stale, names, results)
    left_out = list(dict.fromkeys(problem for name in names for problem in store.sweep(name).left_out))
    private = {task for name in names for task, hidden in records(store, SweepTask, name, "task_id private") if hidden}
    sample = Sample(draw for name in names for draw in store.read(Draw, name))
    by_agent = grouped(results, lambda result: result.agent_key)
    broken = sorted({result.task_id for result in results if result.broken})
    return Report(
        sweep=names[-1],
        sweeps=names,
        made_at=now(),
        simulated=any(agent.simulated for agent in agents),
        scripted=any(agent.scripted for agent in agents),
        notes=[
            *_origin_notes(store, names, agents),
            *_pooling_notes(results),
            *_label_notes(results, broken),
            *stale.notes,
            *stale.problems,
            *(f"A task was left out, because its file could not be used: {problem}" for problem in left_out),
        ],
        stale=stale.sweeps,
        left_out=left_out,
        failed_setups=failed_setups(results, private),
        unsolved=never_solved([store, audits], results),
        flawed=flawed_tasks(store, audits, results, private),
        planned=len(results),
        scored=scored,
        coverage=Tally(scored, len(results) - outcomes[Outcome.SKIPPED]).rate,
        outcomes=outcomes,
        unfinished=[name for name, own in by_sweep.items() if any(r.outcome in (NOT_RUN, Outcome.ERROR) for r in own)],
        causes=causes(results, private),
        needs=needs(store, names),
        spend=_spend(store, claims, by_sweep),
        phone_time=phone_time(store, names),
        agents=agents,
        corrected=[sample.corrected(by_agent[agent.agent_key]) for agent in agents],
        sample=sample.progress(results),
        comparisons=comparisons,
        changes=changes(stored[names[-1]], (stored.get(name) or read_results(store, name) for name in earlier)),
        nights=[
            Night(name, *who, *Tally.of(result.passed for result in group))
            for name, own in by_sweep.items()
            for who, group in grouped((r for r in own if r.scored), lambda result: result.agent_key).items()
        ],
        tasks=benchmark.task_scores(results),
        checker_errors=benchmark.checker_errors(results),
        sampled_errors=sample.error_rates(results),
        broken_tasks=broken,
        mended=benchmark.mended(results),
        diagnoses=benchmark.diagnoses(results),
    )


def _select(history: list[str], patterns: Sequence[str]) -> list[str]:
    if not history:
        raise InputError("the store has no sweep yet; run `phoneshell-pipeline sweep`")
    chosen, problems = set(), []
    for pattern in patterns or history[-1:]:
        found = [pattern] if pattern in history else [name for name in history if fnmatchcase(name, pattern)]
        chosen.update(found)
        if not found:
            problems.append(unknown_name_message("sweep", pattern, history))
    if problems:
        raise InputError(*problems)
    return [name for name in history if name in chosen]


def _spend(store: Store, claims: Claims, by_sweep: Mapping[str, Sequence[Result]]) -> Spend:
    """The spending cap's total grows turn by turn, so it also counts attempts that were killed and never stored."""
    lost_usd = judge_usd = 0.0
    for sweep, results in by_sweep.items():
        judged = sum(usd or 0 for (usd,) in records(store, Judgment, sweep, "cost_usd"))
        stored = judged + sum(result.known_usd for result in results)
        lost_usd += max(0.0, round(claims.spend(Key.SPEND.of(sweep), 0) - stored, 6))
        judge_usd += judged
    return spend([result for results in by_sweep.values() for result in results], lost_usd, round(judge_usd, 9))


def _origin_notes(store: Store, sweeps: list[str], agents: Sequence[Standing]) -> Iterator[str]:
    kinds = {agent.device_kind for agent in agents}
    if kinds == {DeviceKind.BUILT_IN}:
        yield "The phones were simulated, so these figures say nothing of a real iPhone."
    elif kinds == {DeviceKind.XCODE_SIMULATOR}:
        yield "The phones were Xcode Simulators, which lack some of an iPhone's apps and settings."
    elif len(kinds) > 1:
        yield "Some phones were simulated. Their rows are marked, and no kind is pooled or compared with another."
    if scripts := sorted({agent.agent for agent in agents if agent.scripted}):
        yield f"Scripted agents, not models: {listed(scripts)}."
    if files := sorted({file for name in sweeps for (file,) in records(store, Sweep, name, "imported_from") if file}):
        yield f"Imported from {listed(files)}."
        began = [row for name in sweeps for row in records(store, Sweep, name, "created_at imported_from sweep")]
        for time in sorted({time for time, file, _ in began if file}):
            if len(copies := [name for other, _, name in began if other == time]) > 1:
                yield (
                    f"These are one sweep under several names: {listed(copies)}. Its entries and labels count again "
                    "for each, so the intervals are too narrow. Report on only one of them."
                )


def _label_notes(results: Sequence[Result], broken: list[str]) -> Iterator[str]:
    if broken:
        scored = sum(result.broken and result.scored for result in results)
        yield (
            f"The reviewed and corrected rates leave out {plural(len(broken), 'task')} labelled broken "
            f"({listed(broken)}), with {plural(scored, 'scored entry', 'scored entries')}."
        )
    if count := sum(result.label.is_contradicted(result.outcome) for result in results if result.label):
        yield f"A re-grade contradicts {plural(count, 'label')}. `phoneshell-pipeline review list` puts those first."


def _pooling_notes(results: Sequence[Result]) -> Iterator[str]:
    scored = [result for result in results if result.scored]
    if len(scales := {result.budget_scale for result in results}) > 1:
        yield "The sweeps scaled their budgets differently. Each scale has its own rows, and is compared with no other."
    elif any(scales):
        yield f"The tasks' budgets were scaled: {scales.pop()}."
    versions = Counter(task_id for task_id, _ in {(result.task_id, result.run_hash) for result in scored})
    if edited := sorted(task_id for task_id, count in versions.items() if count > 1):
        yield (
            f"{plural(len(edited), 'task')} ran in more than one version ({listed(edited)}). "
            "Each version counts as a task of its own."
        )
    by_agent = grouped(scored, lambda result: result.agent_key)
    for who, own in by_agent.items():
        if len(models := sorted({result.served_model for result in own} - {""})) > 1:
            yield f"The score of {who.agent} pools several served models: {listed(models)}."
        elif len({result.agent_settings for result in own} - {""}) > 1:
            yield f"The score of {who.agent} pools sweeps between which its settings changed."
    tasks = {(who.device_kind, frozenset(result.version for result in own)) for who, own in by_agent.items()}
    if len(tasks) > len({kind for kind, _ in tasks}):
        yield "The agents were not all scored on the same tasks. Ranks use only the tasks that each pair shares."
