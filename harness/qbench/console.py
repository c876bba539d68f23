"""Tables go to standard output, progress and messages to standard error. Users' text is never markup."""

import os

from rich.console import Console


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """A reader such as `head` has left. That ends neither the run nor its report, and is no failure."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def output() -> Console:
    return _Console(markup=False, highlight=False, emoji=False)


def messages() -> Console:
    return _Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
