"""From an agent's settings to something that can make an attempt."""

from collections.abc import Callable
from pathlib import Path

from phoneshell_pipeline.agents import scripted
from phoneshell_pipeline.agents.spec import AgentSpec
from phoneshell_pipeline.agents.toolbox import Toolbox
from phoneshell_pipeline.evidence import PlanEntry
from phoneshell_pipeline.tasks import Task

Agent = Callable[[str, Toolbox], object]
"""Takes the instruction and the tools, and acts until it calls `done` or returns."""


def problem_with(spec: AgentSpec, root: Path) -> str:
    """Why this agent cannot run at all, found before any phone moves; empty if it can. `root` is the project."""
    return ""


def build_agent(spec: AgentSpec, entry: PlanEntry, task: Task, root: Path) -> Agent:
    """Only a scripted agent is given the task."""
    return scripted.player(spec, entry, task)
