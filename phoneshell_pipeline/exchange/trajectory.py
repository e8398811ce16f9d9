"""A sweep's graded attempts as conversations, read one at a time. The ATIF and Inspect writers share this form."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic

import orjson
import pyarrow as pa

from phoneshell_pipeline.evidence import rows as codec
from phoneshell_pipeline.evidence.device_kind import DeviceKind
from phoneshell_pipeline.evidence.grades import CheckResult, Grade, Label, Outcome, StateChange, current_labels
from phoneshell_pipeline.evidence.old_steps import arguments
from phoneshell_pipeline.evidence.records import Attempt, Frame, Phase, Step, Sweep, Turn
from phoneshell_pipeline.evidence.rows import R, TableRow
from phoneshell_pipeline.evidence.store import BATCH_ROWS, Store
from phoneshell_pipeline.exchange.export import Selection
from phoneshell_pipeline.exchange.public import COLUMNS, public_tables

FINAL_SCREEN = "The attempt is over. This is the screen that was graded; the agent was not sent this message."
_KEYS = ("sweep", "attempt_id", "grade_id")


@dataclass(frozen=True)
class ToolUse:
    """A step, and the screen that it led to."""

    step: Step
    frame: Frame | None

    @property
    def id(self) -> str:
        return f"step-{self.step.step}"

    @property
    def arguments(self) -> dict[str, Any]:
        return arguments(self.step)

    @property
    def malformed(self) -> str:
        """What the model sent as arguments, if that was not a JSON object."""
        return "" if self.arguments or "".join(self.step.arguments.split()) in ("", "{}") else self.step.arguments


@dataclass
class Round:
    """A reply of the agent, its tool calls, and what it was shown next."""

    turn: Turn
    calls: list[ToolUse] = field(default_factory=list)
    then_shown: str = ""
    """Without the calls' own results."""


@dataclass(frozen=True)
class Trajectory:
    """One graded attempt."""

    attempt: Attempt
    grade: Grade
    label: Label | None
    instruction: str
    first: Frame | None
    final: Frame | None
    rounds: list[Round]
    results: dict[str, Any]
    """The rows of the attempt, its grade, checks, state changes and label, for a format's free-form field."""

    @property
    def opening(self) -> str:
        """The first thing that the agent was told."""
        return (self.rounds[0].turn.shown if self.rounds else "") or self.instruction

    @property
    def cached_tokens(self) -> int | None:
        counts = [each.turn.cached_tokens for each in self.rounds if each.turn.cached_tokens is not None]
        return sum(counts) if counts else None


class AgentRun:
    """One agent's part in one sweep, on one kind of device."""

    def __init__(self, reader: "SweepReader", name: str, kind: DeviceKind, attempt_ids: set[str]) -> None:
        self.device_kind = kind
        self.name, self.sweep, self.public = name, reader.sweep, reader.public
        self.settings: dict[str, Any] = orjson.loads(self.sweep.agents).get(name, {})
        self.model: str = self.settings.get("model") or name
        prompt = orjson.loads(self.sweep.prompts).get(name, {})
        self.system_prompt: str = prompt.get("system", "")
        self.tools: list[dict[str, Any]] = prompt.get("tools", [])
        self.trajectories, self.picture = partial(reader.trajectories, attempt_ids), reader.picture


class SweepReader:
    """Holds a few hundred rows of each table at a time, beside the ids of the graded attempts."""

    def __init__(self, store: Store, selection: Selection, sweep: str, instruction: Callable[[Attempt], str]) -> None:
        self._store, self._name, self._instruction, self.public = store, sweep, instruction, selection.public
        self._tables = public_tables(store, sweep, selection.private_tasks) if self.public else {}
        (self.sweep,) = self._whole(Sweep)
        self._labels = current_labels(self._whole(Label))

    def runs(self) -> list[AgentRun]:
        """A skipped entry reached no device, so it goes with the entries of its agent that did."""
        ids: dict[str, dict[DeviceKind, set[str]]] = defaultdict(lambda: defaultdict(set))
        skipped = []
        for batch in self._batches(Grade, ["agent", "attempt_id", "outcome", "device_kind"]):
            for row in batch.to_pylist():
                if row["outcome"] == Outcome.SKIPPED:
                    skipped.append(row)
                else:
                    ids[row["agent"]][DeviceKind(row["device_kind"])].add(row["attempt_id"])
        for row in skipped:
            own = ids[row["agent"]]
            own[DeviceKind.most_real(own or [row["device_kind"]])].add(row["attempt_id"])
        return [AgentRun(self, name, *group) for name in sorted(ids) for group in ids[name].items()]

    def picture(self, frame: Frame | None) -> bytes | None:
        """None if no screenshot was taken, or it has been pruned."""
        return self._store.screenshot(frame.screenshot) if frame else None

    def trajectories(self, ids: set[str]) -> Iterator[Trajectory]:
        kinds = Grade, CheckResult, StateChange, Turn, Step, Frame
        tables: list[_RowsByAttempt[Any]] = [_RowsByAttempt(kind, partial(self._batches, kind), ids) for kind in kinds]
        for attempt in _rows_of(Attempt, self._batches(Attempt), ids):
            (grade,), checks, changes, turns, steps, frames = (table.take(attempt.attempt_id) for table in tables)
            label = self._labels.get(attempt.attempt_id)
            first, final = (next((f for f in frames if f.phase is at), None) for at in (Phase.FIRST, Phase.FINAL))
            results = {
                "attempt": self._columns(attempt),
                "grade": self._columns(grade),
                "checks": list(map(self._columns, checks)),
                "state_changes": list(map(self._columns, changes)),
                "label": label and self._columns(label) | {"contradicted": label.is_contradicted(grade.outcome)},
            }
            rounds = _rounds(attempt, turns, steps, {frame.frame: frame for frame in frames})
            yield Trajectory(attempt, grade, label, self._instruction(attempt), first, final, rounds, results)

    def _columns(self, row: TableRow) -> dict[str, Any]:
        names = COLUMNS[type(row)].split() if self.public else vars(row)
        return {name: getattr(row, name) for name in names if name not in _KEYS}

    def _whole(self, row_type: type[R]) -> list[R]:
        table = self._tables[row_type] if self.public else self._store.arrow(row_type, self._name)
        return codec.from_arrow(row_type, table)

    def _batches(self, row_type: type[TableRow], columns: Collection[str] = ()) -> Iterator[pa.Table]:
        if not self.public:
            yield from self._store.batches(row_type, self._name, columns)
        elif table := self._tables.get(row_type):
            yield from (table.slice(start, BATCH_ROWS) for start in range(0, len(table), BATCH_ROWS))


def _rows_of(row_type: type[R], batches: Iterator[pa.Table], ids: set[str]) -> Iterator[R]:
    for batch in batches:
        yield from codec.from_arrow(row_type, batch.filter([key in ids for key in batch["attempt_id"].to_pylist()]))


class _RowsByAttempt(Generic[R]):
    """Reads a table only as far as the attempt that is asked for. Tables are in nearly one order, so few rows wait."""

    def __init__(self, row_type: type[R], batches: Callable[..., Iterator[pa.Table]], ids: set[str]) -> None:
        keys = (key for batch in batches(["attempt_id"]) for key in batch["attempt_id"].to_pylist())
        self._counts = Counter(filter(ids.__contains__, keys))
        self._rows = _rows_of(row_type, batches(), ids)
        self._waiting: dict[str, list[R]] = defaultdict(list)

    def take(self, attempt_id: str) -> list[R]:
        while len(self._waiting[attempt_id]) < self._counts[attempt_id]:
            row = next(self._rows)
            self._waiting[vars(row)["attempt_id"]].append(row)
        return self._waiting.pop(attempt_id)


def _rounds(attempt: Attempt, turns: list[Turn], steps: list[Step], frames: dict[int | None, Frame]) -> list[Round]:
    blank = partial(Turn, sweep=attempt.sweep, attempt_id=attempt.attempt_id)
    unrecorded = {step.turn for step in steps} - {turn.turn for turn in turns}  # a script records no turns
    turns = sorted([*turns, *(blank(turn=number) for number in unrecorded)], key=lambda turn: turn.turn)
    rounds, left = [], deque(steps)
    for turn, following in zip(turns, [*turns[1:], None], strict=False):
        rounds.append(this := Round(turn, then_shown=following.shown if following else ""))
        # A reply whose call the phone turned away costs no turn, so the next has its number, and was shown its results.
        shares_number = following is not None and following.turn == turn.turn
        while left and left[0].turn <= turn.turn:
            if shares_number and this.calls and not (left[0].result and this.then_shown.startswith(left[0].result)):
                break
            step = left.popleft()
            this.calls.append(ToolUse(step, frames.get(step.frame_after)))
            this.then_shown = this.then_shown.removeprefix(step.result).lstrip("\n")
    last = rounds[-1] if rounds else Round(blank(turn=0))
    answers = [last.turn.said, *(call.arguments.get("answer") for call in last.calls)]
    if attempt.answer and attempt.answer not in answers:  # a program's closing words, or an imported row's
        rounds.append(Round(blank(turn=last.turn.turn + 1, said=attempt.answer)))
    return rounds


def without_nulls(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}
