"""The standard genetic code as arrays over the 61 sense codons."""

from itertools import product

import numpy as np

from tolva.alphabet import encode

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
