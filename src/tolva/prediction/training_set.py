"""Whether a model saw a substitution in training, on this sequence or on another of its gene."""

from dataclasses import dataclass, replace

import numpy as np

from tolva.evidence.residues import Substitutions
from tolva.models.model import Model
from tolva.pairwise import UNMAPPED, map_positions
from tolva.protein import Protein
from tolva.reference.library import References


@dataclass
class TrainingSet:
    model: Model
    references: References

    def holds(self, substitutions: Substitutions) -> np.ndarray:
        found = self.model.was_trained_on(substitutions)
        residues = substitutions.residues
        isoforms = {
            owner: self._trained_isoforms(residues.proteins[owner])
            for owner in np.unique(residues.owner).tolist()
        }
        while chosen := {owner: some.pop() for owner, some in isoforms.items() if some}:
            found |= self._holds_on(chosen, substitutions)
        return found

    def _trained_isoforms(self, protein: Protein) -> list[Protein]:
        # Labels number a gene by one sequence, so most proteins need no look-up.
        if not protein.entries or protein.digest in self.model.training_digests:
            return []
        isoforms = (Protein(*each) for each in self.references.isoforms(protein).items())
        return [isoform for isoform in isoforms if isoform.digest in self.model.training_digests]

    def _holds_on(self, isoforms: dict[int, Protein], substitutions: Substitutions) -> np.ndarray:
        """With each substitution moved to the isoform given for its protein."""
        residues = substitutions.residues
        proteins = list(residues.proteins)
        position, shared = np.zeros_like(residues.position), np.zeros(len(residues), bool)
        for owner, isoform in isoforms.items():
            rows = slice(*np.searchsorted(residues.owner, [owner, owner + 1]))
            at = map_positions(proteins[owner].sequence, isoform.sequence)[residues.position[rows]]
            shared[rows] = (at != UNMAPPED) & (isoform.codes[at] == residues.reference[rows])
            proteins[owner], position[rows] = isoform, at.clip(0)
        moved = replace(residues, proteins=proteins, position=position)
        trained = self.model.was_trained_on(replace(substitutions, residues=moved))
        return trained & shared[substitutions.row]
