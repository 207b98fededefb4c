"""Agreement with deep mutational scans, beside the correlations published for other models."""

import logging
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import polars as pl

from tolva.errors import InputError
from tolva.evaluation.report import OURS
from tolva.home import Home
from tolva.inputs.scores import PUBLISHED_PREFIX
from tolva.mmseqs import run_mmseqs

NEAR_IDENTITY = 0.9
# Of the shorter sequence: many scans are of one domain.
NEAR_COVERAGE = 0.5
FEWEST_ROWS = 3

logger = logging.getLogger(__name__)


def correlate(results: pl.DataFrame, assays: pl.DataFrame) -> pl.DataFrame:
    """One row an assay: `assay`, `rows`, `spearman_tolva`, then what `assays` has.

    `results` has `protein`, which names the assay, `probability` and `fitness`. The sign is such
    that a good predictor is positive.
    """
    ours = PUBLISHED_PREFIX + OURS
    spearman = pl.corr("probability", "fitness", method="spearman")
    measured = (
        results.drop_nulls("probability")
        .group_by(assay=pl.col("protein").cast(pl.String))
        .agg(pl.len().alias("rows"), (-spearman).fill_nan(0).alias(ours))
        .filter(pl.col("rows") >= FEWEST_ROWS)
    )
    if measured.is_empty():
        raise InputError("No assay has enough scored substitutions for a correlation.")
    if left_out := assays.height - measured.height:
        logger.warning("Left out %d assays with fewer than %d scored rows.", left_out, FEWEST_ROWS)
    others = assays.drop("sequence", ours, strict=False)
    return measured.join(others, on="assay", maintain_order="right")


def near_training(
    sequences: Mapping[str, str], training: Iterable[str], home: Home, threads: int | None = None
) -> set[str]:
    """The names of those `sequences` that are at least 90% identical to a training protein."""
    names = list(sequences)
    with tempfile.TemporaryDirectory() as scratch:
        queries, targets, hits = (Path(scratch, name) for name in ("queries", "targets", "hits"))
        for path, members in ((queries, sequences.values()), (targets, training)):
            path.write_text("".join(f">{at}\n{member}\n" for at, member in enumerate(members)))
        run_mmseqs(
            home,
            "easy-search",
            *(queries, targets, hits, Path(scratch, "work")),
            *("--dbtype", 1, "-s", 4, "--min-seq-id", NEAR_IDENTITY, "--alignment-mode", 3),
            *("--format-output", "query,qcov,tcov"),
            *(("--threads", threads) if threads else ()),
        )
        found = [line.split() for line in hits.read_text().splitlines()]
    return {names[int(at)] for at, *covered in found if max(map(float, covered)) >= NEAR_COVERAGE}
