"""`format-1.zip` is a store that every later version must open. Never make it again; add one for a new format.

It is the zipped `var/store` of a lab with the default task, after `night(lab)`, a `false_negative` label on its FAIL,
and a re-grade with the check changed to `element_exists: Number`.
"""

import shutil
from pathlib import Path

import pandas as pd

from phoneshell_pipeline.evidence import TABLES, Label, PastGrade
from phoneshell_pipeline.evidence.verify import verify
from phoneshell_pipeline.regrading.run import regrade
from testkit import columns
from testkit.captured_nights import folder, night, outcomes


def test_a_store_of_format_1_is_read_regraded_and_added_to(lab):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), folder(lab))
    assert verify(lab.store).problems == []
    assert [label.verdict for label in lab.store.read(Label)] == ["false_negative"]
    assert [past.outcome for past in lab.store.read(PastGrade)] == ["pass", "fail"]
    result = regrade(lab.project.grading, force=True)
    assert (result.regraded, result.flips) == (2, [])

    lab.task()
    regrade(lab.project.grading)
    assert list(outcomes(lab).values()) == ["pass", "fail"]
    night(lab, "today")
    for kind in TABLES:
        assert len(pd.read_parquet(folder(lab) / kind.table)) == len(lab.store.read(kind))


def test_the_manual_gives_every_column_as_the_records_do():
    page = columns.PAGE.read_text(encoding="utf-8")
    assert page.endswith(columns.section()), "run `python -m testkit.columns`"
