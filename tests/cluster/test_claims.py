"""Claims in a real PostgreSQL. Each `PostgresClaims` stands for one host."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.cluster import ClusterSettings
from phoneshell_pipeline.cluster.database import AccessRefused, Database, Unreachable
from phoneshell_pipeline.cluster.postgres import PostgresClaims
from phoneshell_pipeline.cluster.workers import WorkerRegistration, live_workers
from phoneshell_pipeline.errors import RigFault
from phoneshell_pipeline.evidence import Attempt, Evidence, StopReason, Store, attempt_id
from phoneshell_pipeline.evidence.files import Files
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.sweep.queue import NoWork, Queue
from phoneshell_pipeline.sweep.settings import SweepSettings
from testkit.captured_nights import contents, night
from testkit.cluster_farm import Cable
from testkit.lab import free_port, wait_until

pytestmark = pytest.mark.cluster


@pytest.fixture
def host(postgres):
    url = postgres.new_database()

    def connect(expiry_seconds=2, port=postgres.port):
        address = url.replace(f":{postgres.port}/", f":{port}/")
        claims = PostgresClaims(ClusterSettings(expiry_seconds=expiry_seconds), address)
        claims.outlast_outages()
        return claims

    return connect


def fall_silent(claims):
    claims.held.clear()


def test_of_many_hosts_that_reach_for_a_claim_one_gets_it(host):
    hosts = [host(60) for _ in range(8)]
    with ThreadPoolExecutor(8) as threads:
        for number in range(20):
            won = [claim for claim in threads.map(lambda h, n=number: h.take(f"entry/{n}"), hosts) if claim]
            assert len(won) == 1
    won[0].release()
    assert hosts[0].take("entry/19")


def test_a_live_host_keeps_an_idle_claim_for_many_terms_and_checks_it_without_asking(host):
    owner, other = host(), host()
    claim, until = owner.take("device/a", "sweep night"), time.monotonic() + 4 * 2
    while time.monotonic() < until:
        assert not other.take("device/a")
        time.sleep(0.05)
    assert other.holder("device/a").startswith("sweep night (pid")
    asked = owner.database.round_trips
    for _ in range(1000):
        claim.check()
    assert owner.database.round_trips - asked < 5


def test_a_host_that_was_cut_off_is_refused_its_next_action_and_its_commit(host, postgres):
    store = {}
    with ExitStack() as stack:
        cable, other = Cable(stack, postgres.port), host()
        claim = host(port=cable.port).take("entry/1")
        with cable.pulled():
            successor = wait_until(lambda: other.take("entry/1"))
        with pytest.raises(RigFault, match="claim_lost"):
            claim.check()
        claim.release()
    successor.commit("result", b"new", store.__setitem__)
    assert store == {"result": b"new"}


def test_a_host_that_froze_just_after_its_check_cannot_commit(host):
    frozen, other, store = host(), host(), {}
    claim = frozen.take("entry/1")
    claim.check()
    fall_silent(frozen)
    wait_until(lambda: other.take("entry/1")).commit("result", b"new", store.__setitem__)
    with pytest.raises(RigFault, match="claim_lost"):
        claim.commit("result", b"stale", store.__setitem__)
    assert store == {"result": b"new"}


def test_a_host_that_froze_in_the_middle_of_its_write_has_its_result_kept_and_not_doubled(host, lab, monkeypatch):
    lab.task()
    plan = lab.project.freeze_plan("night", SweepSettings())
    frozen, other = lab.project, lab.project
    frozen.claims, other.claims = host(), host()
    claimed, queue = Queue(frozen.store, frozen.claims, plan).take("a", bool), Queue(other.store, other.claims, plan)
    attempt = Attempt(
        **vars(claimed.entry),
        attempt_id=attempt_id("night", 0, 1),
        try_number=1,
        run_hash="",
        started_at=now(),
        stop_reason=StopReason.DONE,
    )
    write, journal = frozen.store.files.write, Journal(other.store, "night")

    def late(path, content):
        fall_silent(frozen.claims)
        assert wait_until(lambda: (got := queue.take("b", bool)) is not NoWork.WAIT and got) is NoWork.DONE
        assert journal.compact() == 1
        write(path, content)

    monkeypatch.setattr(frozen.store.files, "write", late)
    Journal(frozen.store, "night").commit(Evidence(attempt), claimed.claim)
    assert journal.compact() == 1
    assert other.store.read(Attempt, "night") == [attempt]


def test_a_take_costs_two_round_trips_however_much_other_hosts_have_taken(host, lab):
    lab.task()
    plan = lab.project.freeze_plan("night", SweepSettings(trials=200))
    busy, late = lab.project, lab.project
    busy.claims, late.claims = host(3600), host(3600)
    queue = Queue(busy.store, busy.claims, plan)
    for _ in range(150):
        queue.take("a", bool)
    assert Queue(late.store, late.claims, plan).take("b", bool).entry.entry == 150
    assert late.claims.database.round_trips == 2


def test_a_database_that_restarts_after_a_whole_term_takes_no_claim_away(host, postgres):
    owner, other = host(), host()
    claim = owner.take("entry/1")
    with postgres.away():
        time.sleep(3)  # the length of the outage
    assert not other.take("entry/1")
    claim.check()


def test_all_hosts_spend_from_one_account(host):
    hosts = [host() for _ in range(4)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda claims: claims.spend("spend/night", 0.25), hosts * 25))
    assert host().spend("spend/night", 0) == 25
    assert host().spend("spend/other", 0) == 0


def test_a_command_is_told_at_once_that_the_database_is_away():
    claims = PostgresClaims(ClusterSettings(), f"postgresql://farm:hunter2@127.0.0.1:{free_port()}/farm")
    with pytest.raises(Unreachable, match="PHONESHELL_DATABASE_URL cannot be used") as raised:
        claims.take("tables/night")
    assert "hunter2" not in str(raised.value)


def test_a_missing_permission_is_reported_and_not_waited_out(postgres):
    settings, url = ClusterSettings(outage_seconds=30), postgres.new_database()
    Database(settings, url).ask("CREATE ROLE guest LOGIN PASSWORD 'guest'")
    guest = Database(settings, "postgresql://guest:guest@" + url.rpartition("@")[2])
    guest.retry.seconds = settings.outage_seconds
    with pytest.raises(AccessRefused, match="permission denied"):
        guest.ask("SELECT * FROM phoneshell_claims")
    assert guest.round_trips <= 1


def test_a_server_that_says_nothing_is_hung_up_on(host, postgres, lab):
    cable, released = Cable(lab.stack, postgres.port), threading.Event()
    lab.stack.callback(released.set)
    claims = host(port=cable.port)
    assert claims.holder("entry/1") is None

    def swallow_one_statement(_):  # the cable still acknowledges, so no timeout of the system's applies
        cable.before_sending = lambda _: None
        released.wait()

    cable.before_sending = swallow_one_statement
    assert claims.take("entry/1")


def test_a_restart_of_the_database_revives_nothing_that_had_expired(host, postgres):
    dead, alive = host(), host()
    dead.take("device/a")
    WorkerRegistration(dead, "mac-1").announce({})
    fall_silent(dead)
    wait_until(lambda: not (alive.holder("device/a") or live_workers(alive)))
    WorkerRegistration(alive, "mac-2").announce({})
    with postgres.away():
        pass
    assert (alive.holder("device/a"), list(live_workers(alive))) == (None, ["mac-2"])


@pytest.mark.parametrize("frozen_before", ["attempts/", "grades/"])
def test_a_compaction_or_a_regrade_that_froze_past_its_claim_overwrites_nothing(host, lab, frozen_before):
    lab.task()
    night(lab, graded=False)
    frozen, other, newer = lab.project, lab.project, {}
    frozen.claims, other.claims = host(), host()

    class Freezing(Files):
        def create(self, path):
            if path.startswith(f"{frozen_before}night") and not newer:
                fall_silent(frozen.claims)
                regrade(other.grading, ["night"])
                newer.update(contents(lab))
            return super().create(path)

    frozen.store = Store(Freezing(lab.store.files.location))
    with pytest.raises(RigFault, match="claim_lost"):
        regrade(frozen.grading, ["night"])
    assert contents(lab) == newer
