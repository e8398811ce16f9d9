"""`released.zip` is a project made by the first release, which every later one must run. Never make it again.

It has tasks for each probe, a probe, a check kind and a Python agent of its own. Its sweep `whole` has finished, and
has a label. Its sweep `killed` got `kill -9` after four attempts, so the phone is owed its Auto-Lock and a cleanup.
`interface.txt` is what `testkit.interface` found in that release.
"""

import shutil
from pathlib import Path

import pytest

from phoneshell_pipeline.evidence import Attempt, Grade, Label
from phoneshell_pipeline.evidence.verify import verify
from phoneshell_pipeline.orchestration.definitions import build_definitions
from phoneshell_pipeline.regrading.run import regrade
from testkit import interface

pytestmark = pytest.mark.slow


@pytest.fixture
def released(lab):
    shutil.unpack_archive(Path(__file__).with_name("released.zip"), lab.root)
    return lab


def verdicts(lab, sweep):
    return {(grade.task_id, grade.agent): (grade.outcome, grade.safety) for grade in lab.store.read(Grade, sweep)}


def test_its_evidence_is_whole_and_gives_the_same_verdicts(released):
    before = verdicts(released, "whole")
    assert verify(released.store).problems == []
    assert regrade(released.project.grading, ["whole"]).regraded == len(before) == 36
    assert verdicts(released, "whole") == before
    assert [label.verdict for label in released.store.read(Label)] == ["genuine_failure"]


def test_its_killed_sweep_resumes_with_the_same_verdicts_and_gives_the_phone_back(released):
    expected = verdicts(released, "whole")
    phone = released.phone("phone-2", {"tags": ["sandbox", "demo-data"]})
    phone.data.settings.auto_lock_seconds = -1  # Never, as the kill left it

    released.cli("sweep", "killed")

    resumed = verdicts(released, "killed")
    assert len(resumed) == len(released.store.read(Attempt, "killed")) == 9
    assert resumed == {key: expected[key] for key in resumed}
    assert phone.data.settings.auto_lock_seconds == 30
    assert not {"state.json", "auto-lock.json"} & {path.name for path in released.root.glob("var/devices/phone-2/*")}


def test_its_flags_json_keys_and_dagster_names_are_all_still_there(released):
    promised = set((released.root / "interface.txt").read_text(encoding="utf-8").splitlines())
    offered = interface.flags() | interface.json_keys(released.root)
    assert promised - offered - interface.dagster_names(build_definitions(released.project)) == set()
