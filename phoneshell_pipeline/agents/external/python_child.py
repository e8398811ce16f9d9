"""What runs in a Python agent's own process: its `Toolbox`, and the start-up that calls it.

It is run as a file and imports only the standard library, so that it starts at once. Its `Toolbox`,
`Reply` and `ProviderDown` are those of the Python API.
"""

import asyncio
import base64
import importlib
import inspect
import json
import os
import runpy
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any


class ProviderDown(Exception):
    """Raise it when your model's provider fails. The attempt is an `error`, not a FAIL, and the report counts it."""


@dataclass(frozen=True)
class Reply:
    """What a tool call returns."""

    ok: bool
    text: str
    """What happened."""
    screen: str
    """The numbered list of what is on screen now."""
    screenshot: bytes | None
    """A JPEG, by default with one pixel per point. None if the agent's `observation` is `tree`."""


class Toolbox:
    """The agent's access to the phone. Once the attempt is over, as after `done`, the process is ended in mid-call.

    `done` returns once if the task wants a bare value and the answer was not one. Call it again with the value alone.
    """

    def __init__(self, ask: Callable[..., Any], opening: dict[str, Any]) -> None:
        self._ask = ask
        self.prompt: str = opening["prompt"]
        """The system prompt that a model agent would get."""
        self.schemas: list[dict[str, Any]] = opening["schemas"]
        """Each tool's `name`, `description` and `parameters`, to hand to a model."""
        self.max_turns: int = opening["max_turns"]
        self.latest = _reply(opening["latest"])
        """The screen as last seen. Looking at it costs no turn."""

    def call(self, tool: str, /, **arguments: Any) -> Reply:
        """Take a turn that has one tool call."""
        return self.turn([(tool, arguments)])[0]

    def turn(
        self,
        calls: Iterable[tuple[str, dict[str, Any] | str]],
        *,
        said: str = "",
        reasoning: str = "",
        served_model: str = "",
        input_tokens: int | None = None,
        cached_tokens: int | None = None,
        output_tokens: int | None = None,
        cost_usd: float | None = None,
    ) -> list[Reply]:
        """Take a turn for one reply of your model. A call's arguments may be JSON text. The keywords are recorded."""
        texts = {"said": said, "reasoning": reasoning, "served_model": served_model}
        tokens = {"input_tokens": input_tokens, "cached_tokens": cached_tokens, "output_tokens": output_tokens}
        sent = [(name, given if isinstance(given, str) else json.dumps(given)) for name, given in calls]
        replies = [_reply(item) for item in self._ask("turn", calls=sent, cost_usd=cost_usd, **texts, **tokens)]
        self.latest = replies[-1] if replies else self.latest
        return replies

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Stop the clock while you wait for a rate limit. Call no tool inside the block."""
        self._ask("wait")
        try:
            yield
        finally:
            self._ask("resume")


def _reply(item: dict[str, Any]) -> Reply:
    return Reply(item["ok"], item["text"], item["screen"], base64.b64decode(item["screenshot"]) or None)


def _load(name: str, options: dict[str, Any]) -> Callable[..., Any]:
    place, _, attribute = name.rpartition(":")
    if place.endswith(".py"):
        sys.path.insert(0, str(Path(place).resolve().parent))
    names = runpy.run_path(place) if place.endswith(".py") else vars(importlib.import_module(place))
    if attribute not in names:
        sys.exit(f'{place} has no "{attribute}"')
    found = names[attribute]
    agent: Callable[..., Any] = found(**options) if isinstance(found, type) else partial(found, **options)
    try:
        inspect.signature(agent).bind("instruction", "tools")
    except (TypeError, ValueError) as error:
        sys.exit(f"{name} cannot be called with (instruction, tools) and its options: {error}")
    return agent


def main(descriptor: int, name: str, options: str) -> None:
    channel, lock = Connection(descriptor), threading.Lock()
    os.set_inheritable(descriptor, False)

    def ask(kind: str, **fields: Any) -> Any:
        with lock:
            channel.send_bytes(json.dumps({"kind": kind, **fields}, default=str).encode())
            try:
                return json.loads(channel.recv_bytes())
            except EOFError:
                sys.exit()

    sys.path.insert(0, str(Path.cwd()))
    agent = _load(name, json.loads(options))
    opening = ask("ready")
    answer = agent(opening["instruction"], Toolbox(ask, opening))
    if inspect.iscoroutine(answer):
        answer = asyncio.run(answer)
    ask("return", said="" if answer is None else str(answer))


if __name__ == "__main__":
    # An agent that imports `Reply` must get this module's class, without loading the packages above it.
    sys.modules["phoneshell_pipeline.agents.external.python_child"] = sys.modules[__name__]
    try:
        main(int(sys.argv[1]), sys.argv[2], sys.argv[3])
    except* ProviderDown as group:
        print(*group.exceptions, file=sys.stderr, flush=True)
        os._exit(os.EX_TEMPFAIL)  # an ordinary exit would wait for the agent's other threads
