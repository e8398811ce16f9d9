import pytest

from testkit.chaos import chaos
from testkit.small_disk import can_mount


@pytest.mark.slow
@pytest.mark.skipif(not can_mount(), reason="no private file system can be mounted")
def test_faults_and_a_power_cut_change_no_verdict(tmp_path):
    result = chaos(tmp_path, attempts=30, phones=3, kills=1, rate=0.008)
    assert result["faults_injected"] >= 3 and result["scored"] >= result["planned"] - 2, result
    assert (result["other_verdict"], result["lost"], result["doubled"], result["auto_locks_back"]) == ([], 0, 0, 3)
