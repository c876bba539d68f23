"""A start and a mixer that keep the number of ones."""

import math

import numpy as np

from qbench.circuit import Angle, Circuit, Polynomial
from qbench_plugins.ansatze.two_local import entangled_pairs


def append_dicke_state(circuit: Circuit, weight: int) -> None:
    """The equal superposition of all strings with `weight` ones, in O(n weight) gates (Baertschi and Eidenbenz)."""
    size = circuit.qubits
    ones = min(weight, size - weight)
    for qubit in range(size - ones, size):
        circuit.x(qubit)
    for last in range(size - 1, 0, -1):
        # With `run` ones ending at `last`, keep that qubit's one with chance run / (last + 1), or shift them all down.
        for run in range(1, min(ones, last) + 1):
            target, angle = last - run, 2 * math.acos(math.sqrt(run / (last + 1)))
            circuit.cx(target, last)
            _controlled_ry(circuit, angle, [last] if run == 1 else [last, target + 1], target)
            circuit.cx(target, last)
    if ones != weight:
        for qubit in range(size):
            circuit.x(qubit)


def append_xy_ring(circuit: Circuit, beta: Angle) -> None:
    """exp(+i beta (XX + YY) / 2) on the even links of a ring, then on the odd ones."""
    size = circuit.qubits
    for pair in entangled_pairs(size, "pairwise") + ([(size - 1, 0)] if size > 2 else []):
        circuit.xx_plus_yy(-2 * beta, *pair)


def depends_only_on_weight(polynomial: Polynomial) -> bool:
    """Whether no reordering of the variables changes it."""
    return all(
        len(c) == math.comb(polynomial.size, order) and np.allclose(c, c[0], rtol=1e-12, atol=0)
        for order, (_, c) in polynomial.orders.items()
    )


def _controlled_ry(circuit: Circuit, angle: float, controls: list[int], target: int) -> None:
    """For one control or two."""
    for step, control in enumerate(controls * 2):
        circuit.ry((-1) ** step * angle / (2 * len(controls)), target).cx(control, target)
