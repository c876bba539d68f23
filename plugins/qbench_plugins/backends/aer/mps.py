"""Matrix product states: laying a circuit out on a chain, and drawing shots from the state that Aer saves."""

from collections.abc import Sequence

import numpy as np
from qiskit import QuantumCircuit
from scipy.sparse import coo_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from qbench.circuit import Array, Bits

_SHOTS_AT_ONCE = 4096


def on_chain(circuit: QuantumCircuit) -> tuple[QuantumCircuit, list[int]]:
    """The circuit with gates between neighbours only, and each qubit's site.

    A qubit goes to its partner and comes home again. Aer would leave it there, which scrambles the chain: a grid
    that needs bonds of 32 then does not finish.
    """
    steps = [(step, [circuit.find_bit(qubit).index for qubit in step.qubits]) for step in circuit.data]
    sites = _sites(circuit.num_qubits, np.array([pair for _, pair in steps if len(pair) == 2], int).reshape(-1, 2))
    chain = QuantumCircuit(circuit.num_qubits)
    home = at = 0  # the one qubit that is away has moved from site `home` up to `at`

    def move(to: int) -> None:
        for site in range(at, to) if to > at else reversed(range(to, at)):
            chain.swap(site, site + 1)

    for step, qubits in steps:
        homes = [sites[qubit] for qubit in qubits]
        if len(homes) == 2:
            if min(homes) != home:
                move(home)
                home = at = min(homes)
            move(max(homes) - 1)
            at = max(homes) - 1
        now = [at if site == home else site - (home < site <= at) for site in homes]
        chain._append(step.replace(qubits=[chain.qubits[site] for site in now]))
    move(home)
    return chain, sites


def _sites(size: int, pairs: Array) -> list[int]:
    """The given order or a banded one, whichever has fewer gates across its worst cut."""

    def worst_cut(sites: Array) -> int:
        low, high = np.sort(sites[pairs], axis=1).T
        return int(np.cumsum(np.bincount(low, minlength=size) - np.bincount(high, minlength=size)).max())

    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), (size, size)).tocsr()
    return min(np.arange(size), np.argsort(reverse_cuthill_mckee(links)), key=worst_cut).tolist()


def tensors_of(saved: tuple[Sequence[Sequence[Array]], Sequence[Array]]) -> list[Array]:
    """From Aer's matrices and singular values to one tensor (2, left, right) a site."""
    matrices, weights = saved
    return [np.array(pair) * weight for pair, weight in zip(matrices, [*weights, 1.0], strict=True)]


def draw_from(tensors: list[Array], shots: int, rng: np.random.Generator) -> Bits:
    """Exact shots, site by site and all at once; Aer's own sampler walks the chain again for each."""
    tensors = _right_canonical(tensors)
    bits = np.empty((shots, len(tensors)), np.uint8)
    for first in range(0, shots, _SHOTS_AT_ONCE):
        part = bits[first : first + _SHOTS_AT_ONCE]
        every, left = np.arange(len(part)), np.ones((len(part), 1), complex)
        for site, tensor in enumerate(tensors):
            branches = left @ tensor
            weights = np.einsum("bsr,bsr->bs", branches.view(float), branches.view(float))
            part[:, site] = rng.random(len(part)) * weights.sum(axis=0) < weights[1]
            left = branches[part[:, site], every] / np.sqrt(weights[part[:, site], every])[:, None]
    return bits


def _right_canonical(tensors: list[Array]) -> list[Array]:
    """Truncation spoils the form in which a site's chances need nothing to its right."""
    result, carried = [], np.ones((1, 1))
    for tensor in reversed(tensors):
        merged = tensor @ carried
        isometry, rest = np.linalg.qr(merged.transpose(0, 2, 1).reshape(-1, merged.shape[1]))
        result.append(isometry.reshape(2, merged.shape[2], -1).transpose(0, 2, 1))
        carried = rest.T / np.linalg.norm(rest)
    return result[::-1]
