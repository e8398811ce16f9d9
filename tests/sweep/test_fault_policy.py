"""How stored faults count against an entry's tries."""

import pickle
from types import SimpleNamespace

import pytest

from phoneshell_pipeline.errors import FaultReason, RigFault
from phoneshell_pipeline.evidence import StopReason
from phoneshell_pipeline.sweep.queue import is_finished


@pytest.mark.parametrize(
    ("stored", "counts"),
    [("wda_timeout", True), ("interrupted", False), ("spend_cap", False), ("from_a_later_version", True)],
)
def test_a_stored_reason_counts_toward_tries_unless_we_stopped_the_attempt(stored, counts):
    attempt = SimpleNamespace(stop_reason=StopReason.FAULT, fault=stored, retry_at=None)
    assert is_finished([attempt], allowed=1) is counts


def test_a_fault_keeps_its_reason_between_processes():
    fault = pickle.loads(pickle.dumps(RigFault(FaultReason.WRONG_DEVICE, "another phone")))
    assert fault.reason.policy.needs_person and str(fault) == "wrong_device: another phone"
