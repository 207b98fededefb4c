"""An alignment of orthologs, with one column for each residue of a protein."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tolva.alphabet import GAP
from tolva.pairwise import UNMAPPED, map_positions


@dataclass(frozen=True)
class Orthologs:
    species: tuple[str, ...]
    """Without the protein's own row."""
    residues: np.ndarray
    """Species by residue, as uint8 codes; GAP where there is no data."""
    synonymous: np.ndarray | None = None
    """For each residue, how many species have the same amino acid by another codon."""
    omega: np.ndarray | None = None
    """For each residue, dN/dS; NaN where the alignment does not cover it."""

    def projected(self, aligned: str, sequence: str) -> Self | None:
        """On `sequence`, another isoform than the one `aligned`. None if they share nothing."""
        if aligned == sequence:
            return self
        columns = map_positions(sequence, aligned)
        missing = columns == UNMAPPED
        if missing.all():
            return None

        def moved(values: np.ndarray, absent: float) -> np.ndarray:
            taken = values[..., columns]
            taken[..., missing] = absent
            return taken

        return type(self)(
            self.species,
            np.ascontiguousarray(moved(self.residues, GAP)),
            None if self.synonymous is None else moved(self.synonymous, 0),
            None if self.omega is None else moved(self.omega, np.nan),
        )
