"""Noise as errors that follow gates, so that no gate escapes it by its name."""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Instruction
from qiskit.quantum_info import SuperOp
from qiskit.transpiler import Target
from qiskit_aer.noise import NoiseModel, QuantumError, depolarizing_error
from qiskit_aer.noise.device import basic_device_gate_errors
from qiskit_aer.noise.noise_model import QuantumErrorLocation

from qbench.circuit import Array


class GateError:
    def __init__(self, error: QuantumError) -> None:
        self.error = error
        self.channel = Instruction("superop", error.num_qubits, 0, [SuperOp(error).data])


Noise = Callable[[str, tuple[int, ...]], GateError | None]
"""From a gate's name and qubits to the error that follows it."""


def rate_noise(rates: Mapping[int, float]) -> Noise:
    return lambda name, qubits: _depolarising(rates[len(qubits)], len(qubits)) if len(qubits) in rates else None


@cache
def _depolarising(rate: float, qubits: int) -> GateError:
    return GateError(depolarizing_error(rate, qubits))


def device_noise(target: Target) -> Noise:
    """Aer's model of a device, built only for the gates that are used: all of a large device takes seconds."""

    @cache
    def after(name: str, qubits: tuple[int, ...]) -> GateError | None:
        one_gate = Target(num_qubits=target.num_qubits, qubit_properties=target.qubit_properties)
        one_gate.add_instruction(target.operation_from_name(name), {qubits: target[name][qubits]})
        errors = basic_device_gate_errors(target=one_gate)
        return GateError(errors[0][2]) if errors else None

    return after


def device_flips(target: Target, qubits: list[int]) -> Array:
    return np.array([getattr(target["measure"][(qubit,)], "error", None) or 0.0 for qubit in qubits])


def with_noise(
    circuit: QuantumCircuit, qubits: list[int], noise: Noise | None, exact: bool
) -> tuple[QuantumCircuit, NoiseModel | None]:
    """The gates of `circuit` on `qubits` alone, each with its error: a channel if `exact`, or else a draw."""
    place = {circuit.qubits[qubit]: (qubit, k) for k, qubit in enumerate(qubits)}
    result, drawn = QuantumCircuit(len(qubits)), {}
    for step in circuit.data:
        if step.name in ("measure", "barrier", "delay"):
            continue
        physical, where = zip(*(place[qubit] for qubit in step.qubits), strict=True)
        wires = [result.qubits[k] for k in where]
        result._append(step.replace(qubits=wires))
        if after := noise and noise(step.name, physical):
            result._append(after.channel if exact else QuantumErrorLocation(after.error), wires, ())
            drawn[after.error.id] = after.error
    if exact or not drawn:
        return result, None
    model = NoiseModel()
    for label, error in drawn.items():
        model.add_all_qubit_quantum_error(error, label)
    return result, model
