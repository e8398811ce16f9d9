"""A stand-in model server on loopback. It plays a script, keeps every request, and refuses what a vendor would.

    with serving([call("tap", text="General"), Status(429, retry_after=1), Say("Done.")]) as server:
        lab.configure(agents={"model": server.agent()})

A script is a list of replies, whose last one repeats, or a function from a `Request` to a reply.
"""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from testkit.wire_formats import Refusal, Request, format_at

KEY = "stand-in-key-5f3a9c1e7b"
KEY_ENV = "STAND_IN_API_KEY"
MODELS = {
    "anthropic": "claude-sonnet-5-5",
    "openai": "gpt-6.1-sol",
    "google": "gemini-3.8-flash",
    "openrouter": "anthropic/claude-sonnet-5.5",
    "openai-compatible": "stand-in",
}


@dataclass
class Say:
    """A model's reply. A call is a tool's name and its arguments: a dict, or text to be sent as it is."""

    text: str = ""
    calls: list = field(default_factory=list)
    reasoning: str = ""
    seconds: float = 0
    tokens: tuple | None = (1000, 0, 50)
    """Input, the cached part of it, and output."""
    cut_off: bool = False


@dataclass
class Status:
    """An error in the vendor's own shape."""

    code: int
    message: str = "something went wrong"
    retry_after: object = None


@dataclass
class Raw:
    """This body, with HTTP 200."""

    body: object


def call(tool, /, **arguments):
    return Say(calls=[(tool, arguments)])


def by_turn(*replies):
    """A script that starts again with each conversation, so that it serves many attempts at once."""
    return lambda request: replies[min(request.turn, len(replies)) - 1]


class ModelServer(ThreadingHTTPServer):
    def __init__(self, script, key):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.key = script, key
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        """Those that were well formed."""
        self.refusals = []
        """What was wrong with each of the others."""
        self.thoughts = {}
        self.lock, self.closing = threading.Lock(), threading.Event()

    def agent(self, provider="openai-compatible", **keys):
        """An entry for `agents`. For any provider but the default, set KEY_ENV to KEY in the environment."""
        path = {"anthropic": "", "google": "", "openrouter": "/api/v1"}.get(provider, "/v1")
        entry = {"provider": provider, "model": MODELS[provider], "base_url": self.url + path, "backoff_seconds": 0.01}
        return entry | ({"api_key_env": KEY_ENV} if self.key or provider != "openai-compatible" else {}) | keys

    def respond(self, path, headers, body):
        wire, request = format_at(path), Request(path, headers, body, time.monotonic())
        if self.key and wire.key(headers) != self.key:
            self.refusals.append("wrong key")
            return *wire.bad_key(f"Incorrect API key provided: {wire.key(headers)}"), {}
        try:
            wire.read(request)
            request.verify(self.thoughts)
        except (Refusal, LookupError, TypeError, ValueError) as refusal:
            self.refusals.append(repr(refusal))
            return 400, wire.error(400, repr(refusal)), {}
        with self.lock:
            self.requests.append(request)
            number = len(self.requests)
        reply = self.script(request) if callable(self.script) else self.script[min(number, len(self.script)) - 1]
        if isinstance(reply, Raw):
            return 200, reply.body, {}
        if isinstance(reply, Status):
            extra = {} if reply.retry_after is None else {"Retry-After": str(reply.retry_after)}
            return reply.code, wire.error(reply.code, reply.message), extra
        self.closing.wait(reply.seconds)
        calls = [(f"call_{number}_{place}", *item) for place, item in enumerate(reply.calls)]
        signature = f"sign{number:08d}"
        if calls and reply.reasoning:
            self.thoughts[calls[0][0]] = wire.thought(reply.reasoning, signature)
        return 200, wire.write(request, reply, calls, signature), {}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):  # the client gave up
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, reply, headers = self.server.respond(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        if isinstance(reply, str):
            content, headers = reply.encode(), {"Content-Type": "text/event-stream"}
        else:
            content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        """`requests` is the log."""


@contextmanager
def serving(script, key=None):
    """With a `key`, any other is refused, and echoed in the refusal as some vendors do."""
    with ModelServer(script, key) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
