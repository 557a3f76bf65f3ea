"""Reports that compare runs."""

from gym_arcade.runs.report.writing import write_report

__all__ = ["write_report"]
