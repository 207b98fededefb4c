"""Sequences that begin with a methionine from inside their protein.

The models, and ESM-2 before them, read a first methionine as a start codon, whose loss is harmful.
"""

import re

from tolva.protein import Protein
from tolva.reference.library import References

_LATER_RANGE = re.compile(r"[/:](?:[2-9]|[1-9][0-9]+)-[0-9]+$")  # as Pfam and samtools name pieces


def has_false_start(protein: Protein, references: References) -> bool:
    if not protein.sequence.startswith("M"):
        return False
    if _LATER_RANGE.search(protein.sequence_id):
        return True
    # What reaches the last residue may be an isoform that starts later.
    return any(protein.sequence in whole[1:-1] for whole in references.isoforms(protein).values())
