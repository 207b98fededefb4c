"""Labels from a table, ClinVar's `variant_summary`, a VCF with ClinVar's tags, or humsavar."""

import logging
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from tolva.errors import InputError
from tolva.genomics.annotated_fields import info_value
from tolva.home import Home
from tolva.inputs import clinvar
from tolva.inputs.humsavar import HUMSAVAR_ROW, read_humsavar
from tolva.inputs.labels import read_labels
from tolva.inputs.options import InputOptions
from tolva.inputs.proteins import ProteinSet, read_proteins
from tolva.inputs.text import ENCODING, open_text
from tolva.prediction.locating import Locator
from tolva.prediction.sources import read_requests
from tolva.protein import HUMAN_TAXON, Protein

_SNIFFED_BYTES = 1 << 16
_VCF = re.compile(r"\ABCF|^##fileformat=VCF|^#+CHROM\s+POS\s+ID", re.IGNORECASE | re.MULTILINE)
# Where fewer of a transcript's rows fit its gene's protein, those that do may fit by chance.
LEAST_SHARE_FITTING = 0.8

log = logging.getLogger(__name__)


class Labelled(NamedTuple):
    rows: pl.DataFrame
    """As from `read_labels`."""
    proteins: ProteinSet
    taxon: int | None = None
    """The species, where the source implies it."""


def read_labelled(
    source: Path | pl.DataFrame,
    proteins: ProteinSet,
    locator: Locator,
    genome: InputOptions,
    home: Home,
) -> Labelled:
    # A pipe can be read only once, so it has to be a table.
    if isinstance(source, pl.DataFrame) or not source.is_file():
        return Labelled(read_labels(source), proteins)
    with open_text(source) as text:
        start = text.buffer.read(_SNIFFED_BYTES).decode(ENCODING, "replace").replace("\r", "\n")
    if _VCF.search(start):
        return _from_vcf(source, proteins, locator, genome, home)
    if clinvar.SUMMARY_HEADER.search(start):
        with open_text(source) as lines:
            table = clinvar.read_variant_summary(lines, str(source))
        human = replace(locator, taxon=HUMAN_TAXON)
        return Labelled(_on_proteins(table, proteins, human), proteins, HUMAN_TAXON)
    if HUMSAVAR_ROW.search(start):
        with open_text(source) as lines:
            return Labelled(read_labels(read_humsavar(lines)), proteins, HUMAN_TAXON)
    return Labelled(read_labels(source), proteins)


def _from_vcf(
    path: Path, proteins: ProteinSet, locator: Locator, genome: InputOptions, home: Home
) -> Labelled:
    parts, taxon = [], None
    sequences: dict[str, str] = {}
    options = replace(genome, keep_columns="info")
    for requests in read_requests([path], options, locator.references, proteins, home):
        part = requests.rows.filter(pl.col("status").is_null()).select(
            "protein",
            "substitution",
            "gene",
            label=clinvar.label_of(info_value(clinvar.SIGNIFICANCE_TAG)),
            stars=clinvar.stars_of(info_value(clinvar.REVIEW_TAG)),
            disease=info_value("CLNDN"),
        )
        parts.append(part := part.drop_nulls("label"))
        used = requests.sequences.keys() & set(part["protein"])
        sequences |= {name: requests.sequences[name] for name in used}
        taxon = taxon or requests.taxon
    if not any(part.height for part in parts):
        raise InputError(
            f"{path} has no substitution whose {clinvar.SIGNIFICANCE_TAG} is pathogenic or benign."
        )
    rows = read_labels(pl.concat(parts))
    return Labelled(rows, read_proteins(sequences) if sequences else proteins, taxon)


def _on_proteins(table: pl.DataFrame, proteins: ProteinSet, locator: Locator) -> pl.DataFrame:
    """Each row goes on its transcript's protein or, failing that, on its gene's if it fits."""
    rows = read_labels(table.with_columns(protein="transcript"))
    by_gene = rows.filter(pl.col("status").is_null())
    transcripts = locator.resolve(rows["protein"].unique(maintain_order=True), proteins)
    known = [name for name, answer in transcripts.items() if isinstance(answer, Protein)]
    by_gene = by_gene.filter(~pl.col("protein").is_in(known))
    genes = locator.resolve(by_gene["gene"].unique(maintain_order=True), proteins)
    fitting = by_gene[locator.locate(by_gene["gene"], by_gene["substitution"], genes).fitting]
    fits = dict(fitting["protein"].value_counts().rows())
    trusted = [
        name
        for name, count in by_gene["protein"].value_counts().rows()
        if fits.get(name, 0) >= LEAST_SHARE_FITTING * count
    ]
    if trusted:
        log.info("%s transcripts have no sequence; their genes' proteins fit.", f"{len(trusted):,}")
    protein = pl.col("protein")
    return rows.with_columns(
        protein=pl.when(protein.is_in(trusted)).then("gene").otherwise(protein)
    )
