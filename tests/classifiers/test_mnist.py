"""MNIST's three sources. OpenML is always a mock."""

import gzip
from urllib.error import URLError

import numpy as np
import pytest

from qbench import InputError
from qbench_plugins.problems.classification import Classification, mnist

IMAGES = np.random.default_rng(0).integers(256, size=(12, 28, 28), dtype=np.uint8)
LABELS = np.array([3, 8, 1] * 4, np.uint8)


def load(**options):
    (instance,) = Classification(**{"dataset": "mnist", **options}).generate(np.random.default_rng(0))
    return instance


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


@pytest.fixture(autouse=True)
def openml(monkeypatch, tmp_path):
    """Answers with what the test puts into the list, and fails if that is nothing."""
    answers = []

    def fetch_openml(name, **options):
        assert (name, options["version"]) == ("mnist_784", 1)
        if isinstance(answer := answers.pop(), Exception):
            raise answer
        return answer

    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "cache"))
    monkeypatch.setattr("sklearn.datasets.fetch_openml", fetch_openml)
    return answers


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(IMAGES[:9])))
    (tmp_path / "train-labels.idx1-ubyte").write_bytes(idx(LABELS[:9]))
    (tmp_path / "t10k-images-idx3-ubyte").write_bytes(idx(IMAGES[9:]))
    (tmp_path / "t10k-labels-idx1-ubyte").write_bytes(idx(LABELS[9:]))
    return tmp_path


def test_a_folder_has_its_own_test_set_unless_a_split_is_asked_for(folder):
    own = load(folder=folder, classes=[3, 8])
    assert (own.data.classes, len(own.data)) == ([3, 8], 6)
    assert np.array_equal(own.test.inputs.numbers, IMAGES[9:11].reshape(2, 784))
    merged = load(folder=folder, test_fraction=0.5)
    assert (len(merged.data), merged.test) == (12, None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (idx(IMAGES[9:])[:-1], "damaged"),
        (idx(IMAGES[10:]), "has 2 images.*3 labels"),
        (b"<html>Not found</html>", "not an IDX file"),
        (bytes([0, 0, 8, 3]) + b"\xff" * 12, "declares"),
    ],
    ids=["cut short", "mismatch", "other format", "huge"],
)
def test_a_damaged_file_is_named(folder, content, message):
    (folder / "t10k-images-idx3-ubyte").write_bytes(content)
    with pytest.raises(InputError, match=f"t10k-images-idx3-ubyte.*{message}"):
        load(folder=folder)


def test_openml_is_asked_once(openml, monkeypatch):
    monkeypatch.setattr(mnist, "_TRAINING_ROWS", 9)
    openml.append((IMAGES.reshape(12, 784).astype(np.int64), LABELS.astype(str).astype(object)))
    first, again = load(), load()
    assert (first.data.classes, len(first.data), len(first.test)) == ([1, 3, 8], 9, 3)
    assert np.array_equal(again.data.inputs.numbers, IMAGES[:9].reshape(9, 784))


def test_a_failed_download_names_the_other_ways(openml):
    openml.append(URLError("no route"))
    with pytest.raises(InputError, match=r"no route.*`folder`.*mnist-5k"):
        load()


def test_the_sample_has_500_of_each_digit():
    assert np.bincount(load(dataset="mnist-5k").data.labels).tolist() == [500] * 10


def test_the_real_test_set(data):
    own = load(folder=data / "mnist").data
    assert (len(own), own.image, own.labels[:5].tolist()) == (10_000, (28, 28), [7, 2, 1, 0, 4])
