"""Checks what callers hand to a `Predictor`, and brings its several forms to one."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from tolva.errors import InputError, UsageError
from tolva.evidence.block import BLOCKS
from tolva.home import StrPath
from tolva.inputs.proteins import ProteinSet, read_proteins

Sequences = StrPath | Iterable[StrPath] | Mapping[str, str] | ProteinSet
"""FASTA files, or sequences by name."""


def named_blocks(without: str | Collection[str]) -> set[str]:
    text = without if isinstance(without, str) else ",".join(without)
    names = {name.strip().lower().replace("-", "_") for name in text.split(",")} - {""}
    if unknown := names - set(BLOCKS):
        raise UsageError(f"--without takes {', '.join(BLOCKS)}; not {unknown.pop()!r}.")
    return names


def by_query(alignments: Iterable[tuple[str, np.ndarray]]) -> dict[str, np.ndarray]:
    joined: dict[str, np.ndarray] = {}
    for query, rows in alignments:
        joined[query] = np.vstack([joined[query], rows]) if query in joined else rows
    return joined


def listed(given: Any) -> Sequence[Any]:
    return given if isinstance(given, list | tuple) else [given]


def protein_set(given: Any) -> ProteinSet:
    return given if isinstance(given, ProteinSet) else read_proteins(given or ())


def is_identifier(source: object) -> bool:
    if not isinstance(source, str) or source == "-" or os.path.isfile(source):  # noqa: PTH113
        return False
    return os.sep not in source and not source.lower().endswith((".fa", ".faa", ".fasta", ".gz"))


def with_sole_protein(rows: pl.DataFrame, proteins: ProteinSet | None) -> pl.DataFrame:
    """Changes that name no protein mean the one that was supplied."""
    if not rows["protein"].has_nulls():
        return rows
    unnamed = pl.col("protein").is_null() & pl.col("status").is_null()
    if not rows.select(unnamed.any()).item():
        return rows
    if proteins is None or len(proteins) != 1:
        raise InputError(
            "A change names no protein. Write it as Q06187:R28C, add a protein column, or give "
            "--fasta with a single sequence."
        )
    return rows.with_columns(pl.col("protein").fill_null(next(iter(proteins.sequences))))
