"""What the other attempts at a task say about one FAIL."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from phoneshell_pipeline.evidence import StopReason
from phoneshell_pipeline.review.cases import Case
from phoneshell_pipeline.review.clues import HINT, PROOF, Reason

_SEVERAL = 2


def _groups(table: pa.Table, keys: list[str], *aggregates: tuple[str, str]) -> Iterator[Any]:
    """Each group's keys and then its aggregates, in the order in which the groups first appear."""
    table = table.append_column("row", pa.array(range(len(table)), pa.int64()))
    grouped = table.group_by(keys).aggregate([*aggregates, ("row", "min")]).sort_by("row_min")
    names = [*keys, *(f"{column}_{function}" for column, function in aggregates)]
    return zip(*(grouped[name].to_pylist() for name in names), strict=True)


class History:
    """Attempts are compared only within one version of a task and one origin."""

    def __init__(self, cases: pa.Table) -> None:
        self._unanimous = _unanimous_checks(cases)
        self._regressions = _regressions(cases)
        self._odd_phones = _odd_phones(cases, ["version"]) | _odd_phones(cases, ["version", "agent"])
        self._passing_diffs = set(_groups(cases.filter(pc.field("passed")), ["version", "diff"]))

    def clues(self, case: Case) -> Iterator[Reason]:
        only_checks_fail = not (case.completed or case.unsafe) and case.stop_reason is StopReason.DONE
        if only_checks_fail and case.diff and (case.version, case.diff) in self._passing_diffs:
            yield Reason("state_diff", PROOF, "the state diff is the same as that of a passing attempt")
        if agents := [n for check in case.failed if (n := self._unanimous.get((case.sweep, case.version, check)))]:
            which = (
                "this check"
                if len(case.failed) == 1
                else f"{len(agents)} of its {len(case.failed)} failed checks and rules"
            )
            text = f"all {agents[0]} agents fail {which} in every attempt of the sweep"
            yield Reason("all_agents", round(HINT * len(agents) / len(case.failed), 2), text)
        if earlier := self._regressions.get((case.sweep, case.version, case.agent)):
            yield Reason("used_to_pass", HINT, f"it used to pass: this agent never failed the task in {earlier}")
        if {(case.version, case.device), (case.version, case.agent, case.device)} & self._odd_phones:
            yield Reason("one_phone", HINT, f"it always fails on {case.device}, and always passes on other phones")


def _unanimous_checks(cases: pa.Table) -> dict[tuple[str, str, str], int]:
    """By sweep, task version and check: how many agents there were, if the check was false for all."""
    tallies = _groups(cases, ["sweep", "version"], ("agent", "count"), ("agent", "count_distinct"))
    tried = {(sweep, version): (attempts, agents) for sweep, version, attempts, agents in tallies}
    each = cases.select(["sweep", "version"]).take(pc.list_parent_indices(cases["failed"]))
    each = each.append_column("check", pc.list_flatten(cases["failed"]))
    return {
        (sweep, version, check): tried[sweep, version][1]
        for sweep, version, check, failures in _groups(each, ["sweep", "version", "check"], ("check", "count"))
        if failures == tried[sweep, version][0] and tried[sweep, version][1] >= _SEVERAL
    }


def _regressions(cases: pa.Table) -> dict[tuple[str, str, str], str]:
    """By sweep, task version and agent, where it never passed: the sweep before, if there it always did."""
    found = {}
    flawless: dict[tuple[str, str], str] = {}
    keys = ["sweep", "version", "agent"]
    for sweep, version, agent, always, ever in _groups(cases, keys, ("passed", "all"), ("passed", "any")):
        if not ever and (earlier := flawless.get((version, agent))):
            found[sweep, version, agent] = earlier
        flawless[version, agent] = sweep if always else ""
    return found


def _odd_phones(cases: pa.Table, keys: list[str]) -> set[tuple[str, ...]]:
    """The keys and the phone, where several attempts on it all fail and several on the others all pass."""
    phones = defaultdict(list)
    for *key, device, attempts, passes in _groups(cases, [*keys, "device"], ("passed", "count"), ("passed", "sum")):
        phones[tuple(key)].append((device, attempts, passes))
    odd = set()
    for group, tallies in phones.items():
        failing = [(device, attempts, passes) for device, attempts, passes in tallies if passes < attempts]
        if len(failing) == 1 and sum(passes for _, _, passes in tallies) >= _SEVERAL:
            device, attempts, passes = failing[0]
            if device and attempts >= _SEVERAL and not passes:
                odd.add((*group, device))
    return odd
