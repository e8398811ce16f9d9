"""What `devices doctor` checks in a cluster, beside this host's phones: database, broker, store and workers."""

import uuid
from collections.abc import Callable

from phoneshell_pipeline.cluster.connection import cluster_claims
from phoneshell_pipeline.cluster.hosts import hosts
from phoneshell_pipeline.cluster.settings import ClusterSettings
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Store
from phoneshell_pipeline.farm.context import Farm
from phoneshell_pipeline.farm.diagnosis import Diagnosis, Severity

_TIMEOUT_SECONDS = 5


def examine_cluster(
    settings: ClusterSettings, farm: Farm, open_store: Callable[[], Store], ours: dict[str, str]
) -> list[Diagnosis]:
    claims = cluster_claims(settings)
    import redis  # these need the `cluster` extra, whose absence `claims` has just refused

    from phoneshell_pipeline.cluster.workers import live_workers, unfit

    def database() -> str:
        return f"PostgreSQL {claims.database.ask('SHOW server_version')[0][0]}"

    def dagster() -> str:
        settings.prepare_dagster(farm.root)
        return "dagster.yaml keeps its runs in the database"

    def broker() -> str:
        timeouts = {"socket_timeout": _TIMEOUT_SECONDS, "socket_connect_timeout": _TIMEOUT_SECONDS}
        with redis.Redis.from_url(settings.broker_url, **timeouts) as client:
            return f"Redis {client.info('server')['redis_version']}"

    def store() -> str:
        files, path = open_store().files, f"control/doctor-{uuid.uuid4().hex}"
        files.write(path, b"doctor")
        content = files.read(path)
        files.delete(path)
        if content != b"doctor":
            raise OSError("a file that was just written did not read back")
        return f"{files.location} can be written, read and deleted from"

    def finding(check: Callable[[], str], next_step: str) -> Diagnosis:
        try:
            return Diagnosis("cluster", check.__name__, Severity.OK, check())
        except (OSError, ValueError, redis.RedisError, InputError) as error:
            said = "" if isinstance(error, InputError) else next_step
            return Diagnosis("cluster", check.__name__, Severity.PROBLEM, settings.scrubbed(error), said)

    findings = [
        finding(database, f"start PostgreSQL, or correct {settings.database_env}"),
        finding(dagster, ""),
        finding(broker, f"start Redis, or correct {settings.broker_env}"),
        finding(store, "mount the folder; or make the bucket, and correct `store` and the AWS_ variables"),
    ]
    if findings[0].status is not Severity.OK:
        return [*findings, Diagnosis("cluster", "workers", Severity.SKIPPED, "only the database knows them")]
    workers = live_workers(claims)
    for host, phones in hosts(farm.devices).items():
        why = unfit(host, workers.get(host), ours)
        found = why or f"{workers[host].holder} serves {', '.join(phones)}"
        findings.append(Diagnosis("cluster", f"worker {host}", Severity.PROBLEM if why else Severity.OK, found))
    return findings
