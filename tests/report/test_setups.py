"""Which tasks a report lists as having a setup that failed."""

from phoneshell_pipeline.evidence import SweepTask
from phoneshell_pipeline.report.sections import Wording
from phoneshell_pipeline.web.report_page import render_html
from testkit.graded_nights import entries, night


def test_a_task_is_listed_until_a_later_sweep_sets_it_up_and_a_private_one_is_not_quoted(lab):
    rows = entries("a", "EE EP E")
    for row in (row for row in rows if row["outcome"] == "error"):
        row |= {"reason": "broken_setup" if row["trial"] > 1 else "setup_failed", "detail": "no Genral"}
    secret = SweepTask(sweep="old", task_id="t02", run_hash="v1", private=True, definition="{}")
    night(lab.store, "old", rows, [secret])
    night(lab.store, "new", entries("a", "P"))

    report = lab.project.report(["old"])

    assert Wording(report).failed_setups().rows == [["t00", "2", "no Genral"], ["t02", "1", ""]]
    assert "Tasks whose setup failed" in render_html(report)
    assert [task.task_id for task in lab.project.report(["old", "new"]).failed_setups] == ["t02"]
