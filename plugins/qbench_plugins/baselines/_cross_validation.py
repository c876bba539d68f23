"""Tuning and fitting a scikit-learn classifier on training rows."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from threadpoolctl import ThreadpoolController

from qbench.circuit import Array, Indices
from qbench.classification import LabelledTask, Predict, fold_of_rows, held_out

if TYPE_CHECKING:
    from qbench_plugins.baselines.classifiers import TunedClassifier

_THREADS = ThreadpoolController()


def fit_tuned(
    baseline: TunedClassifier, task: LabelledTask, features: Callable[[Indices], Array], pixels: bool, seed: int
) -> tuple[Predict, str, int]:
    """The classifier with the best cross-validated accuracy, its settings, and the number of rows that it saw.

    `features` gives some of the training rows. Groups stay together in the folds.
    """
    labels, groups, rng = task.labels, task.data.groups, np.random.default_rng(seed)

    def at_most(count: int | None) -> Indices:
        every = np.arange(len(labels))
        return every if count is None or len(every) <= count else every[held_out(labels, None, count / len(every), rng)]

    used = at_most(baseline.tuning_rows)
    table, truth = features(used), labels[used]
    grid = baseline.candidates(table.shape[1])
    candidates = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    folds = fold_of_rows(truth, None if groups is None else groups[used], baseline.folds, rng)
    hits = np.zeros(len(candidates))
    for fold in np.unique(folds) if folds.any() else ():
        held = folds == fold
        scaler, seen = _standardised(table[~held], pixels)
        unseen = scaler.transform(table[held])
        for k, settings in enumerate(candidates):
            predict = _fit(baseline.estimator(seed).set_params(**settings), seen, truth[~held], task.classes)
            hits[k] += (predict(unseen).argmax(axis=1) == truth[held]).sum()

    best, used = candidates[hits.argmax()], at_most(baseline.fit_rows)
    scaler, seen = _standardised(features(used), pixels)
    predict = _fit(baseline.estimator(seed).set_params(**best), seen, labels[used], task.classes)
    chosen = ", ".join(f"{name}={value:.3g}" for name, value in best.items())
    return lambda rows: predict(scaler.transform(rows, copy=True)), chosen, len(used)


def _standardised(features: Array, pixels: bool) -> tuple[Any, Array]:
    """In place. Pixels share one deviation: scaling each would blow up the few marks at an image's edge."""
    scaler = StandardScaler(copy=False).fit(features)
    if pixels:
        scaler.scale_[:] = np.sqrt(scaler.var_.mean()) or 1.0
    return scaler, scaler.transform(features)


def _fit(estimator: Any, features: Array, labels: Indices, classes: int) -> Predict:
    present = np.unique(labels)
    if len(present) == 1:
        return lambda rows: np.eye(classes)[np.full(len(rows), present[0])]
    # One thread gives the same numbers on any --jobs.
    with warnings.catch_warnings(), _THREADS.limit(limits=1), config_context(assume_finite=True):
        warnings.simplefilter("ignore", ConvergenceWarning)  # the limits on iterations are part of the method
        estimator.fit(features, labels)

    def predict(rows: Array) -> Array:
        with _THREADS.limit(limits=1):
            own = (getattr(estimator, "predict_proba", None) or estimator.decision_function)(rows)
        scores = np.full((len(rows), classes), -np.inf)
        scores[:, present] = np.c_[-own, own] if own.ndim == 1 else own
        return scores

    return predict
