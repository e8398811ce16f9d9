"""A stand-in for the program that runs WebDriverAgent. A simulated phone can be reached only while it works."""

import json
import os
import sys
from contextlib import suppress
from urllib.parse import urlsplit

import psutil

from testkit.fake_usb_tool import PIPE
from testkit.lab import QUICK, free_port

PROGRAM = (
    PIPE
    + """
import json, os, signal, socket, sys, threading, time
record, near_port, far_port, *manners = sys.argv[1:]
with open(record) as file:
    manner = [*manners[len(file.readlines()):], "well"][0]
if not (helper := os.fork()):  # it leaves the process group, outlives its parent and ignores SIGTERM
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(600)
    os._exit(0)
with open(record, "a") as file:
    file.write(json.dumps([os.getpid(), helper]) + "\\n")
print("starting", manner, flush=True)
if manner == "crashes":
    sys.exit("the phone is not paired")
if manner == "returns":
    sys.exit()
time.sleep({"slowly": 1, "never": 600}.get(manner, 0))

server = socket.create_server(("127.0.0.1", int(near_port)))
while True:
    near, _ = server.accept()
    far = socket.create_connection(("127.0.0.1", int(far_port)))
    for ends in ((near, far), (far, near)):
        ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=pipe, args=ends, daemon=True).start()
"""
)


class StandInRunner:
    """Adds a phone with a `runner` to a lab. Each manner is one start's: `slowly`, `never`, `crashes` or `returns`."""

    def __init__(self, lab, *manners, name="phone-1", recovery=None, **keys):
        self.phone, self._record = lab.phone(name), lab.write(f"{name}.starts", "")
        self.url = f"http://127.0.0.1:{(port := free_port())}"
        arguments = [self._record, port, urlsplit(lab.urls[name]).port, *manners]
        self.command = [sys.executable, "-S", str(lab.write("runner.py", PROGRAM)), *map(str, arguments)]
        device = {"name": name, "url": self.url, "tags": ["sandbox"], "runner": self.command, **QUICK, **keys}
        lab.write(f"device_pool/{name}.yaml", device | {"recovery": QUICK["recovery"] | (recovery or {})})

    @property
    def starts(self):
        """For each start so far, the ids of the program and of its helper."""
        return [json.loads(line) for line in self._record.read_text(encoding="utf-8").splitlines()]

    def send(self, signal):
        os.kill(self.starts[-1][0], signal)

    def alive(self):
        found = []
        for pid in (pid for start in self.starts for pid in start):
            with suppress(psutil.Error):
                found += [pid] * (psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
        return found
