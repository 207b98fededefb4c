"""Finds homologs in saved MMseqs2 indexes and lays them out under their query."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tolva.alphabet import GAP, encode
from tolva.home import Home
from tolva.mmseqs import LONGEST_SEQUENCE, checked_index, has_word_table, run_mmseqs

SENSITIVITY = 5.7
MOST_HITS = 300
E_VALUE = 0.01
# Candidates come best first, so a run of failures means that the rest are chance matches.
MOST_REJECTED = 15
# One thread for each process: the caller runs several searches side by side.
_SETTINGS = ("--db-load-mode", 2, "--threads", 1)

_Hit = tuple[int, str, str]


def search(sequences: Sequence[str], folders: Sequence[Path], home: Home) -> list[np.ndarray]:
    """For each sequence, the residue codes of its homologs: (homologs, len(sequence))."""
    hits: list[list[_Hit]] = [[] for _ in sequences]
    pieces = [
        (index, offset, each[offset : offset + LONGEST_SEQUENCE])
        for index, each in enumerate(sequences)
        for offset in range(0, len(each), LONGEST_SEQUENCE)
    ]
    with tempfile.TemporaryDirectory(prefix="tolva-") as scratch:
        fasta, queries = Path(scratch, "queries.fasta"), Path(scratch, "queries")
        fasta.write_text("".join(f">{index}_{offset}\n{each}\n" for index, offset, each in pieces))
        run_mmseqs(home, "createdb", fasta, queries, "--dbtype", 1)
        for number, folder in enumerate(folders):
            table = _align(queries, checked_index(folder), Path(scratch, str(number)), home)
            for line in table.read_text().splitlines():
                query, start, query_row, homolog_row = line.split("\t")
                index, offset = map(int, query.split("_"))
                hits[index].append((offset + int(start) - 1, query_row, homolog_row))
    return [_stack(found, len(each)) for found, each in zip(hits, sequences, strict=True)]


def _align(queries: Path, index: Path, work: Path, home: Home) -> Path:
    work.mkdir()
    candidates, aligned, table = work / "candidates", work / "aligned", work / "hits.tsv"
    if has_word_table(index):
        run_mmseqs(
            home, "prefilter", queries, index, candidates,
            "-s", SENSITIVITY, "--max-seqs", MOST_HITS, *_SETTINGS,
        )  # fmt: skip
    else:
        # Version 14 would apply its own E-value to the ungapped scores.
        run_mmseqs(
            home, "ungappedprefilter", queries, index, candidates,
            "-e", 1e9, "--max-seqs", MOST_HITS, "--threads", 1,
        )  # fmt: skip
    run_mmseqs(
        home, "align", queries, index, candidates, aligned,
        "-a", "-e", E_VALUE, "--max-rejected", MOST_REJECTED, *_SETTINGS,
    )  # fmt: skip
    run_mmseqs(
        home, "convertalis", queries, index, aligned, table,
        "--format-output", "query,qstart,qaln,taln", *_SETTINGS,
    )  # fmt: skip
    return table


def _stack(hits: list[_Hit], length: int) -> np.ndarray:
    rows = np.full((len(hits), length), GAP, np.uint8)
    for row, (start, query_row, homolog_row) in zip(rows, hits, strict=True):
        residues = encode(homolog_row.upper())[encode(query_row) != GAP]
        row[start : start + len(residues)] = residues
    return rows
