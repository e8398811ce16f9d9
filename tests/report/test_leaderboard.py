import shutil
from dataclasses import replace

import pandas

from phoneshell_pipeline.evidence import Grade
from phoneshell_pipeline.report import Standing, publish
from testkit.graded_nights import entries, label, night


def table(lab):
    return pandas.read_parquet(lab.root / "var/store/leaderboard")


def stamps(lab):
    return {name: lab.store.files.stamp(lab.store.path(Standing, name)) for name in lab.store.sweep_names()}


def test_pandas_reads_a_row_for_each_sweep_and_agent(lab):
    assert publish(lab.store) == []
    assert table(lab).empty
    night(lab.store, "n1", entries("a", "P F", scripted=True, simulated=True) + entries("b", ". ."))
    night(lab.store, "n2", entries("a", "P P"))
    rows = publish(lab.store)
    assert rows == publish(lab.store)
    assert [(row.sweep, row.agent, row.pass_rate) for row in rows] == [
        ("n1", "a", 0.5),
        ("n1", "b", None),
        ("n2", "a", 1),
    ]
    assert table(lab)[["sweep", "agent", "passed", "simulated", "scripted"]].to_numpy().tolist() == [
        ["n1", "a", 1, True, True],
        ["n1", "b", 0, True, False],
        ["n2", "a", 2, False, False],
    ]


def test_only_sweeps_with_new_labels_or_grades_are_computed_again(lab):
    for name in ("labelled", "regraded", "untouched"):
        night(lab.store, name, entries("a", "F P"))
    publish(lab.store)
    before = stamps(lab)
    label(lab.store, "labelled.0000.1", "false_negative")
    lab.store.write(Grade, "regraded", [replace(grade, outcome="fail") for grade in lab.store.read(Grade, "regraded")])
    assert [(row.pass_rate, row.reviewed_pass_rate) for row in publish(lab.store)] == [(0.5, 1), (0, 0), (0.5, 0.5)]
    assert [name for name, stamp in stamps(lab).items() if stamp == before[name]] == ["untouched"]


def test_a_damaged_file_is_rebuilt_and_a_removed_sweep_leaves(lab):
    for name in ("damaged", "removed"):
        night(lab.store, name, entries("a", "P"))
    publish(lab.store)
    lab.write("var/store/leaderboard/damaged/data.parquet", "not Parquet")
    shutil.rmtree(lab.root / "var/store/sweeps/removed")
    publish(lab.store)
    assert table(lab)["sweep"].tolist() == ["damaged"]
