"""One attempt by a program that speaks WebDriverAgent: its port, its process, and the loop that serves it."""

import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock

from phoneshell_pipeline.agents.external import command
from phoneshell_pipeline.agents.external.program import POLL_SECONDS, Program, running
from phoneshell_pipeline.agents.external.wda_proxy import actions as actions  # importing it adds all the routes
from phoneshell_pipeline.agents.external.wda_proxy.proxy import Proxy
from phoneshell_pipeline.agents.external.wda_proxy.server import HOST, OVER, ProxyServer, serving
from phoneshell_pipeline.agents.external.wda_proxy.steps import StepLog
from phoneshell_pipeline.agents.keys import redactor
from phoneshell_pipeline.agents.spec import AgentSpec
from phoneshell_pipeline.agents.tool_runner import AttemptOver, ToolRunner
from phoneshell_pipeline.errors import FaultReason, RigFault
from phoneshell_pipeline.evidence import StopReason

_NOT_REACHED = "it never reached the proxy; give it {url}, or {host} and {port}"


def run(spec: AgentSpec, root: Path, instruction: str, tools: ToolRunner) -> None:
    steps = StepLog(tools, instruction)
    try:
        with ExitStack() as stack:
            with tools.meter.waiting():
                proxy = Proxy(steps, spec.screenshot_scale)
                server, program = stack.enter_context(_started(spec, root, instruction, tools))
                command.await_contact(spec, program, server.reached, tools, _NOT_REACHED)
            stack.callback(command.bill, program, tools)
            _serve(proxy, server, program, tools)
            _end(spec, program, proxy, tools)
    except RigFault as fault:
        steps.end_if_it_locked_the_phone(fault)
        tools.stop(StopReason.FAULT, fault)
    except AttemptOver:
        if not tools.fault:  # a budget ran out, and the last step may still lack its frame
            steps.close_step()
        raise


@contextmanager
def _started(spec: AgentSpec, root: Path, instruction: str, tools: ToolRunner) -> Iterator[tuple[ProxyServer, Program]]:
    redact = redactor(spec)
    # An empty working folder, so that the program does not come across the task files.
    with (
        _reserving(spec.port, tools),
        serving(spec.port or 0, redact) as server,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
    ):
        values = {"instruction": instruction, "url": server.url, "host": HOST, "port": server.port}
        arguments = command.arguments(spec, root, tools.meter.budget, **values)
        env = os.environ | {"DEVICE_URL": server.url, "PWD": folder}
        with running(arguments, redact, cwd=folder, env=env) as program:
            yield server, program


@contextmanager
def _reserving(port: int | None, tools: ToolRunner) -> Iterator[None]:
    """Lock a fixed port. It serves one attempt at a time, so attempts on this computer's other phones wait."""
    with ExitStack() as stack:
        if port:
            lock = filelock.FileLock(Path(tempfile.gettempdir(), f"phoneshell-port-{os.getuid()}-{port}.lock"))
            while not lock.is_locked:
                tools.check()
                with suppress(filelock.Timeout):
                    stack.enter_context(lock.acquire(timeout=POLL_SECONDS * 4))
        yield


def _serve(proxy: Proxy, server: ProxyServer, program: Program, tools: ToolRunner) -> None:
    """Answer the program's requests until it exits."""
    meter, answered_at = tools.meter, time.monotonic()
    while (request := server.next_request(POLL_SECONDS)) or program.process.poll() is None:
        if not request:
            tools.check()
            proxy.steps.use_silence(time.monotonic() - answered_at)
            continue
        began = time.monotonic()
        meter.excuse(began - max(request.arrived_at, answered_at))  # it came while the phone was being recorded
        excused = meter.device_seconds
        try:
            tools.check()
            proxy.serve(request)
        finally:
            request.answer(OVER)
            answered_at = time.monotonic()
            meter.add_device_time(answered_at - began - (meter.device_seconds - excused), 0)


def _end(spec: AgentSpec, program: Program, proxy: Proxy, tools: ToolRunner) -> None:
    # Programs check the phone's status and then their model, so one that fails at that point has not begun the task.
    if program.process.returncode and not proxy.has_begun:
        raise program.fault(FaultReason.AGENT_DID_NOT_START)
    with tools.meter.waiting():
        proxy.steps.close_step()
    answer = None
    if spec.answer_pattern:
        answer = ["", *re.findall(spec.answer_pattern, program.output, re.MULTILINE)][-1].strip()
    command.end_with_its_exit(program, tools, answer)
