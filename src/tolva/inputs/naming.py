"""Which protein a row means, where its cells offer several names."""

import polars as pl

from tolva.inputs.notation import ACCESSION, NOT_A_NAME, TRANSCRIPT, WITH_PROTEIN
from tolva.inputs.proteins import ProteinSet

_IS_ACCESSION = f"(?i)^(?:{ACCESSION}|{TRANSCRIPT})$"
_GENE_WITH_TRANSCRIPT = rf"(?i)^[^\s()]+\s*\(({TRANSCRIPT})\)$"


def split_proteins(proteins: pl.Series | None, changes: pl.Series) -> pl.DataFrame:
    """`protein` and `change`, with the cells that hold both taken apart."""
    protein, change, inner = pl.col("protein"), pl.col("change"), pl.col("inner")
    if proteins is not None:
        proteins = proteins.str.replace(_GENE_WITH_TRANSCRIPT, "${1}")
    rows = pl.DataFrame({"change": changes}).with_columns(
        protein=pl.lit(None, pl.String) if proteins is None else proteins
    )
    cell = pl.coalesce(change, protein)
    parts = rows.select(pl.when(cell.str.contains(r"[\s:,;]")).then(cell)).to_series()
    parts = parts.str.extract_groups(WITH_PROTEIN).struct.rename_fields(["inner", "rest"])
    rows = rows.hstack(parts.struct.unnest())
    if proteins is None:
        # Among changes that name no protein, R28C:K30E is a double mutant.
        is_name = inner.is_not_null().all() | ~inner.str.contains(r"^[A-Z][0-9]+[A-Z]$")
    else:
        is_name = (
            protein.is_null()
            | change.is_null()
            | change.str.contains(":p.", literal=True)
            | inner.str.contains(_IS_ACCESSION)
            | (inner.str.to_uppercase() == protein.str.to_uppercase())
        )
    usable = (is_name & ~inner.str.contains(NOT_A_NAME)).fill_null(False)
    # An accession fixes the numbering, so it wins over a gene, in whichever cell it stands.
    outranked = protein.str.contains(_IS_ACCESSION) & ~inner.str.contains(_IS_ACCESSION)
    return rows.select(
        protein=pl.when(usable & ~outranked.fill_null(False)).then(inner).otherwise(protein),
        change=pl.when(usable)
        .then("rest")
        .when(protein.str.contains(":[0-9]+$") & change.str.contains("^[ACGT]+>[ACGT]+$"))
        .then(protein + " " + change)  # a place in a genome, cut in two at its space
        .otherwise(change),
    )


def on_transcripts(proteins: pl.Series, coding: pl.Series) -> pl.Series:
    """The transcript of `NM_000061.3:c.82C>T` in place of a gene, whose numbering may differ."""
    is_exact = proteins.str.contains(_IS_ACCESSION) & ~proteins.str.contains("(?i)^ENS[A-Z]*G")
    transcripts = coding.str.extract(rf"(?i)\b({TRANSCRIPT})").fill_null(proteins)
    return proteins.zip_with(is_exact.fill_null(False), transcripts)


def as_supplied(chosen: pl.Series, stated: pl.Series, supplied: ProteinSet) -> pl.Series:
    """The protein column wins back where the user supplied its sequence, and not the other."""
    pairs = pl.DataFrame({"chosen": chosen, "stated": stated})
    names = pairs.filter(chosen != stated).unpivot()["value"].unique()
    known = pl.Series([name for name in names if supplied.candidates(name)], dtype=pl.String)
    only_stated = stated.is_in(known.implode()) & ~chosen.is_in(known.implode())
    return stated.zip_with(only_stated.fill_null(False), chosen)
