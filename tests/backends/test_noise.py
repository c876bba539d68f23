"""Noise on Aer and qsim, against closed forms and Aer's own model of a device."""

import numpy as np
import pytest
from backends.test_simulators import compiled, make

import qbench
from qbench import InputError
from qbench.circuit import Circuit, parameter

SHOTS = 6000
METHODS = {
    "density, exact": {"use": "aer"},
    "density": {"use": "aer", "shots": SHOTS},
    "trajectories": {"use": "aer", "shots": SHOTS, "method": "statevector"},
    "mps": {"use": "aer", "shots": SHOTS, "method": "matrix_product_state"},
    "qsim": {"use": "qsim", "shots": SHOTS},
}
every_method = pytest.mark.parametrize("spec", METHODS.values(), ids=METHODS)


def near(value, spec):
    return pytest.approx(value, abs=4 / np.sqrt(SHOTS) if "shots" in spec else 1e-6)


@every_method
def test_rzz_gates_are_noisy(spec):
    circuit = Circuit(3).rzz(parameter(0), 0, 2).rzz(0.3, 0, 2)
    backend = make(spec, depolarizing=0.2, depolarizing_1q=0.0)
    assert compiled(backend, circuit, [("ZZ", (0, 2), 1.0)]).energy(np.array([0.7])) == near(0.8**2, spec)
    assert compiled(backend, circuit, [("Z", (1,), 1.0)]).energy(np.array([0.7])) == pytest.approx(1)


@every_method
def test_one_qubit_gates_are_noisy(spec):
    program = compiled(make(spec, depolarizing_1q=0.15), Circuit(1).x(0).ry(parameter(0), 0))
    assert program.energy(np.array([0.5])) == near(-(0.85**2) * np.cos(0.5), spec)


@pytest.mark.parametrize("spec", [*METHODS.values(), {"use": "qsim"}], ids=[*METHODS, "qsim, exact"])
def test_read_out_error_is_seen_in_energies_in_every_basis(spec):
    bell = Circuit(2).ry(parameter(0), 0).cx(0, 1)
    for paulis in ("ZZ", "XX"):
        program = compiled(make(spec, readout_error=0.1), bell, [(paulis, (0, 1), 1.0)])
        assert program.energy(np.array([np.pi / 2])) == near(0.8**2, spec)


def test_qsims_trajectories_match_aers_density_matrix():
    circuit = Circuit(3).h(0).cx(0, 1).rx(parameter(0), 2).rotate("XYZ", (2, 0, 1), 0.7).cz(1, 2).ry(0.4, 1)
    rates, theta = {"depolarizing": 0.1, "depolarizing_1q": 0.03, "readout_error": 0.02}, np.array([[0.5]])
    bits = compiled(make({"use": "qsim"}, **rates, shots=1), circuit).sample(theta, None, 40_000)[0, 0]
    exact = compiled(make({"use": "aer"}, **rates), circuit).probabilities(theta)[0, 0]
    np.testing.assert_allclose(np.bincount(bits @ [1, 2, 4]) / len(bits), exact, atol=0.008)


def test_a_device_matches_aers_own_model_of_it():
    from qiskit_aer import AerSimulator

    from qbench_plugins.backends._devices import fake_device, transpile_for
    from qbench_plugins.interop.qiskit import to_qiskit

    circuit = Circuit(3).x(0).h(1).rzz(parameter(0), 0, 1).cx(1, 2).rzz(0.4, 0, 2).rx(2 * parameter(0), 1)
    backend, device = make({"use": "aer"}, device="fake_lagos", layout=[6, 0, 4]), fake_device("fake_lagos")
    routed = transpile_for(to_qiskit(circuit), device.target, backend).assign_parameters([0.9, 1.8])
    simulator = AerSimulator.from_backend(device, method="density_matrix", seed_simulator=1)
    counts = simulator.run(routed, shots=200_000).result().get_counts()
    expected = [counts[f"{state:03b}"] / 200_000 for state in range(8)]
    np.testing.assert_allclose(compiled(backend, circuit).probabilities(np.array([[0.9]]))[0, 0], expected, atol=0.004)


def test_noise_lowers_quality(run):
    backends = [
        {"use": "aer"},
        {"use": "aer", "depolarizing": 0.05},
        {"use": "aer", "device": "fake_jakarta"},
        {"use": "qsim", "depolarizing": 0.05, "shots": 4000},
    ]
    ideal, *noisy = run(
        problem=[{"use": "maxcut", "graph": "cycle", "nodes": 6}],
        ansatz=[{"use": "qaoa", "initial": [np.pi / 4, np.pi / 8]}],
        optimizer=[{"use": "none"}],
        backend=backends,
    )
    assert ideal["gain_over_random"] == pytest.approx(0.5)
    assert all(0.2 < row["gain_over_random"] < 0.47 for row in noisy)
    assert noisy[0]["gain_over_random"] == pytest.approx(noisy[2]["gain_over_random"], abs=0.025)


@pytest.mark.parametrize(
    ("backend", "message"),
    [
        ({"use": "qsim", "depolarizing": 0.1}, "needs `shots`"),
        ({"use": "aer", "depolarizing": 0.1, "method": "statevector"}, "need `shots`"),
        ({"use": "aer", "device": "fake_jakata"}, "did you mean 'fake_jakarta'"),
        ({"use": "aer", "device": "fake_lagos", "readout_error": 0.1}, "not both"),
        ({"use": "aer", "device": "fake_athens"}, "6 qubits, and fake_athens has 5"),
        ({"use": "aer", "device": "fake_lagos", "layout": [0, 1]}, "layout names 2 qubits"),
        ({"use": "aer", "layout": [0, 1]}, "needs a `device`"),
        ({"use": "aer", "bond_dimension": 4}, "needs method"),
    ],
)
def test_options_that_cannot_work_are_refused(backend, message):
    with pytest.raises(InputError, match=message):
        qbench.objective({"use": "maxcut", "graph": "cycle", "nodes": 6}, "qaoa", backend)
