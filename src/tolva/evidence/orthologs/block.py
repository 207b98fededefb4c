"""The ortholog block: the installed alignment of a mammal's gene.

Among mammals, a residue seen in another species is nearly always harmless, and models learn that.
In an alignment that reaches further it is not, so such an alignment joins the homologs instead.
"""

from collections.abc import Sequence

import numpy as np

from tolva.codons.counting import counting_omega
from tolva.evidence.block import ORTHOLOGS, StoredBlock, fingerprint
from tolva.evidence.orthologs.profile import LAYOUT, summarise
from tolva.protein import Protein
from tolva.reference.library import References

VERSION = 1


class OrthologBlock(StoredBlock):
    name = ORTHOLOGS
    shelf = f"{ORTHOLOGS}-{VERSION}"
    width = LAYOUT.width
    batch_residues = 4_000

    def __init__(self, references: References) -> None:
        self.references = references

    def key(self, protein: Protein) -> str | None:
        if not self.references.has_mammal_orthologs(protein):
            return None
        # Orthologs belong to a gene, so the sequence alone does not identify them.
        alignment = self.references.ortholog_key(protein)
        return alignment and f"{protein.digest}-{fingerprint(alignment)}"

    def compute(self, proteins: Sequence[Protein]) -> list[np.ndarray]:
        return [self._summarise(protein) for protein in proteins]

    def found(self, rows: np.ndarray) -> np.ndarray:
        return LAYOUT.steps(rows, "species")[:, 0] > 0

    def _summarise(self, protein: Protein) -> np.ndarray:
        orthologs = self.references.orthologs(protein)
        if orthologs is None:
            return np.zeros((len(protein), self.width), np.uint8)
        omega = orthologs.omega
        if omega is None and orthologs.synonymous is not None:
            omega = counting_omega(protein.codes, orthologs.residues, orthologs.synonymous)
        return summarise(protein.codes, orthologs.residues, omega)
