"""A stand-in for the program pymobiledevice3, alone on PATH. Its forward leads to simulated phones."""

import json
import socket
import sys
from urllib.parse import urlsplit

import pytest

PROGRAM = """
import json, os, socket, sys, threading, time
here = os.path.dirname(sys.argv[0])
with open(here + "/setup.json") as file:
    setup = json.load(file)
with open(here + "/runs", "a") as file:
    file.write(json.dumps([os.getpid(), sys.argv[1:]]) + "\\n")

def pipe(source, sink):
    try:
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        pass

if reply := setup.get("simple" if "--simple" in sys.argv else sys.argv[2]):
    sys.stdout.write(reply["out"])
    sys.stderr.write(reply["err"])
    time.sleep(reply["seconds"])
    sys.exit(reply["status"])
_, _, _, local, _, _, udid = sys.argv
server = socket.create_server(("127.0.0.1", int(local)))
while True:
    near, _ = server.accept()
    if udid not in setup:  # like the real one, it listens whether or not the phone is there
        near.close()
        continue
    far = socket.create_connection(("127.0.0.1", setup[udid]))
    for ends in ((near, far), (far, near)):
        threading.Thread(target=pipe, args=ends, daemon=True).start()
"""


class FakeTool:
    def __init__(self, folder):
        self.folder, self.program, self._setup = folder, folder / "pymobiledevice3", {}
        folder.mkdir()
        self.program.write_text(f"#!{sys.executable} -S\n{PROGRAM}", encoding="utf-8")
        self.program.chmod(0o755)
        (folder / "runs").touch()
        self.forget("list")

    def answer(self, command, out="", err="", status=0, seconds=0):
        """What `list`, `simple` or `forward` prints before it ends."""
        self._set(command, {"out": out, "err": err, "status": status, "seconds": seconds})

    def forget(self, command):
        self._set(command, None)

    def lists(self, *udids, **keys):
        phone = {"DeviceName": "iPhone", "ProductType": "iPhone17,3", "ProductVersion": "26.4", **keys}
        self.answer("list", json.dumps([{"Identifier": udid, "ConnectionType": "USB", **phone} for udid in udids]))

    def plug_in(self, udid, url):
        self._set(udid, urlsplit(url).port)

    @property
    def runs(self):
        """The process id and arguments of each run so far."""
        return [json.loads(line) for line in (self.folder / "runs").read_text(encoding="utf-8").splitlines()]

    def _set(self, key, value):
        self._setup[key] = value
        (self.folder / "next").write_text(json.dumps(self._setup), encoding="utf-8")
        (self.folder / "next").replace(self.folder / "setup.json")


@pytest.fixture(name="tool")
def tool_fixture(tmp_path, monkeypatch):
    fake = FakeTool(tmp_path / "bin")
    monkeypatch.setenv("PATH", str(fake.folder))
    return fake


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
