"""Which is better, and at what cost."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from qbench.interfaces import Analyzer, Output, Table
from qbench.results import Results


class Summary(Analyzer):
    """Accuracy, energy and wall-clock time of each method, side by side."""

    name = "summary"

    @classmethod
    def suits(cls, planned: Sequence[Mapping[str, Any]]) -> bool:
        return True

    def analyze(self, results: Results) -> Iterator[Output]:
        frame = results.frame()
        titles = [f"{kind}.title" for kind in ("ansatz", "optimizer", "backend", "baseline")]
        method = frame.filter(titles).fillna("").agg(" ".join, axis=1).str.strip().rename("method")
        columns = ["approximation_ratio", "gain_over_random", "accuracy", "p_optimal", "energy", "wall_s"]
        yield Table("Summary", frame.filter(columns).astype(float).groupby(method).mean().reset_index())
