"""Checks, state diffs and verdicts: a pure function of a task and stored evidence."""

from phoneshell_pipeline.grading.checker import Checker, load_checker
from phoneshell_pipeline.grading.kinds import CheckKind, Finding, check_kind
from phoneshell_pipeline.grading.verdict import Verdict
from phoneshell_pipeline.grading.view import View

__all__ = ["CheckKind", "Checker", "Finding", "Verdict", "View", "check_kind", "load_checker"]
