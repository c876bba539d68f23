import json
from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import library
from qiskit.quantum_info import SparsePauliOp
from qiskit.quantum_info import Statevector as QiskitState

import qbench
from qbench.circuit import Polynomial
from qbench.interfaces import Context, Preparation
from qbench.optimisation import CostTask
from qbench_plugins.ansatze._angles import ramps
from qbench_plugins.ansatze._fixed_angles import FIXED_ANGLES
from qbench_plugins.ansatze.qaoa import Qaoa, QaoaBase
from qbench_plugins.backends.statevector import Statevector

EDGES = [[0, 1, 2.0], [0, 3, 0.5], [1, 2, 1.0], [1, 3, -1.5], [2, 4, 3.0]]
WEIGHTED = {"use": "maxcut", "edges": EDGES}
SCALE = np.sqrt(np.mean([weight**2 for *_, weight in EDGES]))
COST = SparsePauliOp.from_sparse_list([("ZZ", edge, weight / 2 / SCALE) for *edge, weight in EDGES], 5)
NONE = [{"use": "none"}]


def loss_of(circuit):
    return QiskitState(circuit).expectation_value(COST).real


def at_random(ansatz, backend="statevector"):
    objective = qbench.objective(WEIGHTED, ansatz, backend)
    return objective, np.random.default_rng(0).uniform(-3, 3, objective.size)


def plus():
    circuit = QuantumCircuit(5)
    circuit.h(range(5))
    return circuit


def add_cost(circuit, gammas):
    for (first, second, weight), gamma in zip(EDGES, np.broadcast_to(gammas, 5), strict=True):
        circuit.rzz(gamma * weight / SCALE, first, second)


@pytest.mark.parametrize("entanglement", ["linear", "reverse_linear", "circular", "pairwise", "full"])
@pytest.mark.parametrize(
    ("ansatz", "theirs"),
    [
        ({"use": "real-amplitudes"}, library.real_amplitudes),
        ({"use": "efficient-su2"}, library.efficient_su2),
        ({"use": "two-local", "rotations": ["rx", "ry"]}, lambda n, **k: library.n_local(n, ["rx", "ry"], "cz", **k)),
    ],
)
def test_vqe_ansatze_equal_qiskits_parameter_for_parameter(ansatz, theirs, entanglement):
    objective, theta = at_random(ansatz | {"depth": 2, "entanglement": entanglement})
    assert objective(theta) == pytest.approx(
        loss_of(theirs(5, entanglement=entanglement, reps=2).assign_parameters(theta))
    )


@pytest.mark.parametrize("entangled", [False, True])
def test_rxry_qaoa_equals_the_circuit_with_every_cx(entangled):
    (objective, theta), circuit = at_random({"use": "rxry-qaoa", "depth": 2, "entangled": entangled}), plus()
    for gamma, beta1, beta2 in theta.reshape(2, 3):
        add_cost(circuit, gamma)
        circuit.rx(beta1, range(5))
        for pair in combinations(range(5), 2) if entangled else ():
            circuit.cx(*pair)
        circuit.ry(beta2, range(5))
    assert objective(theta) == pytest.approx(loss_of(circuit))


def test_multi_angle_qaoa_has_an_angle_for_each_term_and_qubit():
    (objective, theta), circuit = at_random({"use": "multi-angle-qaoa", "depth": 2}), plus()
    for gammas, betas in zip(*theta.reshape(2, 2, 5), strict=True):
        add_cost(circuit, gammas)
        for qubit, beta in enumerate(betas):
            circuit.rx(-2 * beta, qubit)
    assert objective(theta) == pytest.approx(loss_of(circuit))


def test_multi_angle_qaoa_solves_a_star_that_qaoa_cannot(run):
    star = {"use": "maxcut", "edges": [[0, leaf] for leaf in range(1, 6)]}
    ansatze = [{"use": "qaoa"}, {"use": "multi-angle-qaoa", "initial": ["ramp", "qaoa"]}]
    rows = run(problem=[star], ansatz=ansatze, optimizer=[{"use": "bobyqa"}])
    assert [row["approximation_ratio"] for row in rows] == pytest.approx([0.75, 1, 1], abs=1e-4)


class YMixer(QaoaBase):
    name = "y-mixer"

    def prepare(self, circuit, task):
        for qubit in range(task.size):
            circuit.ry(1.0, qubit)

    def mix(self, circuit, task, beta):
        for qubit in range(task.size):
            circuit.ry(2 * beta, qubit)


def test_a_subclass_replaces_start_and_mixer_and_keeps_scaling_and_strategies(run):
    (objective, theta), circuit = at_random(YMixer(depth=2)), QuantumCircuit(5)
    circuit.ry(1.0, range(5))
    for gamma, beta in theta.reshape(2, 2).T:
        add_cost(circuit, gamma)
        circuit.ry(2 * beta, range(5))
    assert objective(theta) == pytest.approx(loss_of(circuit))
    ansatze = [YMixer(depth=2, initial=initial) for initial in ("ramp", "random", "fixed", "interpolate")]
    assert [row["status"] for row in run(problem=[WEIGHTED], ansatz=ansatze)] == ["ok"] * 4


def chances(ansatz, task, theta):
    model = ansatz.build(task, Preparation(np.random.default_rng(0)))
    with Statevector().compile(model.circuit, model.readout.observables, Context()) as program:
        return program.probabilities(np.array([theta], float))[0, 0]


@pytest.mark.parametrize(("size", "weight"), [(1, 1), (2, 1), (5, 0), (5, 2), (6, 3), (7, 5), (4, 4)])
def test_the_xy_mixer_starts_evenly_at_the_hamming_weight_and_stays_there(size, weight):
    rng = np.random.default_rng(0)
    terms = [(qubits, rng.normal()) for order in (1, 2) for qubits in combinations(range(size), order)]
    task, ansatz = CostTask(Polynomial.from_spins(size, terms), hamming_weight=weight), Qaoa(depth=2, mixer="xy")
    allowed = np.bitwise_count(np.arange(2**size)) == weight
    np.testing.assert_allclose(chances(ansatz, task, [0, 0, 0, 0]), allowed / allowed.sum(), atol=1e-12)
    assert chances(ansatz, task, rng.uniform(-3, 3, 4))[allowed].sum() == pytest.approx(1, abs=1e-12)
    if allowed.sum() > 1:  # as with the plain mixer, small positive angles lead downhill
        values = task.objective.diagonal()
        assert chances(ansatz, task, [0.05, 0.1, 0.1, 0.05]) @ values < values[allowed].mean()


def test_the_xy_mixer_ignores_a_penalty_on_the_weight():
    excess = [(pair, 2.0) for pair in combinations(range(4), 2)] + [((k,), -3.0) for k in range(4)]
    task = CostTask(Polynomial.from_bits(4, {(0,): 1, (1, 2): -2}), hamming_weight=2)
    penalised = replace(task, violation=Polynomial.from_bits(4, excess, 4), penalty=100)
    np.testing.assert_allclose(*(chances(Qaoa(mixer="xy"), each, [0.5, 0.4]) for each in (task, penalised)), atol=1e-12)


@pytest.mark.parametrize("options", [{"mixer": "xy"}, {"initial": "fixed", "depth": 12}])
def test_what_cannot_work_is_skipped_with_its_reason(run, options):
    skipped, _ = run(problem=[WEIGHTED], ansatz=[{"use": "qaoa", **options}, {"use": "qaoa"}], optimizer=NONE)
    assert skipped["status"] == "skipped"
    assert "fixes the number of ones" in skipped["reason"] or "up to depth 11" in skipped["reason"]


def test_the_default_start_beats_guessing_on_complete_graphs(run):
    problems = [{"use": "maxcut", "graph": "complete", "nodes": nodes} for nodes in (4, 7, 12, 16)]
    ansatz = {"use": "qaoa", "depth": [1, 2, 3]}
    assert min(row["gain_over_random"] for row in run(problem=problems, ansatz=[ansatz], optimizer=NONE)) > 0.3


def test_the_ramp_suits_a_complete_graph_of_600_nodes():
    size = 600
    cost = Polynomial.from_spin_arrays(size, [(np.transpose(np.triu_indices(size, 1)), np.full(179_700, 0.5))])
    gamma, beta = ramps(cost, 1).T
    # Twice an edge's excess chance of being cut at depth 1, where every other node closes a triangle with it.
    excess = np.sin(4 * beta) * np.sin(gamma) * np.cos(gamma) ** (size - 2)
    excess -= np.sin(2 * beta) ** 2 * (1 - np.cos(2 * gamma) ** (size - 2)) / 2
    assert excess.max() * (size - 1) > 0.8  # the gain over random


def test_fixed_angles_are_the_published_ones(data):
    table = json.loads((data / "tables" / "wurtz_lykov_fixed_angles.json").read_text())
    published = {(row["d"], row["p"]): (row["gamma"], row["beta"]) for row in table["rows"]}
    assert published.keys() == FIXED_ANGLES.keys()
    for key, angles in FIXED_ANGLES.items():
        np.testing.assert_allclose(angles, published[key], atol=5.1e-5)


def test_fixed_angles_give_the_known_cut_of_the_petersen_graph(run):
    problem = {"use": "maxcut", "edges": [list(edge) for edge in nx.petersen_graph().edges]}
    (row,) = run(problem=[problem], ansatz=[{"use": "qaoa", "initial": "fixed"}], optimizer=NONE)
    assert row["expected_value"] == pytest.approx(10.3867513, abs=1e-6)


def test_random_angles_follow_the_seed_and_not_the_optimizer(tmp_path):
    suite = {"seeds": 2, "problem": [WEIGHTED], "ansatz": [{"use": "qaoa", "initial": "random"}]}
    results = qbench.run(suite | {"optimizer": [{"use": ["none", "cobyla"]}]}, tmp_path, jobs=0, report=False)
    starts = results.array("start")
    assert len({(row["seed"], *starts[row["trial"]]) for row in results.rows()}) == 2
    assert len({tuple(start) for start in starts.values()}) == 2


def test_interpolation_grows_the_depth_on_one_budget(run):
    ansatz = [{"use": "qaoa", "depth": 4, "initial": "interpolate"}]
    suite = {"problem": [{"use": "maxcut", "graph": "cycle", "nodes": 10}], "ansatz": ansatz}
    assert run(**suite)[0]["approximation_ratio"] == pytest.approx(0.9, abs=1e-4)
    (short,) = run(**suite, budget={"evaluations": 50})
    assert (short["evaluations"], len(short["parameters"])) == (50, 8)


def tail_mean(theta, fraction):
    circuit = plus()
    add_cost(circuit, theta[0])
    circuit.rx(-2 * theta[1], range(5))
    total, left = 0, fraction
    for value, chance in sorted(
        zip(COST.to_matrix().diagonal().real, QiskitState(circuit).probabilities(), strict=True)
    ):
        total, left = total + value * min(chance, left), max(0, left - chance)
    return total / fraction


@pytest.mark.parametrize("fraction", [0.02, 0.3, 0.999])
def test_cvar_is_the_mean_of_the_best_outcomes(fraction):
    objective, theta = at_random({"use": "qaoa", "cvar": fraction})
    value, gradient = objective.value_and_grad(theta)
    assert value == pytest.approx(tail_mean(theta, fraction))
    assert objective.batch([theta, -theta / 2]) == pytest.approx([value, tail_mean(-theta / 2, fraction)])
    slopes = [(tail_mean(theta + d, fraction) - tail_mean(theta - d, fraction)) / 2e-6 for d in 1e-6 * np.eye(2)]
    assert gradient == pytest.approx(slopes, abs=1e-6)
    sampled, _ = at_random({"use": "qaoa", "cvar": fraction}, {"use": "statevector", "shots": 100_000})
    assert sampled(theta) == pytest.approx(value, abs=0.05)


def test_cvar_changes_the_training_and_not_the_scoring(run):
    mean, tail = run(problem=[WEIGHTED], ansatz=[{"use": "qaoa", "cvar": [1, 0.7]}])
    assert tail_mean(tail["parameters"], 0.7) < tail_mean(mean["parameters"], 0.7) - 1e-4
    assert tail["energy"] == pytest.approx(SCALE * tail_mean(tail["parameters"], 1))
