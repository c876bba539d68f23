"""Stratified splits that keep groups of rows together."""

import numpy as np

from qbench.circuit import Array, Indices


def held_out(labels: Indices, groups: Indices | None, fraction: float, rng: np.random.Generator) -> Array:
    """A mask of about `fraction` of each class's rows. A class of two or more groups is on both sides."""
    unit_of_row, strata = _shuffled_units(labels, groups, rng)
    sizes = np.bincount(unit_of_row)
    held = np.zeros(len(sizes), bool)
    for units in strata:
        middles = np.cumsum(sizes[units]) - sizes[units] / 2
        count = int(np.searchsorted(middles, fraction * sizes[units].sum()))
        held[units[: min(max(count, 1), len(units) - 1)]] = True
    return held[unit_of_row]


def fold_of_rows(labels: Indices, groups: Indices | None, folds: int, rng: np.random.Generator) -> Indices:
    """Each row's fold, from 0. Every class is dealt evenly over the folds."""
    unit_of_row, strata = _shuffled_units(labels, groups, rng)
    dealt = np.concatenate(strata)
    return np.argsort(dealt)[unit_of_row] % folds


def _shuffled_units(labels: Indices, groups: Indices | None, rng: np.random.Generator) -> tuple[Indices, list[Indices]]:
    """A unit is a group, or else a row. Returns each row's unit, and each class's units in random order.

    A group of mixed labels counts for the class of which it holds the largest share, so that rare classes are spread.
    """
    if groups is None:
        unit_of_row, stratum = np.arange(len(labels)), labels
    else:
        unit_of_row = np.unique(groups, return_inverse=True)[1]
        shares = np.zeros((unit_of_row.max() + 1, labels.max() + 1))
        np.add.at(shares, (unit_of_row, labels), 1 / np.bincount(labels)[labels])
        stratum = shares.argmax(axis=1)
    order = rng.permutation(len(stratum))
    return unit_of_row, [order[stratum[order] == label] for label in np.unique(stratum)]
