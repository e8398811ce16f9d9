"""What running a sweep needs."""

from dataclasses import dataclass

from phoneshell_pipeline.evidence import Store
from phoneshell_pipeline.farm.context import Farm
from phoneshell_pipeline.grading import Checker


@dataclass(frozen=True)
class SweepContext:
    store: Store
    farm: Farm
    checker: Checker
