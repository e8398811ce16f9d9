"""Agents and the tools they act through: scripted, model and external."""

from phoneshell_pipeline.agents.budget import Budget
from phoneshell_pipeline.agents.build import Agent, build_agent
from phoneshell_pipeline.agents.spec import BUILT_IN, AgentSpec
from phoneshell_pipeline.agents.tool_runner import AgentFault, AttemptOver, ToolResult, ToolRunner

__all__ = [
    "BUILT_IN",
    "Agent",
    "AgentFault",
    "AgentSpec",
    "AttemptOver",
    "Budget",
    "ToolResult",
    "ToolRunner",
    "build_agent",
]
