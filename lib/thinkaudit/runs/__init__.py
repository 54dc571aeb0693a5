"""The run folder: a manifest and Parquet parts, written by the audit and read by everything else."""

from thinkaudit.runs.run import Run, load

__all__ = ["Run", "load"]
