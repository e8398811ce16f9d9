"""Trajectories as Inspect AI logs. A log names one model, so each agent gets its own; a trial is an epoch."""

import base64
import re
import shutil
import tempfile
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from statistics import fmean
from typing import Any

import orjson

from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.evidence.grades import Outcome
from phoneshell_pipeline.evidence.records import Frame
from phoneshell_pipeline.exchange.notes import dialect_note
from phoneshell_pipeline.exchange.trajectory import FINAL_SCREEN, AgentRun, Round, Trajectory, without_nulls

_VALUES = {Outcome.PASS: "C", Outcome.FAIL: "I"}
_SCORER = "checks"


def write_inspect(run: AgentRun, folder: Path) -> int:
    """Write the log of an agent on one kind of device into a folder, and return how many samples it has."""
    totals, log_id = (
        _Totals(run.sweep.created_at),
        digest([run.sweep.sweep, run.sweep.created_at.isoformat(), run.name, run.device_kind])[:16],
    )
    agent = re.sub(r"[^A-Za-z0-9.]+", "-", run.name)[:60]
    path = folder / f"{run.sweep.created_at:%Y-%m-%dT%H-%M-%S}_{agent}_{log_id}.eval"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as log, tempfile.TemporaryFile() as listed:
        listed.write(b"[")
        for trajectory in run.trajectories():
            summary, sample = _summary(run, trajectory), _sample(run, trajectory)
            log.writestr(f"samples/{summary['id']}_epoch_{summary['epoch']}.json", orjson.dumps(summary | sample))
            brief = {"completed": True, "message_count": len(sample["messages"]), "error": _unscored(trajectory)}
            listed.write(b"," * bool(totals.samples) + orjson.dumps(summary | brief))
            totals.add(trajectory)
        listed.write(b"]")
        listed.seek(0)
        with log.open("summaries.json", "w") as summaries:
            shutil.copyfileobj(listed, summaries)
        log.writestr("header.json", orjson.dumps(_header(run, log_id, totals)))
    return totals.samples


class _Totals:
    """What the header says of all the samples."""

    def __init__(self, began_at: datetime) -> None:
        self.samples = self.epochs = 0
        self.passes: dict[str, list[bool]] = defaultdict(list)
        """By task: each scored trial."""
        self.usage = Counter[str]()
        self.tags: set[str] = set()
        self.ended_at = began_at

    def add(self, trajectory: Trajectory) -> None:
        attempt, outcome = trajectory.attempt, trajectory.grade.outcome
        self.samples, self.epochs = self.samples + 1, max(self.epochs, attempt.trial)
        self.passes[attempt.task_id] += [outcome is Outcome.PASS] * outcome.scored
        if trajectory.final and trajectory.final.taken_at:
            self.ended_at = max(self.ended_at, trajectory.final.taken_at)
        self.usage.update(_attempt_usage(trajectory))
        self.tags |= {attempt.device_kind.mark, "scripted" * attempt.scripted} - {""}


def _header(run: AgentRun, log_id: str, totals: _Totals) -> dict[str, Any]:
    sweep, scored = run.sweep, sum(map(len, totals.passes.values()))
    rates = [fmean(trials) for trials in totals.passes.values() if trials]
    score = {
        "name": _SCORER,
        "scorer": _SCORER,
        "scored_samples": len(rates),
        "unscored_samples": len(totals.passes) - len(rates),
        "metrics": {"accuracy": {"name": "accuracy", "value": fmean(rates)}} if rates else {},
    }
    return {
        "version": 2,
        "status": "success",
        "eval": {
            "eval_id": log_id,
            "run_id": sweep.sweep,
            "task_id": log_id,
            "created": sweep.created_at,
            "task": sweep.sweep,
            "solver": run.name,
            "solver_args": run.settings,
            "model": run.model,
            "tags": sorted(totals.tags) + ["imported"] * bool(sweep.imported_from) + ["public"] * run.public,
            "dataset": {"name": sweep.sweep, "samples": len(totals.passes), "sample_ids": list(totals.passes)},
            "config": {"epochs": totals.epochs or 1},
            "packages": {"phoneshell-pipeline": sweep.version},
            "metadata": {"settings": orjson.loads(sweep.settings), "tools": run.tools}
            | without_nulls(notes=dialect_note(run) or None),
        },
        "results": {"total_samples": totals.samples, "completed_samples": scored, "scores": [score]},
        "stats": {
            "started_at": sweep.created_at,
            "completed_at": totals.ended_at,
            "model_usage": {run.model: totals.usage} if totals.usage else {},
        },
    }


def _summary(run: AgentRun, trajectory: Trajectory) -> dict[str, Any]:
    """The part of a sample that the list of samples shows too."""
    attempt, grade, label, scores = trajectory.attempt, trajectory.grade, trajectory.label, {}
    if grade.outcome.scored:
        explanation = grade.detail or grade.reason
        scores[_SCORER] = {"value": _VALUES[grade.outcome], "answer": attempt.answer, "explanation": explanation}
    if label and label.verdict.outcome and not label.is_contradicted(grade.outcome):
        explanation = ": ".join(filter(None, [label.verdict, label.reason]))
        scores["label"] = {"value": _VALUES[label.verdict.outcome], "explanation": explanation}
    usage = _attempt_usage(trajectory)
    return without_nulls(
        id=attempt.task_id,
        epoch=attempt.trial,
        uuid=attempt.attempt_id,
        input=trajectory.instruction,
        target="; ".join(check["expected"] for check in trajectory.results["checks"]),
        scores=scores,
        model_usage={run.model: usage} if usage else {},
        started_at=attempt.started_at,
        working_time=attempt.seconds,
        turn_count=attempt.turns,
    )


def _unscored(trajectory: Trajectory) -> str | None:
    """Inspect leaves a sample with an error out of its metrics, as we do one that is neither a pass nor a fail."""
    grade = trajectory.grade
    return None if grade.outcome.scored else ": ".join(filter(None, [grade.outcome, grade.detail or grade.reason]))


def _sample(run: AgentRun, trajectory: Trajectory) -> dict[str, Any]:
    content = _Content(run)
    messages: list[dict[str, Any]] = [{"role": "system", "content": run.system_prompt}] if run.system_prompt else []
    messages.append({"role": "user", "content": content.of(trajectory.opening, trajectory.first)})
    for each in trajectory.rounds:
        messages += _messages(each, content)
    if run.picture(trajectory.final):
        messages.append({"role": "user", "content": content.of(FINAL_SCREEN, trajectory.final)})
    error = _unscored(trajectory)
    return {
        "messages": [{"id": f"message-{number}", **message} for number, message in enumerate(messages, 1)],
        "output": {"model": run.model, "completion": trajectory.attempt.answer},
        "metadata": trajectory.results,
        "attachments": content.attachments,
        "error": error and {"message": error, "traceback": error, "traceback_ansi": error},
    }


class _Content:
    """Makes the contents of a sample's messages, and holds each of their pictures once."""

    def __init__(self, run: AgentRun) -> None:
        self._run = run
        self.attachments: dict[str, str] = {}

    def of(self, text: str, frame: Frame | None) -> str | list[dict[str, str]]:
        if not frame or not (png := self._run.picture(frame)):
            return text
        key = Path(frame.screenshot).stem
        self.attachments[key] = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        return [{"type": "text", "text": text}, {"type": "image", "image": f"attachment://{key}"}]


def _messages(this: Round, content: _Content) -> Iterator[dict[str, Any]]:
    turn = this.turn
    reasoning = [{"type": "reasoning", "reasoning": turn.reasoning}] if turn.reasoning else []
    calls = [
        without_nulls(
            id=call.id,
            function=call.step.tool,
            arguments=call.arguments,
            parse_error=f"not a JSON object: {call.malformed}" if call.malformed else None,
        )
        for call in this.calls
    ]
    usage = _usage(turn.input_tokens, turn.cached_tokens, turn.output_tokens, turn.cost_usd)
    yield without_nulls(
        role="assistant",
        content=[*reasoning, {"type": "text", "text": turn.said}],
        tool_calls=calls or None,
        model=turn.served_model or None,
        metadata=usage | without_nulls(picture_size=turn.picture_size or None) or None,
    )
    for call in this.calls:
        text = "\n\n".join(filter(None, [call.step.result, this.then_shown if call is this.calls[-1] else ""]))
        result = content.of(text, call.frame)
        yield {"role": "tool", "tool_call_id": call.id, "function": call.step.tool, "content": result}
    if this.then_shown and not this.calls:
        yield {"role": "user", "content": this.then_shown}


def _attempt_usage(trajectory: Trajectory) -> dict[str, Any]:
    attempt = trajectory.attempt
    return _usage(attempt.input_tokens, trajectory.cached_tokens, attempt.output_tokens, attempt.cost_usd)


def _usage(sent: int | None, cached: int | None, received: int | None, usd: float | None) -> dict[str, Any]:
    """Inspect's input tokens leave out the cached ones, and ours include them."""
    return without_nulls(
        input_tokens=sent and sent - (cached or 0),
        input_tokens_cache_read=cached,
        output_tokens=received,
        total_tokens=None if sent is None else sent + (received or 0),
        total_cost=usd,
    )
