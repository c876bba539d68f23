"""Aer at its fastest: a circuit is assembled once, and each call binds a whole batch in Aer's C++ controller.

`AerSimulator.run` assembles the circuit in Python on every call, which takes longer than simulating a dozen qubits.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterExpression
from qiskit_aer import AerSimulator
from qiskit_aer.backends.aer_compiler import assemble_circuit, generate_aer_config
from qiskit_aer.backends.backend_utils import LIBRARY_DIR
from qiskit_aer.backends.controller_wrappers import aer_controller_execute
from qiskit_aer.noise import NoiseModel

from qbench.circuit import Angle, AngleMap, Array, parameter

_DEFAULTS = AerSimulator._default_options()
_BATCH_BYTES = 1 << 26
_BYTES_A_GATE = 2048  # Aer copies the circuit for each parameter set
_PARALLEL_SETS_FROM = 16


class Assembled:
    def __init__(
        self,
        circuit: QuantumCircuit,
        parameters: Sequence[Parameter],
        result_bytes: int,
        noise: NoiseModel | None = None,
        **options: Any,
    ) -> None:
        """Column k of the values to `run` is `parameters[k]`. `options` are those of `AerSimulator`."""
        self._circuit, positions = assemble_circuit(circuit)
        self._circuit.circ_id = 0
        self._noise = noise.to_dict(serializable=True) if noise else {}
        self._config = generate_aer_config([circuit], _DEFAULTS, enable_truncation=False, **options)
        self._config.library_dir = LIBRARY_DIR
        self._controller = aer_controller_execute()
        self._batch = max(1, _BATCH_BYTES // (result_bytes + _BYTES_A_GATE * len(circuit.data)))
        self._small = result_bytes <= 16 << 14 and options["method"] == "statevector" and not noise

        columns = {symbol: k for k, symbol in enumerate(parameters)}
        bound = {
            (position, slot): _affine(value, columns)
            for position, step in zip(positions, circuit.data, strict=True)
            for slot, value in enumerate(step.params)
            if isinstance(value, ParameterExpression) and value.parameters
        }
        self._slots, self._angles = list(bound), AngleMap(list(bound.values()))

    def run(self, values: Array, shots: int = 1, seed: int = 0) -> Iterator[dict[str, Any]]:
        """What the circuit saves, for each row of `values`."""
        self._config.shots, self._config.seed_simulator = shots, seed
        step = self._batch if self._slots else 1
        for first in range(0, len(values), step):
            angles = self._angles.values(values[first : first + step], None)[:, 0]
            # Small states are too quick to split between threads; the sets of a batch are shared out instead.
            self._config.max_parallel_experiments = int(not (self._small and len(angles) >= _PARALLEL_SETS_FROM))
            if self._slots:
                self._config.parameterizations = [list(zip(self._slots, angles.T.tolist(), strict=True))]
            output = self._controller.execute([self._circuit], self._noise, self._config)
            if not output["success"]:
                raise RuntimeError(f"Aer failed: {output['status']}")
            yield from (result["data"] for result in output["results"])


def _affine(expression: ParameterExpression, columns: dict[Parameter, int]) -> Angle:
    """Transpiling only adds and scales angles."""
    if isinstance(expression, Parameter):
        return parameter(columns[expression])
    symbols = sorted(expression.parameters, key=columns.__getitem__)
    offset = float(np.real(expression.bind_all(dict.fromkeys(symbols, 0.0))))
    return sum((parameter(columns[s]) * float(expression.gradient(s)) for s in symbols), Angle.of(offset))
