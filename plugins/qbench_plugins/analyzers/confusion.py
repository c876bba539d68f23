"""Which classes a classifier mistakes for which."""

from collections.abc import Iterator

from qbench.interfaces import Analyzer, Output
from qbench.results import Results
from qbench_plugins.analyzers._classifiers import classifies
from qbench_plugins.analyzers._planned import Planned


class Confusion(Analyzer):
    """Confusion matrices of the best classifiers and baselines, on the test rows of all their trials."""

    name = "confusion"

    @classmethod
    def suits(cls, planned: Planned) -> bool:
        return classifies(planned)

    def analyze(self, results: Results) -> Iterator[Output]:
        from qbench_plugins.analyzers._class_figures import confusion_matrices

        return confusion_matrices(results)
