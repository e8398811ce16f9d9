"""Probes: how to reach an app's data, and read its rows from frames. Nothing here touches a phone."""

from phoneshell_pipeline.probes.changes import Change, agrees, diff, fits, key_of
from phoneshell_pipeline.probes.pages import Reading, is_at, read_page
from phoneshell_pipeline.probes.probe import GLIMPSES, Probe, ProbePage, Reader, load_probes
from phoneshell_pipeline.probes.rows import Row, Seen, read_rows

__all__ = [
    "GLIMPSES",
    "Change",
    "Probe",
    "ProbePage",
    "Reader",
    "Reading",
    "Row",
    "Seen",
    "agrees",
    "diff",
    "fits",
    "is_at",
    "key_of",
    "load_probes",
    "read_page",
    "read_rows",
]  # fmt: skip
