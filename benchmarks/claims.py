"""Can the queue feed a large farm? `python -m benchmarks.claims --phones 1000`

Each host has the real queue, connection and heartbeat, against a PostgreSQL started here. Its phones take no time:
each commits a small try and takes the next. All hosts share this one process, so the rate is a lower bound.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.cluster.postgres import PostgresClaims
from phoneshell_pipeline.evidence import Attempt, Evidence, StopReason, attempt_id
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.sweep.queue import EntryClaim, Queue
from phoneshell_pipeline.sweep.settings import SweepSettings
from testkit.lab import Lab
from testkit.services import S3, Postgres

PHONES_ON_A_HOST = 12
ATTEMPT_SECONDS = 60


class Host:
    def __init__(self, lab, plan, phones):
        project = lab.project
        settings = project.config.cluster
        project.claims = self.claims = PostgresClaims(settings, settings.database_url)
        self.queue, self.journal = Queue(project.store, project.claims, plan), Journal(project.store, plan.sweep)
        self.leases = [self.claims.take(f"{kind}/{phone}") for phone in phones for kind in ("device", "present")]
        self.claimed_entries = deque((phone, self.queue.take(phone, bool)) for phone in phones)
        self.take_trips, self.finished = [], []

    def heartbeat_seconds(self):
        began = time.perf_counter()
        self.claims.renew(list(self.claims.held.values()))
        return time.perf_counter() - began

    def work(self):
        while self.claimed_entries:
            phone, claimed = self.claimed_entries.popleft()
            attempt = Attempt(
                **vars(claimed.entry),
                attempt_id=attempt_id(claimed.entry.sweep, claimed.entry.entry, claimed.try_number),
                try_number=claimed.try_number,
                run_hash="",
                started_at=now(),
                stop_reason=StopReason.DONE,
            )
            self.queue.spend(0.01)
            self.journal.commit(Evidence(attempt), claimed.claim)
            self.queue.give_back(claimed)
            self.finished.append(attempt.entry)
            before = self.claims.database.round_trips
            if isinstance(claimed := self.queue.take(phone, bool), EntryClaim):
                self.take_trips.append(self.claims.database.round_trips - before)
                self.claimed_entries.append((phone, claimed))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--phones", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3, help="attempts for each phone; at least 2")
    parser.add_argument("--bucket", action="store_true", help="keep the store on an S3 server, not in a folder")
    options = parser.parse_args()
    with ExitStack() as stack:
        postgres, s3 = stack.enter_context(Postgres()), options.bucket and stack.enter_context(S3())
        os.environ.update(s3.environment if s3 else {}, PHONESHELL_DATABASE_URL=postgres.new_database())
        lab = Lab(Path(stack.enter_context(tempfile.TemporaryDirectory())), stack)
        lab.configure(cluster={}, store=s3.new_store() if s3 else "var/store")
        lab.task()
        entries = options.phones * options.rounds
        plan = lab.project.freeze_plan("load", SweepSettings(trials=entries))
        phones = [f"phone-{number}" for number in range(options.phones)]
        hosts = [Host(lab, plan, phones[at : at + PHONES_ON_A_HOST]) for at in range(0, len(phones), PHONES_ON_A_HOST)]
        held = sum(len(host.claims.held) for host in hosts)
        beat_seconds = sum(host.heartbeat_seconds() for host in hosts)

        began, cpu_before = time.perf_counter(), time.process_time()
        with ThreadPoolExecutor(len(hosts)) as threads:
            list(threads.map(Host.work, hosts))
        rate = entries / (time.perf_counter() - began)
        cpu_ms = (time.process_time() - cpu_before) / entries * 1000

        assert sorted(entry for host in hosts for entry in host.finished) == list(range(entries))
        for lease in (lease for host in hosts for lease in host.leases):
            lease.check()
        trips = [count for host in hosts for count in host.take_trips]
        needed, period = options.phones / ATTEMPT_SECONDS, lab.project.config.cluster.expiry_seconds / 6
        print(f"{options.phones} phones on {len(hosts)} hosts finished {entries} entries once each; no claim was lost")
        print(f"attempts a second: {rate:.0f}, {rate / needed:.1f} times what {ATTEMPT_SECONDS} s attempts need")
        print(
            f"database round trips in a take: median {statistics.median(trips):.0f}, mean {statistics.mean(trips):.1f}"
        )
        print(f"a host's CPU time for each attempt: {cpu_ms:.1f} ms")
        print(f"renewing {held} claims, host after host: {beat_seconds:.2f} s of every {period:.0f} s")


if __name__ == "__main__":
    main()
