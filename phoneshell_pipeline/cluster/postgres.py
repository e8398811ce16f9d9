"""Claims across hosts: rows that expire by the database's clock. A commit under an expired one is refused."""

import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cache

from phoneshell_pipeline.claims import Claim, Write, describe_holder
from phoneshell_pipeline.cluster.database import UNEXPIRED, Database, Unreachable
from phoneshell_pipeline.cluster.settings import ClusterSettings
from phoneshell_pipeline.errors import FaultReason, RigFault

_HEARTBEATS_PER_TERM = 6
_TRUSTED_SHARE = 0.75
"""The share of `expiry_seconds` for which a renewal is trusted. The rest lets a checked action reach the phone."""

_HELD = f"c.token IS NOT NULL AND {UNEXPIRED}"
_OURS = "c.key = %(key)s AND c.token = %(token)s"
_TAKE = f"""
INSERT INTO phoneshell_claims AS c (key, token, holder, renewed_at, term)
VALUES (%(key)s, %(token)s, %(holder)s, clock_timestamp(), %(term)s)
ON CONFLICT (key) DO UPDATE
SET token = excluded.token, holder = excluded.holder, renewed_at = excluded.renewed_at, term = excluded.term
WHERE c.token = excluded.token OR NOT ({_HELD})
RETURNING path, content
"""
_RENEW = f"""
UPDATE phoneshell_claims c SET renewed_at = clock_timestamp()
WHERE key = ANY(%(keys)s) AND token = ANY(%(tokens)s) AND {UNEXPIRED} RETURNING token
"""
_COMMIT = (
    f"UPDATE phoneshell_claims c SET path = %(path)s, content = %(content)s WHERE {_OURS} AND {UNEXPIRED} RETURNING 1"
)
_WRITTEN = f"UPDATE phoneshell_claims c SET path = NULL, content = NULL WHERE {_OURS}"
_RELEASE = f"""
DELETE FROM phoneshell_claims c WHERE {_OURS} AND path IS NULL AND NOT %(finished)s;
UPDATE phoneshell_claims c SET token = NULL, finished = %(finished)s WHERE {_OURS}
"""
_SURVEY = f"SELECT key, finished FROM phoneshell_claims c WHERE key = ANY(%(keys)s) AND (finished OR {_HELD})"
_REOPEN = f"""
DELETE FROM phoneshell_claims c WHERE starts_with(key, %(prefix)s) AND path IS NULL AND NOT ({_HELD});
UPDATE phoneshell_claims SET finished = false WHERE starts_with(key, %(prefix)s) AND finished
"""
_PAY = """
INSERT INTO phoneshell_spend AS s VALUES (%(account)s, %(payer)s, %(usd)s)
ON CONFLICT (account, payer) DO UPDATE SET usd = greatest(s.usd, excluded.usd);
"""
_TOTAL = "SELECT coalesce(sum(usd), 0) FROM phoneshell_spend WHERE account = %(account)s"


def _clocks() -> tuple[float, float]:
    """The monotonic clock stands still while a host sleeps, and the wall clock can be set back, so both are read."""
    return time.monotonic(), time.time()


class _Claim:
    def __init__(self, claims: "PostgresClaims", key: str) -> None:
        self._claims, self._database = claims, claims.database
        self.key, self.token = key, uuid.uuid4().hex
        self.renewed = _clocks()
        """When the last renewal was sent. The database counts from a later moment, so this errs on the safe side."""
        self.lost = False
        self.unwritten: tuple[str, bytes] | None = None

    def check(self) -> None:
        trusted = self._claims.settings.expiry_seconds * _TRUSTED_SHARE
        # A loop, because the process may freeze between the database's answer and the reading of it.
        while not self.lost and any(now - then > trusted for now, then in zip(_clocks(), self.renewed, strict=True)):
            try:
                self._database.retry.call(lambda: self._claims.renew([self]))
            except Unreachable as error:
                raise RigFault(
                    FaultReason.CLAIM_LOST, f"the claim on {self.key} could not be renewed: {error}"
                ) from None
        if self.lost:
            raise RigFault(FaultReason.CLAIM_LOST, f"the claim on {self.key} expired while this host was silent")

    def commit(self, path: str, content: bytes, write: Write) -> None:
        """A bucket cannot refuse a late writer, so the bytes first go into the claim's row, if it is still ours.

        Whoever takes the claim next writes those same bytes, so a late write of ours changes nothing.
        """
        if not self._database.ask(_COMMIT, key=self.key, token=self.token, path=path, content=content):
            self.lost = True
            self.check()
        self.unwritten = path, content
        self.recover(write)

    def recover(self, write: Write) -> None:
        if self.unwritten:
            write(*self.unwritten)
            self._database.ask(_WRITTEN, key=self.key, token=self.token)
            self.unwritten = None

    def release(self, finished: bool = False) -> None:
        self.lost = True
        self._claims.held.pop(self.token, None)
        with suppress(Unreachable):  # then it expires
            self._database.ask(_RELEASE, key=self.key, token=self.token, finished=finished)


class PostgresClaims:
    """A process's claims. One thread renews them all in one statement, whatever the other threads are doing."""

    def __init__(self, settings: ClusterSettings, url: str) -> None:
        self.settings, self.database = settings, Database(settings, url)
        self.poll_seconds = settings.expiry_seconds / 20
        self.held: dict[str, _Claim] = {}
        self._payer = uuid.uuid4().hex
        self._paid: dict[str, float] = defaultdict(float)
        self._lock = threading.Lock()
        self._beating = False

    def outlast_outages(self) -> None:
        """Wait for the database when it is down. This is for a process that runs unattended."""
        self.database.retry.seconds = self.settings.outage_seconds

    def take(self, key: str, purpose: str = "") -> Claim | None:
        claim, term = _Claim(self, key), timedelta(seconds=self.settings.expiry_seconds)
        if not (
            rows := self.database.ask(_TAKE, key=key, token=claim.token, holder=describe_holder(purpose), term=term)
        ):
            return None
        [(path, content)] = rows
        claim.unwritten = (path, bytes(content)) if path else None
        with self._lock:
            self.held[claim.token] = claim
            if not self._beating:
                self._beating = True
                threading.Thread(target=self._beat, name="claims", daemon=True).start()
        return claim

    def holder(self, key: str) -> str | None:
        rows = self.database.ask(f"SELECT holder FROM phoneshell_claims c WHERE key = %(key)s AND {_HELD}", key=key)
        return rows[0][0] if rows else None

    def survey(self, keys: Sequence[str]) -> dict[str, bool]:
        return dict(self.database.ask(_SURVEY, keys=list(keys)))

    def reopen(self, prefix: str) -> None:
        self.database.ask(_REOPEN, prefix=prefix)

    def spend(self, key: str, usd: float) -> float:
        """Each process keeps a running total of its own, so a statement that is sent twice charges once."""
        with self._lock:
            paid = self._paid[key] = self._paid[key] + usd
        statement = _PAY + _TOTAL if usd else _TOTAL
        return float(self.database.ask(statement, account=key, payer=self._payer, usd=paid)[0][0])

    def renew(self, claims: Sequence[_Claim]) -> None:
        sent = _clocks()
        keys, tokens = [claim.key for claim in claims], [claim.token for claim in claims]
        standing = {token for (token,) in self.database.ask_once(_RENEW, keys=keys, tokens=tokens)}
        for claim in claims:
            if claim.token in standing:
                claim.renewed = sent
            else:
                claim.lost = True
                self.held.pop(claim.token, None)

    def _beat(self) -> None:
        while True:
            time.sleep(self.settings.expiry_seconds / _HEARTBEATS_PER_TERM)
            with self._lock:
                if not (claims := list(self.held.values())):
                    self._beating = False
                    return
            with suppress(Unreachable):
                self.renew(claims)


@cache
def claims_of(settings: ClusterSettings, url: str, _pid: int) -> PostgresClaims:
    """A project is loaded many times in one process, and a forked process must not use its parent's socket."""
    return PostgresClaims(settings, url)
