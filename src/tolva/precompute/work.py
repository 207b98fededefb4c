"""One task's work, the same on this machine and on a cluster's worker."""

import time
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from tolva.evidence.gather import Task
from tolva.protein import Protein
from tolva.reference.catalog import DamagedError
from tolva.store import pack
from tolva.threads import map_in_threads

# Human ubiquitin (UniProt P0CG48). Where it cannot be computed, the set-up is at fault.
PROBE = Protein(
    "ubiquitin", "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
)


@dataclass
class Outcome:
    frames: dict[str, bytes] = field(default_factory=dict)
    """Store entries by key."""
    failures: dict[str, str] = field(default_factory=dict)
    """The cause by key."""
    seconds: float = 0.0


Outcomes = Generator[tuple[Task, Outcome], None, None]


class Workers(Protocol):
    def cores(self) -> int: ...

    def run(self, tasks: Sequence[Task], *, warm_up: bool = False) -> Outcomes:
        """In any order, with a bounded number of outcomes in memory."""


@dataclass(frozen=True)
class LocalWorkers:
    threads: int

    def cores(self) -> int:
        return self.threads

    def run(self, tasks: Sequence[Task], *, warm_up: bool = False) -> Outcomes:
        yield from map_in_threads(lambda task: (task, perform(task, warm_up)), tasks, self.threads)


def perform(task: Task, warm_up: bool) -> Outcome:
    """With `warm_up`, the time leaves out the loading of weights and indexes."""
    if warm_up:
        task.block.compute([PROBE])
    started = time.perf_counter()
    outcome = Outcome()
    _compute_into(outcome, task)
    outcome.seconds = time.perf_counter() - started
    return outcome


def one_by_one(task: Task) -> list[Task]:
    pairs = zip(task.keys, task.proteins, strict=True)
    return [Task(task.block, [key], [protein]) for key, protein in pairs]


def _compute_into(outcome: Outcome, task: Task) -> None:
    try:
        results = task.block.compute(task.proteins)
    except (DamagedError, OSError):
        raise
    except Exception as error:
        # A missing program and a crash on one protein look alike until the probe is tried.
        task.block.compute([PROBE])
        if len(task.keys) == 1:
            outcome.failures[task.keys[0]] = str(error) or type(error).__name__
        else:
            for single in one_by_one(task):
                _compute_into(outcome, single)
    else:
        outcome.frames.update(zip(task.keys, map(pack, results), strict=True))
