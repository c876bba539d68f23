"""The variational quantum classifier: a feature map, a trained body, and parities as the read-out."""

from itertools import combinations
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, model_validator

from qbench.circuit import Array, Circuit, PauliSum, feature
from qbench.classification import Classifier, CrossEntropy, LabelledTask, Scaling
from qbench_plugins.ansatze.two_local import Entanglement, Entangler, Rotation, append_two_local

Body = Literal["real-amplitudes", "efficient-su2", "two-local"]

_BODIES: dict[Body, tuple[tuple[Rotation, ...], Entangler]] = {
    "real-amplitudes": (("ry",), "cx"),
    "efficient-su2": (("ry", "rz"), "cx"),
    "two-local": (("ry",), "cz"),
}
_PAULIS = {"z": ["Z"], "zz": ["Z", "ZZ"], "pauli": ["Z", "YY"], "angle": []}


class Vqc(Classifier):
    """One qubit a feature: an encoder, then a trained body, with the cross-entropy of measured parities as the loss.

    Two classes are the parity of all qubits. For more, the qubits are dealt into groups whose parities spell the
    class in binary; patterns that spell no class are discarded. Encoders and bodies equal Qiskit's.
    """

    name = "vqc"

    encoder: Literal["z", "zz", "pauli", "angle"] = "z"
    """The Z, ZZ or Pauli feature map, on all pairs of qubits; or `angle`, one RY a feature."""
    encoder_depth: int | None = Field(None, ge=1, le=1000)
    """How often the encoder is repeated. Left out: 2 for a feature map, 1 for `angle`."""
    paulis: list[Annotated[str, Field(pattern="^[XYZ]{1,3}$")]] | None = Field(None, min_length=1)
    """The terms of encoder `pauli`. Left out: Z and YY."""
    body: Body = "real-amplitudes"
    """The trained layers: RY with CX, RY and RZ with CX, or RY with CZ."""
    depth: int = Field(2, ge=0, le=10_000)
    """The body's entangling layers; it has one more layer of rotations."""
    entanglement: Entanglement = "reverse_linear"
    """Which pairs of qubits the body entangles."""
    max_qubits: int = Field(16, ge=1, le=1000)
    """More features than this are refused: every evaluation runs the circuit on every training row."""

    @model_validator(mode="after")
    def _paulis_have_their_encoder(self) -> "Vqc":
        if self.paulis and self.encoder != "pauli":
            raise ValueError('`paulis` goes with encoder = "pauli"')
        return self

    def accept(self, task: LabelledTask) -> None:
        super().accept(task)
        self.require_room(task, self.max_qubits, "vqc takes, at one qubit each", ", or raise `max_qubits`")

    def width(self, task: LabelledTask) -> int:
        return max(task.preprocessing.size, _parity_bits(task.classes))

    def own_scaling(self, task: LabelledTask) -> Scaling:
        """A feature map doubles its angles, so either way a feature sweeps half a turn."""
        return (0.0, np.pi if self.encoder == "angle" else np.pi / 2)

    def default_optimizer(self, noisy: bool) -> str:
        return "spsa" if noisy else "tnc"

    def derive(self, features: Array) -> Array:
        """The features, then the product of (pi - x) over each set of qubits that a longer term acts on."""
        products = [np.prod(np.pi - features[:, qubits], axis=1) for qubits in self._sets(features.shape[1])]
        return np.column_stack([features, *products])

    def design(self, features: int, classes: int) -> tuple[Circuit, CrossEntropy]:
        circuit = Circuit(max(features, _parity_bits(classes)))
        column = {qubits: k for k, qubits in enumerate([*combinations(range(features), 1), *self._sets(features)])}
        for _ in range(self.encoder_depth or (1 if self.encoder == "angle" else 2)):
            for qubit in range(features):
                if self.encoder == "angle":
                    circuit.ry(feature(qubit), qubit)
                else:
                    circuit.h(qubit)
            for term in self._terms:
                for qubits in combinations(range(features), len(term)):
                    circuit.rotate(term[::-1], qubits, 2 * feature(column[qubits]))  # Qiskit writes qubit 0 last
        append_two_local(circuit, self.depth, *_BODIES[self.body], self.entanglement)
        return circuit, _parities(circuit.qubits, classes)

    @property
    def _terms(self) -> list[str]:
        return self.paulis or _PAULIS[self.encoder]

    def _sets(self, features: int) -> list[tuple[int, ...]]:
        sizes = sorted({len(term) for term in self._terms} - {1})
        return [qubits for size in sizes for qubits in combinations(range(features), size)]


def _parity_bits(classes: int) -> int:
    return (classes - 1).bit_length()


def _parities(qubits: int, classes: int) -> CrossEntropy:
    """Bit b of the class is the parity of the qubits q with q % bits == b.

    The chance of a pattern is the mean, with signs, of the products of every subset of those parities.
    """
    bits = _parity_bits(classes)
    subsets = np.arange(1, 2**bits)
    members = [[q for q in range(qubits) if subset >> q % bits & 1] for subset in subsets]
    observables = [PauliSum.of(qubits, [("Z" * len(where), where, 1.0)]) for where in members]
    signs = 1.0 - 2.0 * (np.bitwise_count(np.arange(classes)[:, None] & subsets) & 1)
    return CrossEntropy(observables, np.c_[signs, np.ones(classes)] / 2**bits)
