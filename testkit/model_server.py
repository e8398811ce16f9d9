"""A stand-in model server on loopback. It plays a script, keeps every request, and refuses what a vendor would.

    with serving([call("tap", text="General"), Status(429, retry_after=1), Say("Done.")]) as server:
        lab.configure(agents={"model": server.agent()})

A script is a list of replies, whose last one repeats, or a function from a `Request` to a reply.
"""

import json
import os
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
    "azure": "gpt-6.1-sol",
    "bedrock": "us.anthropic.claude-sonnet-5-5",
    "vertex": "gemini-3.8-flash",
}
_PATHS = {"openai": "/v1", "openai-compatible": "/v1", "openrouter": "/api/v1"}
_PLACES = {"bedrock": {"region": "us-east-1"}, "vertex": {"region": "global", "project": "stand-in"}}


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
    refused: bool = False
    finish: str = ""
    """The vendor's own word for how it ended, in place of the usual one."""
    commentary: bool = False
    """For OpenAI: the text is marked as not final."""
    cache_writes: int = 0
    """For Anthropic: further input tokens, which were written to the cache."""
    pause_seconds: float = 0
    """If the reply is streamed: the pause after each event."""

    def ending(self, cut_off, refused, usual):
        return self.finish or (cut_off if self.cut_off else refused if self.refused else usual)


@dataclass
class Status:
    """An error in the vendor's own shape."""

    code: int
    message: str = "something went wrong"
    retry_after: object = None


@dataclass
class Raw:
    """This body, as it is."""

    body: object
    code: int = 200


@dataclass
class _Stream:
    events: list
    pause_seconds: float


def call(tool, /, **arguments):
    return Say(calls=[(tool, arguments)])


def by_turn(*replies):
    """A script that starts again with each conversation, so that it serves many attempts at once."""
    return lambda request: replies[min(request.turn, len(replies)) - 1]


def credentials(folder):
    """Variables that give each provider KEY, and keep the clouds' clients from looking anywhere else for one."""
    login = {"type": "authorized_user", "token": KEY, "expiry": "2999-01-01T00:00:00Z"}  # so it is never refreshed
    login |= dict.fromkeys(("refresh_token", "client_id", "client_secret"), "unused")
    (folder / "google.json").write_text(json.dumps(login), encoding="utf-8")
    return {
        KEY_ENV: KEY,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": "stand-in-signing-secret",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
        "GOOGLE_APPLICATION_CREDENTIALS": str(folder / "google.json"),
        "GOOGLE_CLOUD_PROJECT": "stand-in",
        "NO_GCE_CHECK": "true",
    }


class ModelServer(ThreadingHTTPServer):
    def __init__(self, script, key):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.key = script, key
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        """Those that were well formed."""
        self.refusals = []
        """What was wrong with each of the others."""
        self.thoughts, self.signed = {}, {}
        self.lock, self.closing = threading.Lock(), threading.Event()

    def agent(self, provider="openai-compatible", **keys):
        """An entry for `agents`. For any provider but the default, first set `credentials` in the environment."""
        path, keys = _PATHS.get(provider, ""), _PLACES.get(provider, {}) | keys
        entry = {"provider": provider, "model": MODELS[provider], "base_url": self.url + path, "backoff_seconds": 0.01}
        keyless = provider in _PLACES or (provider == "openai-compatible" and not self.key)
        return entry | ({} if keyless else {"api_key_env": KEY_ENV}) | keys

    def respond(self, path, headers, body):
        wire, request = format_at(path), Request(path, headers, body, time.monotonic())
        if self.key and wire.key(headers) != self.key:
            self.refusals.append("wrong key")
            return *wire.bad_key(f"Incorrect API key provided: {wire.key(headers)}"), {}
        try:
            wire.read(request)
            request.verify(self.thoughts, self.signed)
        except (Refusal, LookupError, TypeError, ValueError) as refusal:
            self.refusals.append(repr(refusal))
            return 400, wire.error(400, repr(refusal)), {}
        with self.lock:
            self.requests.append(request)
            number = len(self.requests)
        reply = self.script(request) if callable(self.script) else self.script[min(number, len(self.script)) - 1]
        if isinstance(reply, Raw):
            return reply.code, reply.body, {}
        if isinstance(reply, Status):
            extra = {} if reply.retry_after is None else {"Retry-After": str(reply.retry_after)}
            return reply.code, wire.error(reply.code, reply.message), extra
        self.closing.wait(reply.seconds)
        calls = [(f"call_{number}_{place}", *item) for place, item in enumerate(reply.calls)]
        signature = f"sign{number:08d}"
        if calls and reply.reasoning:
            self.thoughts[calls[0][0]] = wire.thought(reply.reasoning, signature)
            self.signed[calls[0][0]] = request.before(len(request.messages))
        if isinstance(written := wire.write(request, reply, calls, signature), list):
            return 200, _Stream(written, reply.pause_seconds), {"Content-Type": wire.STREAM_TYPE}
        return 200, written, {}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):  # the client gave up
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, reply, headers = self.server.respond(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        if not isinstance(reply, _Stream):
            reply = _Stream([reply if isinstance(reply, bytes) else json.dumps(reply).encode()], 0)
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Transfer-Encoding": "chunked", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        for event in reply.events:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(event), event))
            self.server.closing.wait(reply.pause_seconds)
        self.wfile.write(b"0\r\n\r\n")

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
