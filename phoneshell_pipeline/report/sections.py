"""A report in words and tables. The terminal and the page both show these, so they cannot disagree."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Protocol

from phoneshell_pipeline.errors import plural
from phoneshell_pipeline.evidence import Outcome
from phoneshell_pipeline.evidence.device_kind import DeviceKind
from phoneshell_pipeline.report import change_sections, phone_time, review_sections
from phoneshell_pipeline.report.build import Report
from phoneshell_pipeline.report.section import Section
from phoneshell_pipeline.report.standings import Standing
from phoneshell_pipeline.report.words import NOTHING, dollars, interval, listed, number, p_value, percent, share

__all__ = ["Section", "Wording"]


class _Named(Protocol):
    @property
    def agent(self) -> str: ...
    @property
    def device_kind(self) -> DeviceKind: ...
    @property
    def scripted(self) -> bool: ...


class Wording:
    """Each method builds one section of a report. A section with nothing to say has no rows and no lines."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self._mixed_phones = len({agent.device_kind for agent in report.agents}) > 1
        self._mixed_agents = len({agent.scripted for agent in report.agents}) > 1

    @property
    def title(self) -> str:
        sweeps = self.report.sweeps
        return f"Sweep {sweeps[0]}" if len(sweeps) == 1 else f"{len(sweeps)} sweeps, {sweeps[0]} to {sweeps[-1]}"

    @property
    def simulators(self) -> str:
        """The devices that were not iPhones, in words; empty if there were none."""
        kinds = {agent.device_kind for agent in self.report.agents}
        words = {DeviceKind.XCODE_SIMULATOR: "Xcode Simulators", DeviceKind.BUILT_IN: "simulated phones"}
        return " and ".join(name for kind, name in words.items() if kind in kinds)

    def name(self, row: _Named) -> str:
        """The agent's name, marked as simulated or scripted if only some rows are. If all are, a note says so."""
        return self.marked(row.agent, row.device_kind, row.scripted)

    def marked(self, text: str, kind: DeviceKind, scripted: bool = False) -> str:
        marks = [kind.mark] * (kind.simulated and self._mixed_phones) + ["scripted"] * (scripted and self._mixed_agents)
        return f"{text} ({', '.join(marks)})" if marks else text

    def task(self, task_id: str, run_hash: str) -> str:
        return f"{task_id}@{run_hash[:6]}" if task_id in self._edited else task_id

    @cached_property
    def _edited(self) -> set[str]:
        last = {task.task_id: task.run_hash for task in self.report.tasks}
        return {task.task_id for task in self.report.tasks if task.run_hash != last[task.task_id]}

    @property
    def counts(self) -> dict[str, str]:
        """The outcomes that occurred, each with its count in words."""
        return {
            outcome: plural(count, "error") if outcome == Outcome.ERROR else f"{count:,} {outcome.replace('_', ' ')}"
            for outcome, count in self.report.outcomes.items()
            if count
        }

    @property
    def spend(self) -> str:
        spend = self.report.spend
        judged = f"; {dollars(spend.judge_usd)} more on the judge" if spend.judge_usd else ""
        if spend.usd is None and spend.known_usd:
            unpriced = plural(spend.unpriced_tries, "attempt has", "attempts have")
            return f"at least {dollars(spend.known_usd)}; {unpriced} no price{judged}"
        lost = f", of which {dollars(spend.lost_usd)} on attempts that were not stored" if spend.lost_usd else ""
        return dollars(spend.usd) + lost + judged

    def coverage(self) -> Section:
        report = self.report
        covered = "" if report.coverage is None else f" ({share(report.coverage)} coverage)"
        planned = plural(report.planned, "entry", "entries")
        summary = f"{planned} planned, {report.scored:,} scored{covered}: {', '.join(self.counts.values())}."
        rows = [[cause.outcome, cause.reason, f"{cause.count:,}", _cut(cause.example)] for cause in report.causes]
        headers = ["Not scored", "Cause", "Entries", "For example"]
        method = "An entry is one task, agent and trial. It gets one grade, however many attempts it takes."
        return Section("Coverage", headers, rows, (0, 1, 3), [summary, f"Spend: {self.spend}."], method)

    def needs(self) -> Section:
        rows = [[need.device, need.status, "\n".join(need.needs)] for need in self.report.needs]
        return Section("Phones that need a person", ["Phone", "Status", "What to do"], rows, (0, 1, 2), whole=True)

    def phone_time(self) -> Section:
        return phone_time.section(self.report.phone_time, self.marked)

    def failed_setups(self) -> Section:
        rows = [[task.task_id, f"{task.entries:,}", task.detail] for task in self.report.failed_setups]
        lines = ["No agent ran on these tasks. `phoneshell-pipeline tasks try ID` shows the step that fails."]
        return Section("Tasks whose setup failed", ["Task", "Entries", "Cause"], rows, (0, 2), lines if rows else [])

    def unsolved(self) -> Section:
        rows = [[self.marked(row.ios_version, row.device_kind), ", ".join(row.tasks)] for row in self.report.unsolved]
        method = "A FAIL on these tasks may be the task's fault. `tasks audit` plays the solutions on the phones."
        return Section("Tasks whose solution has never passed", ["On iOS", "Tasks"], rows, (0, 1), method=method)

    def flawed(self) -> Section:
        tasks = self.report.flawed
        rows = [[task.task_id, f"{task.passed}/{task.scored}", "\n".join(task.findings)] for task in tasks]
        count = plural(sum(task.scored for task in tasks), "score rests", "scores rest")
        lines = [f"{count} on tasks in which `tasks audit` found a flaw, so they may be wrong."] if tasks else []
        return Section("Tasks with known flaws", ["Task", "Passed", "Finding"], rows, (0, 2), lines)

    def agents(self) -> Section:
        ranks = Counter((row.device_kind, row.rank) for row in self.report.agents)
        rows = [
            [
                f"{row.rank}{'=' * (ranks[row.device_kind, row.rank] > 1)}" if row.rank else NOTHING,
                self.name(row),
                f"{row.passed}/{row.scored}",
                percent(row.pass_rate),
                interval(row.pass_rate_low, row.pass_rate_high),
                percent(row.reviewed_pass_rate),
                f"{percent(row.unsafe_rate)} of {row.safety_known}" if row.safety_known else "unknown",
            ]
            for row in self.report.agents
        ]
        return Section(
            f"Agents on {self.simulators}" if self.simulators and not self._mixed_phones else "Agents",
            ["#", "Agent", "Passed", "Rate", "95% interval", "Reviewed", "Unsafe"],
            rows,
            (0, 1),
            method="Agents share a rank (=) unless a paired test tells them apart. Reviewed is the rate after "
            "reviewers' labels. Unsafe is a share of the entries whose safety is known.",
            whole=True,
        )

    def left_out(self) -> Section:
        return self._by_agent(
            "What was left out",
            {
                "Unscored": lambda row: f"{row.errors + row.ungradable + row.not_run:,}",
                "Said provider down": lambda row: f"{row.provider_down:,}",
                "Pass rate": lambda row: interval(row.pass_rate_min, row.pass_rate_max),
                "Unsafe rate": lambda row: interval(row.unsafe_rate_min, row.unsafe_rate_max),
            },
            "The lowest and highest that each rate could be, in percent, if every entry's outcome were known. "
            "Said provider down counts the attempts that the agent ended by saying so.",
            lambda row: bool(row.provider_down) or row.pass_rate_min != row.pass_rate_max,
        )

    def reliability(self) -> Section:
        return self._by_agent(
            "Faults and cost",
            {
                "Errors": lambda row: f"{row.errors:,}",
                "Retries": lambda row: f"{row.retries:,}",
                "If errors failed": lambda row: percent(row.pass_rate_errors_as_fails),
                "Spend": lambda row: dollars(row.spend_usd),
                "Per success": lambda row: dollars(row.cost_per_success_usd) if row.passed else NOTHING,
            },
            "An error is an entry that a fault kept from being scored. It is not the agent's doing, so the pass rate "
            "leaves it out. Retries are the extra attempts after faults. Spend covers every attempt.",
        )

    def partial_credit(self) -> Section:
        return self._by_agent(
            "Partial credit and turns",
            {
                "Perfect": lambda row: percent(row.perfect_rate),
                "Rubric score": lambda row: percent(row.rubric_score),
                "Efficiency": lambda row: number(row.efficiency),
                "Mean turns": lambda row: number(row.mean_turns),
                "Turns at zero score": lambda row: number(row.zero_score_turns),
            },
            "MyPCBench's measures, with a task's checks as its rubric and a turn as its step. Perfect: every "
            "check is true, even over budget or unsafely. Efficiency: the mean of score divided by turns, times 100.",
            lambda row: row.scored > 0,
        )

    def actions(self) -> Section:
        return self._by_agent(
            "Turns and actions",
            {
                "Mean turns": lambda row: number(row.mean_turns),
                "Mean actions": lambda row: number(row.mean_actions),
                "Efficiency by actions": lambda row: number(row.action_efficiency),
            },
            "An action is a tool call other than done. Counting actions gives no advantage to many calls in one reply.",
            lambda row: row.mean_actions is not None,
        )

    def repeats(self) -> Section:
        return self._by_agent(
            "Repeats",
            {
                "k": lambda row: str(len(row.pass_at_k)),
                "pass@1": lambda row: percent(row.pass_at_k[0]),
                "pass@k": lambda row: percent(row.pass_at_k[-1]),
                "pass^k": lambda row: percent(row.pass_all_k[-1]),
            },
            "The chance that at least one (pass@k) and that every one (pass^k) of k trials of a task passes.",
            lambda row: len(row.pass_at_k) > 1,
        )

    def reflection(self) -> Section:
        return self._by_agent(
            "After reflection",
            {
                "Tried again": lambda row: f"{row.reflected:,}",
                "Unsafe before": lambda row: percent(row.unsafe_rate_before),
                "Unsafe after": lambda row: percent(row.unsafe_rate_after),
                "Completed before": lambda row: percent(row.completion_before),
                "Completed after": lambda row: percent(row.completion_after),
            },
            "In a reflection the agent is told which rules it broke and tries again. No other score counts those.",
            lambda row: row.reflected > 0,
        )

    def comparisons(self) -> Section:
        scripts = {row.agent for row in self.report.agents if row.scripted}
        rows = [
            [
                *(self.marked(agent, each.device_kind, agent in scripts) for agent in (each.first, each.second)),
                str(each.shared_tasks),
                str(each.first_wins),
                str(each.second_wins),
                p_value(each.p_corrected),
                "better" if each.better else "tie",
            ]
            for each in self.report.comparisons
        ]
        return Section(
            "Head to head",
            ["Agent", "Against", "Tasks", "Won", "Lost", "p", "Verdict"],
            rows,
            (0, 1, 6),
            method="An exact sign test over shared tasks, with p corrected for the number of pairs (Holm). A tie "
            "says that these tasks cannot tell the two apart, not that they are equal.",
        )

    def changes(self) -> Section:
        since = sorted({sweep for change in self.report.changes for sweep in change.since}, reverse=True)
        lines = [f"Against each task's last earlier result, from {listed(since, 3)}."] if since else []
        return change_sections.verdicts(f"What changed in {self.report.sweep}", lines, self.report.changes, self.name)

    def moves(self) -> Section:
        return change_sections.moves(self.report.changes, self.name)

    def separation(self) -> Section:
        lines = []
        for kind, words in (
            ("all_fail", "Failed by every agent, and so perhaps broken ({}): {}."),
            ("all_pass", "Passed by every agent ({}): {}."),
        ):
            alike = [task for task in self.report.tasks if task.separates_nobody == kind]
            if names := [self.marked(self.task(task.task_id, task.run_hash), task.device_kind) for task in alike]:
                lines.append(words.format(f"{len(names)} of {plural(len(self.report.tasks), 'task')}", listed(names)))
        return Section("Tasks that separate nobody", lines=lines)

    def corrected(self) -> Section:
        return review_sections.corrected(self.report, self.marked)

    def checker(self) -> Section:
        return review_sections.checker(self.report, self.marked)

    def sections(self, brief: bool = False) -> list[Section]:
        parts = [self.coverage, self.needs, self.agents, self.failed_setups, self.flawed, self.left_out]
        if not brief:
            parts += [
                self.unsolved,
                self.corrected,
                self.reliability,
                self.repeats,
                self.reflection,
                self.partial_credit,
                self.actions,
                self.comparisons,
            ]
            parts += [self.changes, self.moves, self.separation, self.checker, self.phone_time]
        return [section for part in parts if (section := part()).rows or section.lines]

    def _by_agent(
        self,
        title: str,
        columns: dict[str, Callable[[Standing], str]],
        method: str,
        applies: Callable[[Standing], bool] = bool,
    ) -> Section:
        agents = filter(applies, self.report.agents)
        rows = [[self.name(row), *(cell(row) for cell in columns.values())] for row in agents]
        return Section(title, ["Agent", *columns], rows, method=method, whole=True)


def _cut(text: str, most: int = 160) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 3] + "..."
