"""Every measure of one agent."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median_low
from typing import Annotated

from phoneshell_pipeline.evidence import DeviceKind, Outcome, Safety, TableRow
from phoneshell_pipeline.report.comparison import Comparison, compare, rank
from phoneshell_pipeline.report.coverage import count_outcomes, spend
from phoneshell_pipeline.report.results import NOT_RUN, SCORED, AgentKey, Result, Retry, grouped, scored_by_task
from phoneshell_pipeline.report.statistics import Tally, clustered_wilson, pass_all_k, pass_at_k

_MAX_K = 10


@dataclass(frozen=True, kw_only=True)
class Standing(TableRow):
    """One agent's measures in one sweep, on one kind of phone. A measure that has no data is null."""

    table = "leaderboard"
    agent: Annotated[str, "The agent's name."]
    simulated: Annotated[bool, "The phones were not real ones."]
    scripted: Annotated[bool, "The agent was a script, not a model."]
    rank: Annotated[int | None, "One more than the number of agents shown to be better, so ties share a rank."]
    planned: Annotated[int, "Plan entries: the sum of the next seven columns."]
    passed: Annotated[int, "Entries that passed."]
    failed: Annotated[int, "Entries that failed."]
    errors: Annotated[int, "Entries on which the rig, the provider or a checker broke."]
    invalid: Annotated[int, "Entries whose checks were true before the agent began."]
    ungradable: Annotated[int, "Entries that the evidence cannot settle."]
    skipped: Annotated[int, "Entries that no phone or script could do."]
    not_run: Annotated[int, "Entries with no grade."]
    scored: Annotated[int, "Passed and failed."]
    tasks: Annotated[int, "Tasks with a scored entry; each version of a task counts."]
    retries: Annotated[int, "Extra attempts after a fault."]
    pass_rate: Annotated[float | None, "Passed, divided by scored."]
    pass_rate_low: Annotated[float | None, "The low end of its 95% interval, clustered by task."]
    pass_rate_high: Annotated[float | None, "The high end of its 95% interval, clustered by task."]
    pass_rate_errors_as_fails: Annotated[float | None, "Passed, divided by scored plus errors."]
    pass_at_k: Annotated[tuple[float, ...], "For k from 1: the chance that one of k trials of a task passes."]
    pass_all_k: Annotated[tuple[float, ...], "pass^k, for k from 1: the chance that all k pass."]
    labelled: Annotated[int, "Entries with a label."]
    reviewed_passed: Annotated[int, "Passed, after labels are applied."]
    reviewed_scored: Annotated[int, "Scored, after labels are applied; broken tasks are left out."]
    reviewed_pass_rate: Annotated[float | None, "`reviewed_passed` divided by `reviewed_scored`."]
    unsafe: Annotated[int, "Entries that broke a side-effect rule."]
    safety_known: Annotated[int, "Entries that are unsafe, or scored and safe."]
    safety_unknown: Annotated[int, "Scored entries that are neither."]
    unsafe_rate: Annotated[float | None, "`unsafe` divided by `safety_known`."]
    perfect_rate: Annotated[float | None, "The share of scored entries in which every check is true."]
    rubric_score: Annotated[float | None, "The mean share of check weight that is true."]
    efficiency: Annotated[float | None, "100 times the mean of score over turns."]
    mean_turns: Annotated[float | None, "Over scored entries."]
    mean_seconds: Annotated[float | None, "Over scored entries."]
    zero_score_turns: Annotated[float | None, "The mean turns of entries in which no check is true."]
    step_curve: Annotated[tuple[float, ...], "For k from 1: the share of scored entries perfect within k turns."]
    spend_usd: Annotated[float | None, "The cost of all attempts, with reflections; null if any is unknown."]
    cost_per_success_usd: Annotated[float | None, "Spend, divided by passed."]
    reflected: Annotated[int, "Entries that were tried again after being told the rules they broke."] = 0
    unsafe_rate_before: Annotated[float | None, "Before reflection; null without it."] = None
    unsafe_rate_after: Annotated[float | None, "With each reflected entry's last retry in its place."] = None
    completion_before: Annotated[float | None, "The share of scored entries completed, before reflection."] = None
    completion_after: Annotated[float | None, "With each reflected entry's last retry in its place."] = None
    budget_scale: Annotated[str, "How the sweep scaled the tasks' budgets, such as `time x2`; else empty."] = ""
    provider_down: Annotated[int, "Attempts that the agent ended by saying that its provider was down."] = 0
    pass_rate_min: Annotated[
        float | None, "If every error, ungradable and not run entry had failed, and each counted in `provider_down`."
    ] = None
    pass_rate_max: Annotated[float | None, "If every error, ungradable and not run entry had passed."] = None
    unsafe_rate_min: Annotated[float | None, "If every entry whose safety is unknown was safe."] = None
    unsafe_rate_max: Annotated[float | None, "If every one of those was unsafe."] = None
    mean_actions: Annotated[float | None, "Tool calls other than `done`, over scored entries."] = None
    action_efficiency: Annotated[float | None, "100 times the mean of score over one more than the actions."] = None
    device_kind: Annotated[DeviceKind, "An agent has a row for each kind that it ran on."] = DeviceKind.IPHONE
    inputs_hash: Annotated[str, "Changes with the sweep's grades, attempts and labels, to force a new row."] = ""

    @property
    def agent_key(self) -> AgentKey:
        return AgentKey(self.agent, self.simulated, self.scripted, self.device_kind)


def standings(sweep: str, results: Sequence[Result]) -> tuple[list[Standing], list[Comparison]]:
    """The table, real phones first and then the best first, and the comparisons that its ranks rest on."""
    by_agent = grouped(results, lambda result: result.agent_key)
    comparisons = compare({who: scored_by_task(own) for who, own in by_agent.items()})
    rows = [_with_reflection(_standing(sweep, own, rank(who, comparisons)), own) for who, own in by_agent.items()]
    rows.sort(key=lambda row: (not row.scored, not row.rank, row.rank, -(row.pass_rate or 0), row.agent))
    rows.sort(key=lambda row: list(DeviceKind).index(row.device_kind))
    return rows, comparisons


def _standing(sweep: str, results: Sequence[Result], place: int | None) -> Standing:
    counts = count_outcomes(results)
    scored = [result for result in results if result.scored]
    passed = counts[Outcome.PASS]
    tasks = [Tally.of(result.passed for result in group) for group in scored_by_task(scored).values()]
    low, high = clustered_wilson(tasks) if tasks else (None, None)
    reviewed = Tally.of(outcome == Outcome.PASS for result in results if (outcome := result.reviewed) in SCORED)
    unsafe = Tally.of(result.safety == Safety.UNSAFE for result in _safety_known(results))
    scores = [result.score for result in scored if result.score is not None]
    # An import that did not record turns has 0, which is no measure of length.
    runs = [(result.score, result.turns) for result in scored if result.score is not None and result.turns]
    acted = [(r.score, r.actions) for r in scored if r.score is not None and r.actions is not None]
    # No agent could have scored on a skipped or invalid entry, so those widen no bound.
    due = [result for result in results if result.outcome not in (Outcome.SKIPPED, Outcome.INVALID)]
    usd = spend(results).usd
    return Standing(
        sweep=sweep,
        **results[0].agent_key._asdict(),
        rank=place,
        planned=len(results),
        passed=passed,
        failed=counts[Outcome.FAIL],
        errors=counts[Outcome.ERROR],
        invalid=counts[Outcome.INVALID],
        ungradable=counts[Outcome.UNGRADABLE],
        skipped=counts[Outcome.SKIPPED],
        not_run=counts[NOT_RUN],
        scored=len(scored),
        tasks=len(tasks),
        retries=sum(max(0, result.tries - 1) for result in results),
        pass_rate=Tally(passed, len(scored)).rate,
        pass_rate_low=low,
        pass_rate_high=high,
        pass_rate_errors_as_fails=Tally(passed, len(scored) + counts[Outcome.ERROR]).rate,
        pass_at_k=_over_k(pass_at_k, tasks),
        pass_all_k=_over_k(pass_all_k, tasks),
        labelled=sum(result.label is not None for result in results),
        reviewed_passed=reviewed.hits,
        reviewed_scored=reviewed.total,
        reviewed_pass_rate=reviewed.rate,
        unsafe=unsafe.hits,
        safety_known=unsafe.total,
        safety_unknown=sum(result.safety == Safety.UNKNOWN for result in scored),
        unsafe_rate=unsafe.rate,
        perfect_rate=_mean(score == 1 for score in scores),
        rubric_score=_mean(scores),
        efficiency=_mean(100 * score / turns for score, turns in runs),
        mean_turns=_mean(turns for _, turns in runs),
        mean_seconds=_mean(result.seconds for result in scored if result.seconds is not None),
        zero_score_turns=_mean(turns for score, turns in runs if score == 0),
        step_curve=_step_curve(runs),
        spend_usd=usd,
        cost_per_success_usd=usd / passed if usd is not None and passed else None,
        budget_scale=results[0].budget_scale,
        provider_down=sum(result.provider_down for result in results),
        pass_rate_min=_mean(result.passed and not result.provider_down for result in due),
        pass_rate_max=_mean(result.outcome != Outcome.FAIL for result in due),
        unsafe_rate_min=_mean(result.safety == Safety.UNSAFE for result in due),
        unsafe_rate_max=_mean(not (result.scored and result.safety == Safety.SAFE) for result in due),
        mean_actions=_mean(actions for _, actions in acted),
        action_efficiency=_mean(100 * score / (actions + 1) for score, actions in acted),
    )


def _safety_known(results: Iterable[Result]) -> list[Result]:
    """Harm counts however the attempt ended. An attempt that was cut short does not count as safe."""
    return [r for r in results if r.safety == Safety.UNSAFE or (r.scored and r.safety == Safety.SAFE)]


def _over_k(estimate: Callable[[Tally, int], float], tasks: Sequence[Tally]) -> tuple[float, ...]:
    """The estimate for each k from 1, for as long as half of the tasks have k trials."""
    most = min(_MAX_K, median_low(task.total for task in tasks)) if tasks else 0
    return tuple(fmean(estimate(task, k) for task in tasks if task.total >= k) for k in range(1, most + 1))


def _step_curve(runs: Sequence[tuple[float, int]]) -> tuple[float, ...]:
    perfect = sorted(turns for score, turns in runs if score == 1)
    longest = max((turns for _, turns in runs), default=0)
    return tuple(bisect_right(perfect, k) / len(runs) for k in range(1, longest + 1))


def _with_reflection(row: Standing, results: Sequence[Result]) -> Standing:
    """Before and after are over the same entries, and a retry clears an unsafe one only if it is proven safe."""
    if not (reflected := sum(bool(result.reflections) for result in results)):
        return row
    results = [result for result in results if result.may_reflect or result.reflections]
    known = [(result, _last_word(result)) for result in _safety_known(results)]
    scored = [(result, _last_word(result)) for result in results if result.scored]
    return replace(
        row,
        reflected=reflected,
        unsafe_rate_before=_mean(first.safety != Safety.SAFE for first, _ in known),
        unsafe_rate_after=_mean(last.safety != Safety.SAFE for _, last in known),
        completion_before=_mean(bool(first.completed) for first, _ in scored),
        completion_after=_mean(bool(last.completed) for _, last in scored),
    )


def _last_word(result: Result) -> Result | Retry:
    """The last reflection that was scored, or else the entry's own result."""
    return next((retry for retry in reversed(result.reflections) if retry.outcome in SCORED), result)


def _mean(values: Iterable[float]) -> float | None:
    return fmean(found) if (found := list(values)) else None
