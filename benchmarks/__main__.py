"""Prints Markdown tables of tolva's speed and memory, with the references of TOLVA_HOME."""

import argparse
import os
import platform
import random
import re
import shutil
import tempfile
from pathlib import Path

import platformdirs

from benchmarks import cold, engines, further, memory, stored
from benchmarks.bench import Bench
from tolva import __version__
from tolva.threads import available_cores

DEFAULT_SECTIONS = {
    "cold": cold.beside_sift4g,
    "proteome": cold.proteome,
    "exome": stored.exome,
    "saturation": stored.saturation,
    "single": stored.single,
    "memory": memory.by_size,
    "language-model": engines.language_model,
    "scoring": engines.scoring,
    "web": further.web,
}
SECTIONS = DEFAULT_SECTIONS | {
    "set-up": further.set_up,
    "genomic": further.genomic,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        default=list(DEFAULT_SECTIONS),
        help=f"{', '.join(SECTIONS)} or all (default: the first {len(DEFAULT_SECTIONS)})",
    )
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument(
        "--swissprot",
        type=Path,
        default=platformdirs.user_cache_path("tolva") / "swissprot" / "swissprot.fasta",
        help="the FASTA of the installed homolog database, for SIFT4G (default: %(default)s)",
    )
    parser.add_argument("--threads", type=int, default=available_cores())
    parser.add_argument("--repeats", type=int, default=3, help="of short timings")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every input's size")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="repeats a draw")
    parser.add_argument(
        "--whole-exome", action="store_true", help="run SIFT4G on all its proteins, not a sample"
    )
    given = parser.parse_args()
    if "all" in given.sections:
        given.sections = list(SECTIONS)
    if unknown := set(given.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    if not (given.data / "proteins.fasta.gz").exists():
        parser.error(f"{given.data} does not hold the development data; give --data")
    needs_fasta = {"set-up", *(("cold", "exome") if shutil.which("sift4g") else ())}
    if needs_fasta & set(given.sections) and not given.swissprot.exists():
        parser.error(f"there is no {given.swissprot}; give --swissprot")
    return given


def main() -> None:
    given = parse_arguments()
    os.environ["TOLVA_OFFLINE"] = "1"
    os.environ.pop("TOLVA_SHARED_STORE", None)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installation has its bytecode
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(
        f"tolva {__version__}, Python {platform.python_version()}, {given.threads} threads of "
        f"{processor[1] if processor else platform.machine()}, load {os.getloadavg()[0]:.1f}, "
        f"seed {given.seed}.{'' if shutil.which('sift4g') else ' sift4g is not on PATH.'}"
    )
    with tempfile.TemporaryDirectory(prefix="tolva-bench-") as scratch:
        bench = Bench(given, Path(scratch))
        for name in given.sections:
            print(f"\n## {name}\n", flush=True)
            SECTIONS[name](bench)


if __name__ == "__main__":
    main()
