"""The homolog block: a search of the installed databases, joined by the user's own alignments."""

from collections.abc import Mapping, Sequence

import numpy as np

from tolva.evidence.block import HOMOLOGS, StoredBlock, fingerprint
from tolva.evidence.homologs.profile import LAYOUT, summarise
from tolva.evidence.homologs.search import search
from tolva.home import Home
from tolva.protein import Protein
from tolva.reference.library import References

# Raise it when the search's settings or the summary change.
VERSION = 1


class HomologBlock(StoredBlock):
    name = HOMOLOGS
    width = LAYOUT.width
    batch_residues = 8_000

    def __init__(
        self, references: References, home: Home, alignments: Mapping[str, np.ndarray]
    ) -> None:
        """`alignments` holds the user's own homologs, by the sequence they are aligned to."""
        self.references = references
        self.home = home
        self.databases = references.homolog_databases()
        self.alignments = alignments
        self.alignment_keys = {
            query: fingerprint(rows.tobytes()) for query, rows in alignments.items()
        }
        versions = (f"{each.name} {each.version}" for each in self.databases)
        self.shelf = f"{self.name}-{VERSION}-{fingerprint(*versions)}"

    def key(self, protein: Protein) -> str | None:
        further = [self.alignment_keys.get(protein.sequence), self._ortholog_key(protein)]
        if any(further):
            return f"{protein.digest}-{fingerprint(*(each or '' for each in further))}"
        return protein.digest if self.databases else None

    def compute(self, proteins: Sequence[Protein]) -> list[np.ndarray]:
        found = [np.zeros((0, len(protein)), np.uint8) for protein in proteins]
        if self.databases:
            folders = self.references.checked_homolog_folders()
            found = search([protein.sequence for protein in proteins], folders, self.home)
        return [
            summarise(protein.codes, np.vstack([rows, *self._further_rows(protein)]))
            for protein, rows in zip(proteins, found, strict=True)
        ]

    def found(self, rows: np.ndarray) -> np.ndarray:
        return LAYOUT.steps(rows, "log_hits")[:, 0] > 0

    def _ortholog_key(self, protein: Protein) -> str | None:
        """The ortholog block knows only mammals; any other alignment counts as homologs."""
        if self.references.has_mammal_orthologs(protein):
            return None
        return self.references.ortholog_key(protein)

    def _further_rows(self, protein: Protein) -> list[np.ndarray]:
        rows = [self.alignments[protein.sequence]] if protein.sequence in self.alignments else []
        if self._ortholog_key(protein) and (orthologs := self.references.orthologs(protein)):
            rows.append(orthologs.residues)
        return rows
