"""An agent that is a command-line program, and reaches the tools over MCP."""

import json
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from phoneshell_pipeline.agents.budget import Budget
from phoneshell_pipeline.agents.external import command
from phoneshell_pipeline.agents.external.program import POLL_SECONDS, Program, running
from phoneshell_pipeline.agents.keys import redactor
from phoneshell_pipeline.agents.prompt import joined, system_prompt, view
from phoneshell_pipeline.agents.spec import AgentSpec
from phoneshell_pipeline.agents.tool_runner import AttemptOver, ToolRunner
from phoneshell_pipeline.evidence import StopReason

if TYPE_CHECKING:
    from phoneshell_pipeline.agents.external.mcp_server import ToolServer

_NOT_REACHED = "it never reached the MCP server; give it {config}"
_OVER = "The attempt is over. Call no more tools."
_MOST_CALLS_IN_A_TURN = 10  # or a client that always has a call waiting would never use up a turn


def problem_with(spec: AgentSpec, root: Path) -> str:
    if not find_spec("mcp"):
        return "it needs the `mcp` extra; in the checkout, run: pip install -c constraints.txt '.[mcp]'"
    return command.problem_with(spec, root)


def run(spec: AgentSpec, root: Path, instruction: str, tools: ToolRunner) -> None:
    with ExitStack() as stack:
        with tools.meter.waiting():
            server, program = stack.enter_context(_started(spec, root, instruction, tools.meter.budget))
            command.await_contact(spec, program, server.reached, tools, _NOT_REACHED)
        try:
            _serve(spec, server, program, tools, instruction)
        except AttemptOver:
            if tools.stop_reason is StopReason.DONE:
                _await_exit(spec, server, program)
            raise
        finally:
            command.bill(program, tools)


@contextmanager
def _started(spec: AgentSpec, root: Path, instruction: str, budget: Budget) -> Iterator[tuple["ToolServer", Program]]:
    from phoneshell_pipeline.agents.external.mcp_server import serving

    # An empty working folder, so that a coding agent does not come across the task files.
    with serving(system_prompt(spec)) as server, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        entry = {"type": "http", "url": server.url, "headers": {"Authorization": f"Bearer {server.token}"}}
        config = Path(folder, "mcp.json")
        config.write_text(json.dumps({"mcpServers": {"phone": entry}}), encoding="utf-8")
        values = {"instruction": instruction, "prompt": system_prompt(spec), "config": config, "url": server.url}
        arguments = command.arguments(spec, root, budget, **values)
        env = os.environ | {"PHONESHELL_MCP_URL": server.url, "PHONESHELL_MCP_TOKEN": server.token, "PWD": folder}
        with running(arguments, redactor(spec, server.token), cwd=folder, env=env) as program:
            yield server, program


def _serve(spec: AgentSpec, server: "ToolServer", program: Program, tools: ToolRunner, shown: str) -> None:
    # A client may send one reply's calls one after another, so an id has to say which screen it was read from.
    thought, tools.unique_ids = 0.0, True
    while (asked := server.next_call(POLL_SECONDS)) or program.process.poll() is None:
        if not asked:
            tools.check()
            continue
        try:
            if not asked.overlaps or tools.meter.calls_this_turn >= _MOST_CALLS_IN_A_TURN:
                tools.begin_turn(shown=shown, model_seconds=tools.meter.model_seconds - thought)
                shown = ""
            arguments = program.redact(json.dumps(asked.arguments, ensure_ascii=False))
            reply = tools.run(program.redact(asked.name), arguments)
            seen = view(spec, reply)
            asked.answer(reply.ok, joined(reply.text, seen.text), seen.images)
            shown, thought = joined(shown, reply.text, seen.text), tools.meter.model_seconds
        finally:
            asked.answer(tools.stop_reason is StopReason.DONE, _OVER)
    command.end_with_its_exit(program, tools)


def _await_exit(spec: AgentSpec, server: "ToolServer", program: Program) -> None:
    deadline = time.monotonic() + spec.exit_seconds
    while program.process.poll() is None and time.monotonic() < deadline:
        if asked := server.next_call(POLL_SECONDS):
            asked.answer(False, _OVER)
