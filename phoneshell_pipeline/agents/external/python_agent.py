"""An agent that is a Python object of the user's. `python_child` is the other end."""

import base64
import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, Literal

import pydantic

from phoneshell_pipeline.agents.external.program import POLL_SECONDS, Program, running
from phoneshell_pipeline.agents.keys import redactor
from phoneshell_pipeline.agents.prompt import joined, system_prompt, view
from phoneshell_pipeline.agents.spec import AgentSpec
from phoneshell_pipeline.agents.tool_runner import AgentFault, ToolResult, ToolRunner
from phoneshell_pipeline.agents.tools import schemas
from phoneshell_pipeline.base.yaml import Model
from phoneshell_pipeline.errors import FaultReason
from phoneshell_pipeline.evidence.rows import storable

_MAX_TOKENS = 10**12


class _Message(Model):
    kind: Literal["ready", "turn", "wait", "resume", "return"]
    calls: tuple[tuple[str, str], ...] = ()
    said: str = ""
    reasoning: str = ""
    served_model: str = ""
    input_tokens: int | None = pydantic.Field(None, ge=0, le=_MAX_TOKENS)
    cached_tokens: int | None = pydantic.Field(None, ge=0, le=_MAX_TOKENS)
    output_tokens: int | None = pydantic.Field(None, ge=0, le=_MAX_TOKENS)
    cost_usd: pydantic.NonNegativeFloat | None = None


class _ChildChannel:
    def __init__(self, program: Program, channel: Connection) -> None:
        self._program, self._channel = program, channel

    def send(self, value: object) -> None:
        with suppress(OSError):  # it has died, which `receive` reports
            self._channel.send_bytes(json.dumps(value).encode())

    def await_start(self, check: Callable[[], object], seconds: float) -> None:
        """Until its object has loaded, an agent has not been told its task, so nothing that breaks is a FAIL."""
        try:
            self.receive(check, seconds, "it took longer than start_seconds")
        except AgentFault as fault:
            if fault.reason.policy.agents_own:
                raise AgentFault(FaultReason.AGENT_DID_NOT_START, fault.detail) from None
            raise

    def receive(self, check: Callable[[], object], seconds: float = float("inf"), late: str = "") -> _Message:
        deadline = time.monotonic() + seconds
        while True:
            if self._channel.poll(POLL_SECONDS):
                with suppress(EOFError, OSError):
                    return self._read(self._channel.recv_bytes())
                time.sleep(POLL_SECONDS)  # the process is exiting
            if self._program.process.poll() is not None:
                raise self._program.fault(FaultReason.AGENT_CRASHED)
            check()
            if time.monotonic() > deadline:
                raise self._program.fault(FaultReason.AGENT_STALLED, late)

    def _read(self, sent: bytes) -> _Message:
        try:
            message, redact = _Message.model_validate(storable(json.loads(sent))), self._program.redact
        except pydantic.ValidationError as error:
            raise AgentFault(FaultReason.AGENT_CRASHED, f"it misused tools.turn: {error.errors()[0]['msg']}") from None
        except (ValueError, RecursionError):
            raise AgentFault(FaultReason.AGENT_CRASHED, "it sent the tools something that is not a call") from None
        texts = {name: redact(value) for name, value in message if name != "kind" and isinstance(value, str)}
        calls = tuple((redact(name), redact(arguments)) for name, arguments in message.calls)
        return message.model_copy(update={**texts, "calls": calls})


@contextmanager
def _started(spec: AgentSpec, root: Path) -> Iterator[_ChildChannel]:
    ours, theirs = Pipe()
    script = str(Path(__file__).with_name("python_child.py"))
    arguments = [sys.executable, "-P", script, str(theirs.fileno()), spec.object, json.dumps(spec.options)]
    with ours, theirs, running(arguments, redactor(spec), cwd=root, pass_fds=[theirs.fileno()]) as program:
        theirs.close()
        yield _ChildChannel(program, ours)


def problem_with(spec: AgentSpec, root: Path) -> str:
    try:
        with _started(spec, root) as child:
            child.await_start(lambda: None, spec.start_seconds)
    except AgentFault as fault:
        if fault.fatal:  # a provider that is down may be back when the first attempt starts
            return f"{spec.object} does not load: {fault.detail.splitlines()[-1]}"
    return ""


def run(spec: AgentSpec, root: Path, instruction: str, tools: ToolRunner) -> None:
    def result(reply: ToolResult) -> dict[str, Any]:
        seen = view(spec, reply)
        picture = base64.b64encode(b"".join(seen.images)).decode()
        return {"ok": reply.ok, "text": reply.text, "screen": seen.text, "screenshot": picture}

    with ExitStack() as stack:
        with tools.meter.waiting():
            child = stack.enter_context(_started(spec, root))
            child.await_start(tools.check, spec.start_seconds)
        latest = result(tools.screen)
        opening = {"instruction": instruction, "prompt": system_prompt(spec), "max_turns": tools.meter.budget.turns}
        child.send(opening | {"schemas": [asdict(schema) for schema in schemas()], "latest": latest})
        shown, thought, waited = joined(instruction, latest["screen"]), 0.0, tools.meter.waiting_seconds
        while (message := child.receive(tools.check)).kind != "return":
            if message.kind == "wait":
                left = spec.max_wait_seconds - (tools.meter.waiting_seconds - waited)
                with tools.meter.waiting():
                    child.send(None)
                    resumed = child.receive(tools.check, left, "it waited longer than max_wait_seconds")
                if resumed.kind != "resume":
                    raise AgentFault(FaultReason.AGENT_CRASHED, "it used the tools inside tools.waiting()")
                child.send(None)
                continue
            record = message.model_dump(exclude={"kind", "calls"})
            tools.begin_turn(shown=shown, model_seconds=tools.meter.model_seconds - thought, **record)
            results = [result(tools.run(name, arguments)) for name, arguments in message.calls]
            shown = joined(*(item["text"] for item in results), *(item["screen"] for item in results[-1:]))
            thought, waited = tools.meter.model_seconds, tools.meter.waiting_seconds
            child.send(results)
        tools.begin_turn()  # returning costs a turn, as a model's last reply does
        tools.conclude(message.said)
