"""NCBI's genetic codes, and which of them a contig uses when its annotation does not say."""

from collections.abc import Iterable
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

from tolva.codons.genetic_code import TRANSLATION
from tolva.errors import UsageError

STANDARD, VERTEBRATE_MITOCHONDRIAL, BACTERIAL = 1, 2, 11
BASES = "ACGT"
# Codes 0-3 are BASES, so that 3 - code is the complement; 4 is any other letter.
BASE_CODES = np.array([f"{BASES}{chr(byte)}".index(chr(byte)) for byte in range(256)], np.uint8)
BASE_CODES[list(BASES.lower().encode())] = range(4)
COMPLEMENT_CODES = np.array([3, 2, 1, 0, 4], np.uint8)
CODONS = ["".join(bases) for bases in product(f"{BASES}N", repeat=3)]
POSSIBLE_STARTS = np.isin(CODONS, ["ATG", "CTG", "GTG", "TTG", "ATT", "ATC", "ATA", "ACG"])

# The reference mitochondria of budding yeast, C. elegans and D. melanogaster (two releases).
_BY_LENGTH = {85_779: 3, 13_794: 5, 19_517: 5, 19_524: 5}
_SHORTEST_PLANT_MITOCHONDRION = 150_000
_LONGEST_VERTEBRATE_MITOCHONDRION = 26_000


class GeneticCode(NamedTuple):
    residues: np.ndarray
    """The letter of each of CODONS: `*` for a stop, `X` where a base is unknown."""
    starts: np.ndarray
    """Whether each of CODONS starts a protein as well as ATG does."""


@cache
def genetic_code(number: int) -> GeneticCode:
    residues, starts = TRANSLATION, ["ATG"]
    if number != STANDARD:
        from biotite.sequence import CodonTable

        try:
            table = CodonTable.load(number)
        except ValueError as error:
            raise UsageError(
                f"{number} is not the number of one of NCBI's genetic codes."
            ) from error
        residues, starts = table.codon_dict(), list(table.start_codons())
        if number == BACTERIAL:  # its other starts are too weak to stand in for these
            starts = ["ATG", "GTG", "TTG"]
    letters = "".join(residues.get(codon, "X") for codon in CODONS)
    return GeneticCode(np.frombuffer(letters.encode(), np.uint8), np.isin(CODONS, starts))


def codons_of(bases: np.ndarray) -> np.ndarray:
    """Indexes into CODONS, from base codes whose number is a multiple of three."""
    triplets = bases.reshape(-1, 3)
    return 25 * triplets[:, 0] + 5 * triplets[:, 1] + triplets[:, 2]


def reverse_complement(bases: pl.Series) -> pl.Series:
    return bases.str.reverse().str.replace_many(list(BASES), list(BASES[::-1]))


def mitochondrial_code(length: int, genes: Iterable[np.ndarray]) -> int | None:
    """The code that the codons of a mitochondrion's genes leave no doubt about, if any."""
    if length in _BY_LENGTH:
        return _BY_LENGTH[length]
    used = [{CODONS[codon] for codon in codons[:-1]} for codons in genes]
    if length >= _SHORTEST_PLANT_MITOCHONDRION:
        # A large fungal one has TGA, for tryptophan, in most genes.
        return None if 4 * sum("TGA" in codons for codons in used) > len(used) else STANDARD
    if length <= _LONGEST_VERTEBRATE_MITOCHONDRION and not set().union(*used) & {"AGA", "AGG"}:
        return VERTEBRATE_MITOCHONDRIAL
    return None
