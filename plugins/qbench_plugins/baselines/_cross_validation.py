"""Tuning and fitting a scikit-learn classifier on training rows."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from threadpoolctl import ThreadpoolController

from qbench.circuit import Array, Indices
from qbench.classification import LabelledTask, Predict, fold_of_rows, held_out

if TYPE_CHECKING:
    from qbench_plugins.baselines.classifiers import TunedClassifier

_THREADS = ThreadpoolController()


def fit_tuned(baseline: TunedClassifier, task: LabelledTask, features: Array, seed: int) -> tuple[Predict, str]:
    """The classifier with the best cross-validated accuracy, and its settings. Groups stay together in the folds."""
    labels, groups, rng = task.labels, task.data.groups, np.random.default_rng(seed)
    grid = baseline.candidates(features.shape[1])
    candidates = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    pixels = task.data.image is not None and not (features is task.features and task.reduction.components)

    def fit(settings: Mapping[str, Any], rows: Indices | slice) -> Predict:
        estimator = baseline.estimator(seed).set_params(**settings)
        return _fit(estimator, features[rows], labels[rows], task.classes, pixels)

    used = np.arange(len(labels))
    if len(used) > baseline.tuning_rows:
        used = used[held_out(labels, groups, baseline.tuning_rows / len(used), rng)]
    hits = np.zeros(len(candidates))
    if len(used):
        folds = fold_of_rows(labels[used], None if groups is None else groups[used], baseline.folds, rng)
        for fold in np.unique(folds) if folds.any() else ():
            seen, unseen = used[folds != fold], used[folds == fold]
            for k, settings in enumerate(candidates):
                hits[k] += (fit(settings, seen)(features[unseen]).argmax(axis=1) == labels[unseen]).sum()
    best = candidates[hits.argmax()]
    return fit(best, slice(None)), ", ".join(f"{name}={value:.3g}" for name, value in best.items())


def _fit(estimator: Any, features: Array, labels: Indices, classes: int, pixels: bool) -> Predict:
    """Pixels share one deviation: scaling each would blow up the few marks at an image's edge."""
    present = np.unique(labels)
    if len(present) == 1:
        return lambda rows: np.eye(classes)[np.full(len(rows), present[0])]
    scaler = StandardScaler().fit(features)
    if pixels:
        scaler.scale_[:] = np.sqrt(scaler.var_.mean()) or 1.0
    with warnings.catch_warnings(), _THREADS.limit(limits=1):  # one thread gives the same numbers on any --jobs
        warnings.simplefilter("ignore", ConvergenceWarning)  # the limits on iterations are part of the method
        estimator.fit(scaler.transform(features), labels)

    def predict(rows: Array) -> Array:
        with _THREADS.limit(limits=1):
            own = (getattr(estimator, "predict_proba", None) or estimator.decision_function)(scaler.transform(rows))
        scores = np.full((len(rows), classes), -np.inf)
        scores[:, present] = np.c_[-own, own] if own.ndim == 1 else own
        return scores

    return predict
