"""What replacing bases of a coding sequence, without changing its length, does to the protein."""

import numpy as np
import polars as pl

from tolva.alphabet import AMINO_ACIDS
from tolva.genomics.arrays import expand, letters_of, texts_of
from tolva.genomics.effects import Kind, Mark, as_effects, words_for
from tolva.genomics.genes import Genes, Translation
from tolva.genomics.genetic_codes import (
    BASE_CODES,
    BASES,
    CODONS,
    STANDARD,
    codons_of,
    genetic_code,
)
from tolva.inputs.notation import LETTER_OF
from tolva.status import Status

THREE_LETTERS = {letter: name.title() for name, letter in LETTER_OF.items() if len(name) == 3}
_IS_STANDARD = np.isin(np.arange(256), list(AMINO_ACIDS.encode()))
_BASE_LETTERS = np.frombuffer(f"{BASES}N".encode(), np.uint8)
_STOP, _METHIONINE = b"*M"


def coding_effects(genes: Genes, changes: pl.DataFrame) -> pl.DataFrame:
    """Each change puts `bases` at an `index` of transcript `number`, on the coding strand.

    Its other columns of `EFFECT_SCHEMA`, which include `marks`, are kept.
    """
    translations = {n: genes.translation(n) for n in changes["number"].unique(maintain_order=True)}
    faults = {number: found.fault for number, found in translations.items() if found.fault}
    is_broken = pl.col("number").is_in(list(faults))
    sound = {number: found for number, found in translations.items() if not found.fault}
    parts = [_translate(changes.filter(~is_broken), sound)] if sound else []
    broken = changes.filter(is_broken).with_columns(
        status=pl.lit(Status.BROKEN_TRANSCRIPT.value),
        message=pl.col("number").replace_strict(faults, default=None, return_dtype=pl.String),
    )
    return pl.concat(map(as_effects, [*parts, broken]))


def _translate(changes: pl.DataFrame, translations: dict[int, Translation]) -> pl.DataFrame:
    found = list(translations.values())
    slots = {number: slot for slot, number in enumerate(translations)}
    slot = changes["number"].replace_strict(slots).to_numpy()
    # The coding sequences lie end to end, so that all rows are handled at once.
    bases = np.concatenate([one.bases for one in found])
    residues = np.frombuffer(b"".join(one.residues for one in found), np.uint8)
    first_codon = np.cumsum([0] + [len(one.residues) for one in found])
    index, lengths = changes["index"].to_numpy(), changes["bases"].str.len_bytes().to_numpy()
    lengths, place = lengths.astype(np.int64), 3 * first_codon[slot] + index

    codon_counts = (place + lengths - 1) // 3 - place // 3 + 1
    row, codon = expand(place // 3, codon_counts)
    firsts = np.cumsum(codon_counts) - codon_counts
    triplets = bases.reshape(-1, 3)[codon]
    old_codon = codons_of(triplets)
    _, replaced = expand(3 * firsts + place % 3, lengths)
    triplets.reshape(-1)[replaced] = BASE_CODES[letters_of(changes["bases"])]
    new_codon = codons_of(triplets)

    numbers, table = np.unique([one.code for one in found], return_inverse=True)
    tables = [genetic_code(int(number)) for number in numbers]
    table = table[slot[row]]
    old = residues[codon]
    new = np.stack([code.residues for code in tables])[table, new_codon]
    has_start = np.array([one.has_start for one in found])
    at_start = has_start[slot[row]] & (codon == first_codon[slot[row]])
    still_starts = np.stack([code.starts for code in tables])[table, new_codon]
    new = np.where(new_codon == old_codon, old, np.where(at_start & still_starts, _METHIONINE, new))

    # Of a change's codons, the first new stop speaks for it, else the first new residue.
    weight = (new != old) * (1 + (new == _STOP))
    pick = np.lexsort((-weight, row))[firsts] if len(row) > len(firsts) else firsts
    several = np.add.reduceat(weight > 0, firsts, dtype=np.int64) > 1
    old, new, at_start = old[pick], new[pick].astype(np.uint8), at_start[pick]
    residue = codon[pick] - first_codon[slot] + 1
    unknown = np.array(["N" in text for text in CODONS])[new_codon[pick]] | (old == ord("X"))
    rules = {
        Kind.NONSTANDARD: unknown,
        Kind.START_RETAINED: (old == new) & at_start,
        Kind.STOP_RETAINED: (old == new) & (old == _STOP),
        Kind.SYNONYMOUS: old == new,
        Kind.STOP_GAINED: new == _STOP,
        Kind.STOP_LOST: old == _STOP,
        Kind.SEVERAL_RESIDUES: several,
        Kind.FRAGMENT_START: (residue == 1) & (old == _METHIONINE) & ~at_start,
    }
    standard = np.where(at_start, Kind.START_LOST, Kind.MISSENSE)
    otherwise = np.where(_IS_STANDARD[old] & _IS_STANDARD[new], standard, Kind.NONSTANDARD)
    kind = np.select(list(rules.values()), list(rules), otherwise)
    # A mitochondrial gene's stop may be completed by polyadenylation.
    whole = has_start & np.array(
        [one.residues[-1] == _STOP or one.code != STANDARD for one in found]
    )
    rows = changes.with_columns(
        *words_for(kind),
        marks=pl.col("marks") | pl.Series(~whole[slot] * Mark.PARTIAL_CDS.value, dtype=pl.UInt8),
        kind=kind,
        residue=residue,
        within_codon=codon_counts == 1,
        old=texts_of(old),
        new=texts_of(new),
        old_base=texts_of(_BASE_LETTERS[bases[place]]),
    )
    return rows.with_columns(
        substitution=pl.when(pl.col("status").is_null()).then(
            pl.concat_str("old", "residue", "new")
        ),
        codon=pl.when("within_codon").then("residue"),
        hgvs_c=_hgvs_c(),
        hgvs_p=_hgvs_p(),
    )


def _hgvs_c() -> pl.Expr:
    first, length = pl.col("index") + 1, pl.col("bases").str.len_bytes()
    return (
        pl.when(length == 1)
        .then(pl.format("c.{}{}>{}", first, "old_base", "bases"))
        .otherwise(pl.format("c.{}_{}delins{}", first, first + length - 1, "bases"))
    )


def _hgvs_p() -> pl.Expr:
    kind = pl.col("kind")
    old, new = (pl.col(name).replace_strict(THREE_LETTERS) for name in ("old", "new"))
    outcome = (
        pl.when(kind.is_in([Kind.SYNONYMOUS, Kind.START_RETAINED, Kind.STOP_RETAINED]))
        .then(pl.lit("="))
        .when(kind == Kind.START_LOST)
        .then(pl.lit("?"))
        .when(kind == Kind.STOP_LOST)
        .then(new + "extTer?")
        .when(kind != Kind.SEVERAL_RESIDUES)
        .then(new)
    )
    return pl.format("p.{}{}{}", old, "residue", outcome)
