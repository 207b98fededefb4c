"""Labelled substitutions with their evidence: what every recipe learns from."""

import logging
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from tolva.evidence.block import LANGUAGE_MODEL
from tolva.evidence.gather import Gatherer
from tolva.evidence.residues import Substitutions
from tolva.inputs.proteins import ProteinSet
from tolva.prediction.locating import Locator
from tolva.progress import Progress, silent
from tolva.protein import HUMAN_TAXON

# Past this many rows, a protein's further rows add less and less weight.
ROWS_AT_FULL_WEIGHT = 30

log = logging.getLogger(__name__)


class Lessons(NamedTuple):
    """A better model's answers, on each labelled change and then on another at its residue."""

    other_variant: np.ndarray
    probability: np.ndarray
    """(members, 2 x rows). A member has not seen the folds that the pupil's member leaves out."""


@dataclass(frozen=True)
class Examples:
    substitutions: Substitutions
    table: pl.DataFrame
    """A row for each: `label`, `family` and `fold`, and `group` and `stars` where known."""
    stands_for: np.ndarray | None = None
    """Where some evidence is imputed: 0 for those rows, and the others' sampling weights."""
    lessons: Lessons | None = None

    def __len__(self) -> int:
        return self.table.height

    def take(self, chosen: np.ndarray) -> Self:
        """`chosen` is a mask. Sampling weights and lessons are left behind."""
        return type(self)(self.substitutions.take(chosen), self.table.filter(chosen))

    @cached_property
    def labels(self) -> np.ndarray:
        return self.table["label"].to_numpy().astype(bool)

    @cached_property
    def folds(self) -> np.ndarray:
        """Numbered from 0."""
        return self._numbered("fold")

    @cached_property
    def families(self) -> np.ndarray:
        return self._numbered("family")

    @cached_property
    def groups(self) -> np.ndarray:
        return self._numbered("group") if "group" in self.table else np.zeros(len(self), int)

    @cached_property
    def owners(self) -> np.ndarray:
        return self.substitutions.residues.owner[self.substitutions.row]

    @cached_property
    def human(self) -> np.ndarray:
        proteins = self.substitutions.residues.proteins
        return np.array([protein.taxon == HUMAN_TAXON for protein in proteins])[self.owners]

    @cached_property
    def reviewed(self) -> np.ndarray:
        """Human rows with at least one ClinVar star."""
        if "stars" not in self.table:
            return np.zeros(len(self), bool)
        return self.human & (self.table["stars"].fill_null(0).to_numpy() > 0)

    def having(self, blocks: Iterable[str]) -> np.ndarray:
        """The rows that have all of this evidence."""
        return np.all([np.ones(len(self), bool), *map(self.substitutions.has, blocks)], axis=0)

    def weights(self, among: np.ndarray | None = None) -> np.ndarray:
        """Weights with a mean of 1 `among` the chosen rows, and 0 elsewhere.

        Both classes weigh the same within each group, so a group's class balance teaches nothing
        and a group with one class is left out. A group counts by the square root of its size.
        """
        among = np.ones(len(self), bool) if among is None else among
        rows_in_protein = np.bincount(self.owners)[self.owners]
        weights = among * np.minimum(1, np.sqrt(ROWS_AT_FULL_WEIGHT / rows_in_protein))
        cells = self.groups * 2 + self.labels
        totals = np.bincount(cells, weights, 2 * (self.groups.max() + 1)).reshape(-1, 2)
        share = np.sqrt(totals.min(axis=1, keepdims=True))
        weights = weights * (share / np.maximum(totals, 1e-12)).ravel()[cells]
        return weights * among.sum() / max(weights.sum(), 1e-12)

    def as_computed(self, blocks: Collection[str]) -> np.ndarray:
        """Weights that leave out imputed evidence: no user meets it, and its scores are tame."""
        if self.stands_for is None or LANGUAGE_MODEL not in blocks:
            return np.ones(len(self))
        return self.stands_for

    def _numbered(self, column: str) -> np.ndarray:
        return (
            self.table[column].rank("dense").fill_null(0).rank("dense").to_numpy().astype(int) - 1
        )


def gather_examples(
    labels: pl.DataFrame,
    proteins: ProteinSet | None,
    locator: Locator,
    gatherer: Gatherer,
    progress: Progress = silent,
) -> Examples:
    """From the rows of `read_labels` that fit their protein; the rest are counted in a note."""
    rows = labels.filter(pl.col("status").is_null())
    resolved = locator.resolve(rows["protein"].unique(maintain_order=True), proteins)
    located = locator.locate(rows["protein"], rows["substitution"], resolved)
    if left_out := labels.height - len(located.fitting):
        reasons = [*labels["message"].drop_nulls().head(1)]
        reasons += [refusal.message for refusal in located.refusals.values()]
        log.warning("Left out %d rows that cannot be scored. The first: %s", left_out, reasons[0])
    residues = gatherer.gather(located.proteins, located.positions, progress)
    return Examples(Substitutions(residues, located.row, located.variant), rows[located.fitting])
