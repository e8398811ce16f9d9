"""A stand-in for the service behind `webhook_env`."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class Webhook:
    """`posts` holds the JSON of each call that it accepted. While `status` is an error, it accepts none."""

    def __init__(self):
        self.url, self.posts, self.status = "", [], 204


@contextmanager
def serving_webhook():
    webhook = Webhook()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if webhook.status < 400:
                webhook.posts.append(body)
            self.send_response(webhook.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        webhook.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield webhook
        finally:
            server.shutdown()
