"""One sweep against another, agent by agent: the question that a regression gate asks."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from phoneshell_pipeline.errors import InputError, plural
from phoneshell_pipeline.evidence import DeviceKind, Outcome, Store
from phoneshell_pipeline.report import change_sections
from phoneshell_pipeline.report.changes import ScoreChange, changes
from phoneshell_pipeline.report.results import Result, grouped, read_results
from phoneshell_pipeline.report.section import Section
from phoneshell_pipeline.report.staleness import FindStale, stale_grades
from phoneshell_pipeline.report.words import listed, p_value

_ON = {DeviceKind.IPHONE: "on an iPhone", DeviceKind.XCODE_SIMULATOR: "on an Xcode Simulator"}


@dataclass(frozen=True)
class NotCompared:
    """An agent that cannot be tested on the two sweeps, or whose test would leave out too much."""

    agent: str
    why: str
    in_both: bool
    """Both sweeps planned to run it, so a gate must not pass without it."""


@dataclass(frozen=True)
class SweepComparison:
    baseline: str
    candidate: str
    agents: list[ScoreChange]
    """Those that were scored on the same version of some task, on the same kind of device, in both sweeps."""
    not_compared: list[NotCompared]
    notes: list[str]
    stale: list[str]
    """Which of the two sweeps have stale grades."""
    grade_problems: list[str]
    """Why the grades may not be comparable, each with its remedy. While there is one, no verdict should gate."""

    @property
    def worse(self) -> list[ScoreChange]:
        return [change for change in self.agents if change.verdict == "worse"]

    @property
    def regressions(self) -> list[str]:
        """One sentence for each agent that got worse."""
        return [self.in_words(change) for change in self.worse]

    @property
    def gaps(self) -> list[str]:
        """The reasons why the comparison cannot clear the candidate, even if no agent got worse."""
        found = [f"{each.agent} could not be compared: {each.why}." for each in self.not_compared if each.in_both]
        if not (found or self.agents):
            found = [f"{self.baseline} and {self.candidate} have no agent in common."]
        return [*self.grade_problems, *found]

    @property
    def doubts(self) -> list[str]:
        """One sentence for each agent that fell on so few entries that no fall could have counted as worse."""
        unsure = (change for change in self.agents if change.verdict == "tie" and not change.can_tell)
        return [self.in_words(change) for change in unsure if change.worse > change.better]

    def name(self, change: ScoreChange) -> str:
        names = [other.agent for other in self.agents] + [other.agent for other in self.not_compared]
        twice = names.count(change.agent) > 1
        return f"{change.agent} ({change.device_kind.mark})" if twice and change.simulated else change.agent

    def in_words(self, change: ScoreChange) -> str:
        standing = "neither better nor worse" if change.verdict == "tie" else change.verdict
        fell = [move.task_id for move in change.moves if move.shift < 0 and "task" not in move.also_changed]
        return (
            f"{self.name(change)} in {self.candidate} is {standing} than in {self.baseline}: of "
            f"{plural(change.shared_tasks, 'task')}, {change.worse} fell and {change.better} rose "
            f"(p {p_value(change.p_corrected)})."
            + (" There are too few results to tell." if change.verdict == "tie" and not change.can_tell else "")
            + (f" Fell: {listed(fell)}." if fell else "")
            + (f" Also changed: {'; '.join(change.also_changed)}." if change.also_changed else "")
        )

    def sections(self) -> list[Section]:
        parts = [
            change_sections.verdicts(f"{self.candidate} against {self.baseline}", [], self.agents, self.name),
            change_sections.moves(self.agents, self.name),
            Section("Not compared", ["Agent", "Why"], [[each.agent, each.why] for each in self.not_compared], (0, 1)),
        ]
        return [section for section in parts if section.rows]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def compare_sweeps(store: Store, baseline: str, candidate: str, find_stale: FindStale) -> SweepComparison:
    """Test each agent on exactly these two sweeps."""
    names = [store.sweep(name).sweep for name in (baseline, candidate)]
    if baseline == candidate:
        raise InputError(f'"{baseline}" is both the baseline and the candidate; name two sweeps')
    old, new = (read_results(store, name) for name in names)
    tested = [change for change in changes(new, [old]) if change.shared_tasks]
    before, after = (grouped(results, lambda result: result.agent) for results in (old, new))
    not_compared = []
    for agent in sorted(before.keys() | after.keys()):
        sides = before.get(agent, []), after.get(agent, [])
        kinds = {change.device_kind for change in tested if change.agent == agent}
        if not kinds:
            not_compared.append(NotCompared(agent, _why_not(names, *sides), all(sides)))
        # A test on a simulator says nothing of a more real kind of device that the agent ran on too.
        elif (kind := DeviceKind.most_real({result.device_kind for side in sides for result in side})) not in kinds:
            there = ([result for result in side if result.device_kind == kind] for side in sides)
            not_compared.append(NotCompared(agent, f"{_ON[kind]}, {_why_not(names, *there)}", in_both=True))
    unseen = _unseen_as_failed(old, new, bool(store.sweep(candidate).left_out))
    passed_the_gate = {(change.agent, change.device_kind) for change in tested if change.verdict != "worse"}
    for change in changes([*new, *unseen], [old]) if unseen else ():
        count = sum((result.agent, result.device_kind) == (change.agent, change.device_kind) for result in unseen)
        if count and change.verdict == "worse" and (change.agent, change.device_kind) in passed_the_gate:
            why = (
                f"{candidate} has no score for {plural(count, 'entry', 'entries')}, and it is worse if those are FAILs"
            )
            not_compared.append(NotCompared(change.agent, why, in_both=True))
    stale = stale_grades(find_stale, names, [*old, *new])
    notes = [*_notes(store, names, old, new), *stale.notes]
    grade_problems = stale.problems or _different_checks(names, old, new)
    return SweepComparison(baseline, candidate, tested, not_compared, notes, stale.sweeps, grade_problems)


def _different_checks(names: Sequence[str], old: Sequence[Result], new: Sequence[Result]) -> list[str]:
    """A sentence if the sweeps graded one version of a task by different checks, although neither sweep is stale."""
    before, after = ({r.version: r.check_hash for r in side if r.scored and r.check_hash} for side in (old, new))
    if not (tasks := sorted({version[0] for version, own in after.items() if before.get(version, own) != own})):
        return []
    return [
        f"{names[0]} and {names[1]} were graded by different checks on {plural(len(tasks), 'task')} ({listed(tasks)}). "
        "If a task's file is missing, broken or rewritten, restore the version that ran and run "
        "`phoneshell-pipeline regrade`. If the sweeps had different probes, run the baseline again."
    ]


def _unseen_as_failed(old: Sequence[Result], new: Sequence[Result], left_tasks_out: bool) -> list[Result]:
    """A FAIL for each entry of the candidate that has no score, and for those that a broken task file may have cost."""
    before = grouped((result for result in old if result.scored), lambda result: (result.agent_key, result.task_id))
    unscored = (result for result in new if not result.scored and result.outcome != Outcome.SKIPPED)
    unseen = [before[key][0] for result in unscored if (key := (result.agent_key, result.task_id)) in before]
    if left_tasks_out:
        planned = {result.task_id for result in new}
        unseen += [result for result in old if result.scored and result.task_id not in planned]
    return [replace(result, outcome=Outcome.FAIL) for result in unseen]


def _why_not(names: Sequence[str], *sides: Sequence[Result]) -> str:
    for name, side in zip(names, sides, strict=True):
        if not side:
            return f"it is not in {name}"
    for name, side in zip(names, sides, strict=True):
        if not any(result.scored for result in side):
            return f"none of its entries in {name} was scored"
    old, new = ([result for result in side if result.scored] for side in sides)
    if {result.agent_key for result in old}.isdisjoint(result.agent_key for result in new):
        return "it ran on another kind of device, or was a script in only one of them"
    if {result.task_id for result in old}.isdisjoint(result.task_id for result in new):
        return "no task was scored in both"
    if old[0].budget_scale != new[0].budget_scale:
        return "the sweeps scaled their budgets differently"
    return "every task that was scored in both was edited in between"


def _notes(store: Store, names: Sequence[str], old: Sequence[Result], new: Sequence[Result]) -> Iterator[str]:
    if any(result.simulated for result in (*old, *new) if result.scored):
        yield "Some results are from simulators, and those are not an iPhone's."
    for name, own, other in zip(names, (old, new), (new, old), strict=True):
        if only := sorted({result.task_id for result in own} - {result.task_id for result in other}):
            yield f"Only {name} has {plural(len(only), 'task')}: {listed(only)}."
        if unscored := sum(not result.scored and result.outcome != Outcome.SKIPPED for result in own):
            yield f"{name} has no score for {unscored:,} of its {len(own):,} entries. The test leaves those out."
        for problem in store.sweep(name).left_out:
            yield f"{name} left a task out, because its file could not be used: {problem}"
