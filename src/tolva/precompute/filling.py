"""Finds what the store lacks for some proteins, has it computed, and keeps it."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

from tolva.errors import SetupError
from tolva.evidence.gather import Gatherer, Task
from tolva.extras import needs_extra
from tolva.precompute.estimate import (
    Estimate,
    extrapolate,
    readable_time,
    size_on_disk,
    split_off_trial,
)
from tolva.precompute.work import LocalWorkers, Outcome, Outcomes, Workers
from tolva.prediction.predictor import Predictor
from tolva.progress import Progress, silent
from tolva.protein import Protein
from tolva.reference.catalog import readable_size
from tolva.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Report:
    """Counts are of proteins."""

    computed: int
    already_stored: int
    failures: dict[str, str]
    """The cause, by the protein's name."""
    bytes_written: int


def fill_store(
    predictor: Predictor,
    proteins: Sequence[Protein],
    *,
    scheduler: str | None = None,
    progress: Progress = silent,
    estimate_only: bool = False,
) -> Report:
    """Stores all the evidence that `predictor` would compute for `proteins`.

    `scheduler` is the address of a Dask cluster. With `estimate_only`, the work stops after the
    short trial that the estimate rests on.
    """
    gatherer = predictor.gatherer
    missing, needs = _missing(gatherer, proteins, progress)
    tasks = gatherer.tasks(missing)
    keeper = _Keeper(gatherer.store, sum(len(task.keys) for task in tasks), progress)
    if tasks:
        with _workers(predictor, scheduler) as workers:
            cores = workers.cores()
            trial, rest = split_off_trial(tasks, cores)
            tried = keeper.keep(workers.run(trial, warm_up=bool(rest)))
            if (estimate := extrapolate(tried, rest, cores)).bytes:
                _announce(estimate, cores, gatherer.store)
            if not estimate_only:
                for _ in keeper.keep(workers.run(rest)):
                    pass
    failures = {
        protein.name: f"{entry[0]}: {keeper.failures[entry]}"
        for protein, entries in zip(proteins, needs, strict=True)
        for entry in entries
        if entry in keeper.failures
    }
    return Report(
        computed=sum(bool(entries) and keeper.written.issuperset(entries) for entries in needs),
        already_stored=needs.count([]),
        failures=failures,
        bytes_written=keeper.size,
    )


_Entry = tuple[str, str]
"""A block's name and a key."""


class _Keeper:
    def __init__(self, store: Store, total: int, progress: Progress) -> None:
        self._store, self._total, self._progress = store, total, progress
        self.written: set[_Entry] = set()
        self.failures: dict[_Entry, str] = {}
        self.size = 0

    def keep(self, outcomes: Outcomes) -> Iterator[tuple[Task, Outcome]]:
        with closing(outcomes):
            for task, outcome in outcomes:
                for key, frame in outcome.frames.items():
                    self._store.write_frame(task.block.shelf, key, frame)
                    self.written.add((task.block.name, key))
                for key, cause in outcome.failures.items():
                    self.failures[task.block.name, key] = cause
                self.size += size_on_disk(outcome)
                done = len(self.written) + len(self.failures)
                self._progress("Computing evidence", done, self._total)
                yield task, outcome


def _missing(
    gatherer: Gatherer, proteins: Sequence[Protein], progress: Progress
) -> tuple[dict[str, dict[str, Protein]], list[list[_Entry]]]:
    """What is absent or damaged: by block and key, and for each protein."""
    missing: dict[str, dict[str, Protein]] = {block.name: {} for block in gatherer.blocks}
    needs: list[list[_Entry]] = [[] for _ in proteins]
    for entry in gatherer.entries(proteins):
        progress("Checking the store", entry.owner, len(proteins))
        if gatherer.read(entry) is None:
            missing[entry.block.name][entry.key] = entry.part
            needs[entry.owner].append((entry.block.name, entry.key))
    progress("Checking the store", len(proteins), len(proteins))
    return missing, needs


@contextmanager
def _workers(predictor: Predictor, scheduler: str | None) -> Iterator[Workers]:
    if scheduler is None:
        yield LocalWorkers(predictor.threads)
        return
    with needs_extra("cluster"):
        from tolva.precompute.cluster import connected
    with connected(scheduler, predictor) as workers:
        yield workers


def _announce(estimate: Estimate, cores: int, store: Store) -> None:
    size, free = readable_size(estimate.bytes), shutil.disk_usage(store.root).free
    log.info(
        "Going by a trial, the rest takes about %s on %s and %s of disk.",
        readable_time(estimate.seconds),
        "1 core" if cores == 1 else f"{cores:,} cores",
        size,
    )
    if estimate.bytes > free:
        raise SetupError(
            f"The store in {store.root} needs about {size} more, and its disk has "
            f"{readable_size(free)} free. Free some space, or use another --home."
        )
