"""Complex vectors, and sine and cosine in vectors."""

from __future__ import annotations

import math
from typing import NamedTuple

from qbench_plugins.backends.statevector.kernels.tracing import LANES, Pointer, Value

_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest whole number in the lowest bits
_HALF_PI_REST = math.cos(math.pi / 2)  # what the float pi / 2 lacks


class Complex(NamedTuple):
    re: Value
    im: Value

    @staticmethod
    def load(source: Pointer, parts: int = 2) -> Complex:
        """With one part the number is real."""
        re = source[0]
        return Complex(re, source[LANES] if parts == 2 else re.like(0.0))

    def store(self, target: Pointer, parts: int = 2) -> None:
        for part in range(parts):
            target[part * LANES] = self[part]

    def times(self, other: Complex, parts: int = 2) -> Complex:
        if parts == 1:
            return Complex(self.re * other.re, self.re.like(0.0))
        return Complex(self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re)

    def scaled(self, factor: Value) -> Complex:
        return Complex(self.re * factor, self.im * factor)

    def conjugate(self) -> Complex:
        return Complex(self.re, -self.im)

    def dot(self, other: Complex, parts: int = 2) -> Value:
        """Re(conj(self) other)."""
        return self.re * other.re if parts == 1 else self.re * other.re + self.im * other.im

    def cross(self, other: Complex) -> Value:
        """Im(conj(self) other)."""
        return self.re * other.im - self.im * other.re


def unit(angle: Value) -> Complex:
    """cos + i sin, to rounding: reduce to an eighth of a turn either way, then Taylor series."""
    rounded = angle * (2 / math.pi) + _ROUNDER
    quarter, turns = rounded.bits(), rounded - _ROUNDER
    rest = angle - turns * (math.pi / 2) - turns * _HALF_PI_REST
    square = rest * rest
    sine = rest + rest * square * _series(square, range(3, 17, 2))
    cosine = 1.0 + square * _series(square, range(2, 18, 2))
    odd = (quarter << 63).compare("<", 0)
    signs = [((quarter + shift) & 2) << 62 for shift in (1, 0)]
    re, im = odd.select(sine, cosine), odd.select(cosine, sine)
    return Complex((re.bits() ^ signs[0]).bits(), (im.bits() ^ signs[1]).bits())


def _series(square: Value, powers: range) -> Value:
    *lower, highest = [(-1) ** (power // 2) / math.factorial(power) for power in powers]
    total = square.like(highest)
    for coefficient in reversed(lower):
        total = total * square + coefficient
    return total
