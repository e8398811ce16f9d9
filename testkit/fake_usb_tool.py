"""Stand-ins for the programs pymobiledevice3 and xcrun, alone on PATH with `sh`. They lead to simulated phones."""

import json
import shutil
import socket
import sys
from urllib.parse import urlsplit

import pytest

PIPE = """
def pipe(source, sink):
    try:
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        pass
"""
PROGRAM = (
    PIPE
    + """
import json, os, socket, sys, threading, time
here = os.path.dirname(sys.argv[0])
with open(here + "/setup.json") as file:
    setup = json.load(file)
with open(here + "/runs", "a") as file:
    file.write(json.dumps([os.getpid(), sys.argv[1:]]) + "\\n")

def runs_wda(udid):
    try:
        with open(here + "/" + udid) as file:
            os.kill(int(file.read()), 0)
    except (OSError, ValueError):
        return False
    return True

if reply := setup.get("simple" if "--simple" in sys.argv else "apps" if "apps" in sys.argv else sys.argv[2]):
    sys.stdout.write(reply["out"])
    sys.stderr.write(reply["err"])
    time.sleep(reply["seconds"])
    sys.exit(reply["status"])
if "xcuitest" in sys.argv:
    with open(here + "/" + sys.argv[-1], "w") as file:
        file.write(str(os.getpid()))
    time.sleep(600)
elif "launch" in sys.argv:
    local, udid = os.environ["SIMCTL_CHILD_USE_PORT"], sys.argv[-2]
elif "forward" in sys.argv:
    _, _, _, local, _, _, udid = sys.argv
else:
    sys.exit()
server = socket.create_server(("127.0.0.1", int(local)))
while True:
    near, _ = server.accept()
    # Like the real one, it listens whether or not the phone is there.
    if udid not in setup or (setup.get("wda waits") and not runs_wda(udid)):
        near.close()
        continue
    far = socket.create_connection(("127.0.0.1", setup[udid]))
    for ends in ((near, far), (far, near)):
        threading.Thread(target=pipe, args=ends, daemon=True).start()
"""
)


class FakeTool:
    def __init__(self, folder):
        self.folder, self.program, self._setup = folder, folder / "pymobiledevice3", {}
        folder.mkdir()
        self.program.write_text(f"#!{sys.executable} -S\n{PROGRAM}", encoding="utf-8")
        self.program.chmod(0o755)
        (folder / "runs").touch()
        (folder / "sh").symlink_to(shutil.which("sh"))
        self.forget("list")

    def answer(self, command, out="", err="", status=0, seconds=0):
        """What `list`, `simple`, `apps` or `forward` prints before it ends."""
        self._set(command, {"out": out, "err": err, "status": status, "seconds": seconds})

    def forget(self, command):
        self._set(command, None)

    def lists(self, *udids, **keys):
        phone = {"DeviceName": "iPhone", "ProductType": "iPhone17,3", "ProductVersion": "26.4", **keys}
        self.answer("list", json.dumps([{"Identifier": udid, "ConnectionType": "USB", **phone} for udid in udids]))

    def has_wda(self, *bundle_ids):
        """The phones' apps. From here on, a forward leads to a phone only while `xcuitest` runs for it."""
        apps = {app: {"CFBundleExecutable": "WebDriverAgentRunner-Runner"} for app in bundle_ids}
        self.answer("apps", json.dumps({"org.example.Tests.xctrunner": {"CFBundleExecutable": "Tests-Runner"}} | apps))
        self._set("wda waits", True)

    def install_xcrun(self):
        """It answers `simctl list` with what `answer("list", ...)` was given."""
        self.program.rename(self.folder / "xcrun")

    def boots(self, *udids):
        def device(udid, state="Booted"):
            return {"udid": udid, "name": "iPhone 17", "state": state, "isAvailable": True}

        runtimes = {"iOS-26-3": [*map(device, udids), device("0FF", "Shutdown")], "watchOS-26-0": [device("3A7C")]}
        listed = {f"com.apple.CoreSimulator.SimRuntime.{name}": devices for name, devices in runtimes.items()}
        self.answer("list", json.dumps({"devices": listed}))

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
