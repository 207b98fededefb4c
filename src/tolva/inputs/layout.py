"""Which columns hold the protein and the change: by their names, checked against what they hold."""

import re
from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from tolva.errors import InputError
from tolva.inputs import column_names as names
from tolva.inputs.header_row import is_residue
from tolva.inputs.notation import (
    ACCESSION,
    CODING_CHANGE,
    looks_like_change,
    parse_change,
    protein_part,
    split_protein,
)
from tolva.inputs.positions import is_position

_SAMPLED_CELLS = 100
_SAMPLED_LENGTH = 200
_ACCESSION = re.compile(ACCESSION, re.IGNORECASE)
_PROTEIN_ACCESSION = re.compile(f"(?!ENS[A-Z]*[GT])(?:{ACCESSION})", re.IGNORECASE)
_CODING_CHANGE = re.compile(CODING_CHANGE)
_IDENTIFIER = re.compile(r"(?![cgmnp]\.)[^\s>]*[A-Za-z][^\s>]*")
_CHROMOSOME = re.compile(r"(?:chr)?(?:[0-9]{1,2}|[XYM]|MT)|chr\w+|NC_[0-9.]+", re.IGNORECASE)


class Layout(NamedTuple):
    protein: str | None
    change: tuple[str, ...]
    """The change; position and `R/C`; or reference, position and variant. Empty for nucleotides."""
    coding: str | None = None
    """The same change on the coding sequence, where the numbering should be the same."""


def find_layout(table: pl.DataFrame, source: str) -> Layout:
    sample = _Sample(table)
    change = _named_change(sample) or _named_parts(sample) or _change_by_content(sample, source)
    if not change and _is_genomic(sample):
        return Layout(None, ())
    change = change or _parts_by_content(sample) or _unreadable_change(sample, source)
    protein = _protein(sample, change)
    coding = [column for column in sample.mostly(_CODING_CHANGE.search) if column not in change]
    # Beside UniProt's or another protein's accession, it may be of another isoform.
    apart = protein in sample.mostly(_PROTEIN_ACCESSION.fullmatch)
    return Layout(protein, change, coding[0] if len(coding) == 1 and not apart else None)


class _Sample:
    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table
        self.columns = [
            name
            for name, kind in table.schema.items()
            if not (kind.is_nested() or kind in (pl.Object, pl.Binary, pl.Duration))
        ]
        self.has_header = not all(re.fullmatch(r"column_[0-9]+", name) for name in table.columns)
        self._cells: dict[str, list[str]] = {}

    def cells(self, column: str) -> list[str]:
        if column not in self._cells:
            filled = self.table[column].drop_nulls()
            spread = filled.gather_every(len(filled) // _SAMPLED_CELLS + 1)
            self._cells[column] = (
                spread.cast(pl.String).str.strip_chars().str.head(_SAMPLED_LENGTH).to_list()
            )
        return self._cells[column]

    def share(self, column: str, fits: Callable[[str], object]) -> float:
        cells = self.cells(column)
        return sum(bool(fits(cell)) for cell in cells) / max(len(cells), 1)

    def mostly(self, fits: Callable[[str], object]) -> list[str]:
        return [column for column in self.columns if self.share(column, fits) >= 0.5]

    def named(self, known: list[str], fits: Callable[[str], object] = bool) -> list[str]:
        return [column for column in names.named(self.columns, known) if self.share(column, fits)]


def _named_change(sample: _Sample) -> tuple[str, ...]:
    return tuple(sample.named(names.SUBSTITUTION, looks_like_change)[:1])


def _named_parts(sample: _Sample) -> tuple[str, ...]:
    genomic = names.GENOMIC if names.named(sample.columns, names.CHROMOSOME) else []

    def first(known: list[str], fits: Callable[[str], object]) -> list[str]:
        return sample.named([name for name in known if name not in genomic], fits)[:1]

    position = first(names.POSITION, is_position) or first(names.POSITION, bool)
    both = first(names.BOTH_RESIDUES, lambda cell: "/" in cell)
    old = first([*names.REFERENCE, "residue"], is_residue)
    new = first(names.ALTERNATE, is_residue)
    if position and old and new:
        return (*old, *position, *new)
    return (*position, *both) if position and both else ()


def _change_by_content(sample: _Sample, source: str) -> tuple[str, ...]:
    found = sample.mostly(looks_like_change)
    # Some genes, such as C1R and S100B, are spelled like a change.
    genes = names.named(sample.columns, names.PROTEIN) if sample.has_header else sample.columns[:1]
    others = [column for column in found if column not in genes]
    if not others and not sample.has_header and _parts_by_content(sample):
        return ()
    found = others or found
    readings = {
        tuple(parse_change(_split(cell)[1]).substitution for cell in sample.cells(column))
        for column in found
    }
    if len(readings) > 1:
        raise InputError(
            f"{source}: {found[0]} and {found[1]} both hold changes. Name the one to score "
            "`substitution` in a header."
        )
    return tuple(found[:1])


def _is_genomic(sample: _Sample) -> bool:
    if sample.has_header:
        return bool(names.named(sample.columns, names.CHROMOSOME))
    bases = sample.mostly(lambda cell: re.fullmatch("[ACGTacgt]+", cell))
    return len(bases) >= 2 and sample.columns[0] in sample.mostly(_CHROMOSOME.fullmatch)


def _parts_by_content(sample: _Sample) -> tuple[str, ...]:
    """Three neighbours, as in `R 28 C` or `28 R C`. Under a header, only names can say which."""
    if sample.has_header:
        return ()
    residues, positions = sample.mostly(is_residue), sample.mostly(is_position)
    for first, second, new in zip(*(sample.columns[at:] for at in range(3)), strict=False):
        for old, position in ((first, second), (second, first)):
            if old in residues and position in positions and new in residues:
                return old, position, new
    return ()


def _unreadable_change(sample: _Sample, source: str) -> tuple[str, ...]:
    """The column that should hold changes, so that each row can say what is wrong with it."""
    if sample.named(names.POSITION, is_position):
        raise InputError(
            f"{source} has a column of positions, but not both residues. Name their columns "
            "`reference` and `variant`, or write changes such as R28C under `substitution`."
        )
    if named := names.named(sample.columns, names.SUBSTITUTION):
        return (named[0],)
    shares = {column: sample.share(column, looks_like_change) for column in sample.columns}
    if any(shares.values()):
        return (max(shares, key=shares.__getitem__),)
    if coding := sample.mostly(_CODING_CHANGE.search):
        return (coding[0],)
    if not sample.has_header and 0 < len(sample.columns) <= 2:
        return (sample.columns[-1],)
    start = ", ".join(sample.columns[:8] if sample.has_header else map(str, sample.table.row(0)))
    raise InputError(
        f"{source} has no column of changes such as R28C or p.Arg28Cys (it starts with: "
        f"{start[:120]}). Name the columns `protein` and `substitution`."
    )


def _protein(sample: _Sample, change: tuple[str, ...]) -> str | None:
    free = [column for column in sample.columns if column not in change and sample.cells(column)]
    if len(change) == 1:  # a second spelling of the change is not the protein
        free = [column for column in free if sample.share(column, _is_hgvs) < 0.5]
    accessions = [column for column in free if sample.share(column, _ACCESSION.fullmatch) >= 0.5]
    self_contained = sample.share(change[0], lambda cell: _split(cell)[0]) >= 0.5
    if sample.has_header:
        surest = names.named(free, names.PROTEIN)
        likely = [] if self_contained else accessions + names.named(free, names.VAGUE_PROTEIN)
        return next(iter(surest + likely), None)
    if self_contained:
        return None
    start = min(map(sample.columns.index, change))
    before = [column for column in free if sample.columns.index(column) < start]
    words = [column for column in before if sample.share(column, _IDENTIFIER.fullmatch) >= 0.5]
    return next(iter(accessions + words[::-1] + before[::-1]), None)


def _split(cell: str) -> tuple[str | None, str]:
    return split_protein(protein_part(cell))


def _is_hgvs(cell: str) -> bool:
    return bool(re.search(r"(?:^|:)[cp]\.", cell))
