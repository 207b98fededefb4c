"""Turns tables, lists and inline text of protein changes into requests, one for each row."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from tolva.errors import InputError
from tolva.inputs.column_names import columns_called, distinct_names, with_distinct_names
from tolva.inputs.header_row import with_header
from tolva.inputs.id_lists import is_id_list, parse_id_list
from tolva.inputs.layout import Layout, find_layout
from tolva.inputs.naming import as_supplied, on_transcripts, split_proteins
from tolva.inputs.notation import parse_change, parse_changes, protein_part, split_protein
from tolva.inputs.positions import position_digits
from tolva.inputs.proteins import ProteinSet
from tolva.inputs.requests import REQUEST_SCHEMA, Requests
from tolva.inputs.sheet import is_workbook, sheet_from_bytes, sheet_from_text
from tolva.inputs.text import decode, name_of, read_bytes
from tolva.status import Status

RESULT_COLUMNS = {
    *REQUEST_SCHEMA,
    *("probability", "lower", "upper", "class", "acmg", "evidence", "sequence_id"),
    *("homolog_residues", "ortholog_residues", "sites"),
    *(f"effect_{block}" for block in ("language_model", "homologs", "orthologs", "go", "sites")),
}
CARRIED_PREFIX = "input_"
"""Put before the name of a user's column that a result column has too."""

_LONG_FORM = r"(?i)\bc\.|\):"
_WORDY = rf"{_LONG_FORM}|\S\s\("
_MONTH = "(?:jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sep|sept|o[ck]t|nov|de[cz])"
_DATE = (
    rf"(?i)^(?:[0-9]{{1,2}}[-/. ]+{_MONTH}(?:[-/. ]+[0-9]{{2,4}})?|{_MONTH}[-/. ]+[0-9]{{2,4}}"
    r"|[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}(?:[ T][0-9:.]+)?)$"
)
_DATE_MESSAGE = (
    "This is a date: a spreadsheet has probably converted a gene symbol such as SEPT2 or MARCH1. "
    "Format the column as text and enter the symbol again."
)


def read_changes(
    source: Path | str | pl.DataFrame,
    *,
    keep_columns: bool | Sequence[str] = False,
    supplied: ProteinSet | None = None,
) -> Requests:
    """From a table or `>id` list in a file, from standard input (`-`), or from a frame."""
    if isinstance(source, pl.DataFrame):
        return _from_table(with_distinct_names(source), "the table", keep_columns, supplied)
    content, name = read_bytes(source), name_of(source)
    return changes_from_bytes(content, name, keep_columns=keep_columns, supplied=supplied)


def changes_from_bytes(
    content: bytes,
    name: str,
    *,
    keep_columns: bool | Sequence[str] = False,
    supplied: ProteinSet | None = None,
) -> Requests:
    if is_workbook(content):
        table = with_header(sheet_from_bytes(content, name), name)
        return _from_table(table, name, keep_columns, supplied)
    return parse_text(decode(content, name), name, keep_columns=keep_columns, supplied=supplied)


def parse_text(
    text: str,
    name: str = "the pasted text",
    *,
    keep_columns: bool | Sequence[str] = False,
    supplied: ProteinSet | None = None,
) -> Requests:
    """From the text of a table or list. The text is never taken for the name of a file."""
    text = text.removeprefix("\ufeff")
    if is_id_list(text):
        table, sequences = parse_id_list(text, name)
        return Requests(_requests(table["protein"], table["substitution"]), sequences)
    return _from_table(with_header(sheet_from_text(text, name), name), name, keep_columns, supplied)


def parse_inline(texts: Sequence[str]) -> Requests:
    """From texts such as `Q06187:R28C`, or `R28C` alone, which leaves the protein null."""
    if any(re.search(_WORDY, text) for text in texts):
        return Requests(_requests(None, pl.Series(texts).str.strip_chars()))
    rows = []  # several times as fast, for the few that a command line holds
    for text in texts:
        protein, change = split_protein(text.strip())
        substitution, status, message = parse_change(change)
        rows.append((protein, substitution, None, status, message))
    return Requests(pl.DataFrame(rows, REQUEST_SCHEMA, orient="row"))


def _from_table(
    table: pl.DataFrame, name: str, keep_columns: bool | Sequence[str], supplied: ProteinSet | None
) -> Requests:
    if table.is_empty():
        raise InputError(f"{name} is empty: it holds no changes.")
    layout = find_layout(table, name)
    changes = table.select(_change_text(layout)).to_series()
    proteins, coding = (
        table.select(_text(column)).to_series() if column else None
        for column in (layout.protein, layout.coding)
    )
    if coding is not None:  # a row with only its coding change is told what that needs
        changes = changes.fill_null(coding)
    rows = _requests(proteins, changes, coding, supplied)
    return Requests(rows.hstack(_carried(table, layout, keep_columns, name).get_columns()))


def _text(column: str) -> pl.Expr:
    # By name, so that a header such as `*` or `^a$` is not taken for a pattern.
    cell = pl.selectors.by_name(column).as_expr().cast(pl.String).str.strip_chars()
    return pl.when(cell != "").then(cell)


def _change_text(layout: Layout) -> pl.Expr:
    def position(column: str) -> pl.Expr:
        return _text(column).map_batches(position_digits, pl.String)

    match layout.change:
        case (change,):
            return _text(change)
        case (at, both):
            old = _text(both).str.extract("^[^/]*", 0)
            new = _text(both).str.extract("[^/]*$", 0)
            return pl.concat_str(old, position(at), new, ignore_nulls=True)
        case (reference, at, variant):
            return pl.concat_str(_text(reference), position(at), _text(variant), ignore_nulls=True)
    return pl.concat_str(pl.all().cast(pl.String), separator=":", ignore_nulls=True)


def _requests(
    proteins: pl.Series | None,
    changes: pl.Series,
    coding: pl.Series | None = None,
    supplied: ProteinSet | None = None,
) -> pl.DataFrame:
    """`coding` has the same changes as `c.82C>T`, where they stand in a column of their own."""
    is_long = changes.str.contains(_LONG_FORM).fill_null(False)
    if is_long.any():
        coding = pl.select(pl.when(is_long).then(changes).otherwise(coding)).to_series()
    if len(wordy := changes.filter(changes.str.contains(_WORDY)).unique()):
        changes = changes.replace({text: protein_part(text) for text in wordy})
    rows = split_proteins(proteins, changes)
    rows = rows.select("protein").hstack(parse_changes(rows["change"]))
    if coding is not None:
        chosen = on_transcripts(rows["protein"], coding)
        rows = _with_codons_checked(rows.with_columns(protein=chosen), coding)
    if supplied and proteins is not None:
        rows = rows.with_columns(protein=as_supplied(rows["protein"], proteins, supplied))
    protein = pl.col("protein")
    names = rows["protein"].unique()
    is_date = protein.is_in(names.filter(names.str.contains(_DATE)).implode())
    rows = _refusing(rows, is_date, Status.UNKNOWN_PROTEIN, pl.lit(_DATE_MESSAGE))
    if proteins is not None:
        unnamed = pl.lit("The row names no protein.")
        rows = _refusing(rows, protein.is_null(), Status.UNKNOWN_PROTEIN, unnamed)
    return rows.with_columns(flags=pl.lit(None, pl.String)).select(REQUEST_SCHEMA.names())


def _with_codons_checked(rows: pl.DataFrame, coding: pl.Series) -> pl.DataFrame:
    """A typing slip or an older numbering can land on the same amino acid elsewhere."""
    base = coding.str.extract(r"(?i)\bc\. ?([0-9]{1,9})[ACGT] ?> ?[ACGT]\b").cast(pl.Int64)
    codon = pl.lit((base + 2) // 3)
    position = pl.col("substitution").str.extract("[0-9]+", 0).cast(pl.Int64, strict=False)
    message = pl.format(
        "c.{} is in codon {}, not {}. Is this a typing slip, or an older numbering?",
        pl.lit(base),
        codon,
        position,
    )
    return _refusing(rows, codon != position, Status.REFERENCE_MISMATCH, message)


def _refusing(rows: pl.DataFrame, where: pl.Expr, status: Status, message: pl.Expr) -> pl.DataFrame:
    failing = where & pl.col("status").is_null()
    return rows.with_columns(
        status=pl.when(failing).then(pl.lit(status.value)).otherwise("status"),
        message=pl.when(failing).then(message).otherwise("message"),
    )


def _carried(
    table: pl.DataFrame, layout: Layout, keep_columns: bool | Sequence[str], name: str
) -> pl.DataFrame:
    if isinstance(keep_columns, bool):
        kept = [
            column
            for column in (table.columns if keep_columns else [])
            if column not in (layout.protein, *layout.change)
            and not (re.fullmatch("column_[0-9]+", column) and table[column].is_null().all())
        ]
    else:
        wanted = [keep_columns] if isinstance(keep_columns, str) else keep_columns
        kept = columns_called(wanted, table.columns, name)
    titles = distinct_names(
        [CARRIED_PREFIX * (column.lower() in RESULT_COLUMNS) + column for column in kept]
    )
    return pl.DataFrame([table[old].alias(new) for old, new in zip(kept, titles, strict=True)])
