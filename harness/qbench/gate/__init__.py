"""The regression gate: one run against another, and many runs over time."""

from qbench.gate.comparison import Comparison, compare
from qbench.gate.runs import Run, read_run

__all__ = ["Comparison", "Run", "compare", "read_run"]
