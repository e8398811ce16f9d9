"""A night under `ui`, through seeded faults of the phones and faults of the host, against sound phones."""

import shutil
import time
from collections import Counter
from contextlib import ExitStack
from itertools import cycle, islice

from phoneshell_pipeline.evidence import Attempt, Grade
from phoneshell_pipeline.evidence.journal import Journal
from testkit.lab import CHECKOUT, Lab, wait_until
from testkit.service import UiService
from testkit.small_disk import SmallDisk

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
HOST_FAULTS = ("power_cut", "full_disk", "servers_killed", "service_killed")
DEVICE = {
    "tags": ["sandbox", "demo-data"],
    "timeouts": {"read_seconds": 4, "action_seconds": 4, "effect_seconds": 1},
    "recovery": {"pause_seconds": 0.6, "rejoin_seconds": 2},
}
NIGHT = "nightly-chaos"
_SOUND_TRIALS = 3
_FULL_SECONDS = 15
_SILENT_SECONDS = 600


def rows_on(phone):
    """Those that cleanup can delete, by what identifies them, so that a row that was only edited stays the same."""
    data = phone.data
    return Counter(
        [f"alarm {alarm.hour}:{alarm.minute:02} {alarm.label}" for alarm in data.alarms]
        + [f"timer {timer.seconds}" for timer in data.timers]
        + [f"city {city}" for city in data.cities]
        + [f"reminder {item.title}" for item in data.reminders if item.title]
        + [f"note {note.text.splitlines()[0]}" for note in data.notes if note.text]
        + [f"contact {contact.first} {contact.last}" for contact in data.contacts]
    )


def _verdicts_when_sound(lab, trials):
    """By task, agent and trial. `sloppy` errs anew in each trial; for the others, a few that agree stand for all."""
    lab.phone("sound", DEVICE)
    verdicts = {(g.task_id, g.agent, g.trial): g.outcome for g in lab.sweep("sloppy", agents=["sloppy"])}
    numbers = {trial for _, _, trial in verdicts}
    for grade in lab.sweep("others", agents=["reference", "careless"], trials=min(trials, _SOUND_TRIALS)):
        for trial in numbers:
            assert verdicts.setdefault((grade.task_id, grade.agent, trial), grade.outcome) == grade.outcome, grade
    return verdicts


class _Host:
    """The service on a disk of its own. After each fault it is left to resume the night by itself."""

    def __init__(self, lab, megabytes):
        self._lab, self._disk = lab, SmallDisk(lab, lab.stack, megabytes)
        self.store, self.service = self._disk.store, UiService(lab)
        self.committed = set()

    def run_until(self, attempts):
        """Or until the night is over, or has come to a stop."""
        moved_at, next_look = time.monotonic(), 0
        while len(self.committed) < attempts and time.monotonic() - moved_at < _SILENT_SECONDS:
            time.sleep(0.5)  # listing thousands of files more often would slow the night
            if new := set(Journal(self.store, NIGHT).attempt_ids()) - self.committed:
                self.committed |= new
                moved_at = time.monotonic()
            elif time.monotonic() > max(moved_at + 5, next_look):
                if (self.service.sweep_runs() or [""])[-1] == "SUCCESS":
                    return
                next_look = time.monotonic() + 5

    def power_cut(self):
        self._lab.end_processes()
        self.service.start()

    def full_disk(self):
        with self._disk.full():
            time.sleep(_FULL_SECONDS)

    def servers_killed(self):
        self.service.kill("dagster_webserver", "dagster._daemon")

    def service_killed(self):
        self.service.process.kill()
        self.service.process.wait()
        self.service.start()  # at once, as launchd would, while the old run still gives its phones back


def chaos(root, attempts=1000, phones=8, kills=4, rate=0.015, tasks="tag:smoke", keep=False):
    """`rate` is the chance of a fault after each action, ours and the agent's alike. `kills` counts the host's."""
    with ExitStack() as stack:
        sound, lab = Lab(root / "sound", stack), Lab(root / "chaos", stack)
        for each in (sound, lab):
            shutil.copytree(CHECKOUT / "environments", each.root / "environments")
            trials = -(-attempts // (len(AGENTS) * len(each.project.catalog.select([tasks]))))
            each.configure(sweep={"agents": list(AGENTS), "tasks": [tasks], "trials": trials, "seed": 0})
        expected = _verdicts_when_sound(sound, trials)
        planned, faults = len(expected), [fault | {"rate": rate / len(FAULTS)} for fault in FAULTS]
        farm = {f"phone-{n}": lab.phone(f"phone-{n}", DEVICE, True, seed=n, faults=faults) for n in range(phones)}
        rows_before = {name: rows_on(phone) for name, phone in farm.items()}

        began, host, struck = time.monotonic(), _Host(lab, 1000 + attempts), Counter()
        host.service.launch_night(NIGHT)
        for number, fault in enumerate(islice(cycle(HOST_FAULTS), kills), 1):
            host.run_until(max(number * planned / (kills + 1), len(host.committed) + 1))
            if Journal(host.store, NIGHT).attempt_ids():  # or else the night is over
                getattr(host, fault)()
                struck[fault] += 1
        host.run_until(float("inf"))
        runs = host.service.sweep_runs()
        host.service.process.terminate()
        host.service.process.wait(300)
        wait_until(lambda: not lab.processes(), 300)
        if keep:
            shutil.copytree(host.store.files.location + "/..", lab.root / "var-at-the-end")

        stored, grades = host.store.read(Attempt, NIGHT), host.store.read(Grade, NIGHT)
        scored = [grade for grade in grades if grade.outcome.scored]
        finishes = Counter(attempt.entry for attempt in stored if not attempt.fault)
        return {
            "planned": planned,
            "scored": len(scored),
            "not_scored": Counter(grade.reason for grade in grades if not grade.outcome.scored),
            "other_verdict": [
                f"{grade.attempt_id} {grade.task_id} {grade.agent}: {grade.outcome} {grade.detail}"
                for grade in scored
                if grade.outcome != expected[grade.task_id, grade.agent, grade.trial]
            ],
            "attempts": len(stored),
            "host_faults": struck,
            "runs": runs,
            "faults_injected": sum(phone.faults.started for phone in farm.values()),
            "attempts_with_a_fault": sum(bool(attempt.fault or attempt.events) for attempt in stored),
            "attempts_ended_by": Counter(attempt.fault for attempt in stored if attempt.fault),
            "lost": len(host.committed - {attempt.attempt_id for attempt in stored}) + planned - len(grades),
            "doubled": sum(count > 1 for count in finishes.values()),
            "rows_left": [f"{n}: {row}" for n in farm for row in (rows_on(farm[n]) - rows_before[n]).elements()],
            "auto_locks_back": sum(phone.data.settings.auto_lock_seconds == 30 for phone in farm.values()),
            "processes_left": len(lab.processes()),
            "seconds": round(time.monotonic() - began),
        }
