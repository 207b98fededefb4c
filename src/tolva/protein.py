"""The unit of work: a sequence, and what is known about the gene it belongs to."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tolva.alphabet import encode

HUMAN_TAXON = 9606


@dataclass(frozen=True)
class Protein:
    name: str
    """The identifier as the user gave it."""
    sequence: str
    """Upper-case residues."""
    sequence_id: str = ""
    """Names the sequence used: an accession with its isoform, or the user's FASTA name."""
    taxon: int | None = None
    entries: tuple[str, ...] = ()
    """Reference entries whose annotations apply. With several, only what they share does."""
    isoform_assumed: bool = False
    """A transcript was named, and its gene's canonical sequence stands in for its own."""

    @cached_property
    def codes(self) -> np.ndarray:
        return encode(self.sequence)

    @cached_property
    def digest(self) -> str:
        return digest_of(self.sequence)

    def __len__(self) -> int:
        return len(self.sequence)


def digest_of(sequence: str) -> str:
    """The identity of a sequence in the store and in references."""
    return hashlib.sha256(sequence.encode("ascii")).hexdigest()[:32]
