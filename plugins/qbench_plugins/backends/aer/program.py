"""Aer at its fastest: save instructions, with a whole batch bound in one call."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit_aer import AerSimulator

from qbench.circuit import Array, Bits, Circuit, PauliSum, Polynomial, parameter
from qbench.interfaces import Context, GateProgram
from qbench_plugins.interop.qiskit import bits_from_hex, to_qiskit, to_sparse_pauli_op


class AerProgram(GateProgram):
    def __init__(self, circuit: Circuit, observables: Sequence[PauliSum], context: Context, shots: int | None) -> None:
        super().__init__(circuit, observables, context, shots)
        self._simulator = AerSimulator(method="statevector", max_parallel_threads=context.threads)
        self._circuit = to_qiskit(self.circuit)
        self._parameters = list(self._circuit.parameters)

    def exact(self, angles: Array) -> Array:
        results = self._run(self._with_observables, angles, shots=1)
        return np.array([[data[str(k)] for k in range(len(self.observables))] for data in results], float)

    def chances(self, angles: Array) -> Array:
        circuit = self._circuit.copy()
        circuit.save_probabilities()
        return np.array([data["probabilities"] for data in self._run(circuit, angles, shots=1)])

    def draw(self, angles: Array, shots: int) -> Bits:
        results = self._run(self._measured, angles, shots=shots, memory=True, seed_simulator=self.context.seed())
        return np.array([bits_from_hex(data["memory"], self.circuit.qubits) for data in results])

    @cached_property
    def _with_observables(self) -> QuantumCircuit:
        circuit = self._circuit.copy()
        for k, observable in enumerate(self.observables):
            circuit.save_expectation_value(to_sparse_pauli_op(observable), circuit.qubits, label=str(k))
        return circuit

    @cached_property
    def _measured(self) -> QuantumCircuit:
        return self._circuit.measure_all(inplace=False)

    def _run(self, circuit: QuantumCircuit, angles: Array, **options: Any) -> list[dict[str, Any]]:
        if self._parameters:
            binds = [dict(zip(self._parameters, angles.T.tolist(), strict=True))]
            result = self._simulator.run(circuit, parameter_binds=binds, **options).result()
        else:
            result = self._simulator.run([circuit] * len(angles), **options).result()
        if not result.success:
            raise RuntimeError(f"Aer failed: {result.status}")
        return [result.data(k) for k in range(len(angles))]


@cache
def warm_up() -> None:
    """Aer's first run loads much; no trial should be charged for that."""
    observable = PauliSum(Polynomial.from_spins(1, [((0,), 1.0)]))
    for shots in (None, 1):
        AerProgram(Circuit(1).rx(parameter(0), 0), [observable], Context(), shots).energy(np.zeros(1))
