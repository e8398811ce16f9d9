import pytest

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Label, StopReason
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.review.labels import add_label
from phoneshell_pipeline.review.queue import Ranking, rank
from testkit.review_nights import DONE, LOST, night, run


def test_a_label_takes_the_item_off_the_queue_and_a_withdrawal_puts_it_back_without_erasing_it(lab):
    (attempt,) = night(lab, "one", run(LOST))
    add_label(lab.store, attempt, "Genuine failure", "ada", "went to Wallpaper", "planning-loop")
    assert rank(lab.store, lab.project.checker) == []

    add_label(lab.store, attempt, "withdrawn", "bo")
    assert [item.attempt_id for item in rank(lab.store, lab.project.checker)] == [attempt]
    labels = sorted(lab.store.read(Label), key=lambda label: label.labelled_at)
    assert [(label.verdict, label.diagnosis, label.author, label.reason) for label in labels] == [
        ("genuine_failure", "planning_loop", "ada", "went to Wallpaper"),
        ("withdrawn", "", "bo", ""),
    ]


def test_a_label_survives_a_regrade(lab):
    (attempt,) = night(lab, "one", run(LOST))
    add_label(lab.store, attempt, "false_negative", "ada")
    lab.task(checks=[{"element_exists": "Serial Number"}])
    assert regrade(lab.project.grading).regraded == 1
    assert Ranking(lab.store, lab.project.checker).labels[attempt].verdict == "false_negative"
    assert rank(lab.store, lab.project.checker) == []


def test_a_label_that_makes_no_sense_is_refused_and_nothing_is_written(lab):
    fail, passed, error = night(lab, "one", run(LOST), run(DONE), run(LOST, stop_reason=StopReason.FAULT, fault="x"))
    for arguments, complaint in [
        (("one.9999.1", "unclear", "ada"), "no graded attempt"),
        (("../one.0000.1", "unclear", "ada"), "no graded attempt"),
        ((fail, "false_negativ", "ada"), 'did you mean "false_negative"'),
        ((fail, "false_pass", "ada"), "is a fail"),
        ((passed, "false_negative", "ada"), "is a pass"),
        ((error, "unclear", "ada"), "not scored"),
        ((fail, "withdrawn", "ada"), "no label to withdraw"),
        ((fail, "unclear", " "), "needs an author"),
        ((fail, "genuine_failure", "ada", "", "groundng"), 'did you mean "grounding"'),
        ((fail, "false_negative", "ada", "", "grounding"), "takes none"),
    ]:
        with pytest.raises(InputError, match=complaint):
            add_label(lab.store, *arguments)
    assert lab.store.read(Label) == []
