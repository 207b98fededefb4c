"""Which labelled rows to evaluate, and whether the model has already seen their like."""

import logging
from collections.abc import Collection

import polars as pl

from tolva.errors import UsageError
from tolva.inputs.proteins import ProteinSet
from tolva.protein import digest_of

EVERY_SPLIT = "all"

logger = logging.getLogger(__name__)


def choose_split(labels: pl.DataFrame, split: str | None) -> tuple[pl.DataFrame, str]:
    """The rows of `split` and its name. By default `test`, where the table has splits."""
    splits = labels["split"].drop_nulls().unique().sort().to_list() if "split" in labels else []
    split = (split or ("test" if splits else EVERY_SPLIT)).lower()
    if split == EVERY_SPLIT:
        return labels, split
    if split not in splits:
        choices = ", ".join([*splits, EVERY_SPLIT])
        raise UsageError(
            f"The labels have no rows in the split {split!r}. Give --split: {choices}."
        )
    return labels.filter(pl.col("split") == split), split


def rows_like_training(
    results: pl.DataFrame, trained_on: Collection[str], families: Collection[str]
) -> pl.Series:
    """Which scored rows are of a protein or a family that was trained on; warns of them."""
    seen = results["protein"].cast(pl.String).is_in(list(trained_on))
    if "family" in results:
        seen |= results["family"].is_in(list(families))
    seen = seen.fill_null(False) & results["probability"].is_not_null()
    if overlap := int(seen.sum()):
        logger.warning(
            "%s evaluated rows share a family or a sequence with the model's training set, so "
            "figures that include them overstate its accuracy on new proteins.",
            f"{overlap:,}",
        )
    return seen


def training_sequences(candidates: ProteinSet, digests: Collection[str]) -> list[str]:
    """Those candidates that the model was trained on. A model keeps only their digests."""
    distinct = dict.fromkeys(candidates.sequences.values())
    found = [sequence for sequence in distinct if digest_of(sequence) in digests]
    if not found:
        raise UsageError("--fasta holds none of the proteins that the model was trained on.")
    if len(found) < len(digests):
        logger.warning(
            "--fasta holds %d of the model's %d training proteins, so more assays may be near one.",
            len(found),
            len(digests),
        )
    return found
