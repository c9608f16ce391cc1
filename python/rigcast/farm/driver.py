"""Hands batches to Dask, and waits for them. Dask places them, and runs again those of a worker that dies."""

import importlib.util
import json
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any

from distributed import Client, KilledWorker

from .._errors import RigcastError
from . import worker
from .batches import Outcome, Source, cut

# A batch that fails may have met a passing fault, or one bad worker.
RETRIES = 2
# A cluster with no worker yet grows with the number of tasks, so its batches are cut as for this many threads.
THREADS_FROM_ZERO = 32
POLL_SECONDS = 0.1
INSTALL = "it lacks the Python package (install rigcast's wheel there)"


def solve(
    scheduler: str,
    places: worker.Places,
    release: str,
    sources: Sequence[Source],
    *,
    wait: float,
    log: Callable[[str], None],
) -> Outcome:
    """Raises if the farm is not fit to start. Trouble after that is in the outcome, for the build to make good."""

    def text(batch: Sequence[Source]) -> str:
        # As one string, which Dask need not search for tasks.
        return json.dumps({"release": release, "sources": batch})

    try:
        client = Client(scheduler, timeout=wait, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise RigcastError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        try:
            least_threads = 1 if client.nthreads() else THREADS_FROM_ZERO
            # A cluster that scales from zero starts a worker only for a task, and keeps one that holds a result.
            demand = client.submit(int, pure=False)
            sample = text([min(sources, key=lambda source: source["frames"])])
            threads = _fit_threads(client, places, sample, wait)
        except OSError as error:
            raise RigcastError(f"lost the Dask scheduler at {scheduler}: {error}") from None
        batches = cut(sources, max(threads, least_threads))
        log(f"farm: sources: {len(sources)}, batches: {len(batches)}, threads: {threads}")
        outcome = Outcome(batches=len(batches))
        try:
            futures = [
                client.submit(worker.solve, places, text(batch), retries=RETRIES, priority=-place, pure=False)
                for place, batch in enumerate(batches)
            ]
            demand.release()
            _gather(client, futures, outcome, wait, log)
        except (OSError, CancelledError):
            outcome.problems.append("the scheduler was lost")
        return outcome


def _fit_threads(client: Client, places: worker.Places, sample: str, wait: float) -> int:
    """One unfit worker would fail batches faster than the others solve them, so none is put up with."""

    # A nested function travels by value, and so runs where this package is missing.
    def has_package() -> bool:
        return importlib.util.find_spec("rigcast") is not None

    if not client.run_on_scheduler(has_package):
        raise RigcastError(f"the scheduler cannot be used: {INSTALL}")
    try:
        client.wait_for_workers(1, timeout=wait)
    except TimeoutError:
        raise RigcastError(f"the scheduler has had no worker for {wait:g} s") from None
    installed = client.run(has_package, on_error="ignore")
    faults: dict[str, object] = {address: INSTALL for address, found in installed.items() if not found}
    if ready := [address for address, found in installed.items() if found]:
        faults |= client.run(worker.try_out, places, sample, workers=ready, on_error="return")
    present = client.scheduler_info(n_workers=-1)["workers"]
    unfit = defaultdict(list)
    for address, about in present.items():
        if fault := faults.get(address):
            unfit[str(fault)].append(str(about["name"]))
    if unfit:
        raise RigcastError("\n".join(f"{_named(names)} cannot be used: {fault}" for fault, names in unfit.items()))
    return max(1, sum(int(about["nthreads"]) for about in present.values()))


def _named(workers: list[str]) -> str:
    return f"worker {min(workers)}" + (f" and {len(workers) - 1} more" if workers[1:] else "")


def _gather(client: Client, pending: list[Any], outcome: Outcome, wait: float, log: Callable[[str], None]) -> None:
    failures: Counter[str] = Counter()
    manned = told = time.monotonic()
    while pending:
        time.sleep(POLL_SECONDS)
        ended = {future for future in pending if future.done()}
        pending = [future for future in pending if future not in ended]
        for future in ended:
            try:
                name, solves = future.result(timeout=wait)
                outcome.workers[name] = outcome.workers.get(name, 0) + solves
            except KilledWorker:
                failures["every worker that took it died"] += 1
            except CancelledError:
                raise
            except Exception as error:
                failures[str(error) or type(error).__name__] += 1
        now = time.monotonic()
        if ended and (now - told > 5 or not pending):
            log(f"farm: {outcome.batches - len(pending)} of {outcome.batches} batches have ended")
            told = now
        # Dask itself would wait for ever.
        if ended or (now - manned > min(1, wait) and client.nthreads()):
            manned = now
        elif now - manned > wait:
            failures[f"there has been no worker for {wait:g} s"] += len(pending)
            break
    outcome.problems += [f"{count} of {outcome.batches} batches failed: {why}" for why, count in failures.items()]
