"""One attempt's loopback port. Its threads only queue requests: the phone's own thread carries them out, in order."""

import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from queue import Empty, SimpleQueue
from typing import Any

from phoneshell_pipeline.agents.external.wda_proxy.messages import WdaFailure, WdaRequest
from phoneshell_pipeline.agents.tool_runner import AgentFault
from phoneshell_pipeline.errors import FaultReason

HOST = "127.0.0.1"
OVER = WdaFailure("unknown error", "the attempt is over")
_OWN_NAMES = (HOST, "localhost")
_MOST_BODY_BYTES = 1_000_000


class ProxyServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, port: int, redact: Callable[[str], str]) -> None:
        self.redact, self.reached = redact, threading.Event()
        self.connections: set[socket.socket] = set()
        self._requests: SimpleQueue[WdaRequest] = SimpleQueue()
        self._closed, self._closing = False, threading.Lock()
        super().__init__((HOST, port), _ProxyHandler)
        self.port: int = self.server_address[1]
        self.url = f"http://{HOST}:{self.port}"

    def submit(self, request: WdaRequest) -> tuple[int, bytes]:
        """Wait for the reply."""
        with self._closing:
            if self._closed:
                request.answer(OVER)
            else:
                self._requests.put(request)
                self.reached.set()
        return request.reply.result()

    def next_request(self, seconds: float) -> WdaRequest | None:
        with suppress(Empty):
            return self._requests.get(timeout=seconds)
        return None

    def close(self) -> None:
        self.shutdown()
        with self._closing:
            self._closed = True
        while request := self.next_request(0):
            request.answer(OVER)
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _ProxyHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ProxyServer

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            with suppress(OSError):  # an action stands even if its client hangs up
                super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def _respond(self) -> None:
        # The protocol has no place for a token, and any web page can send a request to a loopback port.
        if "Origin" in self.headers or self.headers.get("Host", HOST).partition(":")[0] not in _OWN_NAMES:
            return self.send_error(HTTPStatus.FORBIDDEN, "This port is for the agent's program, not for a web page")
        length = self.headers.get("Content-Length", "0")
        fits = length.isdecimal() and len(length) < 10 and int(length) <= _MOST_BODY_BYTES
        if not fits or "Transfer-Encoding" in self.headers:
            return self.send_error(HTTPStatus.BAD_REQUEST, f"Send a Content-Length of up to {_MOST_BODY_BYTES}")
        body = self.rfile.read(int(length)).decode(errors="replace")
        status, reply = self.server.submit(WdaRequest.parse(self.command, self.path, body, self.server.redact))
        head = (
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\n"
            f"Content-Type: application/json;charset=UTF-8\r\nContent-Length: {len(reply)}\r\n\r\n"
        )
        self.wfile.write(head.encode() + reply)
        return None

    do_GET = do_POST = do_DELETE = do_PUT = do_PATCH = _respond

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, since every action is stored as a step."""


@contextmanager
def serving(port: int, redact: Callable[[str], str]) -> Iterator[ProxyServer]:
    """Port 0 takes any free port."""
    try:
        server = ProxyServer(port, redact)
    except OSError as error:
        detail = f"cannot listen on {HOST}:{port} ({error.strerror}); free that port, or change the agent's `port`"
        raise AgentFault(FaultReason.AGENT_DID_NOT_START, detail) from None
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), name="wda proxy", daemon=True).start()
        try:
            yield server
        finally:
            server.close()
