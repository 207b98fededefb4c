"""The ortholog block: the installed alignment of a mammal's gene.

Among mammals, a residue seen in another species is nearly always harmless, and models learn that.
In an alignment that reaches further it is not, so such an alignment is kept out of this block.
"""

import logging
from collections.abc import Sequence

import numpy as np

from tolva.codons.counting import counting_omega
from tolva.evidence.block import ORTHOLOGS, fingerprint
from tolva.evidence.orthologs.profile import LAYOUT, summarise
from tolva.protein import Protein
from tolva.reference.library import References
from tolva.reference.species import MAMMALS, names_other_than_mammal

VERSION = 1

log = logging.getLogger(__name__)


class OrthologBlock:
    name = ORTHOLOGS
    shelf = f"{ORTHOLOGS}-{VERSION}"
    width = LAYOUT.width
    batch_residues = 4_000

    def __init__(self, references: References) -> None:
        self.references = references

    def key(self, protein: Protein) -> str | None:
        if protein.taxon not in MAMMALS:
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
        if orthologs and (other := next(filter(names_other_than_mammal, orthologs.species), None)):
            log.warning(
                "%s: its orthologs are not used, since %s is no mammal. Give them with --msa.",
                protein.name,
                other,
            )
            orthologs = None
        if orthologs is None:
            return np.zeros((len(protein), self.width), np.uint8)
        omega = orthologs.omega
        if omega is None and orthologs.synonymous is not None:
            omega = counting_omega(protein.codes, orthologs.residues, orthologs.synonymous)
        return summarise(protein.codes, orthologs.residues, omega)
