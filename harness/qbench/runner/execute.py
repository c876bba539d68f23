"""Running one trial: problem -> circuit -> program -> objective -> optimizer -> score."""

from __future__ import annotations

import traceback
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from qbench.errors import Unsupported
from qbench.interfaces import Analyzer, Backend, Context, Instance, Journal, Score, Trained
from qbench.interfaces.evaluator import Evaluator
from qbench.results.record import Record
from qbench.runner.meter import Meter
from qbench.runner.provenance import cpu_name
from qbench.runner.tally import Tally
from qbench.runner.training import build_stages, train
from qbench.runner.waiting import waited
from qbench.suite.trial import Trial


@dataclass(frozen=True)
class Job:
    """All that a trial needs, wherever it runs."""

    trial: Trial
    reference: Mapping[str, Any]
    analyzers: Sequence[Analyzer] = ()
    threads: int = 1

    @property
    def shared(self) -> list[object]:
        return [self.trial.instance, *self.trial.entries, *self.analyzers]

    def warm_up(self) -> None:
        for entry in self.trial.entries:
            entry.component.warm_up()
        if self.trial.backend and (scorer := self.trial.backend.component.score):
            scorer.warm_up()

    def run(self) -> Record:
        record = execute(self)
        record.row["cpu"] = cpu_name()
        return record


@dataclass(frozen=True)
class ReferenceJob:
    """Finds what scoring needs of an instance, such as its optimum; the record's row is that."""

    instance: Instance
    threads: int = 1

    @property
    def shared(self) -> list[object]:
        return [self.instance]

    def warm_up(self) -> None:
        """It is on no clock."""

    def run(self) -> Record:
        return Record(self.instance.reference())


def execute(job: Job, journal: Journal | None = None) -> Record:
    """An exception fails this trial alone."""
    trial = job.trial
    record = Record(trial.columns() | {"status": "ok", "reason": None})
    if trial.skip:
        record.row |= {"status": "skipped", "reason": trial.skip}
        return record
    try:
        job.warm_up()
        streams = _Streams(trial)
        instance = trial.seen_instance(streams.open("split"))
        if trial.baseline:
            _run_baseline(job, instance, streams, record)
        else:
            _run_circuit(job, instance, streams, record, journal)
        record.row |= instance.timed_scalars(record.row)
    except Unsupported as error:
        record.row |= {"status": "skipped", "reason": str(error)}
    except Exception as error:
        record.row |= {"status": "failed", "reason": f"{type(error).__name__}: {error}"}
        record.traceback = traceback.format_exc()
    return record


class _Streams:
    """A trial's random streams. If none is drawn from, its seeds are not replicates."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._opened: list[tuple[np.random.Generator, Any]] = []

    def open(self, purpose: str, *axes: Any) -> np.random.Generator:
        rng = self._trial.stream(purpose, *axes)
        self._opened.append((rng, rng.bit_generator.state))
        return rng

    @property
    def used(self) -> bool:
        return any(
            rng.bit_generator.state != state or rng.bit_generator.seed_seq.n_children_spawned  # type: ignore[attr-defined]
            for rng, state in self._opened
        )


def _run_baseline(job: Job, instance: Instance, streams: _Streams, record: Record) -> None:
    assert job.trial.baseline
    rng = streams.open("baseline", job.trial.baseline)
    waiting = waited()
    began = perf_counter()
    answer = job.trial.baseline.component.solve(instance.task, rng)
    record.row |= {"wall_s": perf_counter() - began, "waited_s": waited() - waiting}
    record.row |= {"threads": job.threads, "reproducible": True, "deterministic": not streams.used}
    _keep(record, instance.score_answer(answer, job.reference))
    record.row |= answer.scalars


def _run_circuit(job: Job, instance: Instance, streams: _Streams, record: Record, journal: Journal | None) -> None:
    trial = job.trial
    assert trial.ansatz and trial.optimizer and trial.backend
    backend: Backend = trial.backend.component
    axes = (trial.ansatz, trial.optimizer, trial.backend)
    context = Context(streams.open("shots", *axes), job.threads, journal if backend.paid else None)
    scorer = backend.score or backend
    scoring = (
        Context(trial.stream("score", *axes), job.threads, journal if scorer.paid else None) if backend.score else None
    )
    meter = Meter(trial.budget)
    start_rng, optimizer_rng = streams.open("start", trial.ansatz), streams.open("optimizer", *axes[:2])

    waiting = waited()
    began = perf_counter()
    models = build_stages(trial.ansatz.component, instance.task, start_rng)
    prepare_s, model = perf_counter() - began, models[-1]
    record.row |= {"qubits": model.circuit.qubits, "threads": job.threads, "precision": backend.precision}
    try:
        with ExitStack() as stack:
            done = train(models, trial.optimizer.component, backend, context, meter, optimizer_rng, stack)
            record.row |= {
                "parameters": done.theta.tolist(),
                "stopped_by": meter.stopped_by or "convergence",
                "wall_s": prepare_s + done.compile_s + done.train_s,
                "waited_s": waited() - waiting,
                "prepare_s": prepare_s,
                "compile_s": done.compile_s,
                "train_s": done.train_s,
                "backend_s": meter.backend_s,
                "reproducible": trial.budget.seconds is None and not trial.paid,
                **model.scalars,
            }
            record.row["deterministic"] = not (streams.used or backend.noisy or scorer.noisy)
            record.arrays |= {**model.arrays, "trace": meter.trace(), "start": done.start}

            began, evaluator = perf_counter(), done.evaluator
            if scoring:
                evaluator = stack.enter_context(Evaluator(scorer, model.circuit, model.readout.observables, scoring))
                scoring.report |= {"backend": scorer.name, "compile_s": perf_counter() - began}
                evaluator.program = Tally(evaluator.program, record.row)
            final = trial.stream("final shots", *axes)
            trained = Trained(
                instance, job.reference, model, evaluator, done.theta, final, done.start, done.checkpoints, done.epochs
            )
            _keep(record, trained.score())
            record.row["score_s"] = perf_counter() - began
            if isinstance(evaluator.program, Tally):
                evaluator.program = evaluator.program.inner
            if job.analyzers and not scorer.paid:
                report = deepcopy(evaluator.context.report)
                _record_for_analyzers(job.analyzers, trained, record)
                evaluator.context.report = report  # what analyzers run is not the trial's cost
    finally:  # a failed trial shows what it spent too
        evaluations = round(meter.evaluations, 6)
        spent = {"evaluations": int(evaluations) if evaluations.is_integer() else evaluations}
        record.row |= spent | {"circuits": meter.circuits, "shots": meter.shots}
        record.row |= context.report
        if scoring:
            record.row |= {f"score_{key}": value for key, value in scoring.report.items()}


def _record_for_analyzers(analyzers: Sequence[Analyzer], trained: Trained, record: Record) -> None:
    for analyzer in analyzers:
        try:
            record.arrays |= Record({}, dict(analyzer.record(trained))).storable().arrays
        except Unsupported:
            continue
        except Exception as error:  # the trial's own result stands
            record.row["analyzer_error"] = f"{analyzer.name}: {type(error).__name__}: {error}"
            record.traceback = traceback.format_exc()


def _keep(record: Record, score: Score) -> None:
    record.row |= score.scalars
    record.arrays |= score.arrays
