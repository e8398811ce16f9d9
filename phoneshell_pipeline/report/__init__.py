"""The report over one sweep or several, and the leaderboard table. docs/report.md gives each measure's method."""

from phoneshell_pipeline.report.build import Report, build_report, select_sweeps
from phoneshell_pipeline.report.leaderboard import publish
from phoneshell_pipeline.report.standings import Standing

__all__ = ["Report", "Standing", "build_report", "publish", "select_sweeps"]
