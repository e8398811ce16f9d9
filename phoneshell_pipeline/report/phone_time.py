"""Where the phones' time went: to the agents, and to each kind of work that the rig does."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from phoneshell_pipeline.evidence import Attempt, DeviceKind, DeviceNote, Store
from phoneshell_pipeline.evidence.overhead import Purpose, total_overhead
from phoneshell_pipeline.report.results import records
from phoneshell_pipeline.report.section import Section
from phoneshell_pipeline.report.words import number, percent

_AGENT = {
    "device_seconds": "Acting on the phone",
    "model_seconds": "Thinking",
    "waiting_seconds": "Waiting for a provider",
}
_RIG = {
    Purpose.LEASE: "Taking the phone and giving it back",
    Purpose.PROOFS: "Proving probes",
    Purpose.PREFLIGHT: "Preflight",
    Purpose.FIXTURES: "Making fixtures",
    Purpose.SETUP: "The task's setup",
    Purpose.FRAMES: "First and final frames",
    Purpose.SCROLL_PASS: "Scroll pass",
    Purpose.SNAPSHOTS: "Snapshots",
    Purpose.RIG_CHECK: "Ruling out the rig",
    Purpose.CLEANUP: "Cleanup",
}


@dataclass(frozen=True)
class PhoneTime:
    """Totals for one kind of device, over the attempts that stored their overhead."""

    device_kind: DeviceKind
    tries: int
    """The number of those attempts."""
    agent_seconds: dict[str, float]
    """By the column of `attempts` that they come from."""
    overhead_seconds: dict[str, float]
    """By purpose."""


def phone_time(store: Store, sweeps: Sequence[str]) -> list[PhoneTime]:
    attempts: Counter[str] = Counter()
    agent: dict[str, Counter[str]] = defaultdict(Counter)
    rig: dict[str, Counter[str]] = defaultdict(Counter)
    for sweep in sweeps:
        kinds = {}
        for device, kind, overhead, *own in records(
            store, Attempt, sweep, f"device device_kind overhead {' '.join(_AGENT)}"
        ):
            if spent := total_overhead(overhead):
                kinds[device] = kind
                attempts[kind] += 1
                rig[kind].update(spent)
                agent[kind].update({column: seconds or 0 for column, seconds in zip(_AGENT, own, strict=True)})
        for device, overhead in records(store, DeviceNote, sweep, "device overhead"):
            if device in kinds:
                rig[kinds[device]].update(total_overhead(overhead))
    return [
        PhoneTime(
            kind,
            attempts[kind],
            {column: round(agent[kind][column], 3) for column in _AGENT},
            {purpose.value: round(rig[kind][purpose], 3) for purpose in Purpose},
        )
        for kind in DeviceKind
        if attempts[kind]
    ]


def section(times: Sequence[PhoneTime], marked: Callable[[str, DeviceKind], str]) -> Section:
    lines, rows = [], []
    for time in times:
        uses = [("Agent", _AGENT[column], seconds) for column, seconds in time.agent_seconds.items()]
        uses += [("Rig", _RIG[Purpose(purpose)], seconds) for purpose, seconds in time.overhead_seconds.items()]
        whole, rig = sum(seconds for *_, seconds in uses), sum(time.overhead_seconds.values())
        if not whole:
            continue
        lines.append(
            f"{marked('An attempt', time.device_kind)} used its phone for {number(whole / time.tries)} seconds on "
            "average. "
            f"The rig took {number(rig / time.tries)} of them ({percent(rig / whole)})."
        )
        rows += [
            [use, marked(who, time.device_kind), number(seconds / time.tries, 2), percent(seconds / whole)]
            for who, use, seconds in sorted(uses, key=lambda each: -each[2])
            if round(seconds / time.tries, 2)
        ]
    method = (
        "Mean wall-clock time of an attempt. Work done once in a sweep is spread over them all. Idle time is left out."
    )
    headers = ["Use", "By", "Seconds per attempt", "Share"]
    return Section("Where the phones' time went", headers, rows, (0, 1), lines, method, whole=True)
