"""Real PostgreSQL, Redis and SeaweedFS (for S3), on loopback, on free ports, in a temporary folder."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psycopg2
from pyarrow import fs

from phoneshell_pipeline.base.processes import child
from testkit.lab import CHECKOUT, free_port, wait_until


def program(name):
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    path = os.pathsep.join([os.environ["PATH"], str(CHECKOUT / ".venv" / "services" / "bin"), *debian])
    found = shutil.which(name, path=path)
    assert found, f"{name} is not installed; docs/cluster.md says where to get it"
    return found


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


class Service:
    """A server that can be stopped, and started again on the same port with the same data."""

    def __init__(self):
        self.port, self.password = free_port(), f"secret{secrets.token_hex(8)}"
        self.folder = Path(tempfile.mkdtemp(prefix="phoneshell-"))
        self._running, self.options = ExitStack(), {}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        log = self._running.enter_context((self.folder / "log").open("a"))
        running = child(list(map(str, self.command())), 0.5, cwd=self.folder, stdout=log, stderr=log, **self.options)
        self.process = self._running.enter_context(running)
        wait_until(lambda: self.process.poll() is not None or self.answers())
        assert self.process.poll() is None, (self.folder / "log").read_text(encoding="utf-8")

    def stop(self):
        self._running.close()

    def answers(self):
        return listens(self.port)

    @contextmanager
    def away(self):
        self.stop()
        try:
            yield
        finally:
            self.start()


class Postgres(Service):
    def __init__(self):
        super().__init__()
        (self.folder / "password").write_text(self.password, encoding="utf-8")
        if os.geteuid() == 0:  # it refuses to run as root
            shutil.chown(self.folder, "nobody")
            self.options = {"user": "nobody"}
        create = [program("initdb"), "data", "--username=farm", "--pwfile=password", "--auth=scram-sha-256", "-N"]
        subprocess.run([*create, "-E", "UTF8"], cwd=self.folder, check=True, capture_output=True, **self.options)

    def command(self):
        return [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", "", "-N", 200]

    def url(self, database="postgres"):
        return f"postgresql://farm:{self.password}@127.0.0.1:{self.port}/{database}"

    def answers(self):
        with suppress(psycopg2.OperationalError):
            psycopg2.connect(self.url()).close()
            return True
        return False

    def stop(self):
        self.process.send_signal(signal.SIGINT)  # SIGTERM would wait for every client to leave
        self.process.wait()
        super().stop()

    def new_database(self):
        name, connection = f"farm_{secrets.token_hex(4)}", psycopg2.connect(self.url())
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
        connection.close()
        return self.url(name)


class Redis(Service):
    def command(self):
        options = ["--bind", "127.0.0.1", "--port", self.port, "--save", "", "--requirepass", self.password]
        return [program("redis-server"), *options]

    def url(self):
        return f"redis://:{self.password}@127.0.0.1:{self.port}/0"


class S3(Service):
    def command(self):
        keys = [{"accessKey": "farm", "secretKey": self.password}]
        identity = {"name": "farm", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}), encoding="utf-8")
        parts = [f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
        return [
            *(program("weed"), "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *("-s3", "-s3.config=s3.json", "-s3.ip.bind=127.0.0.1", f"-s3.port={self.port}", "-s3.port.iceberg=0"),
            *("-master.volumeSizeLimitMB=64", "-volume.max=100", "-volume.minFreeSpace=0", "-master.peers=none"),
            *(f"-{part}.localSocket={self.folder / part}.sock" for part in ("filer", "s3")),
            *(f"-{part}={free_port()}" for part in (*parts, "s3.port.grpc")),
        ]

    @property
    def environment(self):
        keys = {"AWS_ACCESS_KEY_ID": "farm", "AWS_SECRET_ACCESS_KEY": self.password}
        return {**keys, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}

    def new_store(self, port=None):
        fs.S3FileSystem(
            access_key="farm",
            secret_key=self.password,
            region="us-east-1",
            endpoint_override=f"http://127.0.0.1:{self.port}",
            allow_bucket_creation=True,
        ).create_dir("evidence")
        address = f"endpoint_override=127.0.0.1:{port or self.port}&scheme=http&region=us-east-1"
        return f"s3://evidence/{secrets.token_hex(4)}?{address}"
