"""From the cDNA of a gene's orthologs to their residues and ω at each site."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tolva.codons.alignment import align_codons
from tolva.codons.genetic_code import MISSING, residues_of
from tolva.codons.omega import site_omega
from tolva.errors import InputError

FEWEST_ORTHOLOGS = 3
MOST_RECORDS = 1000
MOST_BASES = 200_000


@dataclass(frozen=True)
class CodonOrthologs:
    """Every array follows the residues of `protein`."""

    protein: str
    """The query's translation."""
    species: tuple[str, ...]
    """The names of the records used, without the query's."""
    residues: np.ndarray
    """Amino acid codes (species x L), with GAP for no data."""
    synonymous: np.ndarray
    """How many species have the query's amino acid by another codon."""
    omega: np.ndarray


def analyse_cdna(records: Mapping[str, str], query: str) -> CodonOrthologs:
    """`records` are coding sequences, whole transcripts or rows of a codon alignment, by name."""
    _check_sizes(records, query)
    protein, rows = align_codons(records, query)
    species = tuple(rows)[1:]
    if len(species) < FEWEST_ORTHOLOGS:
        raise InputError(
            f"ω needs at least {FEWEST_ORTHOLOGS} orthologs of {query}, but {len(species)} of the "
            f"{len(records) - 1} given can be used; add intact cDNA of more species."
        )
    codons = np.array(list(rows.values()))
    if ((codons == codons.min(axis=0)) | (codons == MISSING)).all():
        raise InputError(
            f"The orthologs of {query} do not differ from it, which says nothing about ω; "
            "add more distant species."
        )
    residues = residues_of(codons)
    synonymous = ((residues == residues[0]) & (codons != codons[0])).sum(axis=0, dtype=np.uint16)
    return CodonOrthologs(protein, species, residues[1:], synonymous, site_omega(codons))


def _check_sizes(records: Mapping[str, str], query: str) -> None:
    if query not in records:
        raise InputError(f"No cDNA record is named {query}; name one of them as the query.")
    if len(records) > MOST_RECORDS:
        raise InputError(
            f"{query} comes with {len(records):,} cDNA records; keep at most {MOST_RECORDS:,}."
        )
    for name, text in records.items():
        if len(text) > MOST_BASES:
            raise InputError(f"{name} is over {MOST_BASES:,} bases; give cDNA, not genomic DNA.")
