"""The rows that one model learns from, with every table that is fitted to them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from tolva.errors import InputError
from tolva.evidence.block import GO, HOMOLOGS, SITES
from tolva.features.published.aaindex import complete_entries
from tolva.features.published.conservation import typical_omega
from tolva.features.published.log_ratios import ANNOTATIONS
from tolva.features.published.matrix import (
    BLOCK_OF,
    OMEGA,
    SITE_LOG_RATIO,
    feature_matrix,
    rounded,
    terms_table,
)
from tolva.models.published.scorer import GENERAL, WITH_GO
from tolva.training.examples import Examples
from tolva.training.published.annotations import fit_log_ratios
from tolva.training.published.balance import balanced_weights

# Otherwise only orphan proteins would lack homologs, and leaving them out would read as neutral.
SHARE_WITHOUT_HOMOLOGS = 0.03


class TrainingSet:
    def __init__(self, examples: Examples, features: Sequence[str], seed: int) -> None:
        self.features, self.labels = list(features), examples.labels
        self._has_go = examples.substitutions.has(GO)
        strata = examples.groups
        if SITE_LOG_RATIO in features:
            # Or the trees would learn that any site at all marks a disease gene.
            strata = strata * 2 + examples.substitutions.has(SITES)
        self.weights = balanced_weights(examples.labels, strata)
        entries = complete_entries()
        self.tables = {name: rounded(entries[name]) for name in features if name in entries}
        if OMEGA in features:
            self.tables[OMEGA] = typical_omega(examples.substitutions)
        fitted = {
            name: fit_log_ratios(examples, annotation)
            for name, annotation in ANNOTATIONS.items()
            if name in features
        }
        for name, each in fitted.items():
            self.tables |= {terms_table(name): each.terms, name: each.log_ratios}

        residues = examples.substitutions.residues
        shown = np.random.default_rng(seed).random(len(residues)) >= SHARE_WITHOUT_HOMOLOGS
        residues = replace(residues, has=residues.has | {HOMOLOGS: residues.has[HOMOLOGS] & shown})
        substitutions = replace(examples.substitutions, residues=residues)
        self.matrix = feature_matrix(features, substitutions, self.tables)
        for name, each in fitted.items():
            self.matrix[self.features.index(name)] = rounded(each.without_own_family)

    def places(self, features: Sequence[str]) -> list[int]:
        return [self.features.index(name) for name in features]

    def bootstrap(
        self, random: np.random.Generator, ensemble: str = GENERAL, most: int | None = None
    ) -> np.ndarray:
        """How often each row is drawn: as many draws as rows, half of them from each class."""
        weights = self.weights * self._has_go if ensemble == WITH_GO else self.weights
        classes = [np.flatnonzero(weights * rows) for rows in (self.labels, ~self.labels)]
        if not all(map(len, classes)):
            raise InputError(
                "Outside one of the folds, no group has both harmful and neutral rows with the "
                "same evidence. Add rows of both classes from more protein families."
            )
        draws = min(sum(map(len, classes)), most or len(weights)) // 2
        counts = np.zeros(len(weights), int)
        for rows in classes:
            counts[rows] = random.multinomial(draws, weights[rows] / weights[rows].sum())
        return counts


def available(features: Sequence[str], blocks: Collection[str]) -> list[str]:
    return [name for name in features if name not in BLOCK_OF or BLOCK_OF[name] in blocks]


def held_out_rows(examples: Examples) -> Iterator[np.ndarray]:
    """A mask for each fold."""
    return (examples.folds == fold for fold in np.unique(examples.folds))
