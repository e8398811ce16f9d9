"""The review queue: FAILs in the order in which they are likely to be wrong, and a short list of PASSes."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from heapq import nlargest
from typing import Annotated, Any

import pyarrow as pa
import pyarrow.compute as pc

from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.evidence import Label, LabelVerdict, Outcome, StopReason, Store, TableRow, current_labels
from phoneshell_pipeline.evidence import rows as codec
from phoneshell_pipeline.evidence.device_kind import DeviceKind
from phoneshell_pipeline.evidence.judgments import Judgment, current_judgments
from phoneshell_pipeline.evidence.records import AttemptId, KindColumn, Scripted, Simulated, TaskId
from phoneshell_pipeline.evidence.store import filter_in
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.regrading.frozen import row_tuples
from phoneshell_pipeline.review.cases import Case, load_cases
from phoneshell_pipeline.review.clues import HINT, PROOF, Reason
from phoneshell_pipeline.review.history import History
from phoneshell_pipeline.review.labels import copies_of
from phoneshell_pipeline.review.peers import Length, Peers

FOLDER = "0-all"
"""The queue spans sweeps, so its one file is in a folder that no sweep can be named after."""
SUSPICIOUS_PASSES, RANDOM_PASSES = 10, 3
_CONTRADICTED = 10.0
"""Points that lift an attempt above the rest: either its label or a check is certainly wrong."""
_UNGRADABLE = Reason("ungradable", HINT, "the checks cannot settle it, so it is not scored until it has a label")

_STOPS = {
    StopReason.DONE: Reason("stop", HINT, "it stopped by itself, within budget"),
    StopReason.UNKNOWN: Reason("stop", HINT / 2, "why it stopped was not recorded"),
    StopReason.MAX_STEPS: Reason("stop", 0.0, "it used up its turns"),
    StopReason.TIMEOUT: Reason("stop", 0.0, "it ran out of time"),
    StopReason.MAX_COST: Reason("stop", 0.0, "it used up its dollar budget"),
    StopReason.CRASHED: Reason("stop", 0.0, "it crashed"),
    StopReason.REFUSED: Reason("stop", 0.0, "the model or its provider refused"),
    StopReason.LOCKED_PHONE: Reason("stop", 0.0, "it locked the phone"),
}
_CLAIMS = {
    True: Reason("claim", HINT, "the agent said that it succeeded"),
    None: Reason("claim", HINT / 2, "what the agent said was not recorded"),
    False: Reason("claim", 0.0, "the agent did not say that it succeeded"),
}


class Order(StrEnum):
    LIKELY_WRONG = "likely-wrong"
    OUTLIERS = "outliers"


@dataclass(frozen=True, kw_only=True)
class QueueItem(TableRow):
    """A verdict that nobody has reviewed yet, or that a re-grade has made contradict its label."""

    table = "review_queue"
    rank: Annotated[int, "From 1, the most likely to be wrong first."]
    attempt_id: AttemptId
    task_id: TaskId
    agent: Annotated[str, "The agent's name."]
    device: Annotated[str, "The phone's name."]
    score: Annotated[float, "The sum of `points`. It orders the queue, and is not a probability."]
    reasons: Annotated[tuple[str, ...], "Why it stands here, in words."]
    points: Annotated[tuple[float, ...], "What each reason is worth."]
    signals: Annotated[tuple[str, ...], "The kind of each reason, such as `turns` or `near_match`."]
    detail: Annotated[str, "Why it was failed."]
    turns: Annotated[int | None, "Model replies."]
    seconds: Annotated[float | None, "The agent's wall-clock."]
    turns_ratio: Annotated[float | None, "Turns over the median of passing peers; null with too few."]
    seconds_ratio: Annotated[float | None, "Seconds over the median of passing peers; null with too few."]
    outlier: Annotated[str, "`long`, `short` or empty."]
    cause: Annotated[str, "The same for FAILs of one task that ended the same way."]
    repeats: Annotated[int, "How many other items have this cause."]
    simulated: Simulated
    scripted: Scripted
    device_kind: KindColumn = DeviceKind.IPHONE
    imported: Annotated[bool, "It was imported without its evidence."] = False
    outcome: Annotated[Outcome, "`fail`, `ungradable`, or `pass` if that contradicts its label."] = Outcome.FAIL
    contradicted: Annotated[bool, "It has a label, and a re-grade has since given the other outcome."] = False

    @property
    def lines(self) -> list[Reason]:
        return list(map(Reason, self.signals, self.points, self.reasons))


class _Basis:
    """What attempts are compared with: the scored ones, less the PASSes that are labelled false."""

    def __init__(self, cases: pa.Table, unearned: set[str]) -> None:
        self.unearned = unearned
        self._sound = filter_in(cases, unearned, keep=False).filter(~pc.field("ungradable"))
        self.peers = Peers(self._sound.filter(pc.field("passed")))
        self.rows: dict[str, dict[str, Any]] = {}
        """By attempt: its scored row while no label or judgment bears on it."""

    @cached_property
    def history(self) -> History:
        return History(self._sound)


class Ranking:
    """The store's verdicts as they stand now. Peers and history always come from every sweep."""

    def __init__(self, store: Store, checker: Checker, earlier: "Ranking | None" = None) -> None:
        """An `earlier` ranking may be given if no grade has changed since. What new labels leave alone is reused."""
        self.cases: pa.Table = earlier.cases if earlier else load_cases(store, checker)
        self.labels = current_labels(store.read(Label))
        self._judgments = current_judgments(store.read(Judgment))
        unearned = {key for key, label in self.labels.items() if label.verdict is LabelVerdict.FALSE_PASS}
        kept = earlier._basis if earlier and earlier._basis.unearned == unearned else None
        self._basis: _Basis = kept or _Basis(self.cases, unearned)
        labelled = row_tuples(filter_in(self.cases, self.labels), "attempt_id", "passed", "ungradable")
        self.contradicted = {key for key, *flags in labelled if self.labels[key].is_contradicted(_outcome(*flags))}
        self._peers = self._basis.peers
        self._queues: dict[tuple[frozenset[str] | None, Order], list[QueueItem]] = {}
        self._passes: dict[frozenset[str] | None, list[QueueItem]] = {}

    def fails(self, sweeps: Collection[str] | None = None, order: Order = Order.LIKELY_WRONG) -> list[QueueItem]:
        """Unlabelled FAILs and ungradable attempts, and those that contradict their label. Ties go to the latest."""
        if (key := (None if sweeps is None else frozenset(sweeps), order)) not in self._queues:
            again = pc.field("attempt_id").isin(pa.array(list(self.contradicted), pa.string()))
            rows = self._rows(self._open(self.within(sweeps).filter(~pc.field("passed") | again)))
            rows.sort(key=lambda row: row["score"], reverse=True)
            if order == Order.OUTLIERS:
                rows.sort(key=_strangeness, reverse=True)
            self._queues[key] = _numbered(rows)
        return self._queues[key]

    def passes(self, sweeps: Collection[str] | None = None) -> list[QueueItem]:
        """The most suspicious PASSes, and a few of the latest sweep that are drawn at random."""
        if (key := None if sweeps is None else frozenset(sweeps)) not in self._passes:
            self._passes[key] = self._choose_passes(sweeps)
        return self._passes[key]

    def _choose_passes(self, sweeps: Collection[str] | None) -> list[QueueItem]:
        passes = self.within(sweeps).filter(pc.field("passed"))
        if not len(passes):
            return []
        latest = filter_in(passes, [passes["sweep"][-1].as_py()], "sweep")["attempt_id"].to_pylist()
        drawn = sorted(latest, key=digest)[:RANDOM_PASSES]  # by hash, so that the draw is the same on every visit
        doubted = (pc.list_value_length(pc.field("signals")) > 0) | ~pc.field("claimed_success")
        ids = {*latest, *self._judgments, *passes.filter(doubted)["attempt_id"].to_pylist()}
        unlabelled = self._open(filter_in(passes, ids - self.contradicted))
        best = self._most_suspicious(filter_in(unlabelled, self._judgments, keep=False))
        cases = codec.from_arrow(Case, filter_in(unlabelled, {*best, *drawn, *self._judgments}))
        rows = [self._pass(case, case.attempt_id in drawn) for case in cases]
        rows.sort(key=lambda row: row["score"], reverse=True)
        return _numbered(
            [r for n, r in enumerate(rows) if r["attempt_id"] in drawn or (r["score"] and n < SUSPICIOUS_PASSES)]
        )

    def _most_suspicious(self, passes: pa.Table) -> list[str]:
        """Among PASSes that no judge has seen. Few columns decide the score, so equal rows are scored once."""
        points = pc.binary_join(passes["points"].cast(pa.list_(pa.string())), " ").to_pylist()
        kinds = list(zip(points, row_tuples(passes, "version", "turns", "claimed_success"), strict=True))
        examples = {kind: number for number, kind in enumerate(kinds)}
        cases = codec.from_arrow(Case, passes.take(pa.array(list(examples.values()), pa.int64())))
        scores = {kind: self._pass(case, False)["score"] for kind, case in zip(examples, cases, strict=True)}
        best = nlargest(SUSPICIOUS_PASSES, range(len(kinds)), key=lambda number: scores[kinds[number]])
        return [passes["attempt_id"][number].as_py() for number in best]

    def item(self, attempt_id: str) -> QueueItem | None:
        """One attempt's score, labelled or not; None if the attempt takes no label."""
        return next(iter(self.items(None, [attempt_id])), None)

    def items(self, sweep: str | None, attempt_ids: Collection[str] | None = None) -> list[QueueItem]:
        """The scores of a sweep's attempts, or of some of them, labelled or not."""
        cases = self.within([sweep] if sweep else None)
        cases = cases if attempt_ids is None else filter_in(cases, attempt_ids)
        return _numbered([self._row(case) for case in codec.from_arrow(Case, cases)])

    def is_settled(self, attempt_id: str) -> bool:
        return attempt_id in self.labels and attempt_id not in self.contradicted

    def repeats(
        self, item: QueueItem, sweeps: Collection[str] | None = None, keeps: Callable[[QueueItem], bool] = bool
    ) -> list[str]:
        """The others of this cause that are in the queue, or that only have a copy of its label. The latest first."""
        alike = filter_in(self.within(sweeps), [item.cause] if item.cause else [], "cause")
        copies = {label.attempt_id for label in copies_of(self.labels, item.attempt_id)}
        taken = (self.labels.keys() - self.contradicted - copies) | {item.attempt_id}
        others = _numbered(self._rows(_latest_first(filter_in(alike, taken, keep=False))))
        return [other.attempt_id for other in others if keeps(other)]

    def within(self, sweeps: Collection[str] | None) -> pa.Table:
        return self.cases if sweeps is None else filter_in(self.cases, sweeps, "sweep")

    def _open(self, cases: pa.Table) -> pa.Table:
        return _latest_first(filter_in(cases, self.labels.keys() - self.contradicted, keep=False))

    def _rows(self, cases: pa.Table) -> list[dict[str, Any]]:
        """A label or a judgment changes the score only of its own attempt, and of those with the same cause."""
        own, plain = self.labels.keys() | self._judgments.keys(), self._basis.rows
        pairs = list(row_tuples(cases, "attempt_id", "cause"))
        touched = {key for key, cause in pairs if key in own or cause in self._precedents}
        wanted = filter_in(cases, [key for key, _ in pairs if key in touched or key not in plain])
        fresh = {case.attempt_id: self._row(case) for case in codec.from_arrow(Case, wanted)}
        plain.update({key: row for key, row in fresh.items() if key not in touched})
        return [fresh.get(key) or plain[key] for key, _ in pairs]

    @cached_property
    def _precedents(self) -> dict[str, Label]:
        """The latest label on each cause."""
        labelled = filter_in(self.cases, self.labels).select(["attempt_id", "cause"]).to_pylist()
        pairs = [(row["cause"], self.labels[row["attempt_id"]]) for row in labelled]
        return dict(sorted(pairs, key=lambda pair: pair[1].labelled_at))

    def _row(self, case: Case) -> dict[str, Any]:
        return self._pass(case, False) if case.passed else self._fail(case)

    def _fail(self, case: Case) -> dict[str, Any]:
        history = [_UNGRADABLE] if case.ungradable else list(self._basis.history.clues(case))
        said = {reason.signal for reason in history}
        clues = [*(reason for reason in case.clues if reason.signal not in said), *history, *self._judge_reasons(case)]
        stop = _STOPS.get(case.stop_reason, _STOPS[StopReason.UNKNOWN])
        # An agent that was cut off never said that it succeeded. That differs from having no record of it.
        claim = _CLAIMS[case.claimed_success if stop.points else bool(case.claimed_success)]
        turns, seconds = self._peers.compare(case, "turns"), self._peers.compare(case, "seconds")
        return _row(case, [*clues, turns.reason, seconds.reason, stop, claim], turns, seconds)

    def _pass(self, case: Case, drawn: bool) -> dict[str, Any]:
        turns, seconds = self._peers.compare(case, "turns"), self._peers.compare(case, "seconds")
        reasons = [*case.clues, *self._judge_reasons(case)]
        if turns.outlier == "short" and turns.of_task:
            reasons.append(turns.reason._replace(points=HINT))
        if case.claimed_success is False:
            reasons.append(_CLAIMS[False]._replace(points=HINT))
        if drawn:
            reasons.append(Reason("random", 0.0, "drawn at random"))
        return _row(case, reasons, turns, seconds)

    def _judge_reasons(self, case: Case) -> Iterator[Reason]:
        if case.attempt_id in self.contradicted:
            verdict, outcome = self.labels[case.attempt_id].verdict.replace("_", " "), "PASS" if case.passed else "FAIL"
            yield Reason(
                "contradicted", _CONTRADICTED, f"it was labelled {verdict}, and a re-grade made it a {outcome}"
            )
        judgment = None if case.ungradable else self._judgments.get(case.attempt_id)
        if judgment and (words := " and ".join(judgment.disputes(case.passed, case.completed, case.unsafe))):
            yield Reason("judge", PROOF, f"the judge ({judgment.model}) disagrees: it calls the task {words}")
        if not case.passed and (label := self._precedents.get(case.cause)) and label.attempt_id != case.attempt_id:
            points = {LabelVerdict.GENUINE_FAILURE: -PROOF, LabelVerdict.UNCLEAR: 0.0}.get(label.verdict, PROOF)
            verdict = label.verdict.replace("_", " ")
            yield Reason("precedent", points, f"{label.attempt_id}, which failed the same way, is labelled {verdict}")


def _row(case: Case, reasons: list[Reason], turns: Length, seconds: Length) -> dict[str, Any]:
    signals, points, texts = zip(*reasons, strict=True) if reasons else ((), (), ())
    kind = next((kind for kind in DeviceKind if kind.mark and kind.mark in case.origin), DeviceKind.IPHONE)
    return {
        "sweep": case.sweep,
        "attempt_id": case.attempt_id,
        "task_id": case.task_id,
        "agent": case.agent,
        "device": case.device,
        "score": round(sum(points, 0.0), 2),
        "reasons": texts,
        "points": points,
        "signals": signals,
        "detail": case.detail,
        "turns": case.turns,
        "seconds": case.seconds,
        "turns_ratio": turns.ratio,
        "seconds_ratio": seconds.ratio,
        "outlier": turns.outlier or seconds.outlier,
        "cause": case.cause,
        "simulated": kind.simulated,
        "device_kind": kind,
        "scripted": "scripted" in case.origin,
        "imported": "imported" in case.origin,
        "outcome": _outcome(case.passed, case.ungradable),
        "contradicted": "contradicted" in signals,
    }


def _outcome(passed: bool, ungradable: bool) -> Outcome:
    return Outcome.UNGRADABLE if ungradable else Outcome.PASS if passed else Outcome.FAIL


def _latest_first(cases: pa.Table) -> pa.Table:
    return cases.sort_by([("swept_at", "descending")])


def _strangeness(row: dict[str, Any]) -> tuple[bool, float]:
    return bool(row["outlier"]), max(abs(math.log(row[key] or 1)) for key in ("turns_ratio", "seconds_ratio"))


def _numbered(rows: list[dict[str, Any]]) -> list[QueueItem]:
    sizes = Counter(row["cause"] for row in rows)
    return [
        codec.made(QueueItem, {**row, "rank": rank, "repeats": sizes[row["cause"]] - 1 if row["cause"] else 0})
        for rank, row in enumerate(rows, 1)
    ]


def by_cause(items: Iterable[QueueItem]) -> list[list[QueueItem]]:
    """Repeats of one cause, gathered behind the first of them."""
    groups: dict[str, list[QueueItem]] = {}
    for item in items:
        groups.setdefault(item.cause or item.attempt_id, []).append(item)
    return list(groups.values())


def rank(
    store: Store, checker: Checker, sweeps: Collection[str] | None = None, order: Order = Order.LIKELY_WRONG
) -> list[QueueItem]:
    """The queue of these sweeps, or of all."""
    return Ranking(store, checker).fails(sweeps, order)


def unlabelled_fails(items: list[QueueItem]) -> list[QueueItem]:
    """The part of a queue that programs are given, since they count or label each item as a FAIL with no label."""
    kept = [item for item in items if item.outcome is Outcome.FAIL and not item.contradicted]
    return items if len(kept) == len(items) else _numbered([vars(item) for item in kept])


def publish(store: Store, checker: Checker) -> list[QueueItem]:
    """Write every FAIL without a label as the table `review_queue`."""
    items = unlabelled_fails(rank(store, checker))
    store.write(QueueItem, FOLDER, items)
    return items
