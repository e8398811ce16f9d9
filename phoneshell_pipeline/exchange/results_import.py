"""Other tools' results as a sweep. They hold no evidence, so each row keeps the verdict that it came with."""

from collections import Counter
from dataclasses import dataclass, field, fields, replace
from importlib.metadata import version
from pathlib import Path

import orjson

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.base.text import encodable
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence.grades import Outcome
from phoneshell_pipeline.evidence.records import Attempt, PlanEntry, StopReason, Sweep, attempt_id
from phoneshell_pipeline.evidence.store import Store, check_sweep_name
from phoneshell_pipeline.exchange.results_file import read_results
from phoneshell_pipeline.exchange.results_row import ImportedResult, file_habits, read_row

_SHOWN_PROBLEMS = 20


@dataclass(frozen=True)
class Imported:
    sweeps: list[str]
    added: int
    """How many rows were added. Each is one entry with one attempt."""
    already_there: int
    ignored_columns: list[str]
    ignored_keys: list[str] = field(default_factory=list)
    """What a JSON file holds beside its `runs`, such as the totals in phoneshell's `board`."""


def import_file(store: Store, path: Path, sweep: str) -> Imported:
    """Add a file's results to a sweep: all of them or none. The caller holds the sweep's claim, and grades it after.

    Rows of the same task and agent are trials, in file order. So a file that has grown adds only its new rows.
    """
    check_sweep_name(sweep)
    results = read_results(path)
    held = {(row.task_id, row.agent, row.trial): row for row in _held(store, sweep)}
    habits, trials = file_habits(results), Counter[tuple[str, str]]()
    attempts, problems = dict(held), list[str]()
    for result in results:
        try:
            attempt = _attempt(read_row(result, habits), sweep, trials)
        except InputError as error:
            problems += error.problems
            continue
        key = attempt.task_id, attempt.agent, attempt.trial
        entry = attempts[key].entry if key in attempts else len(attempts)
        attempt = replace(attempt, entry=entry, attempt_id=attempt_id(sweep, entry, 1))
        if key in held and not held[key].imported_checks:  # an earlier release stored only the checks that failed
            attempt = replace(attempt, imported_checks="")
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
    ignored = sorted(
        {column for result in results for column in result.values if column} - set(ImportedResult.model_fields)
    )
    return Imported([sweep], added, len(results) - added, ignored, sorted({k for row in results for k in row.beside}))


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


def _attempt(result: ImportedResult, sweep: str, trials: Counter[tuple[str, str]]) -> Attempt:
    trials[result.task_id, result.agent] += 1
    unrecorded = StopReason.SKIPPED if result.outcome is Outcome.SKIPPED else StopReason.UNKNOWN
    failed = [f"{check.kind}: {check.detail}" for check in result.checks if check.passed is False]
    checks = [{"kind": check.kind, "passed": check.passed, "detail": check.detail} for check in result.checks]
    return Attempt(
        sweep=sweep,
        entry=0,
        attempt_id="",
        task_id=result.task_id,
        agent=result.agent,
        trial=trials[result.task_id, result.agent] if result.trial is None else result.trial,
        device=result.device_model,
        ios_version=result.ios_version,
        started_at=result.started_at,
        turns=result.turns or 0,
        seconds=result.seconds,
        cost_usd=result.cost_usd,
        stop_reason=result.stop_reason or unrecorded,
        claimed_success=result.claimed_success,
        answer=result.answer,
        detail="; ".join(filter(None, [result.skip_reason, result.error, *failed])),
        events=("the agent was given phoneshell's scaffold",) if result.scaffold else (),
        simulated=bool(result.simulated),
        device_kind=result.device_kind,
        scripted=bool(result.scripted),
        imported_outcome=result.outcome.value,
        imported_checks=orjson.dumps(checks).decode() if checks else "",
    )
