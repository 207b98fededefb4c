"""Runs MMseqs2, the search engine."""

import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from tolva.errors import SetupError
from tolva.home import Home
from tolva.threads import available_cores

INDEX_NAME = "proteins.idx"
# MMseqs2's prefilters count positions in 16 bits.
LONGEST_SEQUENCE = 65_000
# Up to this size, trying every protein is as fast as a table of words, which takes 0.9 GB.
MOST_RESIDUES_WITHOUT_TABLE = 400_000
_PLAIN_PROTEINS = b"\0\0"
_FAILED_WRITE = re.compile(r"(?i)cannot close|not write|write error")
# SIGKILL, seen directly or through the shell script that Debian calls `mmseqs`.
_KILLED = (-9, 128 + 9)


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
        # It would start a thread for each core of the node, whatever a scheduler granted.
        env={"MMSEQS_NUM_THREADS": str(available_cores()), **os.environ},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if finished.returncode in _KILLED:
        raise SetupError(f"MMseqs2 {module} was killed, probably for lack of memory. Allow more.")
    if finished.returncode:
        said = " ".join(finished.stdout.split())[-300:]
        if _FAILED_WRITE.search(said):
            said += ". That disk is probably full: make room, or choose another TMPDIR or --home."
        raise SetupError(f"MMseqs2 {module} failed with status {finished.returncode}. {said}")


def build_index(sequences: Iterable[str], folder: Path, home: Home) -> int:
    """Fill `folder` with a searchable database, which can be moved. Returns how many it holds."""
    folder.mkdir(parents=True, exist_ok=True)
    index, fasta, count, residues = folder / INDEX_NAME, folder / "proteins.fasta", 0, 0
    with fasta.open("w", encoding="ascii") as output:
        for count, sequence in enumerate(sequences, 1):
            output.write(f">{count}\n{sequence[:LONGEST_SEQUENCE]}\n")
            residues += len(sequence)
    if residues <= MOST_RESIDUES_WITHOUT_TABLE:
        run_mmseqs(home, "createdb", fasta, index, "--dbtype", 1)
    else:
        database = index.with_suffix("")
        run_mmseqs(home, "createdb", fasta, database, "--dbtype", 1)
        # For proteins, `createindex` only calls this, from a script in a scratch folder. The table
        # serves searches up to its default sensitivity, 5.7.
        run_mmseqs(home, "indexdb", database, database, "-k", 6)
    for path in folder.iterdir():
        if not path.name.startswith(INDEX_NAME):  # the index has its own copy of the sequences
            path.unlink()
    checked_index(folder)
    return count


def has_word_table(index: Path) -> bool:
    return not Path(f"{index}.dbtype").read_bytes().startswith(_PLAIN_PROTEINS)


def checked_index(folder: Path) -> Path:
    """The index in `folder`. MMseqs2 maps a truncated one without a word, so check its length."""
    index = folder / INDEX_NAME
    try:
        parts = [line.split() for line in Path(f"{index}.index").read_text().splitlines()]
        end = max(int(start) + int(length) for _, start, length in parts)
        # Where memory was short, it was written in numbered pieces.
        pieces = list(folder.glob(f"{INDEX_NAME}.[0-9]*")) or [index]
        size = sum(piece.stat().st_size for piece in pieces)
        whole = size >= end if has_word_table(index) else size == end
    except (FileNotFoundError, ValueError):
        whole = False
    if not whole:
        raise SetupError(f"The search index in {folder} is damaged. Install that reference again.")
    return index
