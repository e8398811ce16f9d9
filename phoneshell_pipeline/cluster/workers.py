"""Which workers are alive, what code they run, and which steps they are running."""

import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

import orjson

from phoneshell_pipeline.claims import describe_holder
from phoneshell_pipeline.cluster.database import UNEXPIRED, Unreachable
from phoneshell_pipeline.cluster.postgres import PostgresClaims

Code = dict[str, str]
"""A digest of each thing that must be the same on every host, by its name."""

# What has expired is cleared first, or a restart of the database would give it a fresh term too.
_ANNOUNCE = f"""
UPDATE phoneshell_claims SET token = NULL WHERE key IN
    (SELECT key FROM phoneshell_claims c WHERE token IS NOT NULL AND NOT ({UNEXPIRED}) FOR UPDATE SKIP LOCKED);
DELETE FROM phoneshell_workers WHERE host IN
    (SELECT host FROM phoneshell_workers c WHERE NOT ({UNEXPIRED}) FOR UPDATE SKIP LOCKED);
INSERT INTO phoneshell_workers AS c
VALUES (%(host)s, %(token)s, %(holder)s, clock_timestamp(), %(term)s, %(code)s, %(steps)s)
ON CONFLICT (host) DO UPDATE SET (token, holder, renewed_at, term, code, steps) =
    (excluded.token, excluded.holder, excluded.renewed_at, excluded.term, excluded.code, excluded.steps)
WHERE c.token = excluded.token OR NOT ({UNEXPIRED})
RETURNING 1
"""


@dataclass(frozen=True)
class WorkerInfo:
    """One live worker."""

    token: str
    """It changes each time the worker starts."""
    holder: str
    code: Code
    steps: list[str]
    """The ids of the Celery tasks that it is running."""


def live_workers(claims: PostgresClaims) -> dict[str, WorkerInfo]:
    """The live workers by host."""
    rows = claims.database.ask(f"SELECT host, token, holder, code, steps FROM phoneshell_workers c WHERE {UNEXPIRED}")
    return {host: WorkerInfo(token, holder, orjson.loads(code), steps) for host, token, holder, code, steps in rows}


def unfit(host: str, worker: WorkerInfo | None, code: Code) -> str:
    """Why a host can be given no work, and the next step; empty if it can."""
    if not worker:
        return f"no worker answers for {host}; start `phoneshell-pipeline worker --host {host}` there"
    if differing := sorted(name for name in code | worker.code if code.get(name) != worker.code.get(name)):
        return (
            f"the worker on {host} is refused, because it differs from this host in {', '.join(differing[:5])}; "
            "put the same version on both, and restart it"
        )
    return ""


class WorkerRegistration:
    """A worker's row in the database. Each host can have only one."""

    def __init__(self, claims: PostgresClaims, host: str) -> None:
        self._database = claims.database
        self._row = {"host": host, "token": uuid.uuid4().hex, "holder": describe_holder("worker")}
        self._term = timedelta(seconds=claims.settings.expiry_seconds)

    def announce(self, code: Code, steps: Iterable[str] = ()) -> bool:
        """Renew the host's row. False if another live worker has it."""
        values = {"term": self._term, "code": orjson.dumps(code).decode(), "steps": list(steps)}
        return bool(self._database.ask_once(_ANNOUNCE, **self._row, **values))

    def leave(self) -> None:
        with suppress(Unreachable):
            self._database.ask_once("DELETE FROM phoneshell_workers WHERE token = %(token)s", **self._row)
