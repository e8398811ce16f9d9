"""An attempt's record, for tests that drive a part of one by hand."""

from phoneshell_pipeline.evidence import Attempt, StopReason, attempt_id


def blank_attempt(sweep="test"):
    entry = {"sweep": sweep, "entry": 0, "task_id": "about", "agent": "reference", "trial": 1}
    return Attempt(**entry, attempt_id=attempt_id(sweep, 0, 1), stop_reason=StopReason.DONE)
