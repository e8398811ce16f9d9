"""Agents and the tools they act through: scripted, model and external."""

from phoneshell_pipeline.agents.build import Agent, build_agent
from phoneshell_pipeline.agents.recorder import Recorder
from phoneshell_pipeline.agents.spec import BUILT_IN, AgentSpec
from phoneshell_pipeline.agents.toolbox import AgentFault, Budget, Reply, Stop, Toolbox

__all__ = [
    "BUILT_IN",
    "Agent",
    "AgentFault",
    "AgentSpec",
    "Budget",
    "Recorder",
    "Reply",
    "Stop",
    "Toolbox",
    "build_agent",
]
