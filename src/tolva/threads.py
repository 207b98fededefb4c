"""Spreads work over threads, in order and with a bounded number of results in memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

AHEAD_FOR_EACH_THREAD = 16


def available_cores() -> int:
    # A cluster's scheduler grants fewer cores than the node has.
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_threads(
    function: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> Iterator[Result]:
    if threads == 1 or len(items) < 2:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            while pending and (pending[0].done() or len(pending) > threads * AHEAD_FOR_EACH_THREAD):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def batched_by_size(sized: Iterable[tuple[Item, int]], size: int) -> Iterator[list[Item]]:
    """Consecutive items, cut as soon as their sizes add up to `size`."""
    batch: list[Item] = []
    filled = 0
    for item, item_size in sized:
        batch.append(item)
        filled += item_size
        if filled >= size:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch
