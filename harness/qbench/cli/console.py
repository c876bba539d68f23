"""Tables go to standard output, progress and messages to standard error. Users' text is never markup."""

from rich.console import Console


def output() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def messages() -> Console:
    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
