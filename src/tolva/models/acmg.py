"""ClinGen's PP3 and BP4 strengths, from a model's thresholds."""

from collections.abc import Mapping

import numpy as np

from tolva.evidence.block import SITES
from tolva.models.scores import blocks_in, knows_the_residue

# Pejaver et al. 2022, for a prior of 0.0441. BP4 takes the inverses.
LIKELIHOOD_RATIOS = {"Supporting": 2.406, "Moderate": 5.790, "Strong": 33.53}
STRENGTHS = (None, *(f"{code}_{level}" for code in ("PP3", "BP4") for level in LIKELIHOOD_RATIOS))
FIRST_BP4 = STRENGTHS.index("BP4_Supporting")


def thresholds_name(combination: int) -> str:
    """Too few labelled genes have sites to give them thresholds of their own."""
    return ",".join(["sequence", *(block for block in blocks_in(combination) if block != SITES)])


def strengths(
    probability: np.ndarray,
    combinations: np.ndarray,
    thresholds: Mapping[str, Mapping[str, float]],
) -> np.ndarray:
    """Indices into `STRENGTHS`."""
    result = np.zeros(len(probability), np.uint8)
    for combination in np.flatnonzero(np.bincount(combinations)).tolist():
        own = thresholds.get(thresholds_name(combination), {})
        rows = (combinations == combination) & knows_the_residue(combination)
        for index, strength in enumerate(STRENGTHS):
            if strength and strength in own:
                reaches = np.greater_equal if index < FIRST_BP4 else np.less_equal
                result[rows & reaches(probability, own[strength])] = index
    return result
