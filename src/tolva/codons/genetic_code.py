"""The standard genetic code as arrays over the 61 sense codons."""

from itertools import product

import numpy as np

from tolva.alphabet import GAP, encode

BASES = "TCAG"
_TRANSLATIONS = "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG"
TRANSLATION = dict(zip(map("".join, product(BASES, repeat=3)), _TRANSLATIONS, strict=True))
CODONS = [codon for codon, residue in TRANSLATION.items() if residue != "*"]
RESIDUE_OF = encode(_TRANSLATIONS.replace("*", ""))
BASES_OF = np.array([[BASES.index(base) for base in codon] for codon in CODONS])

# Relations between two codons. In TCAG order, a transition flips the lowest bit of a base.
_FLIPPED = BASES_OF[:, None] ^ BASES_OF[None, :]
ONE_STEP = np.count_nonzero(_FLIPPED, axis=2) == 1
TRANSITION = _FLIPPED.sum(axis=2) == 1
SYNONYMOUS = RESIDUE_OF[:, None] == RESIDUE_OF[None, :]

MISSING = len(CODONS)
"""The code of a gap or of a codon with an ambiguous base."""
_CODE_OF = {codon: code for code, codon in enumerate(CODONS)}


def triplets(bases: str) -> list[str]:
    return [bases[start : start + 3] for start in range(0, len(bases) - 2, 3)]


def encode_codons(bases: str) -> np.ndarray:
    return np.array([_CODE_OF.get(codon, MISSING) for codon in triplets(bases)], np.uint8)


def translate(bases: str) -> str:
    """Gives `*` for a stop and `X` for a codon with an ambiguous base."""
    return "".join([TRANSLATION.get(codon, "X") for codon in triplets(bases)])


def residues_of(codons: np.ndarray) -> np.ndarray:
    return np.append(RESIDUE_OF, np.uint8(GAP))[codons]
