"""A stand-in for a device cloud's gateway, before the real Appium. It wants credentials, and it chooses the phone."""

import base64
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import urllib3

USER, KEY = "ana.tester", "s3cr3t-0f-the-cl0ud"
PATH = "/v1/hub"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, content = self._reply(self.path.removeprefix(PATH), json.loads(body) if body else None)
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_DELETE = do_GET

    def _reply(self, path, body):
        cloud, given = self.server, base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic "))
        if given != f"{USER}:{KEY}".encode():
            return 401, b"Unknown account " + given
        if path == "/status" or (body or {}).get("script", path.rpartition("/")[2]) in cloud.barred:
            return 403, b"Not on this plan"
        if answer := cloud.answers.get((body or {}).get("script")):
            return answer
        if path == "/session":
            cloud.asked.append(dict(wanted := body["capabilities"]["alwaysMatch"]))
            wanted |= cloud.phones.pop(0) if len(cloud.phones) > 1 else cloud.phones[0]
        reply = cloud.upstream.request(self.command, cloud.appium.url + path, json=body, retries=False)
        return reply.status, reply.data

    def log_message(self, *_):
        pass


class StandInCloud(ThreadingHTTPServer):
    def __init__(self, appium):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.appium, self.upstream, self.phones = appium, urllib3.PoolManager(maxsize=4), []
        self.barred = set()
        """The commands that it refuses."""
        self.answers = {}
        """By command: the status and the body with which it answers in Appium's place."""
        self.asked = []
        """The capabilities of each request for a session."""
        url = f"http://127.0.0.1:{self.server_port}{PATH}"
        self.device = {"backend": "appium", "url": url, "user_env": "CLOUD_USER", "key_env": "CLOUD_KEY"}

    def add(self, wda_url, udid):
        """Sessions get the phones in turn, and all later ones get the last."""
        self.phones.append(self.appium.device(wda_url, udid)["capabilities"])


@pytest.fixture
def cloud(appium, monkeypatch):
    monkeypatch.setenv("CLOUD_USER", USER)
    monkeypatch.setenv("CLOUD_KEY", KEY)
    with StandInCloud(appium) as cloud, cloud.upstream:
        threading.Thread(target=cloud.serve_forever, args=(0.05,), daemon=True).start()
        yield cloud
        cloud.shutdown()
