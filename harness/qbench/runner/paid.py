"""Consent for trials that cost money."""

from collections.abc import Callable, Sequence

from qbench.errors import InputError
from qbench.suite.plan import Cell

Confirm = Callable[[str], bool]


def require_consent(cells: Sequence[Cell], confirm: Confirm) -> None:
    """`cells` hold the trials about to run; `confirm` shows a text and says whether the user agrees."""
    paid = [trial for cell in cells for trial in cell.trials if trial.paid]
    if paid and not confirm(f"{len(paid)} trials will run on a paid backend."):
        raise InputError("nothing was run: trials on a paid backend need consent (--yes)")
