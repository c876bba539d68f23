from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from engine import references
from hypothesis import given, settings
from hypothesis import strategies as st

import qbench
from qbench.circuit import Circuit, PauliSum, Polynomial, feature, parameter
from qbench.errors import InputError
from qbench.interfaces import Context
from qbench_plugins.backends.lightcone import Lightcone, simulation
from qbench_plugins.backends.statevector import Statevector


def maxcut(graph):
    return {"use": "maxcut", "edges": [list(edge) for edge in graph.edges]}


def layered(graph, depth, rng, weights=None, fields=False, warm=False, shuffled=False):
    """QAOA on a graph, and its cost."""
    size = len(graph)
    draw = (lambda: rng.choice(weights)) if weights else rng.normal
    terms = [(edge, draw()) for edge in graph.edges] + [((node,), draw()) for node in graph if fields]
    cost, circuit, tilts = Polynomial.from_spins(size, terms), Circuit(size, 2 * depth), rng.uniform(0, np.pi, size)
    for qubit in range(size):
        circuit.ry(tilts[qubit], qubit) if warm else circuit.h(qubit)
    for layer in range(depth):
        for index in rng.permutation(len(terms)) if shuffled else range(len(terms)):
            qubits, weight = terms[index]
            circuit.rotate("Z" * len(qubits), qubits, 2 * weight * parameter(layer))
        for qubit, beta in enumerate([-2 * parameter(depth + layer)] * size):
            if warm:
                circuit.ry(-tilts[qubit], qubit).rz(beta, qubit).ry(tilts[qubit], qubit)
            else:
                circuit.rx(beta, qubit)
    return circuit, [PauliSum(cost)]


def note(circuit, observables):
    return Lightcone().footprint(circuit, observables, False).note


def assert_like_statevector(circuit, observables, thetas, rows=None):
    cotangent = np.random.default_rng(0).normal(size=(1 if rows is None else len(rows), len(observables)))
    found = []
    for backend in (Lightcone(), Statevector()):
        with backend.compile(circuit, observables, Context()) as program:
            values, pullback = program.vjp(thetas[0], rows)
            found.append([values, pullback(cotangent), program.expectations(thetas, rows)])
            if rows is None and len(observables) == 1:
                found[-1] += program.energy_and_gradient(thetas[-1])
    for ours, expected in zip(*found, strict=True):
        np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize("weights", [None, [1], [1, -1]], ids=["real", "unit", "signs"])
@pytest.mark.parametrize(("fields", "warm"), [(False, False), (True, False), (True, True)])
def test_equals_statevector_on_random_instances(depth, weights, fields, warm):
    rng = np.random.default_rng(depth)
    for graph in (nx.gnm_random_graph(13, 15, seed=depth), nx.random_regular_graph(3, 12, seed=depth)):
        circuit, observables = layered(graph, depth, rng, weights, fields, warm, shuffled=True)
        assert_like_statevector(circuit, observables, rng.uniform(-3, 3, (2, 2 * depth)))


@pytest.mark.parametrize("gamma", [0, np.pi / 4, np.pi / 2, 0.3])
@pytest.mark.parametrize("warm", [False, True])
def test_closed_form_on_a_complete_graph_even_where_its_factors_vanish(gamma, warm):
    circuit, observables = layered(nx.complete_graph(9), 1, np.random.default_rng(0), [1, 0.5], True, warm)
    assert note(circuit, observables) == "closed form"
    assert_like_statevector(circuit, observables, np.array([[gamma, 0.4]]))


def test_closed_form_with_a_trained_start_data_and_terms_that_are_not_coupled():
    rng, circuit = np.random.default_rng(0), Circuit(6)
    for qubit in range(5):
        circuit.fixed("sx", qubit).u(circuit.new_parameter(), feature(0), circuit.new_parameter(), qubit)
    for pair in [(0, 1), (1, 0), (1, 2), (0, 2), (3, 2)]:
        circuit.rzz(circuit.new_parameter() * feature(1), *pair).rz(circuit.new_parameter(), pair[0])
    for qubit in range(4):
        circuit.u(circuit.new_parameter(), 0.3, circuit.new_parameter(), qubit).h(qubit)
    every = [(qubits, rng.normal()) for order in (0, 1, 2) for qubits in combinations(range(6), order)]
    observables = [PauliSum(Polynomial.from_spins(6, terms)) for terms in (every, every[2:4], [])]
    assert note(circuit, observables) == "closed form"
    assert_like_statevector(circuit, observables, rng.normal(size=(2, circuit.parameters)), rng.normal(size=(3, 2)))


@settings(max_examples=150)
@given(st.data(), st.booleans(), references.thetas)
def test_equals_statevector_on_any_circuit(data, with_rows, theta):
    recipe = data.draw(references.recipes(st.integers(1, 7), with_rows))
    lists = data.draw(st.lists(references.term_lists(recipe[0]), min_size=1, max_size=2))
    rows = np.array([[0.3, -1.2], [2.0, 0.5], [0.0, 0.7]]) if with_rows else None
    observables = references.observables(recipe[0], lists)[0]
    assert_like_statevector(references.ours(recipe), observables, np.array([theta, theta[::-1]]), rows)


@pytest.mark.parametrize(
    "ansatz",
    [
        {"use": "multi-angle-qaoa", "depth": 1},
        {"use": "multi-angle-qaoa", "depth": 2},
        {"use": "rxry-qaoa", "depth": 2, "entangled": False},
        {"use": "two-local", "depth": 2},
        {"use": "warm-start-qaoa", "depth": 1},
        {"use": "warm-start-qaoa", "depth": 2},
    ],
    ids=lambda ansatz: f"{ansatz['use']}-{ansatz['depth']}",
)
def test_every_ansatz_runs(ansatz):
    problem = {"use": "maxcut", "graph": "regular", "nodes": 12, "weights": "normal"}
    cones, whole = (qbench.objective(problem, ansatz, backend) for backend in ("lightcone", "statevector"))
    theta = np.random.default_rng(0).normal(size=whole.size)
    np.testing.assert_allclose(np.r_[cones.value_and_grad(theta)], np.r_[whole.value_and_grad(theta)], atol=1e-9)


@pytest.mark.parametrize("gamma", [0, 1e-8, 1e-5, 0.4, np.pi / 4, np.pi / 2])
@pytest.mark.parametrize("weights", [None, [1, -1]], ids=["real", "signs"])
def test_the_leaves_of_one_qubit_are_simulated_as_one(gamma, weights):
    circuit, observables = layered(nx.balanced_tree(3, 2), 2, np.random.default_rng(0), weights, fields=True)
    assert note(circuit, observables).startswith("widest cone 13 qubits, 9 of them simulated")
    assert_like_statevector(circuit, observables, np.array([[gamma, 0.7, 0.5, 0.3]]))


def test_merged_leaves_may_read_data_and_several_parameters_or_none():
    rng = np.random.default_rng(0)
    for angles in ([0.3, 1.1, feature(0)], [parameter(0) * feature(1), parameter(1) + 0.2, parameter(0) - feature(0)]):
        circuit = Circuit(4, 2).ry(0.9, 0)
        for leaf, angle in enumerate(angles, 1):
            circuit.h(leaf).rzz(angle, 0, leaf)
        observables = [PauliSum.of(4, [("X", (0,), 1.0)])]
        assert "2 of them simulated" in note(circuit.rx(parameter(1), 0), observables)
        assert_like_statevector(circuit, observables, rng.normal(size=(2, 2)), rng.normal(size=(3, 2)))


def test_shapes_that_do_not_fit_together_are_compiled_in_turn(monkeypatch):
    monkeypatch.setattr(simulation, "kept_bytes", lambda: 10_000)
    rng = np.random.default_rng(0)
    circuit, observables = layered(nx.gnm_random_graph(13, 16, seed=0), 2, rng)
    assert_like_statevector(circuit, observables, rng.normal(size=(2, 4)))


def test_cones_do_not_depend_on_the_order_of_edges_or_the_names_of_nodes():
    rng, graph = np.random.default_rng(0), nx.gnm_random_graph(60, 60, seed=0)
    renamed = nx.relabel_nodes(graph, dict(enumerate(rng.permutation(60).tolist())))
    notes = {note(*layered(each, 2, rng, [1], shuffled=each is renamed)) for each in (graph, renamed, renamed)}
    widest = max(len(nx.multi_source_dijkstra_path_length(graph, set(edge), cutoff=2)) for edge in graph.edges)
    assert len(notes) == 1
    assert notes.pop().startswith(f"widest cone {widest} qubits")


def test_a_ring_has_one_cone_whatever_its_signs():
    circuit, observables = layered(nx.cycle_graph(200), 3, np.random.default_rng(0), [1, -1])
    assert note(circuit, observables) == "widest cone 8 qubits, 8 of them simulated; 1 distinct of 200"


@pytest.mark.parametrize(("depth", "fraction"), [(1, 0.69245), (2, 0.75591)])
def test_fixed_angles_give_the_published_cut_fraction_and_nothing_is_guessed(run, depth, fraction):
    (row,) = run(
        problem=[maxcut(nx.LCF_graph(1000, [5, -5], 500)) | {"optimum": 1500}],
        ansatz=[{"use": "qaoa", "depth": depth, "initial": "fixed"}],
        optimizer=[{"use": "none"}],
        backend=[{"use": "lightcone"}],
    )
    assert row["expected_value"] / 1500 == pytest.approx(fraction, abs=5e-6)
    assert row["approximation_ratio"] == pytest.approx(fraction, abs=5e-6)
    assert [row.get(field) for field in ("p_optimal", "top_bits", "top_value", "best_value")] == [None] * 4


def test_trains_on_cones_and_samples_on_another_backend(run):
    scorer = {"use": "aer", "method": "matrix_product_state", "shots": 2000}
    exact, sampled = run(
        problem=[{"use": "maxcut", "graph": "cycle", "nodes": 60, "optimum": 60}],
        ansatz=[{"use": "qaoa", "depth": 2}],
        optimizer=[{"use": "l-bfgs-b"}],
        backend=[{"use": "lightcone"}, {"use": "lightcone", "score": scorer}],
    )
    assert exact["approximation_ratio"] == pytest.approx(5 / 6, abs=1e-6)
    assert sampled["approximation_ratio"] == pytest.approx(5 / 6, abs=0.005)
    assert (len(sampled["top_bits"]), sampled["shots"], sampled["score_shots"]) == (60, 0, 2000)


def test_a_graph_without_edges_has_no_cones():
    for depth in (1, 2):
        objective = qbench.objective(
            {"use": "maxcut", "edges": [], "nodes": 3}, {"use": "qaoa", "depth": depth}, "lightcone"
        )
        value, gradient = objective.value_and_grad(np.ones(2 * depth))
        assert value == objective(np.ones(2 * depth)) == 0
        assert not gradient.any()


@pytest.mark.parametrize(
    ("depth", "backend", "message"),
    [
        (2, "lightcone", "a cone of 100 qubits"),
        (1, "statevector", "lightcone"),
        (1, {"use": "lightcone", "shots": 100}, "cannot sample"),
    ],
)
def test_refusals_name_the_cause(depth, backend, message):
    with pytest.raises(InputError, match=message):
        qbench.objective({"use": "maxcut", "graph": "complete", "nodes": 100}, {"use": "qaoa", "depth": depth}, backend)
