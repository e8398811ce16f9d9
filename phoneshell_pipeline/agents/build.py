"""Builds an agent from its settings, and checks beforehand that it can run."""

from collections.abc import Callable
from dataclasses import asdict
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from phoneshell_pipeline.agents import scripted
from phoneshell_pipeline.agents.external import command, mcp_agent, python_agent
from phoneshell_pipeline.agents.keys import key_problem, sparing
from phoneshell_pipeline.agents.pictures import Sight
from phoneshell_pipeline.agents.prompt import joined, system_prompt
from phoneshell_pipeline.agents.spec import AgentSpec
from phoneshell_pipeline.agents.tool_runner import AgentFault, AttemptOver, ToolRunner
from phoneshell_pipeline.agents.tools import schemas
from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.errors import FaultReason
from phoneshell_pipeline.evidence import PlanEntry, StopReason
from phoneshell_pipeline.grading.answers import form_of
from phoneshell_pipeline.tasks import Task

Agent = Callable[[str, ToolRunner], object]
"""Takes the instruction and the tools, and acts until it calls `done` or returns."""

_OUTAGE_TASKS = 3
_OUTAGE_PARK = timedelta(minutes=5)  # within `max_park_seconds`, so that idle phones wait for it

_broken_on: dict[tuple[Path, str, str], set[str]] = {}
"""For each project, sweep and agent: the tasks on which it has met a fault since it last worked, in this process."""


def problem_with(spec: AgentSpec, root: Path) -> str:
    """Why this agent cannot run at all, found before any phone moves; empty if it can. `root` is the project."""
    if problem := key_problem(spec):
        return problem
    if spec.provider == "python":
        return python_agent.problem_with(spec, root)
    if spec.provider == "mcp":
        return mcp_agent.problem_with(spec, root)
    if spec.provider == "wda":
        return command.problem_with(spec, root)
    if spec.max_cost_usd and lacks_price(spec):
        return f'no price is known for {spec.model}, so max_cost_usd cannot be enforced; give the agent "prices"'
    if spec.settings or spec.provider == "bedrock":
        from phoneshell_pipeline.agents.models.vendors import settings_problem

        return settings_problem(spec)
    return ""


def why_skipped(spec: AgentSpec, task: Task) -> tuple[str, str] | None:
    """Why this agent cannot attempt this task on any phone, as a code and as a sentence. None if it can."""
    if not scripted.has_script(spec, task):
        return "no_script", f"the task has no solution for {spec.script} to play"
    if task.requires.screenshots and not spec.gets_screenshots:
        return "no_screenshots", "the task needs screenshots, and the agent is given none; set its `observation`"
    return None


def lacks_price(spec: AgentSpec) -> bool:
    """Whether this is a model whose cost will be null, and so outside every dollar limit."""
    if not spec.is_model or spec.prices:
        return False
    from phoneshell_pipeline.agents.models.vendors import has_price

    return not has_price(spec)


def prompt_of(spec: AgentSpec) -> dict[str, Any]:
    """The system prompt and the tools that an agent is given, for the record."""
    if spec.is_model:
        from phoneshell_pipeline.agents.models.dialects import new_dialect

        dialect = new_dialect(spec)
        return {"system": dialect.prompt, "tools": list(map(asdict, dialect.schemas))}
    if spec.scripted or spec.provider == "wda":
        return {}
    return {"system": system_prompt(spec), "tools": list(map(asdict, schemas()))}


def build_agent(spec: AgentSpec, entry: PlanEntry, task: Task, root: Path) -> Agent:
    """The agent for one attempt. If the task has a typed answer, the instruction also says what form it takes."""
    with sparing(task):
        agent = _build(spec, entry, task, root)
    if not (form := form_of(task)):
        return agent

    def answering(instruction: str, tools: ToolRunner) -> None:
        tools.expect(form)
        try:
            agent(joined(instruction, form.line), tools)
        except AgentFault:
            if tools.asked_in_turn and not spec.is_model:  # a program may break because `done` returned to it
                tools.stop(StopReason.DONE)
            raise
        finally:
            # `done` asked the program for the value alone. If it just exits, its vague answer is still scored.
            if tools.asked_in_turn and not spec.is_model:
                tools.note_that_it_was_asked()

    return answering


def _build(spec: AgentSpec, entry: PlanEntry, task: Task, root: Path) -> Agent:
    """Only a scripted agent is given the `Task`, since that contains the checks and the solution."""
    if spec.scripted:
        return scripted.player(spec, entry, task)
    agent: Agent
    if spec.is_model:
        from phoneshell_pipeline.agents.models import client, dialects, loop

        agent = partial(loop.run, client.Client(spec), dialects.new_dialect(spec))
    elif spec.provider == "wda":
        from phoneshell_pipeline.agents.external.wda_proxy.agent import run

        agent = partial(run, spec, root)
    else:
        agent = partial(python_agent.run if spec.provider == "python" else mcp_agent.run, spec, root)

    def attempt(instruction: str, tools: ToolRunner) -> None:
        tools.ids_shown = spec.observation != "screenshot"
        tools.sight = Sight.of(spec)
        broken_on = _broken_on.setdefault((root, entry.sweep, entry.agent), set())
        try:
            with sparing(task):
                _play(agent, instruction, tools)
        except AttemptOver:
            broken_on.clear()
            raise
        except AgentFault as fault:
            # A server that is down, or that refuses a setting, must not use up the attempts of every entry.
            broken_on.add(entry.task_id)
            if len(broken_on) < _OUTAGE_TASKS or fault.fatal or fault.retry_at:
                raise
            if fault.reason is FaultReason.PROVIDER_DOWN and tools.meter.turns:
                raise  # parking gives a free attempt, which an agent must not get just by reporting an outage
            if fault.reason is FaultReason.FORBIDDEN:
                raise AgentFault(FaultReason.BAD_KEY, f"on {_OUTAGE_TASKS} tasks in a row: {fault.detail}") from None
            detail = f"{fault.detail} (parked, after faults on {_OUTAGE_TASKS} tasks in a row)"
            raise AgentFault(fault.reason, detail, retry_at=now() + _OUTAGE_PARK) from None

    return attempt


def _play(agent: Agent, instruction: str, tools: ToolRunner) -> None:
    try:
        agent(instruction, tools)
    except AgentFault as fault:
        if fault.reason is FaultReason.CONTEXT_WINDOW and not (tools.meter.turns or tools.asked_in_turn):
            detail = f"its context window cannot hold the first request: {fault.detail}"
            raise AgentFault(FaultReason.AGENT_DID_NOT_START, detail) from None
        tools.end_with(fault)
