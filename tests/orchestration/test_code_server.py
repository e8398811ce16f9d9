"""Dagster's real code server, serving our definitions."""

import sqlite3
import sys
from contextlib import closing

import dagster as dg
import psutil
import pytest
from dagster._core.remote_origin import GrpcServerCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin
from dagster._grpc.client import DagsterGrpcClient
from dagster._grpc.types import ExecuteExternalJobArgs

from phoneshell_pipeline.base.processes import child
from testkit.lab import free_port, wait_until

REFUSE_UPDATES = "CREATE TRIGGER no_room BEFORE UPDATE ON runs BEGIN SELECT RAISE(ABORT, 'disk is full'); END"


@pytest.mark.slow
def test_it_stops_although_it_could_not_record_the_end_of_a_run(lab, instance):
    run = instance.add_run(dg.DagsterRun("refresh"))
    with closing(sqlite3.connect(next(lab.root.glob("var/dagster/**/runs.db")))) as database:
        database.execute(REFUSE_UPDATES)
    port = free_port()
    words = f"-m dagster api grpc -m phoneshell_pipeline.definitions -d . -h 127.0.0.1 -p {port} --instance-ref"
    with child([sys.executable, *words.split(), dg.serialize_value(instance.get_ref())], cwd=lab.root) as server:
        wait_until(lambda: any(each.laddr.port == port for each in psutil.Process(server.pid).net_connections()), 240)
        repository = RemoteRepositoryOrigin(GrpcServerCodeLocationOrigin("127.0.0.1", port), "__repository__")
        client = DagsterGrpcClient(port, host="127.0.0.1")
        job = RemoteJobOrigin(repository, "refresh")
        client.start_run(ExecuteExternalJobArgs(job_origin=job, run_id=run.run_id, instance_ref=instance.get_ref()))
        client.shutdown_server()
        assert server.wait(60) == 0
    assert not instance.get_run_by_id(run.run_id).is_finished
