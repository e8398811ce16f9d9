"""One phone on a loopback port, served by threads of the calling process."""

import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.simulator.phone import SimulatedPhone
from phoneshell_pipeline.simulator.spec import FaultKind, SimulatorSpec
from phoneshell_pipeline.simulator.wda import HangUp, WebDriverAgent

HOST = "127.0.0.1"
MAX_BODY_BYTES = 1_000_000


@dataclass(frozen=True)
class Running:
    url: str
    phone: SimulatedPhone
    """For tests and benchmarks. The pipeline knows only the URL."""


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, port: int, agent: WebDriverAgent) -> None:
        super().__init__((HOST, port), _Handler)
        self.agent = agent
        self.connections: set[socket.socket] = set()
        self.stopping = False

    def accept_until_stopped(self) -> None:
        # `serve_forever` polls, which would make stopping slow or many idle phones costly.
        while not self.stopping:
            self.handle_request()

    def stop(self) -> None:
        self.stopping = True
        self.agent.phone.inject(FaultKind.CRASH)  # frees the requests that a fault is holding
        with suppress(OSError), socket.socket() as knock:
            knock.connect(self.socket.getsockname())
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            with suppress(HangUp, OSError):  # a client that gave up cancels nothing
                super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def _respond(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or len(length) > 9 or int(length) > MAX_BODY_BYTES:
            self.send_error(HTTPStatus.BAD_REQUEST, f"Content-Length must be a number up to {MAX_BODY_BYTES}")
            return
        status, body = self.server.agent.respond(self.command, self.path, self.rfile.read(int(length)))
        head = (
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\n"
            f"Content-Type: application/json;charset=UTF-8\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        self.wfile.write(head.encode() + body)

    do_GET = do_POST = do_DELETE = do_PUT = do_PATCH = _respond

    def log_message(self, format: str, *args: Any) -> None:
        """`SimulatedPhone.calls` is the log."""


@contextmanager
def serve(spec: SimulatorSpec | None = None, name: str = "sim-01", port: int = 0) -> Iterator[Running]:
    """Run a fresh phone for the length of the block. Port 0 takes any free port."""
    phone = SimulatedPhone(spec or SimulatorSpec(), name)
    try:
        server = _Server(port, WebDriverAgent(phone))
    except (OSError, OverflowError) as error:
        raise InputError(f"{name}: cannot listen on {HOST}:{port} ({error}); choose another port") from None
    with server:
        thread = threading.Thread(target=server.accept_until_stopped, name=f"simulator {name}", daemon=True)
        thread.start()
        try:
            yield Running(f"http://{HOST}:{server.server_address[1]}", phone)
        finally:
            server.stop()
            thread.join()
