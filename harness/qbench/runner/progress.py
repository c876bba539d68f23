"""Progress on standard error: a live bar on a terminal or in a notebook, and now and then a line in a log."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

_FIRST_LINE_SECONDS, _LONGEST_SILENCE = 1.0, 300.0


class Progress:
    """Shows nothing without a console."""

    def __init__(self, console: Console | None) -> None:
        self._console = console

    def say(self, text: str) -> None:
        if self._console:
            self._console.print(text)

    @contextmanager
    def phase(self, what: str, total: int, done: int = 0) -> Iterator[Phase]:
        """`what` is a format for `done` and `total`."""
        phase, console = Phase(what, total, done), self._console
        if not (console and (console.is_terminal or console.is_jupyter)):
            phase.log = console
            yield phase
            return
        from rich.live import Live

        with Live(phase, console=console, transient=True, redirect_stdout=False):
            yield phase


class Phase:
    log: Console | None = None

    def __init__(self, what: str, total: int, done: int) -> None:
        self._what, self._total, self._done = what, total, done
        self._troubles: Counter[str] = Counter()
        self._began = monotonic()
        self._next_line = self._began + _FIRST_LINE_SECONDS
        self._left: float | None = None

    def forecast(self, seconds: float | None) -> None:
        self._left = seconds

    def advance(self, statuses: list[str]) -> None:
        """Call this only for what is safely stored."""
        self._done += len(statuses)
        self._troubles.update(status for status in statuses if status != "ok")
        soon_over = self._done == self._total or (self._left or math.inf) < _FIRST_LINE_SECONDS
        if self.log and statuses and not soon_over and (now := monotonic()) >= self._next_line:
            self.log.print(self._text())
            self._next_line = now + min(max(_FIRST_LINE_SECONDS, (now - self._began) / 4), _LONGEST_SILENCE)

    def __rich__(self) -> RenderableType:
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        line = Table.grid(padding=(0, 1))
        line.add_row(ProgressBar(self._total, self._done, width=20), Text(self._text()))
        return line

    def _text(self) -> str:
        parts = [self._what.format(done=self._done, total=self._total)]
        parts += [f"{count} {status}" for status, count in [*self._troubles.items()]]
        parts.append(f"{duration_text(monotonic() - self._began)} gone")
        if self._left is not None and self._done < self._total:
            parts.append(f"about {duration_text(max(1, self._left))} left")
        return ", ".join(parts)


def duration_text(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60} h {minutes % 60} min"
        if minutes >= 60
        else f"{minutes} min {rest} s"
        if minutes
        else f"{rest} s"
    )
