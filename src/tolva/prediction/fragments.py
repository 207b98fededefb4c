"""Sequences that begin with a methionine from inside their protein.

The models, and ESM-2 before them, read a first methionine as a start codon, whose loss is harmful.
"""

import re

from tolva.protein import Protein
from tolva.reference.library import References

_RANGE = re.compile(r"[/:]([0-9]{1,9})-([0-9]{1,9})$")  # as Pfam and samtools name pieces


def has_false_start(protein: Protein, references: References) -> bool:
    if not protein.sequence.startswith("M"):
        return False
    if found := _RANGE.search(protein.sequence_id):
        first, last = map(int, found.groups())
        # A range of another length is in bases, and places a whole protein on its genome.
        if first > 1 and last - first + 1 == len(protein):
            return True
    # What reaches the last residue may be an isoform that starts later.
    return any(protein.sequence in whole[1:-1] for whole in references.isoforms(protein).values())
