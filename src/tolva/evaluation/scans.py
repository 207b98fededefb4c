"""Agreement with deep mutational scans, beside the correlations published for other models."""

import logging
from collections.abc import Iterable, Mapping

import polars as pl

from tolva.errors import InputError
from tolva.evaluation.report import OURS
from tolva.evaluation.similarity import NEAR, similar_pairs
from tolva.home import Home
from tolva.inputs.scores import PUBLISHED_PREFIX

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
    pairs = similar_pairs(sequences.values(), training, NEAR, home, threads)
    return {names[query] for query in pairs["query"]}
