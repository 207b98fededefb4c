"""The twenty amino acids, in the order that every array in the package uses."""

import numpy as np

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
OTHER_RESIDUES = "UOXBZJ"
# Codes 0-19 are AMINO_ACIDS.
UNKNOWN = 20
GAP = 21

_CODES = bytes(
    AMINO_ACIDS.find(letter) if letter in AMINO_ACIDS else GAP if letter in "-." else UNKNOWN
    for letter in map(chr, range(256))
)


def encode(residues: str) -> np.ndarray:
    """One uint8 code for each upper-case letter of a sequence or of an alignment row."""
    return np.frombuffer(residues.encode("ascii").translate(_CODES), np.uint8)
