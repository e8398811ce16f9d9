"""The tools as an MCP server, for one attempt. It needs the `mcp` extra, so import it late."""

import asyncio
import base64
import secrets
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any

import uvicorn
from mcp import types
from mcp.server.lowlevel import Server
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

from phoneshell_pipeline.agents.tools import schemas


@dataclass
class PendingCall:
    """A tool call that waits for the phone's own thread to carry it out."""

    name: str
    arguments: dict[str, Any]
    overlaps: bool
    """It was sent before the call ahead of it was answered, so one model reply wrote both."""
    result: Future[types.CallToolResult] = field(default_factory=Future)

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
        self._last: PendingCall | None = None
        server: Server[Any] = Server("phone", instructions=prompt, on_list_tools=self._list, on_call_tool=self._call)
        self._app = server.streamable_http_app(json_response=True, stateless_http=True)

    def next_call(self, seconds: float) -> PendingCall | None:
        with suppress(Empty):
            return self._calls.get(timeout=seconds)
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            given = dict(scope["headers"]).get(b"authorization", b"")
            if not secrets.compare_digest(given, f"Bearer {self.token}".encode()):
                return await PlainTextResponse("Send this attempt's bearer token.", 401)(scope, receive, send)
            if scope["method"] != "POST":  # we have nothing to stream, and an open stream would delay the shutdown
                return await PlainTextResponse("", 405, {"Allow": "POST"})(scope, receive, send)
            self.reached.set()
        return await self._app(scope, receive, send)

    async def _list(self, _context: object, _request: object) -> types.ListToolsResult:
        tools = [types.Tool(name=s.name, description=s.description, input_schema=s.parameters) for s in schemas()]
        return types.ListToolsResult(tools=tools)

    async def _call(self, _context: object, request: types.CallToolRequestParams) -> types.CallToolResult:
        overlaps = self._last is not None and not self._last.result.done()
        asked = self._last = PendingCall(request.name, request.arguments or {}, overlaps)
        asked.result.set_running_or_notify_cancel()  # a client that hangs up takes nothing back
        self._calls.put(asked)
        return await asyncio.wrap_future(asked.result)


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
