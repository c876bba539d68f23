"""k-means with two clusters."""

import warnings
from functools import cache

import numpy as np
from pydantic import Field

from qbench.circuit import Array, Bits
from qbench.interfaces import Answer, Baseline
from qbench_plugins.problems._clusters import ClusterTask


class KMeans(Baseline):
    """Two clusters by scikit-learn's k-means, on the scaled rows.

    It minimises squared distance to the centres whatever the problem's metric, so it does not aim at the largest cut.
    """

    name = "k-means"
    takes = ClusterTask

    starts: int = Field(10, ge=1, le=100_000)
    """The number of k-means++ starts; the tightest clustering wins."""

    def warm_up(self) -> None:
        _fit_once()

    def solve(self, task: ClusterTask, rng: np.random.Generator) -> Answer:
        labels = _fit(task.points, self.starts, int(rng.integers(2**32)))
        return Answer(labels ^ labels[0])


def _fit(points: Array, starts: int, seed: int) -> Bits:
    from sklearn import cluster, exceptions

    with warnings.catch_warnings(action="ignore", category=exceptions.ConvergenceWarning):  # when all rows are equal
        return cluster.KMeans(2, n_init=starts, random_state=seed).fit_predict(points).astype(np.uint8)


@cache
def _fit_once() -> None:
    """The first fit imports scikit-learn and scans the loaded libraries for thread pools."""
    _fit(np.eye(2), 1, 0)
