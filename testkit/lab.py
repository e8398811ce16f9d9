"""A project in a scratch folder, with simulated phones whose true state a test can see."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from random import SystemRandom

import psutil
import yaml

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.evidence import Grade
from phoneshell_pipeline.evidence.proofs import Proof
from phoneshell_pipeline.farm.context import device_folder
from phoneshell_pipeline.farm.proofs import ProofFile
from phoneshell_pipeline.probes import load_probes
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.simulator import SimulatorSpec, serve
from phoneshell_pipeline.sweep import run

CHECKOUT = Path(__file__).parents[1]
MARK = "PHONESHELL_TEST_LAB"
QUICK = {"timeouts": {"effect_seconds": 0.5}, "recovery": {"pause_seconds": 0.05, "rejoin_seconds": 0.3}}

ABOUT = {
    "instruction": "Open the About page in Settings.",
    "app": "com.apple.Preferences",
    "checks": [{"element_exists": "Model Number"}],
    "solution": [{"open_app": "Settings"}, {"tap": "General"}, {"tap": "About"}],
}


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def free_port():
    """From below the range that the system hands to outgoing connections, one of which could take it first."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", SystemRandom().randrange(15000, 32000))) as server:
            return server.getsockname()[1]


class Lab:
    def __init__(self, root, stack):
        self.root, self.stack = root, stack
        self.urls = {}
        self.prefix = []
        """What each command line is run under."""
        root.mkdir(parents=True, exist_ok=True)
        for name in ("dagster.yaml", "workspace.yaml"):
            shutil.copy(CHECKOUT / name, root)
        self.configure()

    @property
    def project(self):
        """Loaded anew, so that it sees every edit."""
        return Project.open(self.root)

    @property
    def store(self):
        return self.project.store

    def write(self, path, content):
        """Text as it is, anything else as YAML."""
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(content if isinstance(content, str) else yaml.safe_dump(content), encoding="utf-8")
        return target

    def configure(self, **config):
        self.write("pipeline.yaml", config)

    def task(self, task_id="about", **keys):
        """A task file: by default, reaching Settings > General > About."""
        return self.write(f"environments/{task_id}.yaml", {"id": task_id, "name": task_id, **ABOUT, **keys})

    def phone(self, name="phone-1", device=None, restartable=False, proven=True, **simulator):
        """Start a simulated phone that outlives sweeps, add it to the pool by URL, and return it.

        Proving the probes takes seconds, so the phone comes with their proofs unless `proven` is false.
        """
        running = self.stack.enter_context(serve(SimulatorSpec(**simulator), name=name))
        self.urls[name] = running.url
        if restartable:
            device = {"restart": self._restart_command(name, running.phone), **(device or {})}
        self.write(
            f"device_pool/{name}.yaml",
            {"name": name, "url": running.url, "tags": ["sandbox"], **QUICK, **(device or {})},
        )
        if proven:
            self.assume_proofs(name, running.phone)
        return running.phone

    def assume_proofs(self, name, phone):
        kept = ProofFile(device_folder(self.root, name))
        build = {
            "ios_version": phone.spec.profile.version,
            "locale": {"en": "en_US", "de": "de_DE"}[phone.spec.language],
        }
        for probe in load_probes(self.root).values():
            kept.keep(
                Proof(sweep="", device=name, probe=probe.name, probe_hash=probe.file_hash, made_at=now(), **build)
            )

    def _restart_command(self, name, phone):
        """`cat` on a pipe, which this process answers by restarting the phone's WebDriverAgent."""
        pipe = self.root / f"{name}.restart"
        os.mkfifo(pipe)

        def answer():
            with suppress(OSError):
                while True:
                    with pipe.open("w"):
                        phone.restart_wda()
                    time.sleep(0.05)  # or the same `cat` would be answered again

        threading.Thread(target=answer, daemon=True).start()
        return ["cat", str(pipe)]

    def sweep(self, name="test", **settings):
        """Run or resume a sweep in this process, without Dagster, and return its grades."""
        project = self.project
        chosen = project.config.sweep.model_validate({**dict(project.config.sweep), **settings})
        run.run_in_process(project.sweeping, project.freeze_plan(name, chosen), project.catalog.tasks)
        return project.store.read(Grade, name)

    def command(self, *arguments):
        program = [*self.prefix, sys.executable, "-m", "phoneshell_pipeline"]
        return [*program, "--project", str(self.root), *map(str, arguments)]

    def start(self, *arguments):
        """Start the real command line in a session of its own, with its output in `self.log`."""
        output = self.stack.enter_context(self.log.open("a"))
        env = {**os.environ, MARK: str(self.root)}
        process = subprocess.Popen(
            self.command(*arguments), stdout=output, stderr=output, start_new_session=True, env=env
        )
        self.stack.callback(self.end_processes)
        return process

    @property
    def log(self):
        return self.root / "commands.log"

    def processes(self):
        """The ids of what `start` started and is still running, descendants included."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get(MARK) == str(self.root):
                    found.append(process.pid)
        return found

    def end_processes(self):
        """As a power cut would."""
        while pids := self.processes():
            for pid in pids:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    def cli(self, *arguments, status=0, env=None):
        """Run the real command line, and check its exit status."""
        env = {**os.environ, **(env or {})}
        done = subprocess.run(self.command(*arguments), capture_output=True, text=True, env=env, cwd=self.root)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *arguments, status=0):
        return json.loads(self.cli(*arguments, "--json", status=status).stdout)
