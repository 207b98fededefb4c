"""Features from ESM-2: the projected embedding and the log-likelihood ratios."""

import numpy as np

from tolva.evidence.block import LANGUAGE_MODEL
from tolva.evidence.esm.summary import LAYOUT
from tolva.evidence.residues import Residues
from tolva.features.columns import Features, at_reference


def features(residues: Residues) -> Features:
    rows = residues.stored[LANGUAGE_MODEL]
    surprise = LAYOUT.steps(rows, "surprise")
    own = at_reference(surprise, residues)
    mean = surprise.sum(axis=1, keepdims=True) / np.float32(20)
    return Features(
        # The components come first: training looks for them there.
        by_residue=[LAYOUT.steps(rows, "components"), np.sqrt(own), mean],
        by_variant=[
            own - surprise,
            mean - surprise,
            LAYOUT.steps(rows, "expected_harm"),
            LAYOUT.steps(rows, "expected_profile"),
        ],
    )
