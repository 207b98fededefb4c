"""What the labels say about GO terms and kinds of site."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tolva.evidence.block import SITES
from tolva.features.annotations import site_matrix
from tolva.features.published.log_ratios import Annotation
from tolva.models.published.rules import NO_RULE
from tolva.training.examples import Examples
from tolva.training.published.balance import balanced_weights

# The variants of one or two families say more about those families than about a kind of site.
LEAST_FAMILIES_AT_SITE = 3


class LogRatios(NamedTuple):
    terms: np.ndarray
    log_ratios: np.ndarray
    without_own_family: np.ndarray
    """Each training row's sum, from counts that leave its family out."""


def weights_among_annotated(examples: Examples, block: str) -> np.ndarray:
    """Well-studied disease genes are annotated first, so the classes are levelled among them."""
    has, weights = examples.substitutions.has(block), np.zeros(len(examples))
    weights[has] = balanced_weights(examples.labels[has], examples.groups[has])
    return weights


def fit_log_ratios(examples: Examples, annotation: Annotation) -> LogRatios:
    """log((f(P) + 1) / (f(N) + 1)) for each term, where f counts variants."""
    weights = weights_among_annotated(examples, annotation.block)
    sets = annotation.terms(examples.substitutions)
    # A unit is the rows of one family that have one set of terms.
    units, unit = np.unique(
        examples.families * len(sets.distinct) + sets.of_rows, return_inverse=True
    )
    family, set_index = np.divmod(units, len(sets.distinct))
    listed = [sets.distinct[index] for index in set_index]
    owner = np.repeat(np.arange(len(units)), [len(each) for each in listed])
    terms, term = np.unique(np.concatenate(listed), return_inverse=True)
    _, in_family = np.unique(family[owner] * len(terms) + term, return_inverse=True)

    log_ratios, outside = np.zeros(len(terms)), np.zeros(len(term))
    for sign, rows in ((1, examples.labels), (-1, ~examples.labels)):
        counts = np.bincount(unit, weights * rows)[owner]
        totals = np.bincount(term, counts)
        log_ratios += sign * np.log1p(totals)
        outside += sign * np.log1p(totals[term] - np.bincount(in_family, counts)[in_family])
    sums = np.bincount(owner, outside, len(units))[unit]
    sums = sums * examples.substitutions.has(annotation.block)
    return LogRatios(terms.astype(np.int32), log_ratios.astype(np.float32), sums)


def rows_at_sites(examples: Examples) -> np.ndarray:
    """(kinds, rows)"""
    return site_matrix(examples.substitutions.residues)[examples.substitutions.row, 1:].T > 0


def harmful_shares(examples: Examples) -> np.ndarray:
    """By kind of site, with the classes level among annotated proteins; NaN for an unseen kind."""
    weights, at_site = weights_among_annotated(examples, SITES), rows_at_sites(examples)
    with np.errstate(invalid="ignore"):
        return (at_site @ (weights * examples.labels)) / (at_site @ weights)


@dataclass(frozen=True)
class SiteCriterion:
    share: float
    least_rows: int

    def shares(self, examples: Examples) -> np.ndarray:
        """The harmful share of each kind where one class exceeds `share`; else `NO_RULE`."""
        shares, at_site = harmful_shares(examples), rows_at_sites(examples)
        families = np.array([len(np.unique(examples.families[rows])) for rows in at_site])
        enough = (at_site.sum(axis=1) >= self.least_rows) & (families >= LEAST_FAMILIES_AT_SITE)
        return np.where(enough & (np.maximum(shares, 1 - shares) > self.share), shares, NO_RULE)
