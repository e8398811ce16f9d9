"""What `devices doctor` checks in a cluster, beside this host's phones: database, broker, store and workers."""

import uuid
from collections.abc import Callable

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.sweep.doctor import Finding, Status
from phoneshell_pipeline.sweep.hosts import cluster_of, code, hosts

_TIMEOUT_SECONDS = 5


def examine_cluster(project: Project) -> list[Finding]:
    settings = cluster_of(project)
    claims = settings.claims()
    import redis  # these need the `cluster` extra, whose absence `claims` has just refused

    from phoneshell_pipeline.cluster.roster import roster, unfit

    def database() -> str:
        return f"PostgreSQL {claims.database.ask('SHOW server_version')[0][0]}"

    def dagster() -> str:
        settings.prepare_dagster(project.root)
        return "dagster.yaml keeps its runs in the database"

    def broker() -> str:
        timeouts = {"socket_timeout": _TIMEOUT_SECONDS, "socket_connect_timeout": _TIMEOUT_SECONDS}
        with redis.Redis.from_url(settings.broker_url, **timeouts) as client:
            return f"Redis {client.info('server')['redis_version']}"

    def store() -> str:
        files, path = project.store.files, f"control/doctor-{uuid.uuid4().hex}"
        files.write(path, b"doctor")
        content = files.read(path)
        files.delete(path)
        if content != b"doctor":
            raise OSError("a file that was just written did not read back")
        return f"{files.location} can be written, read and deleted from"

    def finding(check: Callable[[], str], next_step: str) -> Finding:
        try:
            return Finding("cluster", check.__name__, Status.OK, check())
        except (OSError, ValueError, redis.RedisError, InputError) as error:
            said = "" if isinstance(error, InputError) else next_step
            return Finding("cluster", check.__name__, Status.PROBLEM, settings.scrubbed(error), said)

    findings = [
        finding(database, f"start PostgreSQL, or correct {settings.database_env}"),
        finding(dagster, ""),
        finding(broker, f"start Redis, or correct {settings.broker_env}"),
        finding(store, "mount the folder; or make the bucket, and correct `store` and the AWS_ variables"),
    ]
    if findings[0].status is not Status.OK:
        return [*findings, Finding("cluster", "workers", Status.SKIPPED, "only the database knows them")]
    workers, ours = roster(claims), code(project)
    for host, phones in hosts(project).items():
        why = unfit(host, workers.get(host), ours)
        found = why or f"{workers[host].holder} serves {', '.join(phones)}"
        findings.append(Finding("cluster", f"worker {host}", Status.PROBLEM if why else Status.OK, found))
    return findings
