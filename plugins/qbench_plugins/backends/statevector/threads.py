"""Deciding, call by call, whether threads pay. Results never depend on the choice."""

import math
from collections.abc import Callable
from time import perf_counter
from typing import ClassVar, TypeVar

_T = TypeVar("_T")

_PAYS_FROM = 60e-6  # seconds on one thread
_ALWAYS_FROM = 20_000_000  # rows x steps: about 20 ms, too long to try on one thread first
_STALL = 0.5e-3  # seconds; waking a thread takes less
_PAUSE = 30  # times the stall


class Threads:
    """Threads wait for each other by spinning, so on a busy machine they can be a hundred times slower than one.

    The first call runs on one thread, to learn its time. When a threaded call takes much longer, threads pause.
    """

    _paused_until: ClassVar[float] = 0.0

    def __init__(self, most: int, block_work: int) -> None:
        self._most, self._block_work = most, block_work
        self._block_time = math.inf

    def run(self, blocks: int, function: Callable[..., _T], *arguments: object) -> _T:
        """Call `function(threads, *arguments)`, which works through that many blocks."""
        if self._most == 1 or blocks * self._block_work >= _ALWAYS_FROM:
            return function(self._most, *arguments)
        began, alone = perf_counter(), blocks * self._block_time
        threaded = _PAYS_FROM <= alone < math.inf and began >= Threads._paused_until
        result = function(self._most if threaded else 1, *arguments)
        took = perf_counter() - began
        if not threaded:
            self._block_time = min(self._block_time, took / blocks)
        elif took > alone + _STALL:
            Threads._paused_until = began + took + min(1.0, _PAUSE * (took - alone))
        return result
