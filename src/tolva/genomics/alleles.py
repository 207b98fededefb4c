"""From records, which may have several ALT alleles, to one row for each allele."""

import operator
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import polars as pl

from tolva.genomics.arrays import POSITION_BITS
from tolva.status import Status

# Tables write the empty side of an insertion or deletion as a dash.
_BASES = "^(?:[ACGTNRYKMSWBDHV]+|-)$"
_PLACEHOLDERS = [".", "*", "<*>", "<NON_REF>", "<X>"]
_STRUCTURAL = r"^<.+>$|[\[\]]|^\.[ACGTN]|[ACGTN]\.$"
_ALLELE_COLUMNS = ("chrom", "pos", "ref", "alt", "status", "message", "pinned", "marks")


def split_alleles(records: pl.DataFrame) -> pl.DataFrame:
    """`records` has `chrom`, `pos`, `ref` and `alt`. Added are the `record` and the number of the
    `allele` in it, whether it is a `placeholder` or `structural`, and why it cannot be read."""
    alleles = records.select(name for name in _ALLELE_COLUMNS if name in records)
    alleles = alleles.with_row_index("record").with_columns(allele=pl.lit(1, pl.UInt32))
    if alleles["alt"].str.contains(",", literal=True).any():
        alleles = alleles.with_columns(pl.col("alt").str.split(",")).explode("alt")
        record = alleles["record"].to_numpy()
        firsts = np.flatnonzero(np.diff(record, prepend=-1))
        numbers = np.arange(len(record)) - firsts[record] + 1
        alleles = alleles.with_columns(allele=pl.Series(numbers, dtype=pl.UInt32))
    ref, alt = pl.col("ref"), pl.col("alt")
    alleles = alleles.with_columns(ref.str.to_uppercase(), new=alt.str.to_uppercase()).with_columns(
        plain=pl.col("new").str.contains(_BASES).fill_null(False)
    )
    odd = pl.when(~pl.col("plain")).then("new")
    alleles = alleles.with_columns(
        alt=pl.when("plain").then("new").otherwise(alt),
        placeholder=(odd.is_in(_PLACEHOLDERS) | (ref == pl.col("new"))).fill_null(False),
        structural=odd.str.contains(_STRUCTURAL).fill_null(False),
    )
    sound = (
        pl.col("pos").is_between(0, 1 << POSITION_BITS - 1)
        & (pl.col("chrom") != "")
        & ref.str.contains(_BASES)
        & pl.any_horizontal("plain", "placeholder", "structural")
    )
    unsound = ~sound.fill_null(False)
    stated = {name: name if name in alleles else pl.lit(None) for name in ("status", "message")}
    message = "A variant needs a contig, a whole number as its position, and bases as REF and ALT."
    return alleles.with_columns(
        status=pl.coalesce(
            stated["status"], pl.when(unsound).then(pl.lit(Status.UNREADABLE.value))
        ),
        message=pl.coalesce(stated["message"], pl.when(unsound).then(pl.lit(message))),
    ).drop("new", "plain")


class Spans(NamedTuple):
    """The bases that alleles replace; for an insertion, the two that it comes between."""

    start: np.ndarray
    end: np.ndarray
    growth: np.ndarray
    bases: pl.Series
    """The new bases, where `growth` is 0."""


def changed_spans(alleles: pl.DataFrame) -> Spans:
    """Without the bases that REF and ALT share at either end."""
    ref, alt = (pl.when(pl.col(n) == "-").then(pl.lit("")).otherwise(n) for n in ("ref", "alt"))
    alt = pl.when(pl.col("placeholder") | pl.col("structural")).then(ref).otherwise(alt)
    rows = alleles.select("pos", ref=ref, alt=alt).with_columns(
        old=pl.col("ref").str.len_bytes().cast(pl.Int64),
        new=pl.col("alt").str.len_bytes().cast(pl.Int64),
        anchored=pl.col("ref").str.head(1) == pl.col("alt").str.head(1),
    )
    position, old, new = (rows[name].to_numpy() for name in ("pos", "old", "new"))
    growth = new - old
    before = (rows["anchored"].to_numpy() & (growth != 0)).astype(np.int64)
    after = np.zeros_like(before)
    bases = rows["alt"]
    if len(padded := np.flatnonzero(np.minimum(old, new) > 1)):
        ends = np.array([_shared_ends(*pair) for pair in rows[padded, ["ref", "alt"]].iter_rows()])
        before[padded], after[padded] = ends.T
        bases = rows.select(
            pl.col("alt").str.slice(pl.Series(before), pl.Series(new - before - after))
        ).to_series()
    start = position + before + (old == 0)  # a table's insertion follows its position
    end = start + old - before - after - 1
    return Spans(np.minimum(start, end), np.maximum(start, end), growth, bases)


def changed_bases(ref: str, alt: str) -> str:
    before, after = _shared_ends(ref, alt)
    return alt[before : len(alt) - after]


def _shared_ends(ref: str, alt: str) -> tuple[int, int]:
    if ref == alt:
        return 0, 0
    before = _shared_start(ref, alt)
    return before, _shared_start(ref[before:][::-1], alt[before:][::-1])


def _shared_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(operator.eq, one, other)))
