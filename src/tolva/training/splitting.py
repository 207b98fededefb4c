"""Deals whole families into a test split and into folds."""

import logging
import warnings

import numpy as np
import polars as pl
from sklearn.model_selection import StratifiedGroupKFold

from tolva.errors import InputError

TRAIN, TEST = "train", "test"
FOLDS = 10
LEAST_FAMILIES = 5

log = logging.getLogger(__name__)


def in_use(rows: pl.DataFrame) -> pl.DataFrame:
    """Without the rows that a `split` column gives to neither training nor testing."""
    if "split" not in rows or rows["split"].is_null().all():
        return rows.drop("split", strict=False)
    if not (rows["split"] == TRAIN).any():
        seen = ", ".join(rows["split"].drop_nulls().unique().sort().head(8))
        raise InputError(f"No row has `{TRAIN}` in the `split` column, which holds: {seen}.")
    used = rows.filter(pl.col("split").is_in([TRAIN, TEST]))
    if others := rows.height - used.height:
        log.info("Left out %s rows whose split is neither train nor test.", f"{others:,}")
    return used


def with_splits(rows: pl.DataFrame, test_share: float, seed: int) -> pl.DataFrame:
    """Adds `split`, and `fold` for the training rows, unless the table has them."""
    _check_families(rows)
    if "split" not in rows:
        held_out = pl.Series(_test_rows(rows, test_share, seed))
        rows = rows.with_columns(
            split=pl.when(held_out).then(pl.lit(TEST)).otherwise(pl.lit(TRAIN))
        )
    training, test = rows.filter(split=TRAIN), rows.filter(split=TEST)
    if "fold" not in rows or training["fold"].is_null().all():
        training = training.with_columns(fold=_dealt(training, FOLDS, seed))
    _check_folds(training)
    _warn_of_straddling(rows, "split", "test")
    _warn_of_straddling(training, "fold", "cross-validation")
    return pl.concat([training, test], how="diagonal_relaxed")


def _test_rows(rows: pl.DataFrame, share: float, seed: int) -> np.ndarray:
    if not share:
        return np.zeros(rows.height, bool)
    parts = _dealt(rows, 2 * FOLDS, seed)
    chosen = np.zeros(rows.height, bool)
    most_families = rows["family"].n_unique() // 2
    # One family can outweigh the share, so parts are taken only while they bring it nearer.
    for part in np.random.default_rng(seed).permutation(parts.max() + 1):
        more = chosen | (parts == part)
        nearer = abs(more.mean() - share) < abs(chosen.mean() - share)
        if nearer and rows["family"].filter(more).n_unique() <= most_families:
            chosen = more
    return chosen


def _dealt(rows: pl.DataFrame, parts: int, seed: int) -> np.ndarray:
    """Each row's part. Parts are alike in their share of each class of each group."""
    families = rows["family"].rank("dense").to_numpy()
    strata = rows.select(pl.struct(pl.col("^group$"), "label").rank("dense")).to_series().to_numpy()
    parts = min(parts, int(families.max()), int(np.bincount(strata).max()))
    dealt = np.zeros(rows.height, np.int32)
    if parts > 1:
        dealer = StratifiedGroupKFold(parts, shuffle=True, random_state=seed)
        with warnings.catch_warnings(action="ignore"):  # of groups with fewer rows than parts
            for part, (_, members) in enumerate(dealer.split(strata, strata, families)):
                dealt[members] = part
    return dealt


def _check_families(rows: pl.DataFrame) -> None:
    if (families := rows["family"].n_unique()) < LEAST_FAMILIES:
        raise InputError(
            f"Too few families: the proteins make {families}, and a model has to be checked on "
            f"families that it has not seen, which takes {LEAST_FAMILIES}. Add other proteins, or "
            "name the parts to keep apart, such as domains, in a `family` column."
        )


def _check_folds(training: pl.DataFrame) -> None:
    if training["fold"].has_nulls():
        raise InputError("Some training rows have no `fold`. Fill that column, or remove it.")
    for label, name in enumerate(("neutral", "harmful")):
        if training.filter(label=label)["fold"].n_unique() == 1:
            raise InputError(
                f"All {name} training rows are in one family or fold, so nothing is left to learn "
                f"that class from when it is held out. Add {name} rows of other proteins."
            )


def _warn_of_straddling(rows: pl.DataFrame, column: str, figures: str) -> None:
    straddling = rows.filter(pl.col(column).n_unique().over("family") > 1)["family"]
    if len(straddling):
        log.warning(
            "The `%s` column divides %s families, such as %s, so the %s figures overstate accuracy "
            "on new proteins. Remove the column to have whole families dealt.",
            column,
            f"{straddling.n_unique():,}",
            straddling[0],
            figures,
        )
