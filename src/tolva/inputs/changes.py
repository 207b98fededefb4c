"""Turns tables, lists and inline text of protein changes into requests, one for each row."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from tolva.errors import InputError, UsageError
from tolva.inputs.column_names import key_of, named
from tolva.inputs.header_row import distinct_names, with_header
from tolva.inputs.id_lists import is_id_list, parse_id_list
from tolva.inputs.layout import Layout, find_layout
from tolva.inputs.notation import WITH_PROTEIN, parse_change, parse_changes, split_protein
from tolva.inputs.positions import position_digits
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
    source: Path | str | pl.DataFrame, *, keep_columns: bool | Sequence[str] = False
) -> Requests:
    """From a table or `>id` list in a file, from standard input (`-`), or from a frame."""
    if isinstance(source, pl.DataFrame):
        return _from_table(source, "the table", keep_columns)
    return changes_from_bytes(read_bytes(source), name_of(source), keep_columns=keep_columns)


def changes_from_bytes(
    content: bytes, name: str, *, keep_columns: bool | Sequence[str] = False
) -> Requests:
    if is_workbook(content):
        return _from_table(with_header(sheet_from_bytes(content, name), name), name, keep_columns)
    return parse_text(decode(content, name), name, keep_columns=keep_columns)


def parse_text(
    text: str, name: str = "the pasted text", *, keep_columns: bool | Sequence[str] = False
) -> Requests:
    """From the text of a table or list. The text is never taken for the name of a file."""
    text = text.removeprefix("\ufeff")
    if is_id_list(text):
        table, sequences = parse_id_list(text, name)
        return Requests(_requests(table["protein"], table["substitution"]), sequences)
    return _from_table(with_header(sheet_from_text(text, name), name), name, keep_columns)


def parse_inline(texts: Sequence[str]) -> Requests:
    """From texts such as `Q06187:R28C`, or `R28C` alone, which leaves the protein null."""
    rows = []
    for text in texts:
        protein, change = split_protein(text.strip())
        substitution, status, message = parse_change(change)
        rows.append((protein, substitution, None, status, message))
    return Requests(pl.DataFrame(rows, REQUEST_SCHEMA, orient="row"))


def _from_table(table: pl.DataFrame, name: str, keep_columns: bool | Sequence[str]) -> Requests:
    if table.is_empty():
        raise InputError(f"{name} is empty: it holds no changes.")
    layout = find_layout(table, name)
    changes = table.select(_change_text(layout)).to_series()
    proteins = table.select(_text(layout.protein)).to_series() if layout.protein else None
    rows = _requests(proteins, changes)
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


def _requests(proteins: pl.Series | None, changes: pl.Series) -> pl.DataFrame:
    rows = _split_proteins(proteins, changes)
    rows = rows.select("protein").hstack(parse_changes(rows["change"]))
    protein = pl.col("protein")
    names = rows["protein"].unique()
    faults = [(protein.is_in(names.filter(names.str.contains(_DATE)).implode()), _DATE_MESSAGE)]
    if proteins is not None:
        faults.append((protein.is_null(), "The row names no protein."))
    for has_fault, message in faults:
        failing = has_fault & pl.col("status").is_null()
        rows = rows.with_columns(
            status=pl.when(failing).then(pl.lit(Status.UNKNOWN_PROTEIN.value)).otherwise("status"),
            message=pl.when(failing).then(pl.lit(message)).otherwise("message"),
        )
    return rows.with_columns(flags=pl.lit(None, pl.String)).select(REQUEST_SCHEMA.names())


def _split_proteins(proteins: pl.Series | None, changes: pl.Series) -> pl.DataFrame:
    """Takes apart the cells that hold both protein and change."""
    protein, change = pl.col("protein"), pl.col("change")
    rows = pl.DataFrame({"change": changes}).with_columns(
        protein=pl.lit(None, pl.String) if proteins is None else proteins
    )
    # In NP_000052.1:p.Arg28Cys the accession fixes the numbering, so it wins over a gene column.
    joined = (
        pl.when(protein.is_null() | change.str.contains(":p.", literal=True))
        .then(change)
        .when(change.is_null())
        .then(protein)
    )
    parts = rows.select(joined.str.extract_groups(WITH_PROTEIN)).to_series().struct.unnest()
    inner_protein, inner_change = parts.get_columns()
    usable = inner_protein.is_not_null()
    if proteins is None and not usable.all():
        # Among changes that name no protein, R28C:K30E is a double mutant.
        usable &= ~inner_protein.str.contains(r"^[A-Z][0-9]+[A-Z]$").fill_null(False)
    return rows.select(
        protein=pl.when(usable).then(inner_protein).otherwise(protein),
        change=pl.when(usable)
        .then(inner_change)
        .when(protein.str.contains(":[0-9]+$") & change.str.contains("^[ACGT]+>[ACGT]+$"))
        .then(protein + " " + change)  # a place in a genome, cut in two at its space
        .otherwise(change),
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
        kept = list(dict.fromkeys(_column_called(column, table, name) for column in wanted))
    titles = distinct_names(
        [CARRIED_PREFIX * (column.lower() in RESULT_COLUMNS) + column for column in kept]
    )
    return pl.DataFrame([table[old].alias(new) for old, new in zip(kept, titles, strict=True)])


def _column_called(wanted: str, table: pl.DataFrame, name: str) -> str:
    found = [wanted] if wanted in table.columns else named(table.columns, [key_of(wanted)])
    if not found:
        raise UsageError(f"{name} has no column {wanted!r}; it has {', '.join(table.columns)}.")
    return found[0]
