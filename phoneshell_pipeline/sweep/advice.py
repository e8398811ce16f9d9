"""What to tell the user about an agent whose results point to a fault of its setup."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from phoneshell_pipeline.agents import AgentSpec
from phoneshell_pipeline.errors import plural
from phoneshell_pipeline.evidence import Attempt, Finish, Step, StopReason, Store, TableRow, Turn
from phoneshell_pipeline.sweep.plan import Plan

_TEMPLATE = "check that the server has a tool-call parser switched on, and a chat template with a place for tools"


def setup_advice(store: Store, plan: Plan) -> list[str]:
    """One line for each such agent of a sealed sweep."""
    return [*_about_models(store, plan), *_about_programs(store, plan)]


def ignored_edits(plan: Plan, agents: Mapping[str, AgentSpec]) -> Iterator[str]:
    """One line for each agent whose settings in pipeline.yaml differ from those in the plan."""
    for name, planned in plan.agents.items():
        current = agents.get(name, planned).capped(plan.settings.max_calls_per_turn).model_dump()
        if keys := [key for key, value in planned.model_dump().items() if value != current[key]]:
            yield (
                f"pipeline.yaml has changed {name}'s {', '.join(keys)}, but {plan.sweep} keeps the settings that it "
                "began with; start a new sweep to use the change"
            )


def _about_programs(store: Store, plan: Plan) -> Iterator[str]:
    """Advice for each `wda` agent whose answers could never be told apart from its logs."""
    programs = {name: spec for name, spec in plan.agents.items() if spec.provider == "wda"}
    rows = _rows(store, plan, Attempt, "agent", "answer", "stop_reason", "told_answer_form") if programs else []
    asked = [row for row in rows if row["told_answer_form"] and row["stop_reason"] == StopReason.DONE]
    for name, spec in programs.items():
        if not (answers := [row["answer"] for row in asked if row["agent"] == name]):
            continue
        if spec.answer_pattern and not any(answers):
            yield (
                f"{name}'s `answer_pattern` found no answer in {plural(len(answers), 'attempt')} that asked for one; "
                'compare it with what the program printed, which the review page shows under "What the agent said"'
            )
        elif not spec.answer_pattern and all("\n" in answer for answer in answers):
            yield (
                f"{name} printed several lines, and all of them were taken as its answer; if some are logs, "
                "send those to standard error, or set `answer_pattern`"
            )


def _about_models(store: Store, plan: Plan) -> list[str]:
    """Advice for each model agent that never made a valid tool call."""
    if not (models := {name: spec for name, spec in plan.agents.items() if spec.is_model}):
        return []
    agent_of = {row["attempt_id"]: row["agent"] for row in _rows(store, plan, Attempt, "attempt_id", "agent")}
    for step in _rows(store, plan, Step, "attempt_id", "ok", "frame_after"):
        if step["ok"] is not False or step["frame_after"] is not None:  # it parsed, even if the phone turned it down
            models.pop(agent_of[step["attempt_id"]], None)
    turns = _rows(store, plan, Turn, "attempt_id", "said", "finish") if models else []
    replies = {name: [turn for turn in turns if agent_of[turn["attempt_id"]] == name] for name in models}
    return [
        f"{name} made no valid call in {plural(len(own), 'reply', 'replies')}, so its score says nothing of its skill: "
        f"{_remedy(models[name], own)}"
        for name, own in replies.items()
        if own
    ]


def _remedy(spec: AgentSpec, turns: list[dict[str, Any]]) -> str:
    from phoneshell_pipeline.agents.models.dialects import recognise

    written = Counter(filter(None, (recognise(turn["said"]) for turn in turns)))
    dialect = max(written, key=written.__getitem__, default=None)
    finish = Counter(turn["finish"] for turn in turns).most_common(1)[0][0]
    if dialect and dialect != spec.dialect:
        return f"it writes its actions in the {dialect} dialect; give the agent `dialect: {dialect}`"
    if finish == Finish.CUT_OFF:
        return "most replies were cut off; raise `max_tokens`, or the server's context"
    if finish == Finish.REFUSED:
        return "most replies were refused; `finish_reason` in the table `turns` says why"
    if spec.dialect != "tools":
        return f"check that the model speaks the {spec.dialect} dialect, and give its own prompt in `prompt_file`"
    if dialect:
        return f"it writes its calls as text; {_TEMPLATE}"
    return f"if it is a GUI model, set its `dialect`; otherwise {_TEMPLATE}"


def _rows(store: Store, plan: Plan, row_type: type[TableRow], *columns: str) -> list[dict[str, Any]]:
    return list(store.arrow(row_type, plan.sweep, columns).to_pylist())
