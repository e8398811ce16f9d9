"""The record of a proof: a test that a probe sees the changes that are made on a phone."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated

from phoneshell_pipeline.evidence.rows import TableRow


class ProofStep(StrEnum):
    READ = "read"
    ADD = "add"
    CHANGE = "change"
    DELETE = "delete"
    RESTORE = "restore"


@dataclass(frozen=True, kw_only=True)
class Proof(TableRow):
    """The test of one probe on one phone that the sweep relied on."""

    table = "proofs"
    device: Annotated[str, "The phone's name."]
    probe: Annotated[str, "The probe's name."]
    probe_hash: Annotated[str, "A hash of the probe's file."]
    ios_version: Annotated[str, "As the phone reported it."]
    locale: Annotated[str, "The phone's locale."]
    made_at: Annotated[datetime, "When it was made, which may be long before the sweep."]
    passed: Annotated[
        tuple[str, ...], "The steps that passed, of `read`, `add`, `change`, `delete` and `restore`."
    ] = ()
    failed: Annotated[str, "The step that failed; empty if the probe is proven."] = ""
    problem: Annotated[str, "Why that step failed."] = ""

    @property
    def failure(self) -> str:
        return f'its proof failed at "{self.failed}" ({self.problem})' if self.failed else ""
