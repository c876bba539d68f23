"""What a job may hold, and how many shots a circuit really takes. Planning and running share these sums."""

import math

MAX_SHOTS = 100_000
JOB_SHOTS = 10_000_000
JOB_SECONDS = 3 * 3600
SLOWEST_SHOT = 0.005
"""Seconds. Far beyond any qubit's lifetime; it lets a plan count jobs before the circuit is transpiled."""
NOISE_FACTORS = (1, 3, 5)


def twirls(shots: int) -> tuple[int, int]:
    """Random versions of a twirled circuit, and the shots of each."""
    each = min(shots, max(64, math.ceil(shots / 32)))
    return math.ceil(shots / each), each


def job_capacity(shot_seconds: float) -> int:
    """Shots in one job. Half of its time is left for loading circuits, which no estimate covers."""
    return min(JOB_SHOTS, int(JOB_SECONDS / 2 / shot_seconds))
