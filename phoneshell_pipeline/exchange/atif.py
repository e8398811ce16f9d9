"""Trajectories in ATIF, the Agent Trajectory Interchange Format: a JSON file for each, and the pictures beside them."""

from functools import partial
from pathlib import Path
from typing import Any

import orjson

from phoneshell_pipeline.evidence.records import Frame, attempt_id
from phoneshell_pipeline.exchange.notes import dialect_note
from phoneshell_pipeline.exchange.trajectory import FINAL_SCREEN, AgentRun, Round, Trajectory, without_nulls

PICTURES = "images"
_NOTES = (
    "The verdict is in `extra.grade`, and a reviewer's label in `extra.label`. Pictures are the stored screenshots; "
    "the agent saw copies of the size in each step's `extra.picture_size`, or none if it was given only the list."
)
_PUBLIC_NOTES = "A public export, without screens, steps or answers. The verdict is in `extra.grade`."


def write_atif(run: AgentRun, folder: Path) -> int:
    """Write an agent's trajectories into a folder, and return how many there are."""
    count = 0
    for trajectory in run.trajectories():
        attempt = trajectory.attempt
        # A bundle's ids are somebody else's text, so the file's name is made anew.
        path = folder / f"{attempt_id(folder.name, attempt.entry, attempt.try_number)}.json"
        path.write_bytes(orjson.dumps(_document(run, trajectory, folder), option=orjson.OPT_INDENT_2))
        count += 1
    return count


def _document(run: AgentRun, trajectory: Trajectory, folder: Path) -> dict[str, Any]:
    attempt, content = trajectory.attempt, partial(_content, run, folder)
    steps = [{"source": "system", "message": run.system_prompt}] if run.system_prompt else []
    opening = content(trajectory.opening, trajectory.first)
    steps.append(without_nulls(source="user", timestamp=attempt.started_at, message=opening))
    steps += [_agent_step(each, run, folder) for each in trajectory.rounds]
    if (final := trajectory.final) and run.picture(final):
        steps.append(without_nulls(source="system", timestamp=final.taken_at, message=content(FINAL_SCREEN, final)))
    return {
        "schema_version": "ATIF-v1.8",
        "session_id": attempt.sweep,
        "trajectory_id": attempt.attempt_id,
        "agent": without_nulls(
            name=run.name,
            version=run.sweep.version,
            model_name=attempt.served_model or run.settings.get("model") or None,
            tool_definitions=[{"type": "function", "function": tool} for tool in run.tools] or None,
            extra=run.settings,
        ),
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        "final_metrics": without_nulls(
            total_prompt_tokens=attempt.input_tokens,
            total_cached_tokens=trajectory.cached_tokens,
            total_completion_tokens=attempt.output_tokens,
            total_cost_usd=attempt.cost_usd,
            total_steps=len(steps),
        ),
        "notes": _PUBLIC_NOTES if run.public else f"{_NOTES} {dialect_note(run)}".strip(),
        "extra": trajectory.results,
    }


def _agent_step(this: Round, run: AgentRun, folder: Path) -> dict[str, Any]:
    turn = this.turn
    calls = [
        without_nulls(
            tool_call_id=call.id,
            function_name=call.step.tool,
            arguments=call.arguments,
            extra={"malformed_arguments": call.malformed} if call.malformed else None,
        )
        for call in this.calls
    ]
    results = [
        {
            "source_call_id": call.id,
            "content": _content(run, folder, call.step.result, call.frame),
            "extra": {name: getattr(call.step, name) for name in ("ok", "changed", "app", "target", "x", "y", "path")},
        }
        for call in this.calls
    ]
    results += [{"content": this.then_shown}] if this.then_shown else []
    metrics = without_nulls(
        prompt_tokens=turn.input_tokens,
        cached_tokens=turn.cached_tokens,
        completion_tokens=turn.output_tokens,
        cost_usd=turn.cost_usd,
    )
    return without_nulls(
        source="agent",
        timestamp=next((call.frame.taken_at for call in this.calls if call.frame), None),
        model_name=turn.served_model or None,
        message=turn.said,
        reasoning_content=turn.reasoning or None,
        tool_calls=calls or None,
        observation={"results": results} if results else None,
        metrics=metrics or None,
        extra={"picture_size": turn.picture_size} if turn.picture_size else None,
    )


def _content(run: AgentRun, folder: Path, text: str, frame: Frame | None) -> str | list[dict[str, Any]]:
    """Text with a frame's picture, which is written once however many trajectories show it."""
    if not frame or not (png := run.picture(frame)):
        return text
    path = f"{PICTURES}/{Path(frame.screenshot).name}"
    if not (folder / path).exists():
        (folder / PICTURES).mkdir(exist_ok=True)
        (folder / path).write_bytes(png)
    return [{"type": "text", "text": text}, {"type": "image", "source": {"media_type": "image/png", "path": path}}]
