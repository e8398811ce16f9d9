"""What the simulator, which has no animations, cannot show: screens that move or answer late."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from phoneshell_pipeline.device import Device
from phoneshell_pipeline.errors import RigFault
from testkit.phones import phone_for
from testkit.trees import node, text, tree


@pytest.fixture
def showing():
    """A phone whose reads give these trees in turn, and the last for ever after."""
    trees = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            value = {"sessionId": "s"} if self.path == "/session" else False
            if self.path.startswith("/source"):
                value = json.loads(trees.pop(0) if len(trees) > 1 else trees[0])
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"value": value}).encode())

        do_POST = do_GET

    def phone(*sources, seconds=300):
        trees.extend(sources)
        return phone_for(
            Device(name="p", url=f"http://127.0.0.1:{server.server_port}", timeouts={"effect_seconds": seconds})
        )

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield phone
        server.shutdown()


def test_a_screen_is_read_until_it_stops_moving(showing):
    phone = showing(*(tree(text("Sheet", y)) for y in (700, 400, 120, 100)))
    assert phone.screen().find("Sheet")[0].rect.y == 100


def test_a_countdown_does_not_keep_a_screen_from_settling(showing):
    phone = showing(*(tree(text(f"04:{second}")) for second in range(59, 40, -1)))
    assert phone.screen().find("04:58")


def test_an_effect_that_shows_late_is_still_seen(showing):
    assert showing(*[tree(text("Before"))] * 6, tree(text("After"))).tap((30, 110)).changed


def test_the_padlock_is_believed_over_the_lock_flag(showing):
    with pytest.raises(RigFault, match="started on a locked phone"):
        showing(tree(node("Other", "proud-lock")), seconds=0.01).screen()


def test_a_moving_screen_settles_on_cheap_reads_and_pays_for_visibility_at_the_end():
    places, asked = iter([700, 600, 400, 120, 100]), []

    def source(_, visibility):
        asked.append(visibility)
        return tree(text("Sheet", next(places, 100)))

    phone = phone_for(Device(name="p", url="http://127.0.0.1"), source=source, locked=lambda _: False)
    assert phone.screen(visibility=True).find("Sheet")[0].rect.y == 100
    assert (asked, phone.events) == ([False, True, False, False, False, False, True], [])


def test_a_screen_that_never_settles_is_noted(showing):
    phone = showing(*(tree(text("Spinner", y)) for y in range(100, 200)), seconds=0.01)
    phone.screen()
    assert phone.events == ["a screen was still moving when it was read"]
