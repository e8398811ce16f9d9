"""What running a sweep needs."""

from collections.abc import Callable
from dataclasses import dataclass

from phoneshell_pipeline.agents.build import Agent
from phoneshell_pipeline.evidence import Store
from phoneshell_pipeline.farm.context import Farm
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.sweep.notes import News


@dataclass(frozen=True)
class SweepContext:
    store: Store
    farm: Farm
    checker: Checker
    on_news: Callable[[News], None] | None = None
    """Called on the phones' threads, so it must neither block nor raise."""
    wrap_agent: Callable[[Agent], Agent] = lambda agent: agent
    """Lets the author of a task watch its agent, or act in its place."""
