"""How a check fails, and the check on randomness that every kind shares."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qbench.circuit import Array


class Fault(Exception):
    """What a check found."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise Fault(fault)


def require_shape(what: str, values: ArrayLike, shape: tuple[int, ...]) -> Array:
    require(np.shape(values) == shape, f"{what} must have shape {shape}, got {np.shape(values)}")
    return np.asarray(values)


def require_close(what: str, got: ArrayLike, expected: ArrayLike, tolerance: float) -> None:
    """Values that would be right if negated are named as a wrong sign."""
    right = np.asarray(expected, float)
    values = require_shape(what, got, right.shape)
    if not np.allclose(values, right, rtol=0, atol=tolerance):
        cause = "wrong sign: " if np.allclose(-values, right, rtol=0, atol=tolerance) else ""
        worst = np.abs(values - right).argmax()
        raise Fault(f"{cause}{what} should be {right.flat[worst]:.6g}, got {values.flat[worst]:.6g}")


def require_repeatable(what: str, produce: Callable[[np.random.Generator], Any], source: str = "`rng`") -> None:
    """`produce` must depend on its generator alone, whatever state the global generators are in."""

    def under(global_seed: int) -> Any:
        with _globals_seeded(global_seed):
            return produce(np.random.default_rng(0))

    first = under(1)
    if _equal(first, under(2)):
        return
    if _equal(first, under(1)):
        raise Fault(f"global randomness: {what} depend on the state of `numpy.random` or `random`; use only {source}")
    raise Fault(f"unseeded or global randomness: one seed gave different {what}; use only {source}")


def _equal(first: Any, second: Any) -> bool:
    try:
        np.testing.assert_equal(first, second)
    except AssertionError:
        return False
    return True


@contextmanager
def _globals_seeded(seed: int) -> Iterator[None]:
    of_numpy, of_python = np.random.get_state(), random.getstate()
    np.random.seed(seed)
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(of_numpy)
        random.setstate(of_python)
