"""The one-off set-up, genomic input and the web API."""

import subprocess
import sys
from pathlib import Path

from benchmarks import table
from benchmarks.bench import Bench
from benchmarks.measure import Cost, in_new_process, timed, warm_page_cache
from tolva.evidence.esm.weights import CHECKPOINTS, converted_graph
from tolva.home import Home
from tolva.reference.catalog import readable_size, size_of

SCRIPTS = Path(__file__).parents[1] / "scripts"


def set_up(bench: Bench) -> None:
    table.header("Done once, downloads apart. SIFT4G reads the FASTA and needs none.", "disk")
    home, swissprot = Home(bench.new_folder()), bench.given.swissprot
    warm_page_cache(swissprot)
    cost = bench.tolva("reference", "add", swissprot, "--home", home.root)
    size = readable_size(size_of(home.references))
    table.row("Swiss-Prot's tables and search index", table.COMMAND_LINE, cost, size)
    for name in CHECKPOINTS:
        home = Home(bench.new_folder())
        cost = in_new_process(_convert, name, home)
        size = readable_size(size_of(home.language_models))
        table.row(f"{name} to int8", table.PYTHON, cost, size)


def genomic(bench: Bench) -> None:
    _quote("genomic_timing.py", "--records", bench.scaled(5_000_000))


def web(bench: Bench) -> None:
    _quote("bench_api.py")


def _convert(name: str, home: Home) -> Cost:
    return timed(lambda: converted_graph(CHECKPOINTS[name], home))


def _quote(script: str, *arguments: object) -> None:
    print("```", flush=True)
    subprocess.run([sys.executable, SCRIPTS / script, *map(str, arguments)], check=True)
    print("```")
