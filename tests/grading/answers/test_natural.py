"""Answers as models write them. The answers in the TSV files are model-written and model-labelled."""

import csv
from collections import Counter
from pathlib import Path

import pytest
import yaml

from testkit.trees import reading


def rows_of(name):
    with Path(__file__).with_name(name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


ROWS, MISLEADING = rows_of("natural.tsv"), rows_of("misleading.tsv")


def holds(row):
    check = yaml.load(row["check"], yaml.BaseLoader)
    return reading(check, row["answer"].replace("\\n", "\n"), row["instruction"]).holds


@pytest.mark.parametrize("row", ROWS + MISLEADING, ids=lambda row: row["answer"][:40])
def test_no_verdict_is_false(row):
    assert holds(row) in (row["label"] == "right", None)


def test_nine_in_ten_right_answers_are_decided():
    right = [holds(row) for row in ROWS if row["label"] == "right"]
    assert right.count(None) <= len(right) / 10


def test_four_in_five_right_answers_in_odd_wording_are_decided():
    right = [holds(row) for row in MISLEADING if row["label"] == "right"]
    assert right.count(None) <= len(right) / 5


def test_the_held_out_answers_give_the_published_figures():
    """No rule may be written for these answers. If a change moves the counts, update docs/figures.md."""
    counts = Counter((row["label"], holds(row)) for row in rows_of("held_out.tsv"))
    assert [counts["right", verdict] for verdict in (True, False, None)] == [22, 1, 8]
    assert [counts["wrong", verdict] for verdict in (False, True, None)] == [8, 6, 15]
