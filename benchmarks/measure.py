"""Wall time, CPU time and peak memory, of a command or of a call in a new Python process."""

import multiprocessing
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

Result = TypeVar("Result")

# A child inherits its parent's peak memory, so a small process stands between them.
_LAUNCHER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
started = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, used = os.wait4(child, 0)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def run(*command: object) -> Cost:
    """The memory is that of the largest process, with the files that it has mapped."""
    words = list(map(str, command))
    finished = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *words], capture_output=True, text=True
    )
    if finished.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{finished.stderr[-2000:]}")
    return Cost(*map(float, finished.stdout.split()))


def timed(call: Callable[[], object]) -> Cost:
    """The CPU time includes child processes; the memory is this process's alone."""

    def cpu() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    cpu_before, started = cpu(), time.perf_counter()
    call()
    wall, used = time.perf_counter() - started, cpu() - cpu_before
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return Cost(wall, used, int(kilobytes) / 1024)


def in_new_process(function: Callable[..., Result], *arguments: Any) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def median(costs: Iterable[Cost]) -> Cost:
    ordered = sorted(costs)
    return ordered[len(ordered) // 2]


def warm_page_cache(*places: Path) -> None:
    buffer = bytearray(1 << 20)
    for place in places:
        for path in filter(Path.is_file, [place, *place.rglob("*")]):
            with path.open("rb", buffering=0) as stream:
                while stream.readinto(buffer):
                    pass
