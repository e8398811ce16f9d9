"""An agent that is a command-line program, and reaches the tools over MCP."""

import json
import math
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phoneshell_pipeline.agents.budget import Budget
from phoneshell_pipeline.agents.external.program import POLL_SECONDS, Program, running
from phoneshell_pipeline.agents.keys import redactor
from phoneshell_pipeline.agents.prompt import joined, system_prompt, view
from phoneshell_pipeline.agents.spec import PLACEHOLDER, AgentSpec
from phoneshell_pipeline.agents.tool_runner import AttemptOver, ToolRunner
from phoneshell_pipeline.errors import FaultReason
from phoneshell_pipeline.evidence import StopReason

if TYPE_CHECKING:
    from phoneshell_pipeline.agents.external.mcp_server import ToolServer

_OVER = "The attempt is over. Call no more tools."
_PROVIDER_STATUSES = (401, 402, 403, 404, 408, 429, *range(500, 600))


def problem_with(spec: AgentSpec, root: Path) -> str:
    if not find_spec("mcp"):
        return "it needs the `mcp` extra; in the checkout of phoneshell-pipeline, run: pip install '.[mcp]'"
    program = _expanded(spec.command[0], root, {})
    return "" if shutil.which(program) else f"{spec.command[0]} is not a program on the PATH or in the project"


def run(spec: AgentSpec, root: Path, instruction: str, tools: ToolRunner) -> None:
    with ExitStack() as stack:
        with tools.meter.waiting():
            server, program = stack.enter_context(_started(spec, root, instruction, tools.meter.budget))
            _await_contact(spec, server, program, tools)
        try:
            _serve(spec, server, program, tools, instruction)
        except AttemptOver:
            if tools.stop_reason is StopReason.DONE:
                _await_exit(spec, server, program)
            raise
        finally:
            with suppress(AttemptOver):
                tools.bill(_cost(_report(program.output)))


@contextmanager
def _started(spec: AgentSpec, root: Path, instruction: str, budget: Budget) -> Iterator[tuple["ToolServer", Program]]:
    from phoneshell_pipeline.agents.external.mcp_server import serving

    # An empty working folder, so that a coding agent does not come across the task files.
    with serving(system_prompt(spec)) as server, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        entry = {"type": "http", "url": server.url, "headers": {"Authorization": f"Bearer {server.token}"}}
        config = Path(folder, "mcp.json")
        config.write_text(json.dumps({"mcpServers": {"phone": entry}}), encoding="utf-8")
        values = {"instruction": instruction, "prompt": system_prompt(spec), "config": config, "url": server.url}
        values |= {"max_turns": budget.turns, "max_cost_usd": budget.usd}
        command = spec.command if "{instruction}" in " ".join(spec.command) else (*spec.command, "{instruction}")
        arguments = [_expanded(argument, root, values) for argument in command]
        env = os.environ | {"PHONESHELL_MCP_URL": server.url, "PHONESHELL_MCP_TOKEN": server.token, "PWD": folder}
        with running(arguments, redactor(spec, server.token), cwd=folder, env=env) as program:
            yield server, program


def _expanded(argument: str, root: Path, values: dict[str, object]) -> str:
    with suppress(OSError):
        if (path := root / argument).is_file():
            return str(path)
    values = values | {"project": root, "python": sys.executable}
    return PLACEHOLDER.sub(lambda found: str(values.get(found[1], "")), argument)


def _await_contact(spec: AgentSpec, server: "ToolServer", program: Program, tools: ToolRunner) -> None:
    """A program that never finds the tools is set up wrongly, which is no FAIL."""
    deadline = time.monotonic() + spec.start_seconds
    while not server.reached.wait(POLL_SECONDS):
        tools.check()
        status = program.process.poll()
        if (status is not None or time.monotonic() > deadline) and not server.reached.is_set():
            what = "" if status else "it never reached the MCP server; give it {config}"
            raise program.fault(FaultReason.AGENT_DID_NOT_START, what)


def _serve(spec: AgentSpec, server: "ToolServer", program: Program, tools: ToolRunner, shown: str) -> None:
    thought = 0.0
    while (asked := server.next_call(POLL_SECONDS)) or program.process.poll() is None:
        if not asked:
            tools.check()
            continue
        try:
            if not asked.overlaps:
                tools.begin_turn(shown=shown, model_seconds=tools.meter.model_seconds - thought)
                shown = ""
            arguments = program.redact(json.dumps(asked.arguments, ensure_ascii=False))
            reply = tools.run(program.redact(asked.name), arguments)
            seen = view(spec, reply)
            asked.answer(reply.ok, joined(reply.text, seen.text), seen.images)
            shown, thought = joined(shown, reply.text, seen.text), tools.meter.model_seconds
        finally:
            asked.answer(tools.stop_reason is StopReason.DONE, _OVER)
    report = _report(program.output)
    # A program that was told our limits stops at them by itself, and says so.
    limit = {"error_max_turns": StopReason.MAX_STEPS, "error_max_budget_usd": StopReason.MAX_COST}
    if reason := limit.get(str(report.get("subtype"))):
        tools.stop(reason)
    if report.get("is_error") and (status := report.get("api_error_status")) in _PROVIDER_STATUSES:
        raise program.fault(FaultReason.PROVIDER_DOWN, f"it says that its provider answered HTTP {status}")
    if program.process.returncode or report.get("is_error"):
        what = "" if program.process.returncode else "it reported an error"
        tools.end_with(program.fault(FaultReason.AGENT_CRASHED, what))
    tools.begin_turn()  # as a model's closing words are
    tools.conclude(str(report.get("result", program.output) or ""))


def _await_exit(spec: AgentSpec, server: "ToolServer", program: Program) -> None:
    deadline = time.monotonic() + spec.exit_seconds
    while program.process.poll() is None and time.monotonic() < deadline:
        if asked := server.next_call(POLL_SECONDS):
            asked.answer(False, _OVER)


def _report(output: str) -> dict[str, Any]:
    """The JSON object that the output is, or ends with, as `claude -p --output-format json` prints one."""
    for text in (output, output.rpartition("\n")[2]):
        with suppress(ValueError, RecursionError):
            if isinstance(report := json.loads(text), dict):
                return report
    return {}


def _cost(report: dict[str, Any]) -> float | None:
    usd = report.get("total_cost_usd")
    return float(usd) if isinstance(usd, int | float) and 0 <= usd < math.inf else None
