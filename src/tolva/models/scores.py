"""What every kind of model answers, and what it must offer to do so."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple, Protocol, Self

import numpy as np

from tolva.evidence.block import BLOCKS, HOMOLOGS, LANGUAGE_MODEL, ORTHOLOGS
from tolva.evidence.residues import Substitutions


class Call(IntEnum):
    NEUTRAL = 0
    PATHOGENIC = 1
    UNKNOWN = 2


class Scores(NamedTuple):
    probability: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    call: np.ndarray

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Scorer(Protocol):
    def score(self, substitutions: Substitutions) -> Scores:
        """Each answer depends on its own row alone. Several threads may call it at once."""


def combination_of(blocks: Iterable[str]) -> int:
    """A set of evidence blocks as a number: bit `i` stands for `BLOCKS[i]`."""
    return sum(1 << BLOCKS.index(block) for block in blocks)


def knows_the_residue(combination: np.ndarray | int) -> np.ndarray:
    """Whether any of the evidence tells a residue's place in its protein from another's."""
    return np.bitwise_and(combination, combination_of([LANGUAGE_MODEL, HOMOLOGS, ORTHOLOGS])) > 0


def blocks_in(combination: int) -> tuple[str, ...]:
    return tuple(block for index, block in enumerate(BLOCKS) if combination >> index & 1)


def combinations(substitutions: Substitutions) -> np.ndarray:
    """For each substitution, the evidence that it has."""
    has = substitutions.residues.has
    bits = [has[block] * combination_of([block]) for block in BLOCKS]
    return np.sum(bits, axis=0)[substitutions.row]


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-log_odds))


def log_odds(probability: np.ndarray) -> np.ndarray:
    bounded = np.clip(probability, 1e-6, 1 - 1e-6)
    return np.log(bounded / (1 - bounded))
