"""What command-line agents share, however they reach the phone: their `command`, and how their exit is read."""

import json
import math
import re
import shutil
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from phoneshell_pipeline.agents.budget import Budget
from phoneshell_pipeline.agents.external.program import POLL_SECONDS, Program
from phoneshell_pipeline.agents.spec import PLACEHOLDER, AgentSpec
from phoneshell_pipeline.agents.tool_runner import AttemptOver, ToolRunner
from phoneshell_pipeline.errors import FaultReason
from phoneshell_pipeline.evidence import StopReason

_PROVIDER_STATUSES = (401, 402, 403, 404, 408, 429, *range(500, 600))
_INTERPRETER, _SCRIPT = re.compile(r"python[\d.]*|node"), re.compile(r"[^-].*\.(py|[cm]?js)")


def problem_with(spec: AgentSpec, root: Path) -> str:
    name, script = (*spec.command, "")[:2]
    if not shutil.which(program := _expanded(name, root, {})):
        if Path(program).is_file():
            return f'{name} is not executable; in "command", put its interpreter first, such as "{{python}}"'
        hint = (
            'give each word of "command" as an item of its own' if " " in name else "install it, or give its full path"
        )
        return f"{name} is not a program on the PATH or in the project; {hint}"
    # Check the script here. The interpreter's own error would name the empty folder that it starts in.
    is_script = _INTERPRETER.fullmatch(Path(program).name) and _SCRIPT.fullmatch(script)
    if is_script and not (root / _expanded(script, root, {})).is_file():
        return f'there is no file {script}; in "command", give its path from the project\'s folder'
    return ""


def arguments(spec: AgentSpec, root: Path, budget: Budget, **values: object) -> list[str]:
    """The command with its placeholders filled. If it has none for the instruction, that goes last."""
    command = spec.command if "{instruction}" in " ".join(spec.command) else (*spec.command, "{instruction}")
    values |= {"max_turns": budget.turns, "max_cost_usd": budget.usd}
    return [_expanded(argument, root, values) for argument in command]


def await_contact(spec: AgentSpec, program: Program, reached: threading.Event, tools: ToolRunner, advice: str) -> None:
    """Wait for the program's first request. If none comes, its settings are wrong, which is not a FAIL."""
    deadline = time.monotonic() + spec.start_seconds
    while not reached.wait(POLL_SECONDS):
        tools.check()
        status = program.process.poll()
        if (status is not None or time.monotonic() > deadline) and not reached.is_set():
            raise program.fault(FaultReason.AGENT_DID_NOT_START, "" if status else advice)


def end_with_its_exit(program: Program, tools: ToolRunner, answer: str | None = None) -> NoReturn:
    """End the attempt of a program that has exited. Unless an `answer` is given, its output is the answer."""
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
    # Its exit costs a turn, as a model's last reply does. If the answer is part of the output, store the whole.
    tools.begin_turn(**({} if answer is None else {"said": program.output}))
    if isinstance(success := report.get("success"), bool) and not tools.asked_in_turn:
        tools.claimed_success = success
    if answer is None:
        answer = "" if (result := report.get("result", program.output)) is None else str(result)
    tools.conclude(answer)


def bill(program: Program, tools: ToolRunner) -> None:
    """Charge the cost that the program has printed, if it has."""
    usd = _report(program.output).get("total_cost_usd")
    with suppress(AttemptOver):
        tools.bill(float(usd) if isinstance(usd, int | float) and 0 <= usd < math.inf else None)


def _expanded(argument: str, root: Path, values: dict[str, object]) -> str:
    with suppress(OSError):
        if (path := root / argument).is_file():
            return str(path)
    values = values | {"project": root, "python": sys.executable}
    return PLACEHOLDER.sub(lambda found: str(values.get(found[1], "")), argument)


def _report(output: str) -> dict[str, Any]:
    """The JSON object that the output is, or ends with, as `claude -p --output-format json` prints one."""
    for text in (output, output.rpartition("\n")[2]):
        with suppress(ValueError, RecursionError):
            if isinstance(report := json.loads(text), dict):
                return report
    return {}
