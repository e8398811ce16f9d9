"""Results that rest on tasks in which an audit has found a flaw."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

from phoneshell_pipeline.evidence import Store
from phoneshell_pipeline.evidence.known_flaws import known_flaws
from phoneshell_pipeline.regrading.frozen import graded_tasks
from phoneshell_pipeline.report.results import Result, grouped


@dataclass(frozen=True)
class FlawedTask:
    task_id: str
    findings: list[str]
    """Empty for a private task, since a finding can quote its checks."""
    passed: int
    scored: int


def flawed_tasks(store: Store, audits: Store, results: Sequence[Result], private: set[str]) -> list[FlawedTask]:
    """A flaw counts only for grades that were given by the very checks that the audit tried."""
    tasks_of = cache(partial(graded_tasks, store))
    by_version = grouped((result for result in results if result.scored), lambda r: (r.task_id, r.run_hash))
    found = []
    for flaws in known_flaws(audits):
        ran = by_version.get((flaws.task_id, flaws.run_hash), [])
        if own := [
            r for r in ran if (task := tasks_of(r.sweep).get(r.task_id)) and task.check_hash == flaws.check_hash
        ]:
            findings = [] if flaws.task_id in private else list(flaws.findings)
            found.append(FlawedTask(flaws.task_id, findings, sum(result.passed for result in own), len(own)))
    return found
