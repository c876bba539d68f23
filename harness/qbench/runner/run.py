"""Running a plan into a run folder."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from qbench.interfaces.machine import cores
from qbench.registry import Registry
from qbench.results import Results
from qbench.results.store import Store
from qbench.runner.execute import Job, execute
from qbench.runner.paid import Confirm, PaidRunner, require_consent
from qbench.runner.provenance import describe_run
from qbench.suite.plan import Plan


@dataclass(frozen=True)
class RunOptions:
    out: Path | None = None
    jobs: int | None = None
    resume: bool = False
    cluster: str | None = None
    rerun_paid: bool = False
    confirm: Confirm = lambda text: False
    progress: bool = False


def run_plan(plan: Plan, registry: Registry, options: RunOptions) -> Results:
    require_consent(plan.cells, options.confirm)
    folder, trials = options.out or _new_folder(plan.suite.name), plan.trials
    references: dict[tuple[str, str], Mapping[str, Any]] = {}
    paid = PaidRunner(folder, options.rerun_paid)
    with Store.create(folder, describe_run(plan)) as store:
        registry.notify("qbench_run_started", name=plan.suite.name, folder=folder, trials=len(trials))
        for position, trial in enumerate(trials):
            instance = trial.instance
            key = (trial.problem.digest, instance.digest)
            if key not in references:
                references[key] = instance.reference()
                store.add_instance(instance.digest, {"name": instance.name, **instance.describe()})
            job = Job(trial, references[key], plan.analyzers, cores())
            record = paid.execute(job) if trial.paid else execute(job)
            store.add(position, record)
            registry.notify("qbench_trial_finished", row=record.row)
    results = Results.open(folder)
    registry.notify("qbench_run_finished", results=results)
    return results


def _new_folder(name: str) -> Path:
    stem = f"{re.sub(r'[^A-Za-z0-9_-]+', '-', name).strip('-')[:80] or 'run'}-{datetime.now():%Y%m%d-%H%M%S}"
    folders = (Path("results", stem if k == 1 else f"{stem}-{k}") for k in count(1))
    return next(folder for folder in folders if not folder.exists())
