"""Features that need nothing but the sequence: the change's chemistry and its neighbourhood."""

import numpy as np

from tolva import chemistry
from tolva.alphabet import AMINO_ACIDS
from tolva.chemistry import members
from tolva.evidence.residues import WINDOW_REACH, Residues
from tolva.features.columns import Features

_SCALES = np.stack(
    [
        chemistry.HYDROPATHY,
        chemistry.VOLUME,
        chemistry.POLARITY,
        chemistry.CHARGE,
        chemistry.HELIX_PENALTY,
        members("FHWY"),
        members("ITV"),
        members("G"),
    ]
)
_CONTEXT = np.stack(
    [chemistry.HYDROPATHY, *(members(group) for group in ("KR", "DE", "G", "P", "C", "STNQ"))],
    axis=1,
)
# Unknown residues and the places past the ends count as nothing.
_CONTEXT = np.pad(_CONTEXT, ((0, 2), (0, 0)))
_ONE_HOT = np.eye(20, dtype=np.float32)
_TERMINUS_REACH = 60
_METHIONINE = AMINO_ACIDS.index("M")


def starts_protein(residues: Residues) -> np.ndarray:
    """Whether each residue is an initiator methionine."""
    return (residues.position == 0) & (residues.reference == _METHIONINE)


def features(residues: Residues) -> Features:
    reference = residues.reference
    context = _CONTEXT[residues.window.T]
    to_ends = np.column_stack([residues.position, residues.length - 1 - residues.position])
    shape = (len(residues), 20)
    return Features(
        by_residue=[
            _ONE_HOT[reference],
            starts_protein(residues)[:, None],
            np.sqrt(np.minimum(to_ends, _TERMINUS_REACH)),
            context.sum(axis=0),
            context[WINDOW_REACH - 1],
            context[WINDOW_REACH + 1],
            context[[WINDOW_REACH + step for step in (-4, -3, 3, 4)]].sum(axis=0),
        ],
        by_variant=[
            chemistry.BLOSUM62[reference],
            *(np.broadcast_to(scale, shape) for scale in _SCALES),
            *(np.abs(scale - scale[reference, None]) for scale in _SCALES[:3]),
        ],
    )
