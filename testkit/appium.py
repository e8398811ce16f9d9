"""The real Appium server, in front of simulated phones. `make appium` installs it, and PHONESHELL_APPIUM finds it."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import yaml

from phoneshell_pipeline.base.processes import child
from testkit.lab import free_port, wait_until
from testkit.usbmuxd import usbmuxd

PREFIX = "/wd/hub"
UDID = "00008140-000A11111111111E"


class RealAppium:
    """Its home is a scratch folder, and its usbmuxd is ours, so it reaches only the phones that a test names."""

    def __init__(self, installed, folder, usbmuxd):
        self._installed, self._folder, self._running = installed, folder, ExitStack()
        self.usbmuxd, self.port = usbmuxd, free_port()
        self.url = f"http://127.0.0.1:{self.port}{PREFIX}"
        # Appium writes a list of its drivers under its home, so each server has a home of its own.
        shutil.copy(installed / "package.json", folder)
        (folder / "node_modules").mkdir()
        for name in json.loads((folder / "package.json").read_text())["dependencies"]:
            (folder / "node_modules" / name).symlink_to(installed / "node_modules" / name)

    def start(self):
        folder = self._folder
        command = ["node", self._installed / "node_modules/appium/index.js", "server", "--address", "127.0.0.1"]
        command += ["--port", str(self.port), "--base-path", PREFIX, "--log-level", "warn"]
        env = {"PATH": os.environ["PATH"], "HOME": folder, "APPIUM_HOME": folder, "TMPDIR": folder}
        env["USBMUXD_SOCKET_ADDRESS"] = f"unix:{folder / 'usbmuxd'}"
        log = self._running.enter_context((folder / "log").open("w"))
        self._process = self._running.enter_context(
            child(command, env=env, cwd=folder, stdout=log, stderr=subprocess.STDOUT)
        )
        wait_until(self._listens)

    def kill(self):
        self._process.kill()
        self._process.wait()
        self._running.close()

    def _listens(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    def device(self, wda_url, udid=UDID, **capabilities):
        """The keys of a device file that reaches this WebDriverAgent through Appium."""
        own = {"webDriverAgentUrl": wda_url, "udid": udid, "platformVersion": "26.4", **capabilities}
        # Appium forwards a port for video to any phone. Left to itself it would try 9100, which may be someone's.
        own["mjpegServerPort"] = free_port()
        self.usbmuxd.udids.append(udid)
        return {"backend": "appium", "url": self.url, "capabilities": {f"appium:{k}": v for k, v in own.items()}}

    def phone(self, lab, name="phone-1", device=None, **simulator):
        """As `lab.phone`, behind this server."""
        phone, path = lab.phone(name, **simulator), lab.root / f"device_pool/{name}.yaml"
        keys = self.device(lab.urls[name], platformVersion=phone.spec.profile.version)
        lab.write(path, yaml.safe_load(path.read_text()) | keys | (device or {}))
        return phone


@contextmanager
def real_appium():
    if not (installed := os.environ.get("PHONESHELL_APPIUM")):
        pytest.skip("PHONESHELL_APPIUM is not set; `make appium` installs it in var/appium")
    # Not under pytest's folder, whose path may be too long for a Unix socket.
    with TemporaryDirectory() as folder, usbmuxd(Path(folder, "usbmuxd")) as stand_in:
        server = RealAppium(Path(installed).resolve(), Path(folder), stand_in)
        try:
            server.start()
            yield server
        finally:
            server.kill()


@pytest.fixture(scope="session")
def appium_server():
    with real_appium() as server:
        yield server


@pytest.fixture
def appium(appium_server):
    """One server for all tests, since it is slow to start."""
    appium_server.usbmuxd.lockdown_answers = True
    return appium_server
