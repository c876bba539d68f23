"""The data sets that have a name."""

from dataclasses import replace
from typing import Literal

import numpy as np

from qbench import InputError
from qbench.circuit import Array
from qbench.classification import Dataset, Inputs
from qbench.interfaces import InputFile
from qbench_plugins.problems._tables import BUNDLED_TARGET, BundledName, load_bundled
from qbench_plugins.problems.classification import mnist
from qbench_plugins.problems.classification.tables import Selection, chosen_classes, dataset_of

DatasetName = Literal["iris", "breast-cancer", "wine", "digits", "mnist-5k", "mnist"]


def load_named(
    name: DatasetName, folder: InputFile | None, selection: Selection, own_test_set: bool
) -> tuple[Dataset, Dataset | None]:
    """The data, and its own test set if it has one and that is wanted."""
    if name != "mnist" and name != "mnist-5k":
        return _bundled(name, selection), None
    if selection.columns or selection.exclude:
        raise InputError(f"{name} has pixels, not columns; reduce it with `pool` or `components`")
    parts = [mnist.sample()] if name == "mnist-5k" else mnist.read_folder(folder) if folder else mnist.from_openml()
    if not own_test_set:
        parts = [(np.concatenate([images for images, _ in parts]), np.concatenate([labels for _, labels in parts]))]
    found = np.unique(parts[0][1]).tolist()
    classes = found if selection.classes is None else chosen_classes(selection.classes, found)
    data, *test = (Dataset.of(_pixels(images), labels, classes, image=images.shape[1:]) for images, labels in parts)
    return data, test[0] if test else None


def _bundled(name: BundledName, selection: Selection) -> Dataset:
    """Labels are the classes' names, unless `classes` gives numbers or they are digits."""
    table, names = load_bundled(name)
    if name != "digits" and any(isinstance(label, str) for label in selection.classes or [""]):
        words = [names[int(number)] for number in table.labels(BUNDLED_TARGET)]
        table = replace(table, cells={**table.cells, BUNDLED_TARGET: words})
        selection = replace(selection, classes=selection.classes or names)
    data = dataset_of(table, BUNDLED_TARGET, selection)
    return replace(data, image=(8, 8)) if name == "digits" and len(data.inputs.names) == 64 else data


def _pixels(images: Array) -> Inputs:
    flat = images.reshape(len(images), -1)
    return Inputs(flat, [f"pixel{k + 1}" for k in range(flat.shape[1])])
