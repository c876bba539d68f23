from itertools import combinations

import numpy as np
import pytest
from sklearn.datasets import load_iris

from qbench.errors import InputError
from qbench_plugins.problems._clusters import agreement
from qbench_plugins.problems.clustering import Clustering

CARS = {"use": "clustering", "dataset": "cars"}
ECONOMY, SPORT = ["Honda Civic", "Toyota Corolla"], ["Camaro Z28", "Pontiac Firebird", "Maserati Bora"]
DISTANCES = {
    "euclidean": lambda a, b: np.sqrt(((a - b) ** 2).sum()),
    "sqeuclidean": lambda a, b: ((a - b) ** 2).sum(),
    "manhattan": lambda a, b: np.abs(a - b).sum(),
    "chebyshev": lambda a, b: np.abs(a - b).max(),
    "cosine": lambda a, b: 1 - a @ b / np.sqrt((a @ a) * (b @ b)),
}
SCALINGS = {
    "none": lambda x: x,
    "standard": lambda x: (x - x.mean(0)) / x.std(0),
    "minmax": lambda x: (x - x.min(0)) / (x.max(0) - x.min(0)),
}


def instances(**options):
    return list(Clustering(**options).generate(np.random.default_rng(0)))


def test_the_cars_have_the_papers_cuts():
    strings = np.array([[0, 0, 1, 1, 1], [0, 0, 1, 0, 1], [0, 0, 1, 1, 0]])
    cuts = instances(dataset="cars")[0].task.objective.values(strings)
    assert cuts == pytest.approx([1163.497, 1159.314, 859.489], abs=1e-3)


def test_baselines_name_each_rows_cluster(run):
    rows = run(problem=[CARS], baseline=[{"use": "exact"}, {"use": "k-means"}])
    assert len(rows) == 2
    for row in rows:
        assert (row["optimum"], row["energy"]) == pytest.approx((1163.497140, -414.857428))
        assert sorted(row["clusters"], key=len) == [ECONOMY, SPORT]
        assert row["accuracy"] == 1


def test_k_means_is_skipped_on_a_graph(run):
    graph = {"use": "maxcut", "edges": [[0, 1]]}
    rows = run(problem=[graph, CARS], baseline=[{"use": "k-means"}])
    assert [row["status"] for row in rows] == ["skipped", "ok"]


def test_the_bundled_cars_are_those_of_mtcars(data):
    (read,) = instances(file=data / "csv/mtcars.csv", columns=["mpg", "hp"], rows=ECONOMY + SPORT)
    assert read.task.objective.digest == instances(dataset="cars")[0].task.objective.digest


@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("metric", DISTANCES)
def test_the_objective_is_the_distance_between_the_clusters(metric, scaling):
    rows, bits = [1, 7, 60, 75, 120, 140], np.array([0, 1, 1, 0, 1, 0])
    points = SCALINGS[scaling](load_iris().data[np.array(rows) - 1])
    cut = sum(DISTANCES[metric](points[i], points[j]) for i, j in combinations(range(6), 2) if bits[i] != bits[j])
    (instance,) = instances(dataset="iris", rows=rows, metric=metric, scaling=scaling)
    assert instance.task.objective.values(bits) == pytest.approx(cut)


@pytest.mark.parametrize(
    ("bits", "truth", "share"),
    [
        ("00111", "aabbb", 1),
        ("11000", "aabbb", 1),
        ("00101", "aabbb", 0.8),
        ("0000", "aaab", 0.75),
        ("0011", "abcc", 0.75),
    ],
)
def test_accuracy_ignores_how_clusters_are_numbered(bits, truth, share):
    assert agreement(np.array(list(bits), np.uint8), list(truth)) == share


def test_samples_are_of_the_chosen_classes_and_a_larger_count_keeps_the_first():
    few, more = (instances(dataset="iris", classes=["setosa", 2], sample=8, instances=count) for count in (2, 3))
    assert [one.digest for one in few] == [one.digest for one in more[:2]]
    assert len({one.digest for one in more}) == 3
    assert {label for one in more for label in one.truth} == {"setosa", "virginica"}


def test_true_labels_cannot_change_what_is_trained(run, tmp_path):
    (tmp_path / "a.csv").write_text("x,first,second\n0,a,a\n1,a,b\n5,b,a\n7,b,b\n")
    problem = {"use": "clustering", "file": str(tmp_path / "a.csv"), "target": ["first", "second"]}
    rows = run(problem=[problem], ansatz=[{"use": "warm-start-qaoa"}], optimizer=[{"use": "spsa", "iterations": 5}])
    assert rows[0]["parameters"] == rows[1]["parameters"]
    assert [row["accuracy"] for row in rows] == [1, 0.5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["mpq"]}, "did you mean 'mpg'"),
        ({"rows": ["Honda Civik", 2]}, "did you mean 'Honda Civic'"),
        ({"rows": [1, 6]}, "from 1 to 5"),
        ({"rows": [1, "Honda Civic"]}, "a row twice"),
        ({"sample": 6}, "only 5"),
        ({"classes": ["van"]}, "unknown class"),
        ({"dataset": "digits"}, "set sample or rows"),
    ],
)
def test_bad_choices_are_named(options, message):
    with pytest.raises(InputError, match=message):
        instances(**{"dataset": "cars"} | options)
