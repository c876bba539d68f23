"""The time of an evaluation of QAOA written gate by gate in Qiskit, over the built-in's."""

import timeit

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector

import qbench
from qbench_plugins.interop.ansatze import ansatz


@ansatz
def by_hand(task, depth=3, ladders=False):
    gammas, betas, circuit = ParameterVector("g", depth), ParameterVector("b", depth), QuantumCircuit(task.size)
    circuit.h(range(task.size))
    for gamma, beta in zip(gammas, betas, strict=True):
        for (first, second), coefficient in task.hamiltonian.terms():
            if ladders:
                circuit.cx(first, second)
                circuit.rz(2 * coefficient * gamma, second)
                circuit.cx(first, second)
            else:
                circuit.rzz(2 * coefficient * gamma, first, second)
        circuit.rx(-2 * beta, range(task.size))
    return circuit, [*gammas, *betas]


if __name__ == "__main__":
    theta = np.linspace(0.1, 0.6, 6)
    for nodes in (8, 14, 20):
        for weights in ("unit", "uniform"):
            problem = {"use": "maxcut", "graph": "regular", "degree": 3, "nodes": nodes, "weights": weights}
            losses = [
                qbench.objective(problem, a) for a in ({"use": "qaoa", "depth": 3}, by_hand(), by_hand(ladders=True))
            ]
            calls = max(1, 2**18 >> nodes)
            rounds = [[timeit.timeit(lambda f=f: f(theta), number=calls) for f in losses] for _ in range(15)]
            own, rzz, ladders = np.min(rounds, axis=0) / calls
            print(f"{nodes} qubits, {weights}: {own * 1e6:.1f} us; RZZ {rzz / own:.2f}x, CX RZ CX {ladders / own:.2f}x")
