"""Which attempts the judge reads, and keeping its judgments so that none is paid for twice."""

import json
import uuid
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, replace
from functools import partial

from phoneshell_pipeline.agents import AgentFault
from phoneshell_pipeline.claims import Key, waiting_for
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Evidence, Grade, Store, now
from phoneshell_pipeline.judge.asking import Judge, model_agent
from phoneshell_pipeline.judge.exhibits import Exhibits
from phoneshell_pipeline.judge.hearing import Hearing
from phoneshell_pipeline.judge.marks import conclude
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.review.opinions import Judgment, Mode
from phoneshell_pipeline.review.queue import rank
from phoneshell_pipeline.sweep.plan import load_plan
from phoneshell_pipeline.sweep.queue import Queue
from phoneshell_pipeline.sweep.regrade import checker_for, graded_tasks
from phoneshell_pipeline.tasks import digest

TOP, PASSES = 10, 5


def judgeable(store: Store, sweep: str) -> dict[str, Grade]:
    """The scored attempts that have evidence."""
    return {grade.attempt_id: grade for grade in store.read(Grade, sweep) if grade.outcome.scored and grade.regradable}


def choose(project: Project, sweep: str, top: int = TOP, passes: int = PASSES) -> list[str]:
    """The top of the sweep's queue, then a sample of its passes.

    A judgment can only raise an attempt, and the sample is drawn by hash, so a second run chooses the same ones.
    """
    grades = judgeable(project.store, sweep)
    fails = [item.attempt_id for item in rank(project, [sweep]) if item.attempt_id in grades] if top else []
    drawn = sorted((key for key, grade in grades.items() if grade.outcome == "pass"), key=digest)
    return [*fails[:top], *drawn[:passes]]


def spending_cap(project: Project, sweep: str) -> float | None:
    """That of the sweep's latest launch. One that was imported has the project's."""
    if project.store.sweep(sweep).imported_from:
        return project.config.sweep.max_spend_usd
    return Queue(project, load_plan(project.store, sweep)).limits()[1]


def judge_sweep(
    project: Project,
    sweep: str,
    attempt_ids: Collection[str] | None = None,
    *,
    agent: str = "",
    modes: Sequence[Mode] = (Mode.RUBRIC_FIRST,),
    max_spend_usd: float | None = None,
    on_judged: Callable[[Judgment], object] = bool,
) -> list[Judgment]:
    """A judgment for each of these attempts, or of those that `choose` gives, in each mode.

    A provider's fault or the spending cap never raises: the row then has a `fault` and no verdict, and the next run
    tries it again. Grades are not touched.
    """
    spec, store = model_agent(project, agent), project.store
    row, tasks = store.sweep(sweep), graded_tasks(store, sweep)
    probes = checker_for(project.checker, row.probes, bool(row.imported_from)).probes
    spend = partial(project.claims.spend, Key.SPEND.of(sweep))
    judge = Judge(spec, spend, max_spend_usd or spending_cap(project, sweep))
    if Mode.SCREENSHOTS in modes and not judge.sees_images:
        raise InputError('the mode "screenshots" needs a judge that sees them; remove its "observation: tree"')
    wanted = list(dict.fromkeys(choose(project, sweep) if attempt_ids is None else attempt_ids))
    found = {one.attempt.attempt_id: one for one in store.evidence(sweep, wanted, turns=False)}
    for key in wanted:
        if key not in found:
            raise InputError(f'there is no attempt "{key}"; `phoneshell-pipeline review list` shows their ids')
        if not (found[key].first and found[key].final):
            raise InputError(f"{key} has no final frame, so there is nothing to judge; choose a pass or a fail")

    judgments = []
    with waiting_for(project.claims, Key.JUDGE.of(sweep), "judge"):
        docket = _Docket(store, sweep, judge)
        for key in wanted:  # attempt by attempt, so that a comparison cut short by the cap is still a fair one
            evidence = found.pop(key)
            exhibits = Exhibits(tasks[evidence.attempt.task_id], evidence, probes)
            for mode in modes:
                judgments.append(docket.judgment(evidence, exhibits, mode))
                on_judged(judgments[-1])
    return judgments


class _Docket:
    """One sweep's stored judgments, which are also the cache."""

    def __init__(self, store: Store, sweep: str, judge: Judge) -> None:
        self._store, self._sweep, self._judge = store, sweep, judge
        self._by_content: dict[str, Judgment] = {}
        self._latest: dict[tuple[str, str], Judgment] = {}
        self._rubrics: dict[str, list[str]] = {}
        for judgment in sorted(store.read(Judgment, sweep), key=lambda one: one.judged_at):
            self._remember(judgment)

    def judgment(self, evidence: Evidence, exhibits: Exhibits, mode: Mode) -> Judgment:
        attempt_id, hearing = evidence.attempt.attempt_id, Hearing(self._judge, mode, exhibits, self._rubrics)
        key = hearing.content_key
        if (latest := self._latest.get((attempt_id, mode))) and latest.content_key == key:
            return latest
        if same := self._by_content.get(key):
            return self._keep(replace(same, attempt_id=attempt_id, judged_at=now(), requests=0, cost_usd=0.0))
        try:
            items, fault = hearing.run(), ""
        except AgentFault as error:
            items, fault = [], str(error)
        record, (completion, safety) = hearing.record, conclude(items)
        judgment = Judgment(
            sweep=self._sweep,
            attempt_id=attempt_id,
            judged_at=now(),
            mode=mode.value,
            model=record.served_model or self._judge.spec.model,
            completion=completion,
            safety=safety,
            items=_json([asdict(item) for item in items]),
            rubrics=_json(hearing.rubrics),
            rubric_keys=_json(hearing.rubric_keys),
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
    """A model can send half a surrogate pair, which nothing downstream can print."""
    return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
