"""Graded sweeps written straight into a store, for the report's tests and its benchmark."""

import json
from dataclasses import fields
from datetime import UTC, datetime, timedelta
from itertools import count

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.evidence import Attempt, Grade, Label, PlanEntry, Reflection, Sweep, attempt_id, sweep_of

_clock = count()
_OUTCOMES = {"P": "pass", "F": "fail", "E": "error", "S": "skipped", "I": "invalid", "U": "ungradable", ".": None}


def entries(agent, marks, **columns):
    """One task for each word, one trial for each letter: `entries("a", "PP PF E.")`. A dot was never run."""
    return [
        {"agent": agent, "task_id": f"t{number:02d}", "trial": trial, "outcome": _OUTCOMES[mark], **columns}
        for number, word in enumerate(marks.split())
        for trial, mark in enumerate(word, 1)
    ]


def night(store, name, rows, tasks=(), agents=None, settings=None):
    """Each row holds columns of `attempts` and `grades`. Its `faults` and `reflections` list its other attempts."""
    tables = {PlanEntry: [], Attempt: [], Grade: [], Reflection: []}

    def add(row_type, values):
        tables[row_type].append(row_type(**{f.name: values[f.name] for f in fields(row_type) if f.name in values}))

    for entry, row in enumerate(rows):
        planned = {"sweep": name, "entry": entry, "task_id": "t00", "agent": "a", "trial": 1}
        planned |= {key: row[key] for key in planned if key in row}
        add(PlanEntry, planned)
        if not row["outcome"]:
            continue
        faults = [{"outcome": "error", **fault} for fault in row.get("faults", ())]
        first = attempt_id(name, entry, len(faults) + 1)
        again = [{"reflects": first, **retry} for retry in row.get("reflections", ())]
        for number, one in enumerate([*faults, row, *again], 1):
            values = {**_usual(one["outcome"]), **one, **planned, "try_number": number}
            values["attempt_id"] = attempt_id(name, entry, number)
            add(Attempt, values)
            if number > len(faults):
                add(Grade if one is row else Reflection, values)

    created_at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=next(_clock))
    sweep = Sweep(
        sweep=name, created_at=created_at, agents=json.dumps(agents or {}), settings=json.dumps(settings or {})
    )
    store.create(sweep, tasks, tables[PlanEntry])
    store.write(Attempt, name, tables[Attempt])
    if tables[Reflection]:
        store.write(Reflection, name, tables[Reflection], "g1")
    store.write(Grade, name, tables[Grade])


def _usual(outcome):
    scored = outcome in ("pass", "fail")
    return {
        "stop_reason": {"error": "fault", "skipped": "skipped", "invalid": "invalid"}.get(outcome, "done"),
        "reason": {"error": "screen_locked", "fail": "check_failed", "skipped": "requirements"}.get(outcome, ""),
        "completed": outcome == "pass" if scored else None,
        "score": float(outcome == "pass") if scored else None,
        "turns": 4 if scored else 0,
        "run_hash": "v1",
        "grade_id": "g1",
        "imported_outcome": outcome,  # there is no evidence, so no checker may find these grades stale
    }


def label(store, key, verdict, **columns):
    row = Label(
        sweep=sweep_of(key),
        attempt_id=key,
        label_id=f"l{next(_clock)}",
        labelled_at=now(),
        verdict=verdict,
        author="test",
        **columns,
    )
    store.write(Label, row.sweep, [row], row.label_id)
