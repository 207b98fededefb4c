"""Places changes such as `NM_000061.3:c.82C>T` on the genome."""

import re
from collections import defaultdict
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from tolva.genomics.effects import Mark
from tolva.genomics.genes import KEPT_GENOMES, UNVERSIONED, Genes
from tolva.genomics.genetic_codes import BASES
from tolva.protein import Protein
from tolva.reference.library import References
from tolva.status import Status

_PLACE = r"[-*]?[0-9]+(?:[-+][0-9]+)?"
_SUBSTITUTION = re.compile(r"C\.([0-9]{1,9})(?:_[0-9]+)?([ACGT]+)>([ACGT]+)")
_REPLACEMENT = re.compile(r"C\.([0-9]{1,9})(?:_([0-9]{1,9}))?DEL([ACGT]*)INS([ACGT]+)")
_OUTSIDE_CDS = re.compile(rf"C\.{_PLACE}[ACGT]>[ACGT]")
_INDEL = re.compile(rf"C\.{_PLACE}(?:_{_PLACE})?(?:DEL|DUP|INS|INV)")
_COMPLEMENT = str.maketrans(BASES, BASES[::-1])


class _Placed(NamedTuple):
    status: str | None = None
    message: str | None = None
    pinned: int | None = None
    marks: int = 0
    chrom: str | None = None
    pos: int | None = None
    ref: str | None = None
    alt: str | None = None


_SCHEMA = dict.fromkeys(_Placed._fields, pl.String) | {
    "pinned": pl.Int64,
    "marks": pl.UInt8,
    "pos": pl.Int64,
}


@lru_cache(KEPT_GENOMES)
def _numbers_by_name(genes: Genes, chosen_mask: bytes) -> dict[str, list[int]]:
    chosen = pl.Series(np.frombuffer(chosen_mask, bool))
    rows = genes.transcripts.with_row_index().with_columns(bare=UNVERSIONED)
    numbers: dict[str, list[int]] = {}
    for column, wanted in (("gene", chosen), ("bare", True), ("name", True)):
        found = defaultdict(list)
        usable = rows.filter(wanted, pl.col("place") >= 0, ~pl.col("name").str.contains("#"))
        for name, number in usable.select(column, "index").iter_rows():
            found[name.upper()].append(number)
        numbers |= found
    return numbers


class TranscriptChanges:
    def __init__(self, genes: Genes, chosen: pl.Series, references: References) -> None:
        self._genes, self._chosen, self._references = genes, chosen, references
        self._twins = cache(self._find_twins)

    def place(self, records: pl.DataFrame) -> pl.DataFrame:
        """Fills in the records that have a `cdna` change, and pins each to its transcript."""
        if records["cdna"].is_null().all():
            return records
        placed = pl.DataFrame(
            [
                self._place(name, inner, cdna) if cdna else _Placed()
                for name, inner, cdna in records.select("name", "inner", "cdna").iter_rows()
            ],
            _SCHEMA,
            orient="row",
        )
        return records.with_columns(
            pl.coalesce(column, column.name) if column.name in records else column
            for column in placed
        )

    @cached_property
    def _numbers(self) -> dict[str, list[int]]:
        """By gene, by transcript without its version, and by transcript."""
        return _numbers_by_name(self._genes, self._chosen.to_numpy().tobytes())

    @cached_property
    def _mane(self) -> dict[str, str]:
        return self._references.mane()

    def _find_twins(self, name: str) -> list[int]:
        """A MANE transcript is the same in RefSeq and Ensembl; an annotation has one of the two."""
        protein = self._references.resolve([name], {})[name] if name in self._mane else None
        if not isinstance(protein, Protein):
            return []
        return [
            number
            for number in self._numbers.get(
                (self._references.gene_symbol(protein) or "").upper(), ()
            )
            if self._mane.get(self._genes.column("name")[number].partition(".")[0])
            == self._mane[name]
            and self._genes.translation(number).protein == protein.sequence
        ]

    def _place(self, name: str, inner: str | None, cdna: str) -> _Placed:
        if inner and re.match(r"(?i)[NX]M_|ENS", inner):  # NC_000023.11(NM_000061.3):c.82C>T
            name = inner
        bare, version = name.upper(), None
        if bare not in self._numbers and (
            parts := re.fullmatch(r"([A-Z]{2}_\d+|ENS\w+)\.(\d+)", bare)
        ):
            bare, version = parts.groups()
        numbers = self._numbers.get(bare) or self._twins(bare)
        if not numbers:
            return _Placed(
                Status.UNKNOWN_PROTEIN, f"The annotation has no coding transcript {name}."
            )
        if len(numbers) > 1:
            names = " or ".join(self._genes.column("name")[numbers[:5]])
            return _Placed(
                Status.AMBIGUOUS_PROTEIN, f"{name} has several transcripts. Say {names}."
            )
        placed = self._on_transcript(numbers[0], cdna.replace(" ", ""))
        own_name, own_version = (self._genes.column(c)[numbers[0]] for c in ("name", "version"))
        own_version = own_name.partition(".")[2] or own_version
        if version and bare in self._numbers and own_version not in (None, version):
            return placed._replace(marks=Mark.OTHER_TRANSCRIPT_VERSION.value)
        return placed

    def _on_transcript(self, number: int, cdna: str) -> _Placed:
        def refuse(status: Status, message: str) -> _Placed:
            return _Placed(status, f"{cdna[:60]} {message}", number)

        text, genes = cdna.upper(), self._genes
        if found := _SUBSTITUTION.fullmatch(text):
            first, old, new = int(found[1]), found[2], found[3]
            length = len(old)
        elif found := _REPLACEMENT.fullmatch(text):
            first, old, new = int(found[1]), found[3], found[4]
            length = int(found[2] or first) - first + 1
        elif _OUTSIDE_CDS.fullmatch(text):
            return refuse(Status.NOT_MISSENSE, "is in an intron or a UTR.")
        elif ";" in text:
            return refuse(Status.MULTIPLE_CHANGES, "lists several changes; give one a row.")
        elif _INDEL.match(text):
            length, new = 0, "-"
        else:
            return refuse(Status.UNREADABLE, "cannot be read as a change such as c.82C>T.")
        if length != len(new):
            return refuse(Status.NOT_MISSENSE, "is an insertion, a deletion or an inversion.")
        bases, name = genes.translation(number).bases, genes.column("name")[number]
        if first < 1 or first + length - 1 > len(bases):
            complaint = f"is outside {name}, which has {len(bases):,} coding bases."
            return refuse(Status.POSITION_OUT_OF_RANGE, complaint)
        actual = "".join(f"{BASES}N"[code] for code in bases[first - 1 :][:length])
        if old and old != actual:
            return refuse(
                Status.REFERENCE_MISMATCH, f"does not fit {name}, which has {actual[:20]}."
            )
        (start, forward), (end, _) = (
            genes.position_of(number, first - 1 + at) for at in (0, length - 1)
        )
        if abs(end - start) != length - 1:
            return refuse(Status.MULTIPLE_CHANGES, "spans an intron; give the protein change.")
        if not forward:
            start, actual, new = end, *(t.translate(_COMPLEMENT)[::-1] for t in (actual, new))
        return _Placed(None, None, number, 0, genes.column("contig")[number], start, actual, new)
