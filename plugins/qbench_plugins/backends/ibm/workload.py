"""One program's work on a real device: its session or batch, and its jobs, which carry its tag."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from time import monotonic, sleep
from typing import Any

from qiskit_ibm_runtime import Batch, Session

from qbench.interfaces import Journal
from qbench_plugins.backends.ibm import IbmRuntime
from qbench_plugins.backends.ibm.client import Client, ServiceError

_LOG = logging.getLogger("qbench.ibm")
_PROGRESS = ("DONE", "RUNNING", "QUEUED", "INITIALIZING", "ERROR", "CANCELLED")
_FINAL = ("DONE", "ERROR", "CANCELLED")
_SESSION_CLOSED = re.compile(r"code\W+1217\b|session (has been|is) closed", re.IGNORECASE)
_CLOSING_TIMEOUT = 10.0


class Workload:
    def __init__(self, backend: IbmRuntime, client: Client, device: Any, journal: Journal, tag: str) -> None:
        self._backend, self._client, self._device, self._journal, self._tag = backend, client, device, journal, tag
        self._kind = Session if backend.mode == "session" else Batch
        self._session: Any = None
        self._unfinished: dict[str, Any] = {}
        if left_open := journal.get("session"):  # by a run that was killed; its job in flight still finishes
            with self._warning(f"{backend.mode} {left_open}"):
                client.call("closing it", lambda: self._kind.from_id(left_open, client.service).close())
                journal.put("session", None)

    def submit(self, send: Callable[..., Any], tag: str) -> tuple[Any, list[str]]:
        """The job that `send(mode, **options)` makes, and the ids of its twins.

        After a fault on the way the client sends a job again, though the service may have taken it.
        """
        mode, options = self._mode(), {"environment": {"job_tags": ["qbench", self._tag, tag]}}
        try:
            sent = self._client.call("submitting a job", lambda: send(mode, **options))
        except ServiceError as error:
            with suppress(ServiceError):
                if found := self.find(tag):
                    return found
            raise self._in_plain_words(error) from None
        self._unfinished[sent.job_id()] = sent
        return self.find(tag, sent) or (sent, [])

    def find(self, tag: str, known: Any = None) -> tuple[Any, list[str]] | None:
        """Of the jobs with this tag, the one furthest along, and the ids of the others, which are cancelled."""
        listed = self._listed(tag)
        jobs = {job.job_id(): job for job in [*listed, *([known] if known else [])]}
        if not jobs:
            return None
        self._unfinished |= jobs
        kept, *twins = sorted(jobs.values(), key=self._progress) if len(jobs) > 1 else jobs.values()
        for twin in twins:
            self._cancel(twin)
        return kept, [twin.job_id() for twin in twins]

    def job(self, job_id: str) -> Any:
        return self._client.call(f"finding job {job_id}", lambda: self._client.service.job(job_id), repeatable=True)

    def status(self, job: Any) -> str:
        return str(self._client.call(f"asking after job {job.job_id()}", job.status, repeatable=True))

    def result(self, job: Any) -> Any:
        """Waits for as long as the job is queued or running, and asks at one pace in every mode."""
        name, began = job.job_id(), monotonic()
        self._unfinished[name] = job
        while (status := self.status(job)) not in _FINAL:
            sleep(min(5.0, 0.05 + 0.05 * (monotonic() - began)))
        del self._unfinished[name]
        if status == "CANCELLED":
            raise ServiceError(f"job {name} was cancelled")
        if status == "ERROR":
            words = self._client.redact(job.error_message()).partition("\n")[2]
            raise self._in_plain_words(ServiceError(f"job {name} failed: {' '.join(words.split())[-400:]}"))
        return self._client.call(f"fetching the result of job {name}", job.result, repeatable=True)

    def times(self, job: Any) -> dict[str, float | None]:
        """`queue_s` is None if the job never ran, and `quantum_s` until the service has done its accounts."""
        metrics = self._client.call(f"fetching the times of job {job.job_id()}", job.metrics, repeatable=True)
        stamps, usage, queue_s = metrics.get("timestamps") or {}, metrics.get("usage") or {}, None
        if stamps.get("running"):
            running, created = (datetime.fromisoformat(stamps[name]) for name in ("running", "created"))
            queue_s = (running - created).total_seconds()
        settled = usage.get("status", "pending") != "pending"
        return {"queue_s": queue_s, "quantum_s": usage.get("qpu_charge_time_seconds") if settled else None}

    def close(self, failed: bool) -> float | None:
        """Leave nothing running; the seconds for which a session was billed. A failure here only warns."""
        client, session, billed = self._client, self._session, None
        client.timeout = min(client.timeout, _CLOSING_TIMEOUT)
        client.finish_call()
        for name, job in list(self._unfinished.items()):
            with self._warning(f"job {name}"):
                self._cancel(job)
        if session:
            with self._warning(f"{self._backend.mode} {session.session_id}"):
                client.call("closing it", session.cancel if failed else session.close)
                self._journal.put("session", None)
                if not failed and self._backend.mode == "session":
                    billed = client.call("fetching its time", session.usage)
        with self._warning(f"jobs tagged {self._tag}"):
            for job in self._listed(self._tag, pending=True):  # one whose id never reached us
                self._cancel(job)
        return billed

    def _mode(self) -> Any:
        backend = self._backend
        if backend.mode == "job":
            return self._device
        if self._session is None:
            limit = backend.max_session_s if backend.mode == "session" else None
            try:
                self._session = self._client.call(f"opening a {backend.mode}", lambda: self._kind(self._device, limit))
            except ServiceError as error:
                if backend.mode == "session" and error.status in (400, 403, 409, 422):
                    hint = 'the plan may have no sessions, as the Open Plan has none: use mode = "batch" or "job"'
                    raise ServiceError(f"{error}; {hint}") from None
                raise
            self._journal.put("session", self._session.session_id)
        return self._session

    def _listed(self, tag: str, pending: bool | None = None) -> list[Any]:
        def listing() -> list[Any]:
            return list(self._client.service.jobs(limit=200, job_tags=[tag], pending=pending, descending=False))

        return self._client.call("listing jobs", listing, repeatable=True)

    def _progress(self, job: Any) -> int:
        status = self.status(job)
        return _PROGRESS.index(status if status in _PROGRESS else "QUEUED")

    def _cancel(self, job: Any) -> None:
        try:
            self._client.call(f"cancelling job {job.job_id()}", job.cancel)
        except ServiceError as error:
            if error.status != 409:  # it has ended already
                raise
        self._unfinished.pop(job.job_id(), None)

    def _in_plain_words(self, error: ServiceError) -> ServiceError:
        if self._session and _SESSION_CLOSED.search(str(error)):
            why = "it reached its time limit (max_session_s), or was closed from elsewhere"
            return ServiceError(f"the {self._backend.mode} has closed: {why}")
        return error

    @contextmanager
    def _warning(self, what: str) -> Iterator[None]:
        try:
            yield
        except ServiceError as error:
            _LOG.warning("check %s on the IBM Quantum Platform: %s", what, error)
