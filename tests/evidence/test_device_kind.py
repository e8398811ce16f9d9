import json
import zipfile

import pyarrow.parquet as pq

from phoneshell_pipeline.evidence import Attempt, DeviceKind, Grade
from phoneshell_pipeline.review.queue import rank
from phoneshell_pipeline.web.report_page import render_html
from testkit import review_nights
from testkit.graded_nights import entries, night
from testkit.review_nights import DONE, LOST, run

IPHONE, XCODE, BUILT_IN = DeviceKind


def test_a_sweep_that_stored_only_simulated_has_the_kinds_that_it_had_then(lab):
    night(lab.store, "old", entries("a", "P") + entries("b", "P", simulated=True))
    for row_type in (Attempt, Grade):
        path = lab.root / "var" / "store" / lab.store.path(row_type, "old")
        pq.write_table(pq.ParquetFile(path).read().drop_columns("device_kind"), path)
        assert [row.device_kind for row in lab.store.read(row_type)] == [IPHONE, BUILT_IN]
        (batch,) = lab.store.batches(row_type, "old", ["device_kind"])
        assert batch.to_pydict() == {"device_kind": ["iphone", "built_in"]}


def test_a_report_pools_and_compares_no_kind_with_another(lab):
    night(lab.store, "n1", entries("a", "F F", device_kind=IPHONE))
    night(lab.store, "n2", entries("a", "P P", device_kind=BUILT_IN))
    night(lab.store, "n3", entries("a", "P F S", device_kind=XCODE) + entries("b", "F F .", device_kind=XCODE))
    report = lab.project.report(["n*"])
    assert [(row.agent, row.device_kind, row.passed, row.planned) for row in report.agents] == [
        ("a", IPHONE, 0, 2),
        ("a", XCODE, 1, 3),
        ("b", XCODE, 0, 3),
        ("a", BUILT_IN, 2, 2),
    ]
    assert [each.device_kind for each in report.comparisons] == [XCODE]
    assert [task.device_kind for task in report.tasks] == [IPHONE, IPHONE, XCODE, XCODE, BUILT_IN, BUILT_IN]
    assert report.changes == []
    assert all(name in render_html(report) for name in ("a (Xcode Simulator)", "a (simulated)"))


def test_passes_on_the_built_in_phone_are_no_peers_of_a_fail_on_an_xcode_simulator(lab):
    passes = [run(DONE, device_kind=BUILT_IN)] * 3
    review_nights.night(lab, "n", run(LOST, device_kind=XCODE), run(LOST, device_kind=BUILT_IN), *passes)
    ratios = {item.device_kind: item.turns_ratio for item in rank(lab.store, lab.project.checker)}
    assert ratios == {XCODE: None, BUILT_IN: 1}


def test_an_inspect_log_scores_one_kind(lab, command, tmp_path):
    review_nights.night(lab, "n", run(LOST, device_kind=XCODE), run(DONE))
    command(lab, "store", "export", tmp_path / "out", "--format", "inspect")
    found = {}
    for path in (tmp_path / "out" / "n").glob("*.eval"):
        with zipfile.ZipFile(path) as log:
            header = json.loads(log.read("header.json"))
        found[tuple(header["eval"]["tags"])] = header["results"]["scores"][0]["metrics"]["accuracy"]["value"]
    assert found == {("Xcode Simulator",): 0, (): 1}
