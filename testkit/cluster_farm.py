"""A controller and two hosts, each with a project folder of its own, as on three machines."""

import os
import shutil
import signal
import socket
import threading
from collections import Counter
from contextlib import contextmanager, suppress

import yaml

from phoneshell_pipeline.cluster.workers import live_workers
from phoneshell_pipeline.evidence import Grade, StopReason
from phoneshell_pipeline.evidence.journal import Journal
from testkit.lab import Lab, free_port, wait_until

HOSTS = ("mac-1", "mac-2")
EXPIRY_SECONDS = 5


class Cable:
    """Forwards a loopback port to another, except while it is pulled."""

    def __init__(self, stack, target):
        self.port, self._target, self._pulled, self._ends = free_port(), target, False, []
        self._server = stack.enter_context(socket.create_server(("127.0.0.1", self.port)))
        self.before_sending = lambda data: None
        """Called with each piece that a client sends, before it goes on to the server."""
        threading.Thread(target=self._accept, daemon=True).start()

    @contextmanager
    def pulled(self):
        self._pulled = True
        while self._ends:
            with suppress(OSError):
                self._ends.pop().shutdown(socket.SHUT_RDWR)
        try:
            yield
        finally:
            self._pulled = False

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._server.accept()
                if self._pulled:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self._target))
                self._ends += near, far
                for source, sink in ((near, far), (far, near)):
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._carry, args=(source, sink, source is near), daemon=True).start()

    def _carry(self, source, sink, from_client):
        with source, suppress(OSError):
            while data := source.recv(1 << 16):
                if from_client:
                    self.before_sending(data)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


class Farm:
    def __init__(self, folder, stack, s3):
        self.controller = lab = Lab(folder / "controller", stack)
        self.hosts = {host: Lab(folder / host, stack) for host in HOSTS}
        self.bucket_cable = Cable(stack, s3.port)
        self.workers = {}
        self.config = {
            "store": s3.new_store(self.bucket_cable.port),
            "cluster": {"expiry_seconds": EXPIRY_SECONDS, "wait_seconds": 2},
        }
        lab.configure(**self.config)
        instance = yaml.safe_load((lab.root / "dagster.yaml").read_text(encoding="utf-8"))
        storage = {"postgres": {"postgres_url": {"env": "PHONESHELL_DATABASE_URL"}}}
        lab.write("dagster.yaml", instance | {"storage": storage})
        lab.task()
        # The phones live in the test's process, so they outlive a worker, as real ones do.
        self.phones = {
            f"{host}-{letter}": lab.phone(f"{host}-{letter}", {"host": host}) for host in HOSTS for letter in "abc"
        }

    def deploy(self):
        for lab in self.hosts.values():
            ignored = shutil.ignore_patterns("var", "*.log")
            shutil.copytree(self.controller.root, lab.root, dirs_exist_ok=True, ignore=ignored)

    def start(self, *hosts):
        before = {worker.token for worker in self.live_workers().values()}
        for host in hosts:
            self.workers[host] = self.hosts[host].start("worker", "--host", host)

        def serving(host):
            assert self.workers[host].poll() is None, self.logs
            return (worker := self.live_workers().get(host)) and worker.token not in before

        wait_until(lambda: all(map(serving, hosts)))

    def live_workers(self):
        return live_workers(self.controller.project.claims)

    def sweep(self, trials):
        return self.controller.start("sweep", "night", "--trials", trials)

    def ends(self, process, status=0):
        assert process.wait(150) == status, self.logs

    def freeze_in_mid_attempt(self, host):
        """Stop a worker at a moment when it holds an entry and has set Auto-Lock to Never."""
        claims, pid = self.controller.project.claims, self.workers[host].pid
        held = (
            "SELECT key FROM phoneshell_claims WHERE key LIKE 'entry/%%' AND token IS NOT NULL AND holder LIKE %(who)s"
        )
        wait_until(lambda: len(self.held_awake(host)) == 3)
        while True:
            wait_until(lambda: claims.database.ask(held, who=f"%(pid {pid} on%"))
            os.kill(pid, signal.SIGSTOP)
            keys = claims.database.ask(held, who=f"%(pid {pid} on%")
            if entries := {int(key.rpartition("/")[2]) for (key,) in keys} - {a.entry for a in self.attempts()}:
                return entries
            os.kill(pid, signal.SIGCONT)

    def held_awake(self, host=""):
        return [n for n, p in self.phones.items() if n.startswith(host) and p.data.settings.auto_lock_seconds < 0]

    def attempts(self):
        return Journal(self.controller.store, "night").attempts()

    def assert_each_finished_once(self, entries):
        finished = Counter(a.entry for a in self.attempts() if a.stop_reason is not StopReason.FAULT)
        assert finished == dict.fromkeys(range(entries), 1), self.logs
        assert [grade.outcome for grade in self.controller.store.read(Grade, "night")] == ["pass"] * entries

    @property
    def logs(self):
        labs = (self.controller, *self.hosts.values())
        return "\n".join(
            f"== {lab.root.name}\n{lab.log.read_text(encoding='utf-8')}" for lab in labs if lab.log.exists()
        )
