import pytest

from phoneshell_pipeline.authoring.audit import audit
from phoneshell_pipeline.evidence import DeviceKind
from phoneshell_pipeline.report.sections import Wording
from phoneshell_pipeline.report.solutions import Unsolved


@pytest.mark.slow
def test_the_report_names_tasks_whose_solution_never_passed_on_that_ios(lab):
    lab.phone(ios=26)
    for task_id in ("audited", "swept", "neither"):
        lab.task(task_id)
    project = lab.project
    audit(project.sweeping, project.catalog, project.config.sweep, ["audited"])
    lab.sweep("solutions", tasks=["swept"])
    lab.sweep("old", agents=["idle"])
    lab.phone(ios=27)
    lab.sweep("new", agents=["idle"], tasks=["swept"])

    report = lab.project.report(["old", "new"])

    kind = DeviceKind.BUILT_IN
    assert report.unsolved == [Unsolved("26.4", True, kind, ["neither"]), Unsolved("27.0.1", True, kind, ["swept"])]
    assert [list(row) for row in Wording(report).unsolved().rows] == [["26.4", "neither"], ["27.0.1", "swept"]]
