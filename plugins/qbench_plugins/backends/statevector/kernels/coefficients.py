"""Kernels that turn parameters and data into gates' coefficients, and slopes back into a gradient.

A turn is four vectors: cos, sin, tan and -tan of half the angle. A column (a, b) stands for [[a, -b*], [b, a*]].
"""

from __future__ import annotations

import math

from qbench_plugins.backends.statevector.kernels.arithmetic import Complex, unit
from qbench_plugins.backends.statevector.kernels.library import Call, Int, Slot, Sum, kernel
from qbench_plugins.backends.statevector.kernels.tracing import LANES, Pointer, Value, Variable, steps

COS, SIN, TAN, MINUS_TAN = (k * LANES for k in range(4))
_COMPLEX = 2 * LANES

# Dividing out cosines lets the state grow. Between two guards it can gain 2e16 for each of at most 8 rotations,
# on top of 1e15, and its squares must still be floats.
SMALLEST_COSINE = 5e-17
GUARD_EVERY = 5
_RESCALE_BELOW = 1e-15
_LARGEST_ANGLE = 1e13  # beyond this a float has no digits left for the angle's fraction of a turn


def _angle(call: Call) -> Value:
    """From records (coefficient, parameter's slot, feature's slot)."""
    total = Variable(call.zero)
    for coefficient, parameter, feature in call.records("Number", "Slot", "Slot"):
        total.value += coefficient * parameter[0] * feature[0]
    return total.value.apply("fabs").compare("<", _LARGEST_ANGLE).select(total.value, math.nan)


def _store_tangents(turn: Pointer, cos: Value, sin: Value) -> None:
    turn[COS] = cos = cos.apply("fabs").compare("<", SMALLEST_COSINE).select(cos.like(SMALLEST_COSINE), cos)
    turn[TAN] = tangent = sin / cos
    turn[MINUS_TAN] = -tangent


@kernel()
def fill(call: Call, target: Slot) -> None:
    """Consecutive vectors, each from one number."""
    place = Variable(call.base.like(0))
    for (number,) in call.records("Number"):
        target[place.value] = number
        place.value += LANES


@kernel()
def angle(call: Call, target: Slot) -> None:
    target[0] = _angle(call)


@kernel(tangents=(False, True))
def turn(call: Call, target: Slot, *, tangents: bool) -> None:
    half = unit(_angle(call) * 0.5)
    half.store(target)
    if tangents:
        _store_tangents(target, *half)


def _lane_signs(call: Call, mask: Value) -> Value:
    lanes = mask.splat() & list(range(LANES))
    return ((lanes ^ lanes >> 1 ^ lanes >> 2) << 63 | call.zero.like(1.0).bits()).bits()


@kernel()
def term_angles(call: Call, target: Slot, lane_mask: Int) -> None:
    """A Z product's phase in each lane, for rows of even and then odd parity."""
    target[0] = phase = _angle(call) * -0.5 * _lane_signs(call, lane_mask)
    target[LANES] = -phase


@kernel(axis="XYZ")
def rotate_column(call: Call, target: Slot, source: Slot, by: Slot, *, axis: str) -> None:
    a, b, c, s = Complex.load(source), Complex.load(source + _COMPLEX), by[COS], by[SIN]
    if axis == "X":
        a, b = Complex(c * a.re + s * b.im, c * a.im - s * b.re), Complex(c * b.re + s * a.im, c * b.im - s * a.re)
    elif axis == "Y":
        a, b = Complex(c * a.re - s * b.re, c * a.im - s * b.im), Complex(c * b.re + s * a.re, c * b.im + s * a.im)
    else:
        a, b = a.times(Complex(c, -s)), b.times(Complex(c, s))
    a.store(target)
    b.store(target + _COMPLEX)


@kernel()
def split_column(call: Call, column: Slot, before: Slot, target: Slot, after: Slot) -> None:
    """The matrix as diag(1, after) RY diag(1, before), up to a global phase."""
    sizes, phases = [], []
    for entry in (Complex.load(column), Complex.load(column + _COMPLEX)):
        size = entry.dot(entry).apply("sqrt")
        vanishes, phase = size.compare("<", 1e-100), entry.scaled(1.0 / size)
        sizes.append(size)
        phases.append(Complex(vanishes.select(size.like(1.0), phase.re), vanishes.select(call.zero, phase.im)))
    _store_tangents(target, *sizes)
    phases[0].times(phases[1]).conjugate().store(before)
    phases[1].times(phases[0].conjugate()).store(after)


@kernel()
def multiply(call: Call, target: Slot, first: Slot, second: Slot) -> None:
    Complex.load(first).times(Complex.load(second)).store(target)


@kernel()
def product_table(call: Call, table: Slot) -> None:
    """The product of one factor a bit. Records: (lane mask, or 0 for the next row bit; factor at 0; factor at 1)."""
    Complex(call.zero.like(1.0), call.zero).store(table)
    size = Variable(call.base.like(_COMPLEX))
    for lane_mask, at_zero, at_one in call.records("Int", "Slot", "Slot"):
        zero, one = Complex.load(at_zero), Complex.load(at_one)
        is_one = _lane_signs(call, lane_mask).compare("<", 0.0)
        lower = Complex(is_one.select(one.re, zero.re), is_one.select(one.im, zero.im))
        growth = lane_mask.compare("==", 0).select(size.value, 0)
        for place in steps(size.value, _COMPLEX):
            entry = Complex.load(table + place)
            entry.times(one).store(table + place + growth)
            entry.times(lower).store(table + place)
        size.value += growth


@kernel()
def track_scale(call: Call, target: Slot, source: Slot) -> None:
    """Multiply a scale by the cosines of some turns."""
    scale = Variable(source[0])
    for (by,) in call.records("Slot"):
        scale.value *= by[COS]
    target[0] = scale.value


@kernel()
def guard_scale(call: Call, scale: Slot, target: Slot, factor: Slot) -> None:
    """Move a scale that has become tiny into the `factor` that `rescale` applies to the state."""
    tiny, one = scale[0].apply("fabs").compare("<", _RESCALE_BELOW), call.zero.like(1.0)
    factor[0], target[0] = tiny.select(scale[0], one), tiny.select(one, scale[0])


@kernel()
def collect(call: Call, scale: Slot) -> None:
    """Add sums that were taken over unnormalised states. Records: (target, source)."""
    square = scale[0] * scale[0]
    for target, source in call.records("Sum", "Sum"):
        target[0] += source[0] * square


@kernel()
def collect_term(call: Call, scale: Slot, target: Sum, source: Sum, lane_mask: Int) -> None:
    target[0] += (source[0] - source[LANES]) * _lane_signs(call, lane_mask) * (scale[0] * scale[0])


@kernel(axis="XYZ")
def slopes_back(call: Call, slopes: Sum, target: Sum, by: Slot, *, axis: str) -> None:
    """Hand a rotation its slope, and carry the slopes along (X, Y, Z) to the point before it."""
    along = "XYZ".index(axis)
    target[0] += slopes[along * LANES]
    half = Complex.load(by)
    _turn_slopes(slopes, along, half.times(half).conjugate())


@kernel()
def slopes_past_phase(call: Call, slopes: Sum, phase: Slot) -> None:
    """Carry slopes forward through diag(1, phase)."""
    _turn_slopes(slopes, 2, Complex.load(phase))


def _turn_slopes(slopes: Pointer, along: int, by: Complex) -> None:
    first, second = ((along + k) % 3 * LANES for k in (1, 2))
    slopes[first], slopes[second] = Complex(slopes[first], slopes[second]).times(by)


@kernel()
def pull_back(call: Call) -> None:
    """The chain rule for angles. Records: (parameter's gradient, angle's slope, coefficient, feature's slot)."""
    for gradient, slope, coefficient, feature in call.records("Sum", "Sum", "Number", "Slot"):
        gradient[0] += slope[0] * coefficient * feature[0]
