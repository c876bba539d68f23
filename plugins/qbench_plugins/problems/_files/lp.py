"""Binary programs in CPLEX's LP format, which dimod reads."""

import re
from dataclasses import replace
from typing import Literal

from qbench import InputError
from qbench.optimisation import CostTask
from qbench_plugins.problems._files.text import TextFile
from qbench_plugins.problems._programs import task_of_program


def read_lp(file: TextFile, sense: Literal["min", "max"] | None) -> CostTask:
    import dimod

    text = re.sub(r"\\.*", "", file.text)
    if not (start := re.match(r"\s*(min|max)(imi[sz]e|imum)?\s", text, re.IGNORECASE)):
        raise InputError("an LP file starts with Minimize or Maximize")
    if sense and sense != start[1].lower():
        raise InputError(f"it says {start[0].strip()}, but sense = {sense!r}")
    if text.rstrip()[-4:].lower().strip() != "end":
        raise InputError(f"line {text.rstrip().count(chr(10)) + 1}: an LP file closes with End; is it cut off?")
    try:
        model = dimod.lp.loads(text)
    except (ValueError, RuntimeError) as error:
        raise InputError(f"dimod cannot read it as an LP file: {error}") from None
    task = task_of_program(model)
    # dimod has negated an objective that is maximised.
    return replace(task, objective=-task.objective, sense="max") if start[1].lower() == "max" else task
