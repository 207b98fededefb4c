"""The homolog block: a search of the installed databases, or the user's own alignment."""

from collections.abc import Mapping, Sequence

import numpy as np

from tolva.evidence.block import HOMOLOGS, fingerprint
from tolva.evidence.homologs.profile import LAYOUT, summarise
from tolva.evidence.homologs.search import search
from tolva.home import Home
from tolva.protein import Protein
from tolva.reference.library import References

VERSION = 1


class HomologBlock:
    name = HOMOLOGS
    width = LAYOUT.width
    batch_residues = 8_000

    def __init__(
        self, references: References, home: Home, alignments: Mapping[str, np.ndarray]
    ) -> None:
        """`alignments` holds the user's own homologs, by the sequence they are aligned to."""
        self.home = home
        self.databases = references.homolog_databases()
        self.alignments = alignments
        self.alignment_keys = {
            query: fingerprint(rows.tobytes()) for query, rows in alignments.items()
        }
        versions = (f"{each.name} {each.version}" for each in self.databases)
        self.shelf = f"{self.name}-{VERSION}-{fingerprint(*versions)}"

    def key(self, protein: Protein) -> str | None:
        if own := self.alignment_keys.get(protein.sequence):
            return f"{protein.digest}-{own}"
        return protein.digest if self.databases else None

    def compute(self, proteins: Sequence[Protein]) -> list[np.ndarray]:
        homologs = dict(self.alignments)
        if wanted := [each.sequence for each in proteins if each.sequence not in homologs]:
            folders = [database.folder for database in self.databases]
            homologs.update(zip(wanted, search(wanted, folders, self.home), strict=True))
        return [summarise(each.codes, homologs[each.sequence]) for each in proteins]

    def found(self, rows: np.ndarray) -> np.ndarray:
        return LAYOUT.steps(rows, "log_hits")[:, 0] > 0
