"""The time and disk that tasks will take, from a trial of a few on the machines that do them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tolva.evidence.gather import Task
from tolva.precompute.work import Outcome

DISK_BLOCK = 4096


class Estimate(NamedTuple):
    seconds: float
    bytes: int


def split_off_trial(tasks: Sequence[Task], cores: int) -> tuple[list[Task], list[Task]]:
    """For each block, a task for each core from across the input; then all the others."""
    by_block = defaultdict(list)
    for index, task in enumerate(tasks):
        by_block[task.block.name].append(index)
    trial = dict.fromkeys(
        indices[len(indices) * core // cores]
        for indices in by_block.values()
        for core in range(cores)
    )
    return [tasks[each] for each in trial], [
        task for index, task in enumerate(tasks) if index not in trial
    ]


def extrapolate(
    trial: Iterable[tuple[Task, Outcome]], remaining: Iterable[Task], cores: int
) -> Estimate:
    residues, sizes = Counter[str](), Counter[str]()
    seconds = defaultdict[str, float](float)
    for task, outcome in trial:
        residues[task.block.name] += _residues(task)
        seconds[task.block.name] += outcome.seconds
        sizes[task.block.name] += size_on_disk(outcome)
    total_seconds = total_size = 0.0
    for task in remaining:
        share = _residues(task) / residues[task.block.name]
        total_seconds += share * seconds[task.block.name]
        total_size += share * sizes[task.block.name]
    return Estimate(total_seconds / cores, round(total_size))


def size_on_disk(outcome: Outcome) -> int:
    return sum(len(frame) + -len(frame) % DISK_BLOCK for frame in outcome.frames.values())


def readable_time(seconds: float) -> str:
    if seconds >= 5400:
        return f"{seconds / 3600:,.1f} hours"
    return f"{seconds / 60:.0f} minutes" if seconds >= 90 else f"{max(seconds, 2):.0f} seconds"


def _residues(task: Task) -> int:
    return sum(map(len, task.proteins))
