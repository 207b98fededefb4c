"""PON-All's features of the sequence: the substitution's type, its neighbourhood and its place."""

from collections.abc import Callable
from functools import partial

import numpy as np

from tolva.alphabet import AMINO_ACIDS, GAP
from tolva.chemistry import members
from tolva.evidence.residues import WINDOW_REACH, Substitutions

Column = Callable[[Substitutions], np.ndarray]

_LETTERS = {letter: letter for letter in AMINO_ACIDS}
# Shen and Vihinen 2004.
_TYPE_GROUPS = {
    "hydrophobic": "VILFMWYC",
    "negative": "DE",
    "positive": "RKH",
    "conformational": "GP",
    "polar": "NQS",
    "other": "AT",
}
# The paper names these groups without listing their members.
_NEIGHBOUR_GROUPS = {
    "nonpolar": "AFGILMPVW",
    "polar": "CNQSTY",
    "charged": "DEHKR",
    "positive": "HKR",
    "negative": "DE",
}


def look_up(table: np.ndarray, substitutions: Substitutions) -> np.ndarray:
    """`table` is (reference, variant)."""
    return table[substitutions.residues.reference[substitutions.row], substitutions.variant]


def _is_type(old: str, new: str, substitutions: Substitutions) -> np.ndarray:
    return look_up(np.outer(members(old), members(new)), substitutions)


def _neighbours(letters: str, substitutions: Substitutions) -> np.ndarray:
    counted = np.pad(members(letters), (0, GAP + 1 - len(AMINO_ACIDS))).astype(np.uint8)
    return counted[substitutions.residues.window].sum(axis=1)[substitutions.row]


TYPES: dict[str, Column] = {
    f"{old}_to_{new}": partial(_is_type, groups[old], groups[new])
    for groups in (_LETTERS, _TYPE_GROUPS)
    for old in groups
    for new in groups
}
NEIGHBOURHOOD: dict[str, Column] = {
    f"{name}_in_{2 * WINDOW_REACH + 1}": partial(_neighbours, letters)
    for name, letters in (_LETTERS | _NEIGHBOUR_GROUPS).items()
}
PLACE: dict[str, Column] = {
    "length": lambda each: each.residues.length[each.row],
    "position": lambda each: each.residues.position[each.row] + 1,
    "first_residue": lambda each: each.residues.position[each.row] == 0,
}
