"""The tools as an MCP server, for one attempt. It needs the `mcp` extra, so import it late."""

import asyncio
import base64
import json
import secrets
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import Any

import uvicorn
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse
from starlette.types import Message, Receive, Scope, Send

from phoneshell_pipeline.agents.tools import TOOLS, Done, schemas
from phoneshell_pipeline.errors import unknown_name_message

_CALL = "phoneshell.call"
"""The key in a request's ASGI scope under which its tool call is kept."""


@dataclass
class PendingCall:
    """A tool call that waits for the phone's own thread to carry it out."""

    name: str
    arguments: dict[str, Any]
    overlaps: bool
    """The call was sent before the previous one was answered, so both came from one reply of the model."""
    request_id: object
    result: Future[types.CallToolResult] = field(default_factory=Future)
    given_up: bool = False
    """The client has hung up, or cancelled it. If it has not begun, it is not carried out."""

    def answer(self, ok: bool, text: str, images: tuple[bytes, ...] = ()) -> None:
        content: list[types.ContentBlock] = [types.TextContent(text=text)]
        content += [types.ImageContent(data=base64.b64encode(i).decode(), mime_type="image/jpeg") for i in images]
        if not self.result.done():
            self.result.set_result(types.CallToolResult(content=content, is_error=not ok))


class ToolServer:
    def __init__(self, port: int, prompt: str) -> None:
        self.url, self.token = f"http://127.0.0.1:{port}/mcp", secrets.token_urlsafe(32)
        self.reached = threading.Event()
        self._calls: SimpleQueue[PendingCall] = SimpleQueue()
        self._unanswered: list[PendingCall] = []
        server: Server[Any] = Server(
            "phone",
            version=version("phoneshell-pipeline"),
            instructions=prompt,
            on_list_tools=self._list,
            on_call_tool=self._call,
        )
        self._app = server.streamable_http_app(json_response=True, stateless_http=True)

    def next_call(self, seconds: float) -> PendingCall | None:
        with suppress(Empty):
            while (asked := self._calls.get(timeout=seconds)).given_up:
                asked.answer(False, "The call was cancelled.")
            return asked
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        given = dict(scope["headers"]).get(b"authorization", b"")
        if not secrets.compare_digest(given, f"Bearer {self.token}".encode()):
            refusal = PlainTextResponse("Send this attempt's bearer token.", 401, {"WWW-Authenticate": "Bearer"})
            return await refusal(scope, receive, send)
        if scope["method"] != "POST":  # we have nothing to stream, and an open stream would delay the shutdown
            return await PlainTextResponse("", 405, {"Allow": "POST"})(scope, receive, send)
        self.reached.set()
        with suppress(ClientDisconnect):
            await self._post(scope, await Request(scope, receive).body(), receive, send)
        return None

    async def _post(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        """Without sessions, the SDK tells a handler neither of a cancellation nor that its client has hung up."""
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            if (message := json.loads(body))["method"] == "notifications/cancelled":
                for asked in self._unanswered:
                    asked.given_up |= asked.request_id == message["params"]["requestId"]
        made: list[PendingCall] = []
        unread = [{"type": "http.request", "body": body}]

        async def await_hang_up() -> Message:
            disconnect = await receive()
            for asked in made:
                asked.given_up = True
            return disconnect

        async def replay() -> Message:
            return unread.pop() if unread else await asyncio.shield(hang_up)

        hang_up = asyncio.create_task(await_hang_up())
        try:
            await self._app({**scope, _CALL: made}, replay, send)
        finally:
            hang_up.cancel()

    async def _list(self, _context: object, _request: object) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=schema.name,
                description=schema.description,
                input_schema=schema.parameters,
                annotations=types.ToolAnnotations(
                    read_only_hint=not TOOLS[schema.name].acts and schema.name != Done.name_
                ),
            )
            for schema in schemas()
        ]
        return types.ListToolsResult(tools=tools)

    async def _call(
        self, context: ServerRequestContext[Any, Any], request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        self._unanswered = [asked for asked in self._unanswered if not (asked.result.done() or asked.given_up)]
        asked = PendingCall(request.name, request.arguments or {}, bool(self._unanswered), context.request_id)
        asked.result.set_running_or_notify_cancel()  # a call that has begun cannot be taken back
        self._unanswered.append(asked)
        if context.request:
            context.request.scope[_CALL].append(asked)
        self._calls.put(asked)
        result = await asyncio.wrap_future(asked.result)
        if request.name not in TOOLS:  # raised only now, so that it costs a turn, as it would for a model
            raise MCPError(types.INVALID_PARAMS, unknown_name_message("tool", request.name, TOOLS))
        return result


@contextmanager
def serving(prompt: str) -> Iterator[ToolServer]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        tools = ToolServer(listener.getsockname()[1], prompt)
        config = uvicorn.Config(
            tools, log_config=None, access_log=False, lifespan="on", ws="none", timeout_graceful_shutdown=1
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), name="mcp", daemon=True)
        thread.start()
        try:
            yield tools
        finally:
            server.should_exit = True
            while asked := tools.next_call(0):
                asked.answer(False, "The attempt is over.")
            thread.join()
