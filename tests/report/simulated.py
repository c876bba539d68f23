"""Rows whose true means are known."""

import numpy as np
import pandas as pd


def rows_of(values, **fields):
    """A row for each cell of `values`, whose axes are instance and seed."""
    values = np.atleast_2d(np.asarray(values, float))
    instance, seed = np.indices(values.shape).reshape(2, -1)
    columns = {"instance": [f"i{k}" for k in instance], "seed": seed, "status": "ok", "score": values.ravel()}
    return pd.DataFrame(columns | fields)


def ratios(rng, instances, seeds, skewed=False):
    """Scores with a true mean of 0.9, which vary three times as much between instances as between seeds."""
    between = 1 - rng.exponential(size=(instances, 1)) if skewed else rng.normal(size=(instances, 1))
    return 0.9 + 0.03 * between + 0.01 * rng.normal(size=(instances, seeds))


def split_accuracies(rng, splits, rows=100, test=30):
    """Test accuracies, on the same splits of one data set, of two nearest-mean classifiers that are equally good.

    Each sees one of two equally informative features.
    """
    labels = np.arange(rows) % 2
    features = rng.normal(size=(rows, 2)) + labels[:, None]
    accuracies = []
    for _ in range(splits):
        held = rng.permutation(rows) < test
        low, high = (features[~held & (labels == k)].mean(axis=0) for k in (0, 1))
        predicted = np.abs(features[held] - high) < np.abs(features[held] - low)
        accuracies.append((predicted == labels[held, None]).mean(axis=0))
    sizes = {"train_rows": rows - test, "test_rows": test, "splits_overlap": True}
    return [rows_of(own, **sizes).rename(columns={"score": "accuracy"}) for own in np.transpose(accuracies)]
