"""Answers as models write them. The answers in `natural.tsv` and their labels are model-labelled."""

import csv
from pathlib import Path

import pytest
import yaml

from testkit.trees import reading

with Path(__file__).with_name("natural.tsv").open(encoding="utf-8") as file:
    ROWS = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def holds(row):
    check = yaml.load(row["check"], yaml.BaseLoader)
    return reading(check, row["answer"].replace("\\n", "\n"), row["instruction"]).holds


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["answer"][:40])
def test_no_verdict_is_false(row):
    assert holds(row) in (row["label"] == "right", None)


def test_nine_in_ten_right_answers_are_decided():
    right = [holds(row) for row in ROWS if row["label"] == "right"]
    assert right.count(None) <= len(right) / 10
