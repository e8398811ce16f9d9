"""Other tools' results as a sweep. They hold no evidence, so each row keeps the verdict that it came with."""

from collections import Counter
from dataclasses import dataclass, fields, replace
from importlib.metadata import version
from pathlib import Path

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.base.text import encodable
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence.grades import Outcome
from phoneshell_pipeline.evidence.records import Attempt, PlanEntry, StopReason, Sweep, attempt_id
from phoneshell_pipeline.evidence.store import Store, check_sweep_name
from phoneshell_pipeline.exchange.results_file import ImportedResult, decimal_marks, read_results

_NUMBERS = ("trial", "turns", "seconds", "cost_usd", "started_at")
_READ = {
    *_NUMBERS, "task_id", "agent", "passed", "outcome", "skipped", "skip_reason", "stop_reason", "claimed_success",
    "answer", "error", "checks", "scaffold", "device_model", "ios_version", "simulated", "scripted",
}  # fmt: skip
_SHOWN_PROBLEMS = 20


@dataclass(frozen=True)
class Imported:
    sweeps: list[str]
    added: int
    """Attempts."""
    already_there: int
    ignored_columns: list[str]


def import_file(store: Store, path: Path, sweep: str) -> Imported:
    """Add a file's results to a sweep: all of them or none. The caller holds the sweep's claim, and grades it after.

    Rows of the same task and agent are trials, in file order. So a file that has grown adds only its new rows.
    """
    check_sweep_name(sweep)
    results = read_results(path)
    held = {(row.task_id, row.agent, row.trial): row for row in _held(store, sweep)}
    marks, trials = decimal_marks(results, _NUMBERS), Counter[tuple[str, str]]()
    attempts, problems = dict(held), list[str]()
    for result in results:
        try:
            attempt = _attempt(result, sweep, marks, trials)
        except InputError as error:
            problems += error.problems
            continue
        key = attempt.task_id, attempt.agent, attempt.trial
        entry = attempts[key].entry if key in attempts else len(attempts)
        attempt = replace(attempt, entry=entry, attempt_id=attempt_id(sweep, entry, 1))
        if attempts.setdefault(key, attempt) != attempt:
            step = "import the file under a new name" if key in held else "give each its own trial"
            problems.append(
                f'{result.place}: "{sweep}" has another result for {key[0]} by {key[1]}, trial {key[2]}; {step}'
            )
    if problems:
        more = [f"and {len(problems) - _SHOWN_PROBLEMS} more"] * (len(problems) > _SHOWN_PROBLEMS)
        raise InputError(*problems[:_SHOWN_PROBLEMS], *more, "nothing was imported")
    if added := len(attempts) - len(held):
        _write(store, sweep, path, list(attempts.values()))
    ignored = sorted({column for result in results for column in result.values if column} - _READ)
    return Imported([sweep], added, len(results) - added, ignored)


def _held(store: Store, sweep: str) -> list[Attempt]:
    if not store.has_sweep(sweep):
        return []
    attempts = store.read(Attempt, sweep)
    if not store.sweep(sweep).imported_from or not all(a.imported_outcome and not a.run_hash for a in attempts):
        raise InputError(f'the sweep "{sweep}" ran on phones, so results cannot be added to it; choose another name')
    return attempts


def _write(store: Store, sweep: str, path: Path, attempts: list[Attempt]) -> None:
    plan = [PlanEntry(**{f.name: getattr(attempt, f.name) for f in fields(PlanEntry)}) for attempt in attempts]
    if store.has_sweep(sweep):
        store.write(PlanEntry, sweep, plan)
        store.write(Attempt, sweep, attempts)
        return
    store.write(Attempt, sweep, attempts)
    name = encodable(path.name)
    store.create(
        Sweep(sweep=sweep, created_at=now(), imported_from=name, version=version("phoneshell-pipeline")), [], plan
    )


def _attempt(result: ImportedResult, sweep: str, marks: set[str], trials: Counter[tuple[str, str]]) -> Attempt:
    task_id, agent, outcome = result.name("task_id"), result.name("agent"), _outcome(result)
    trials[task_id, agent] += 1
    trial = result.count("trial", marks)
    unrecorded = StopReason.SKIPPED if outcome is Outcome.SKIPPED else StopReason.UNKNOWN
    return Attempt(
        sweep=sweep,
        entry=0,
        attempt_id="",
        task_id=task_id,
        agent=agent,
        trial=trials[task_id, agent] if trial is None else trial,
        device=result.text("device_model"),
        ios_version=result.text("ios_version"),
        started_at=result.time("started_at", marks),
        turns=result.count("turns", marks) or 0,
        seconds=result.number("seconds", marks),
        cost_usd=result.number("cost_usd", marks),
        stop_reason=result.choice("stop_reason", StopReason) or unrecorded,
        claimed_success=result.flag("claimed_success"),
        answer=result.text("answer"),
        detail="; ".join(filter(None, [result.text("skip_reason"), result.text("error"), *_failed_checks(result)])),
        events=("the agent was given phoneshell's scaffold",) if result.flag("scaffold") else (),
        simulated=bool(result.flag("simulated")),
        scripted=bool(result.flag("scripted")),
        imported_outcome=outcome.value,
    )


def _outcome(result: ImportedResult) -> Outcome:
    if result.flag("skipped"):
        return Outcome.SKIPPED
    if (passed := result.flag("passed")) is not None:
        return Outcome.PASS if passed else Outcome.FAIL
    if outcome := result.choice("outcome", Outcome):
        return outcome
    raise result.refuse("passed" if "passed" in result.values else "outcome", "must give the verdict")


def _failed_checks(result: ImportedResult) -> list[str]:
    listed = result.values.get("checks")
    checks = (
        [ImportedResult(result.place, c) for c in listed if isinstance(c, dict)] if isinstance(listed, list) else []
    )
    return [f"{check.text('kind')}: {check.text('detail')}" for check in checks if check.flag("passed") is False]
