"""The INFO fields of VEP (CSQ), SnpEff (ANN, EFF) and bcftools csq (BCSQ), as one frame."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from tolva.genomics.alleles import changed_bases
from tolva.genomics.genetic_codes import BASES
from tolva.genomics.mapper import SPLICE_MARGIN
from tolva.inputs.column_names import key_of

# For when the header does not list them.
_SNPEFF = """allele annotation impact genename geneid featuretype featureid transcriptbiotype rank
    hgvsc hgvsp cdna cds aaposaalength distance errorswarningsinfo"""
_OLD_SNPEFF = """effect impact class codonchange aminoacidchange genename genebiotype coding
    transcript exon"""
_BCFTOOLS = "consequence symbol transcript biotype strand bcftoolschange dnachange"
_OWN_DESCRIPTION = re.compile(r"(?i)(?:\bVEP\b|bcftools/csq).*Format:.*\|")


class Field(NamedTuple):
    tag: str
    names: list[str]


def find_field(descriptions: Mapping[str, str]) -> Field | None:
    # Both programs let the tag be chosen; gnomAD's is `vep`.
    renamed = [tag for tag, text in descriptions.items() if _OWN_DESCRIPTION.search(text)]
    for tag in ("CSQ", "ANN", "BCSQ", "EFF", *renamed):
        if (description := descriptions.get(tag)) is None:
            continue
        if tag == "BCSQ" or "bcftools/csq" in description.lower():
            return Field(tag, _BCFTOOLS.split())
        if listed := re.search(r"(?:Format|annotations): *'?([^'\"]*\|[^'\"]*)", description):
            return Field(tag, [key_of(name) for name in re.split(r"[|(]", listed[1])])
        if tag != "CSQ":
            return Field(tag, (_SNPEFF if tag == "ANN" else _OLD_SNPEFF).split())
    return None


def info_value(tag: str) -> pl.Expr:
    return pl.col("info").str.extract(f"(?:^|;){re.escape(tag)}=([^;]*)")


def read_entries(field: Field, records: pl.DataFrame, alleles: pl.DataFrame) -> pl.DataFrame:
    """One row for each entry and allele, by its `source`; `fits` if the entry is about it."""
    entry = pl.col("entry")
    entries = records.select(entry=info_value(field.tag).str.split(",")).with_row_index("record")
    entries = entries.explode("entry").with_row_index("serial")
    entries = entries.with_columns(place=pl.col("serial") - pl.col("serial").min().over("record"))
    entries = entries.filter(entry.str.contains(r"^@|\|"))
    if field.tag == "EFF":
        entries = entries.with_columns(entry.str.replace(r"\(", "|").str.strip_suffix(")"))
    entries = entries.select("record", "serial", "place", parts=entry.str.split("|"))

    def part(*names: str) -> pl.Expr:
        places = [field.names.index(name) for name in names if name in field.names]
        texts = (pl.col("parts").list.get(at, null_on_oob=True) for at in places)
        return pl.coalesce(pl.lit(None, pl.String), *(pl.when(t != "").then(t) for t in texts))

    hgvs_p = part("hgvsp", "aminoacidchange").str.extract(r"(p\.[^/]*)")
    hgvs_p = hgvs_p.str.replace("%3D", "=", literal=True)
    residues, position = part("aminoacids"), part("proteinposition").str.extract("^([0-9]+)")
    entries = entries.select(
        *("record", "serial", "place"),
        consequence=part("consequence", "annotation", "effect").str.strip_prefix("*").fill_null(""),
        gene=part("symbol", "genename", "gene"),
        gene_id=part("gene", "geneid"),
        transcript=part("feature", "featureid", "transcript", "transcriptid"),
        biotype=part("biotype", "transcriptbiotype", "genebiotype"),
        hgvs_c=part("hgvsc", "aminoacidchange").str.extract(r"(?:^|[:/])([cn]\..*)"),
        hgvs_p=hgvs_p,
        change=pl.coalesce(
            pl.concat_str(
                residues.str.extract("^([^/]+)"), position, residues.str.extract("([^/]+)$")
            ),
            hgvs_p,
            part("aminoacidchange"),
            part("bcftoolschange").str.replace(r"^([0-9]+)([^>]+)(?:>[0-9]+)?", "${2}${1}"),
        ),
        length=part("aaposaalength", "proteinposition")
        .str.extract("/([0-9]+)")
        .fill_null(part("aminoacidlength"))
        .cast(pl.Int64, strict=False),
        mane=part("maneselect", "maneplusclinical", "mane").is_not_null(),
        canonical=part("canonical").is_not_null(),
        combined=part("dnachange").str.contains("+", literal=True).fill_null(False),
        stated_number=part("allelenum", "genotypenumber").cast(pl.UInt32, strict=False),
        stated_allele=part("allele", "genotype").str.to_uppercase().str.extract("^([^-]+|-)"),
        dna=part("dnachange"),
        codons=part("codonchange"),
        exon=part("exon"),
        wrong_ref=part("errorswarningsinfo", "errors", "warnings")
        .str.contains("REF_DOES_NOT_MATCH_GENOME", literal=True)
        .fill_null(False),
    )
    entries = entries.with_columns(
        residue=pl.col("change").str.extract("([0-9]+)").cast(pl.Int64, strict=False)
    )
    own = alleles.select("source", "record", "allele", "pos", "ref", "alt", "placeholder")
    written = _trimmed_as_vep_does() if "consequence" in field.names else pl.col("alt")
    own = own.with_columns(alone=pl.col("record").is_unique(), written=written)
    rows = entries.join(own, "record", maintain_order="left_right")
    rows = rows.with_columns(fits=_concerns_allele())
    return _with_minimal_alleles(rows).with_columns(splice=_at_edge_of_exon())


def _with_minimal_alleles(rows: pl.DataFrame) -> pl.DataFrame:
    """VEP's --minimal writes `CAT>CGT` as `G`. Such an entry fits an allele that has no other."""
    unserved = ~pl.col("fits").any().over("source") & ~pl.col("fits").any().over("serial")
    same_length = pl.col("ref").str.len_bytes() == pl.col("alt").str.len_bytes()
    at = rows.select(unserved & same_length & pl.col("stated_allele").is_not_null()).to_series()
    alleles = rows.filter(at).select("ref", "alt", "stated_allele").iter_rows()
    found = [changed_bases(ref, alt) == stated for ref, alt, stated in alleles]
    return rows.with_columns(rows["fits"].scatter(at.arg_true(), found)) if found else rows


def _trimmed_as_vep_does() -> pl.Expr:
    """VEP drops the first base where a record has an indel and all its alleles share that base."""
    ref, alt, real = pl.col("ref"), pl.col("alt"), ~pl.col("placeholder")
    has_indel = ((ref.str.len_bytes() != alt.str.len_bytes()) & real).any().over("record")
    anchored = ((ref.str.head(1) == alt.str.head(1)) | ~real).all().over("record")
    return pl.when(has_indel & anchored).then(alt.str.slice(1).replace("", "-")).otherwise(alt)


def _concerns_allele() -> pl.Expr:
    ref, alt, stated = pl.col("ref"), pl.col("alt"), pl.col("stated_allele")
    terms, shared = pl.col("consequence"), stated.is_not_null() & ~pl.col("alone")
    # The changed base is upper-case in `cGg/cAg`, on the transcript's strand.
    exchange = pl.col("codons").str.replace_all("[^ACGT]", "")
    opposite = exchange.str.replace_many(list(BASES), list(BASES[::-1]))
    is_indel = ref.str.len_bytes() != alt.str.len_bytes()
    return pl.coalesce(
        # After a record was split, its entries may still list the other alleles, by old numbers.
        pl.when(~pl.col("alone")).then(pl.col("stated_number") == pl.col("allele")),
        pl.when("alone", is_indel).then(~terms.str.contains("(?i)missense")),
        # Beside an insertion, VEP writes both G>T and G>GT as T.
        pl.when(shared, is_indel, terms.str.contains("^missense_variant")).then(False),
        pl.when(shared, ~is_indel, terms.str.contains("frameshift|inframe")).then(False),
        stated == pl.col("written"),
        ("+" + pl.col("dna") + "+").str.contains(
            pl.format("+{}{}>{}+", "pos", ref, alt), literal=True
        ),
        pl.when(exchange.str.len_bytes() == 2, (ref + alt).str.len_bytes() == 2).then(
            (exchange == ref + alt) | (opposite == ref + alt)
        ),
        pl.col("alone")
        | pl.col("change").is_null()
        | (is_indel & pl.col("codons").str.contains("-")),
    )


def _at_edge_of_exon() -> pl.Expr:
    """SnpEff 2 has no term for a splice region, but names exons as `exon_1_865535_865716`."""
    edges = (
        pl.col("exon").str.extract("_([0-9]+)_([0-9]+)$", group).cast(pl.Int64, strict=False)
        for group in (1, 2)
    )
    near = ((pl.col("pos") - edge).abs() < SPLICE_MARGIN for edge in edges)
    return pl.any_horizontal(near).fill_null(False)
