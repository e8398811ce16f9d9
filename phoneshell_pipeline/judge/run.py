"""Which attempts the judge reads, and keeping its judgments so that none is paid for twice."""

import json
import uuid
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

from phoneshell_pipeline.agents import AgentFault, AgentSpec
from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.base.text import encodable
from phoneshell_pipeline.claims import Claims, Key, waiting_for
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Evidence, Grade, Store
from phoneshell_pipeline.evidence.judgments import Judgment, Mode
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.judge.assess import Assessment
from phoneshell_pipeline.judge.client import Judge
from phoneshell_pipeline.judge.inputs import JudgeInputs
from phoneshell_pipeline.judge.marks import conclude
from phoneshell_pipeline.regrading.frozen import checker_for, graded_tasks, instance_of
from phoneshell_pipeline.review.queue import rank
from phoneshell_pipeline.sweep.plan import load_plan
from phoneshell_pipeline.sweep.queue import Queue

TOP, PASSES = 10, 5


@dataclass(frozen=True)
class JudgeContext:
    spec: AgentSpec
    """The model that judges."""
    store: Store
    claims: Claims
    checker: Checker
    default_cap_usd: float | None
    """For a sweep that was imported, and so has no cap of its own."""


def judgeable(store: Store, sweep: str) -> dict[str, Grade]:
    """The scored attempts that have evidence."""
    return {grade.attempt_id: grade for grade in store.read(Grade, sweep) if grade.outcome.scored and grade.regradable}


def choose(context: JudgeContext, sweep: str, top: int = TOP, passes: int = PASSES) -> list[str]:
    """The top of the sweep's queue, then a sample of its passes.

    A second run chooses the same attempts: judgments only move attempts up, and the sample is drawn by hash.
    """
    grades = judgeable(context.store, sweep)
    fails = (
        [item.attempt_id for item in rank(context.store, context.checker, [sweep]) if item.attempt_id in grades]
        if top
        else []
    )
    drawn = sorted((key for key, grade in grades.items() if grade.outcome == "pass"), key=digest)
    return [*fails[:top], *drawn[:passes]]


def spending_cap(context: JudgeContext, sweep: str) -> float | None:
    """The spending cap of the sweep's latest launch."""
    if context.store.sweep(sweep).imported_from:
        return context.default_cap_usd
    return Queue(context.store, context.claims, load_plan(context.store, sweep)).limits()[1]


def judge_sweep(
    context: JudgeContext,
    sweep: str,
    attempt_ids: Collection[str] | None = None,
    *,
    modes: Sequence[Mode] = (Mode.RUBRIC_FIRST,),
    max_spend_usd: float | None = None,
    on_judged: Callable[[Judgment], object] = lambda judgment: None,
) -> list[Judgment]:
    """A judgment for each of these attempts, or of those that `choose` gives, in each mode.

    A provider's fault or the spending cap never raises: the row then has a `fault` and no verdict, and the next run
    tries it again. Grades are not touched.
    """
    spec, store = context.spec, context.store
    row, tasks = store.sweep(sweep), graded_tasks(store, sweep)
    probes = checker_for(context.checker, row).probes
    spend = partial(context.claims.spend, Key.SPEND.of(sweep))
    judge = Judge(spec, spend, max_spend_usd or spending_cap(context, sweep))
    if Mode.SCREENSHOTS in modes and not judge.sees_images:
        raise InputError('the mode "screenshots" needs a judge that sees them; remove its "observation: tree"')
    wanted = list(dict.fromkeys(choose(context, sweep) if attempt_ids is None else attempt_ids))
    found = {one.attempt.attempt_id: one for one in store.evidence(sweep, wanted, turns=False)}
    for key in wanted:
        if key not in found:
            raise InputError(f'there is no attempt "{key}"; `phoneshell-pipeline review list` shows their ids')
        if not (found[key].first and found[key].final):
            raise InputError(f"{key} has no final frame, so there is nothing to judge; choose a PASS or a FAIL")

    judgments = []
    with waiting_for(context.claims, Key.JUDGE.of(sweep), "judge"):
        cache = _JudgmentCache(store, sweep, judge)
        for key in wanted:  # attempt by attempt, so that a comparison cut short by the cap is still a fair one
            evidence = found.pop(key)
            inputs = JudgeInputs(instance_of(tasks[evidence.attempt.task_id], evidence.attempt), evidence, probes)
            for mode in modes:
                judgments.append(cache.judgment(evidence, inputs, mode))
                on_judged(judgments[-1])
    return judgments


class _JudgmentCache:
    """One sweep's stored judgments, which are also the cache."""

    def __init__(self, store: Store, sweep: str, judge: Judge) -> None:
        self._store, self._sweep, self._judge = store, sweep, judge
        self._by_content: dict[str, Judgment] = {}
        self._latest: dict[tuple[str, str], Judgment] = {}
        self._rubrics: dict[str, list[str]] = {}
        for judgment in sorted(store.read(Judgment, sweep), key=lambda one: one.judged_at):
            self._remember(judgment)

    def judgment(self, evidence: Evidence, inputs: JudgeInputs, mode: Mode) -> Judgment:
        attempt_id, assessment = evidence.attempt.attempt_id, Assessment(self._judge, mode, inputs, self._rubrics)
        key = assessment.content_key
        if (latest := self._latest.get((attempt_id, mode))) and latest.content_key == key:
            return latest
        if same := self._by_content.get(key):
            return self._keep(replace(same, attempt_id=attempt_id, judged_at=now(), requests=0, cost_usd=0.0))
        try:
            items, fault = assessment.run(), ""
        except AgentFault as error:
            items, fault = [], str(error)
        record, (completion, safety) = assessment.record, conclude(items)
        judgment = Judgment(
            sweep=self._sweep,
            attempt_id=attempt_id,
            judged_at=now(),
            mode=mode.value,
            model=record.served_model or self._judge.spec.model,
            completion=completion,
            safety=safety,
            items=_json([asdict(item) for item in items]),
            rubrics=_json(assessment.rubrics),
            rubric_keys=_json(assessment.rubric_keys),
            transcript=_json(record.transcript),
            requests=record.requests,
            cost_usd=record.cost_usd,
            content_key=key,
            fault=fault,
        )
        return self._keep(judgment) if record.requests or record.refused else judgment

    def _keep(self, judgment: Judgment) -> Judgment:
        self._store.write(Judgment, self._sweep, [judgment], uuid.uuid4().hex[:16])
        self._remember(judgment)
        return judgment

    def _remember(self, judgment: Judgment) -> None:
        rubrics = json.loads(judgment.rubrics)
        self._rubrics |= {key: rubrics[name] for name, key in json.loads(judgment.rubric_keys).items()}
        if not judgment.fault:
            self._by_content[judgment.content_key] = self._latest[judgment.attempt_id, judgment.mode] = judgment


def _json(value: object) -> str:
    return encodable(json.dumps(value, ensure_ascii=False))
