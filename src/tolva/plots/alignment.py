"""Lays orthologs along the first of them."""

import logging
from collections.abc import Sequence

import numpy as np
from biotite.sequence import ProteinSequence
from biotite.sequence.align import SubstitutionMatrix, align_multiple

from tolva.alphabet import OTHER_RESIDUES
from tolva.pairwise import UNMAPPED, map_positions, shared_words
from tolva.protein import Protein

# Past this, a full alignment table needs too much memory, and shared words anchor the alignment.
LONGEST_FOR_FULL_ALIGNMENT = 4000
LEAST_IDENTITY = 0.2
_AS_X = str.maketrans(dict.fromkeys(OTHER_RESIDUES, "X"))

log = logging.getLogger(__name__)


def along_first(proteins: Sequence[Protein]) -> np.ndarray:
    """For each protein, its 0-based position beside each residue of the first, or UNMAPPED."""
    first, sequences = proteins[0], [protein.sequence for protein in proteins]
    if len(proteins) == 1 or max(map(len, sequences)) > LONGEST_FOR_FULL_ALIGNMENT:
        places = np.array(
            [map_positions(first.sequence, each, min_identity=0) for each in sequences]
        )
    else:
        places = _multiple_alignment(sequences)
    for protein, own in zip(proteins, places, strict=True):
        same = ((protein.codes[own] == first.codes) & (own != UNMAPPED)).sum()
        if same < LEAST_IDENTITY * min(len(first), len(protein)):
            log.warning(
                "%s hardly resembles %s, so their positions may not correspond.",
                protein.name,
                first.name,
            )
    return places


def _multiple_alignment(sequences: Sequence[str]) -> np.ndarray:
    # Biotite's own distances are undefined for unrelated sequences.
    distances = np.array([[1 - shared_words(a, b) for a in sequences] for b in sequences])
    # Extending a gap costs half a point, as distant orthologs differ by whole loops.
    blosum62, letters = SubstitutionMatrix.std_protein_matrix(), ProteinSequence.alphabet
    alignment, *_ = align_multiple(
        [ProteinSequence(sequence.translate(_AS_X)) for sequence in sequences],
        SubstitutionMatrix(letters, letters, 2 * blosum62.score_matrix()),
        gap_penalty=(-20, -1),
        terminal_penalty=False,
        distances=np.maximum(distances, distances.T),
    )
    return alignment.trace[alignment.trace[:, 0] != UNMAPPED].T
