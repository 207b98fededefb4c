"""Runs MMseqs2, the search engine."""

import subprocess
from pathlib import Path

from tolva.errors import SetupError
from tolva.home import Home

DATABASE_NAME = "proteins"


def find_mmseqs(home: Home) -> str:
    if program := home.find_program("mmseqs"):
        return program
    raise SetupError(
        "MMseqs2 is needed and was not found. Get it with `apt install mmseqs2`, `conda install "
        "-c bioconda mmseqs2` or `brew install mmseqs2`; or, with no root, "
        "`tolva reference install mmseqs`."
    )


def run_mmseqs(home: Home, module: str, *arguments: object) -> None:
    finished = subprocess.run(
        [find_mmseqs(home), module, *map(str, arguments), "-v", "1"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if finished.returncode:
        said = " ".join(finished.stdout.split())[-300:]
        raise SetupError(f"MMseqs2 {module} failed with status {finished.returncode}. {said}")


def build_index(fasta: Path, folder: Path, home: Home) -> None:
    """Fill `folder` with a searchable database. The folder can be moved afterwards."""
    folder.mkdir(parents=True, exist_ok=True)
    database = folder / DATABASE_NAME
    run_mmseqs(home, "createdb", fasta, database, "--dbtype", 1)
    run_mmseqs(home, "indexdb", database, database, "-k", 6)


def checked_index(folder: Path) -> Path:
    """The index in `folder`. MMseqs2 maps a truncated one without a word, so check its length."""
    index = folder / f"{DATABASE_NAME}.idx"
    try:
        parts = [line.split() for line in Path(f"{index}.index").read_text().splitlines()]
        whole = index.stat().st_size >= max(int(start) + int(size) for _, start, size in parts)
    except (FileNotFoundError, ValueError):
        whole = False
    if not whole:
        raise SetupError(f"The search index in {folder} is damaged. Install that reference again.")
    return index
