"""Lets a quick model learn from a slow one's answers as well as from the labels."""

import numpy as np

from tolva.evidence.residues import Substitutions
from tolva.models.network import NetworkScorer
from tolva.models.scores import sigmoid
from tolva.training.examples import Examples, Lessons
from tolva.training.network.matrices import CHUNK

LABEL_SHARE = 0.35
UNLABELLED_WEIGHT = 0.6


def lessons_from(teacher: NetworkScorer, examples: Examples, seed: int) -> Lessons:
    """`examples` are those that the teacher was trained on, with its own evidence."""
    substitutions = examples.substitutions
    shifts = np.random.default_rng(seed).integers(1, 20, len(examples))
    other = (substitutions.residues.reference[substitutions.row] + shifts) % 20
    chunks = with_others(substitutions, other).chunks(CHUNK)
    return Lessons(other, sigmoid(np.hstack([teacher.logits(chunk) for chunk in chunks])))


def with_others(substitutions: Substitutions, other_variant: np.ndarray) -> Substitutions:
    variant = np.concatenate([substitutions.variant, other_variant])
    return Substitutions(substitutions.residues, np.tile(substitutions.row, 2), variant)


def taught(
    labels: np.ndarray, weights: np.ndarray, probability: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Targets and weights for the rows of `with_others`, from one member's `probability`."""
    own, other = np.split(probability, 2)
    return (
        np.concatenate([LABEL_SHARE * labels + (1 - LABEL_SHARE) * own, other]),
        np.concatenate([weights, UNLABELLED_WEIGHT * weights]),
    )
