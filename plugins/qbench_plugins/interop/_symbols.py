"""What reading a Qiskit and a Cirq circuit share: the order of named parameters, and the errors."""

import re
from collections.abc import Iterable, Sequence

from qbench import InputError
from qbench.circuit import Angle, feature, parameter


def natural_order(names: Iterable[str]) -> list[str]:
    """Alphabetical, but with numbers by value: t2 comes before t10."""
    return sorted(names, key=lambda name: ([int(p) if p.isdecimal() else p for p in re.split(r"(\d+)", name)], name))


def assign(
    used: Iterable[str], parameters: Sequence[object] | None, features: Sequence[object]
) -> tuple[int, dict[str, Angle]]:
    """The number of parameters, and what each symbol stands for, by its name."""
    data = list(map(str, features))
    free = set(used) - set(data)
    trained = natural_order(free) if parameters is None else list(map(str, parameters))
    if len({*trained, *data}) < len(trained) + len(data):
        raise InputError(f"a parameter is listed twice in {', '.join(trained + data)}")
    if unlisted := free - set(trained):
        raise InputError(f"the circuit uses {', '.join(natural_order(unlisted))}, which its list of parameters lacks")
    angles = {name: parameter(k) for k, name in enumerate(trained)} | {name: feature(k) for k, name in enumerate(data)}
    return len(trained), angles


def not_linear(angle: object, gate: object) -> InputError:
    return InputError(
        f"the angle {angle} of gate {gate} is not linear in the parameters; "
        "an angle may be a sum of real multiples of parameters, plus a constant"
    )


def unsupported(gate: object, why: str = "it has no matrix and does not decompose into other gates") -> InputError:
    return InputError(f"gate {gate} is not supported: {why}")


MEASURED = "it follows a measurement, and only final measurements can be dropped"
