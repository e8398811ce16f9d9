"""One process's connection to PostgreSQL, and our three tables in it."""

import os
import re
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg2
from psycopg2.extensions import parse_dsn

from phoneshell_pipeline.cluster.retry import OutageRetry
from phoneshell_pipeline.cluster.settings import ClusterSettings
from phoneshell_pipeline.errors import InputError

# After a restart of the server every claim gets its full time again, because nobody could renew while it was down.
UNEXPIRED = "greatest(c.renewed_at, pg_postmaster_start_time()) + c.term > clock_timestamp()"
"""Whether the row `c` has yet to expire. Only the database's clock is used."""

_TABLES = """
SELECT pg_advisory_xact_lock(hashtext('phoneshell_tables'));
CREATE TABLE IF NOT EXISTS phoneshell_claims (
    key text COLLATE "C" PRIMARY KEY, token text, holder text, renewed_at timestamptz, term interval,
    finished boolean NOT NULL DEFAULT false, path text, content bytea
);
CREATE TABLE IF NOT EXISTS phoneshell_spend (account text, payer text, usd float8, PRIMARY KEY (account, payer));
CREATE TABLE IF NOT EXISTS phoneshell_workers (
    host text PRIMARY KEY, token text, holder text, renewed_at timestamptz, term interval, code text, steps text[]
);
"""
# Without these, a call over a cable that was pulled would wait for a quarter of an hour.
_TIMEOUTS = {
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}
_LEAST_DEADLINE_SECONDS = 5
_REFUSALS = (psycopg2.ProgrammingError, psycopg2.DataError, psycopg2.IntegrityError)
_LOGIN_REFUSED = re.compile("authentication failed|permission denied for database")  # these come with no error code


class Unreachable(OSError):
    """The database did not answer."""


class AccessRefused(Unreachable):
    """The database refused the request, as for a wrong password or a missing permission. Waiting would not help."""


class Database:
    """Every statement commits by itself, so a frozen process keeps no lock. Each must be safe to send twice."""

    def __init__(self, settings: ClusterSettings, url: str) -> None:
        self._settings = settings
        try:
            self._options = {**_TIMEOUTS, "application_name": "phoneshell-pipeline", **parse_dsn(url)}
        except psycopg2.Error:  # its message quotes the URL
            raise InputError(f"{settings.database_env} holds an option or an escape that PostgreSQL refuses") from None
        self._connection: Any = None
        self._lock = threading.Lock()
        self.retry = OutageRetry()
        """By default it does not wait, so a person at a terminal is told at once."""
        self.round_trips = 0

    def ask(self, statement: str, **values: object) -> list[tuple[Any, ...]]:
        def answer() -> list[tuple[Any, ...]] | AccessRefused:
            try:
                return self.ask_once(statement, **values)
            except AccessRefused as refusal:
                return refusal  # `retry` would take an exception for an outage, and wait

        if isinstance(rows := self.retry.call(answer), AccessRefused):
            raise rows
        return rows

    def ask_once(self, statement: str, **values: object) -> list[tuple[Any, ...]]:
        with self._lock:
            while True:
                was_open = self._connection is not None
                try:
                    self._connection = self._connection or self._connect()
                    with self._cursor(self._connection) as cursor:
                        self.round_trips += 1
                        cursor.execute(statement, values)
                        return list(cursor.fetchall()) if cursor.description else []
                except psycopg2.Error as error:
                    self._connection = None
                    if not was_open:  # an old connection may just have been dropped, so a new one is tried
                        where, why = self._settings.database_env, self._settings.scrubbed(error)
                        refused = isinstance(error, _REFUSALS) or _LOGIN_REFUSED.search(why)
                        raise (AccessRefused if refused else Unreachable)(
                            f"the database in {where} cannot be used: {why}"
                        ) from None

    def _connect(self) -> Any:
        connection = psycopg2.connect(**self._options)
        connection.autocommit = True
        with self._cursor(connection) as cursor:
            cursor.execute(_TABLES)
        return connection

    @contextmanager
    def _cursor(self, connection: Any) -> Iterator[Any]:
        """Disconnects from a silent server. macOS ignores `tcp_user_timeout`, which a frozen server also evades."""
        with connection.cursor() as cursor, socket.socket(fileno=os.dup(connection.fileno())) as line:

            def hang_up() -> None:
                with suppress(OSError):
                    line.shutdown(socket.SHUT_RDWR)

            deadline = threading.Timer(max(_LEAST_DEADLINE_SECONDS, self._settings.expiry_seconds / 4), hang_up)
            deadline.daemon = True
            deadline.start()
            try:
                yield cursor
            finally:
                deadline.cancel()
