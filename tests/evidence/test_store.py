import os
import signal
import subprocess
import sys
from dataclasses import replace
from datetime import UTC

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import TABLES, Attempt, DeviceNote, Frame, Grade, StopReason, Store, Tree
from phoneshell_pipeline.evidence import rows as codec
from phoneshell_pipeline.evidence.files import Files
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.evidence.verify import verify
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.sweep.settings import SweepSettings
from testkit.captured_nights import evidence, folder, night


def test_empty_all_null_and_older_sweeps_read_as_one_table(lab):
    lab.task()
    lab.project.freeze_plan("a-empty", SweepSettings())
    lab.store.write(Attempt, "a-empty", [])
    night(lab, "b-older")
    night(lab, "c-null")
    night(lab, "d-full", cost_usd=0.5, events=("alert",))
    older = folder(lab) / "attempts" / "b-older" / "data.parquet"
    pq.write_table(pq.read_table(older).drop_columns(["cost_usd", "events"]), older)

    assert pd.read_parquet(folder(lab) / "attempts")["cost_usd"].fillna(-1).tolist() == [-1] * 4 + [0.5] * 2
    assert [(row.cost_usd, row.events) for row in lab.store.read(Attempt)] == [(None, ())] * 4 + [(0.5, ("alert",))] * 2
    query = "select count(*), sum({}) from read_parquet(?, union_by_name = true)"
    assert duckdb.execute(query.format("cost_usd"), [f"{folder(lab)}/attempts/**/*.parquet"]).fetchone() == (6, 1.0)
    for kind in TABLES:
        rows, table = len(lab.store.arrow(kind)), folder(lab) / kind.table
        assert len(pd.read_parquet(table)) == rows
        assert duckdb.execute(query.format(0), [f"{table}/**/*.parquet"]).fetchone()[0] == rows


def test_a_column_with_no_type_reads_as_its_default(lab):
    lab.task()
    night(lab)
    path = folder(lab) / "attempts" / "night" / "data.parquet"
    pq.write_table(pq.read_table(path).drop_columns("answer").append_column("answer", pa.nulls(2)), path)
    assert [row.answer for row in lab.store.read(Attempt)] == ["", ""]


def test_a_writer_killed_midway_leaves_no_visible_file(lab):
    lab.task()
    night(lab)
    before = pd.read_parquet(folder(lab) / "frames")
    writer = f"""
import os, signal
from phoneshell_pipeline.evidence import Frame, Store
store = Store({str(folder(lab))!r})
def groups():
    yield from [store.arrow(Frame)] * 20
    os.kill(os.getpid(), signal.SIGKILL)
store.write_groups(Frame, "night", groups())
"""
    assert subprocess.run([sys.executable, "-c", writer]).returncode == -signal.SIGKILL
    assert len(list((folder(lab) / "frames" / "night").iterdir())) == 2
    assert pd.read_parquet(folder(lab) / "frames").equals(before)
    assert duckdb.execute(
        "select count(*) from read_parquet(?)", [f"{folder(lab)}/frames/**/*.parquet"]
    ).fetchone() == (6,)
    assert verify(lab.store).problems == []


def test_a_store_can_be_moved(lab, tmp_path):
    lab.task()
    night(lab)
    lab.configure(store=str(folder(lab).rename(tmp_path / "new disk é")))
    assert verify(lab.store).problems == []
    result = regrade(lab.project.grading, force=True)
    assert (result.regraded, result.flips) == (2, [])
    tried = lab.store.evidence_of("night.0000.1")
    assert tried.screenshot(tried.final) == b"a picture of Model Number"


@pytest.mark.parametrize(
    ("content", "message"), [('{"format": 2}', "has format 2.*upgrade"), ("", "damaged"), ("[]", "damaged")]
)
def test_a_newer_or_unreadable_format_is_refused(tmp_path, content, message):
    (tmp_path / "format.json").write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        Store(tmp_path).sweep_names()


def test_an_address_that_is_no_store_is_refused():
    with pytest.raises(InputError, match="must be a folder or an s3"):
        Store("nowhere://store")


@pytest.mark.slow
def test_a_full_disk_stops_the_sweep_between_attempts_and_a_resume_finishes_it(lab, monkeypatch):
    lab.phone()
    lab.task(setup=[{"terminate": "Settings"}, "home"])
    with monkeypatch.context() as patch:
        patch.setattr(Files, "free_bytes", lambda files: 10**6 if files.names("journal/test") else 10**12)
        assert [grade.outcome for grade in lab.sweep(trials=2)] == ["pass"]
    (note,) = lab.store.read(DeviceNote)
    assert "1 MB free" in note.needs[0]
    assert verify(lab.store).problems == []
    assert [(grade.outcome, grade.tries) for grade in lab.sweep()] == [("pass", 1)] * 2


@pytest.mark.parametrize("writes", range(6))
def test_a_disk_that_fills_while_sealing_loses_nothing(lab, monkeypatch, writes):
    lab.task()
    night(lab, graded=False)
    room, real = iter(range(2 * writes)), os.fsync

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(28, "No space left on device")
        real(descriptor)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", fsync)
        regrade(lab.project.grading)
    assert verify(lab.store).problems == [] and not list(folder(lab).rglob("*.tmp"))
    regrade(lab.project.grading)
    assert [len(lab.store.arrow(kind)) for kind in (Grade, Attempt, Frame, Tree)] == [2, 2, 6, 5]


@pytest.mark.slow
def test_any_attempt_survives_the_journal_and_parquet(lab):
    lab.task()
    plan = night(lab, endings={"reference": "x"}, graded=False)
    store = lab.store

    @settings(max_examples=15, derandomize=True, deadline=None, database=None)
    @given(
        st.fixed_dictionaries(
            {
                "answer": st.text(),
                "events": st.lists(st.text()).map(tuple),
                "started_at": st.none() | st.datetimes(timezones=st.just(UTC)),
                "seconds": st.none() | st.floats(allow_nan=False, allow_infinity=False),
                "input_tokens": st.none() | st.integers(0, 2**63 - 1),
                "claimed_success": st.none() | st.booleans(),
                "stop_reason": st.sampled_from(StopReason),
            }
        ),
        st.text(),
    )
    def round_trip(columns, ending):
        sent, journal = evidence(plan, plan.entries[0], ending, **columns), Journal(store, "night")
        journal.commit(sent)
        assert journal.attempts() == [sent.attempt]
        journal.compact()
        got = store.evidence_of(sent.attempt.attempt_id)
        assert (got.attempt, got.frames, got.steps, got.turns) == (sent.attempt, sent.frames, sent.steps, sent.turns)
        assert got.screen(got.final).source == sent.screen(sent.final).source

    round_trip()


def test_half_a_surrogate_pair_is_stored_as_a_question_mark(lab):
    lab.task()
    night(lab, answer="a\ud83d", events=("b\ud83d",))
    attempt = lab.store.read(Attempt)[0]
    assert (attempt.answer, attempt.events) == ("a?", ("b?",))
    lab.store.write(Attempt, "night", [replace(attempt, detail="\ud83d")])
    assert lab.store.read(Attempt)[0].detail == "?"


@pytest.mark.slow
def test_a_column_may_hold_more_than_two_gibibytes_of_text():
    rows = [Tree(sweep="night", tree_hash="a", source="x" * 2**20)] * 2050
    table = codec.to_arrow(Tree, rows)
    assert len(table) == 2050 and codec.from_arrow(Tree, table[-1:]) == rows[-1:]
