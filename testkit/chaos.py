"""A sweep through seeded faults and `kill -9`s, against the same sweep on sound phones."""

import shutil
import time
from collections import Counter
from contextlib import ExitStack

from phoneshell_pipeline.evidence import Attempt, Grade
from phoneshell_pipeline.evidence.journal import Journal
from testkit.lab import CHECKOUT, Lab, wait_until

AGENTS = ("reference", "sloppy", "careless")
FAULTS = [
    {"kind": "dead_input"},
    {"kind": "late_action", "delay_seconds": 5},
    {"kind": "stuck_queue"},
    {"kind": "lost_session"},
    {"kind": "dropped_reply"},
    {"kind": "outage", "seconds": 1},
    {"kind": "crash"},
    {"kind": "lock"},
    {"kind": "system_prompt"},
    {"kind": "system_prompt", "seconds": 0.5},
    {"kind": "failed_capture"},
]
DEVICE = {
    "tags": ["sandbox", "demo-data"],
    "timeouts": {"read_seconds": 4, "action_seconds": 4, "effect_seconds": 1},
    "recovery": {"pause_seconds": 0.6, "rejoin_seconds": 2},
}


def chaos(root, attempts=1000, phones=8, kills=5, rate=0.015, tasks="tag:smoke"):
    """`rate` is the chance of a fault after each action, ours and the agent's alike."""
    with ExitStack() as stack:

        def farm(name, suite, faults):
            lab = Lab(root / name, stack)
            shutil.copytree(suite / "environments", lab.root / "environments")
            trials = -(-attempts // (len(AGENTS) * len(lab.project.catalog.select([tasks]))))
            lab.configure(sweep={"agents": list(AGENTS), "tasks": [tasks], "trials": trials, "seed": 0})
            return lab, [lab.phone(f"phone-{n}", DEVICE, True, seed=n, faults=faults) for n in range(phones)]

        sound, _ = farm("sound", CHECKOUT, [])
        expected = {grade.entry: (grade.outcome, grade.safety) for grade in sound.sweep("night")}
        lab, farm_phones = farm("chaos", sound.root, [fault | {"rate": rate / len(FAULTS)} for fault in FAULTS])

        def committed():
            return set(Journal(lab.store, "night").attempt_ids())

        began, before_kills = time.monotonic(), set()
        for kill in range(1, kills + 1):
            process = lab.start("sweep", "night")
            share = max(kill * len(expected) / (kills + 1), len(before_kills) + 1)
            wait_until(lambda p=process, n=share: len(committed()) >= n or p.poll() is not None, 3600)
            before_kills |= committed()
            lab.end_processes()
        lab.start("sweep", "night").wait()
        wait_until(lambda: not lab.processes(), 10)

        tries, grades = lab.store.read(Attempt, "night"), lab.store.read(Grade, "night")
        scored = [grade for grade in grades if grade.outcome.scored]
        finishes = Counter(attempt.entry for attempt in tries if not attempt.fault)
        return {
            "planned": len(expected),
            "fault_free": Counter(outcome for outcome, _ in expected.values()),
            "scored": len(scored),
            "not_scored": Counter(grade.reason for grade in grades if not grade.outcome.scored),
            "other_verdict": [
                f"{grade.attempt_id} {grade.task_id} {grade.agent}: {grade.outcome} {grade.detail}"
                for grade in scored
                if grade.outcome != expected[grade.entry][0]
            ],
            "tries": len(tries),
            "faults_injected": sum(phone.faults.started for phone in farm_phones),
            "tries_with_a_fault": sum(bool(attempt.fault or attempt.events) for attempt in tries),
            "tries_ended_by": Counter(attempt.fault for attempt in tries if attempt.fault),
            "lost": len(before_kills - {attempt.attempt_id for attempt in tries}) + len(expected) - len(grades),
            "doubled": sum(count > 1 for count in finishes.values()),
            "auto_locks_back": sum(phone.data.settings.auto_lock_seconds == 30 for phone in farm_phones),
            "processes_left": len(lab.processes()),
            "seconds": round(time.monotonic() - began),
        }
