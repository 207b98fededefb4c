"""Consequences that VEP, SnpEff or bcftools csq already wrote into a VCF."""

import re
from collections.abc import Mapping

import polars as pl

from tolva.genomics.annotated_fields import Field, read_entries
from tolva.genomics.coding import THREE_LETTERS
from tolva.genomics.effects import Mark, as_effects, marked
from tolva.genomics.panel import Panel
from tolva.inputs.notation import parse_changes
from tolva.inputs.proteins import ProteinSet
from tolva.status import Status

_SUBSTITUTING = "(?i)missense|start_lost|initiator_codon|non_synonymous|codon_change$"
_IN_CODON = f"{_SUBSTITUTING}|synonymous|stop_"
_ELSEWHERE = "(?i)stream|intergenic|intragenic|regulatory|TF_|sequence_feature|interaction|contact"
_CODING_BIOTYPE = "(?i)^$|^coding|protein_coding$|mRNA|NMD|decay|^(IG|TR)_.(_gene)?$|polymorphic"
_LENGTH_CHANGING = "(?i)frame_?shift|insertion|deletion|stop_gained|stop_lost"
_WRONG_REF = "SnpEff found that REF is not what its genome has. Is it another assembly?"


class Annotated:
    def __init__(
        self,
        field: Field,
        *,
        every_transcript: bool,
        panel: Panel | None,
        mane: Mapping[str, str],
        proteins: ProteinSet | None,
    ) -> None:
        self._field, self._every_transcript, self._panel = field, every_transcript, panel
        self._mane, self._proteins = pl.Series(list(mane), dtype=pl.String).implode(), proteins
        self.panel_genes_seen = pl.DataFrame()

    def annotate(self, records: pl.DataFrame, alleles: pl.DataFrame) -> pl.DataFrame:
        """As `Mapper.annotate`."""
        alleles = alleles.with_row_index("source")
        entries = read_entries(self._field, records, alleles.filter(pl.col("status").is_null()))
        if self._panel:
            entries = entries.filter(self._panel.named_in("gene", "gene_id", "transcript"))
            seen = [self.panel_genes_seen, entries.select("gene", "gene_id", "transcript")]
            self.panel_genes_seen = pl.concat(seen, how="diagonal").unique()
        strays = self._strays(entries)
        entries = entries.filter("fits")
        effects = _interpret(self._choose(entries))
        bare = alleles.join(entries, "source", "anti").join(strays, "source", "anti")
        # Only bcftools is silent on what is not coding; the others' silence says nothing.
        harmless = pl.when(pl.col("placeholder") | pl.lit("dnachange" in self._field.names))
        bare = bare.with_columns(
            status=pl.coalesce(
                "status",
                harmless.then(pl.lit(Status.NOT_MISSENSE.value)),
                pl.lit(Status.NOT_ANNOTATED.value),
            ),
            message=pl.coalesce("message", pl.lit(f"{self._field.tag} gives no consequence.")),
        )
        parts = map(as_effects, [effects, strays, bare])
        return pl.concat(parts).sort("source", maintain_order=True)

    def _strays(self, entries: pl.DataFrame) -> pl.DataFrame:
        """Alleles with no entry, in a record with a missense entry that fits no allele."""
        fits = pl.col("fits")
        strays = entries.filter(
            ~fits.any().over("source"),
            ~fits.any().over("serial"),
            pl.col("consequence").str.contains(_SUBSTITUTING),
            pl.col("ref").str.len_bytes() == pl.col("alt").str.len_bytes(),
            ~pl.col("placeholder"),
        )
        message = (
            f"{self._field.tag} has a missense entry, but for another allele. Was the record "
            "changed after its annotation? Give the genome."
        )
        return strays.unique("source", keep="first").select(
            "source",
            "gene",
            "transcript",
            status=pl.lit(Status.NOT_ANNOTATED.value),
            message=pl.lit(message),
        )

    def _choose(self, entries: pl.DataFrame) -> pl.DataFrame:
        terms, transcript = pl.col("consequence"), pl.col("transcript")
        coding = pl.col("biotype").fill_null("").str.contains(_CODING_BIOTYPE)
        substituting = terms.str.contains(_SUBSTITUTING) & ~terms.str.contains(_LENGTH_CHANGING)
        entries = entries.with_row_index("order").with_columns(
            substituting=substituting,
            relevant=transcript.is_not_null()
            & (substituting | (coding & ~terms.str.contains(_ELSEWHERE))),
            splice=pl.col("splice") | terms.str.contains("(?i)splice"),
        )
        # Some annotators give a transcript's splice region as an entry of its own.
        relevant = (
            entries.filter("relevant")
            .with_columns(pl.col("splice").any().over("source", "transcript"))
            .sort(
                "substituting", pl.col("change").is_not_null(), descending=True, maintain_order=True
            )
        )
        compound = pl.when("combined").then("change")
        relevant = relevant.filter(pl.struct("source", transcript, compound).is_first_distinct())
        superseded = ~pl.col("substituting") & pl.col("substituting").any().over(
            "source", transcript
        )
        relevant = relevant.filter(pl.col("combined") | ~superseded)
        if not self._every_transcript:
            relevant = self._best_of_genes(relevant)
        others = entries.join(relevant, "source", "anti").unique("source", keep="first")
        return pl.concat([relevant, others]).sort("order")

    def _best_of_genes(self, entries: pl.DataFrame) -> pl.DataFrame:
        transcript, proteins = pl.col("transcript"), self._proteins
        names = entries["transcript"].unique()
        supplied = [name for name in names if proteins and proteins.find(name)]
        gene = ("source", pl.coalesce("gene_id", "gene"))
        has_sequence = transcript.is_in(pl.Series(supplied, dtype=pl.String).implode())
        mane = pl.col("mane") | transcript.str.replace(r"\.[0-9]+$", "").is_in(self._mane)
        entries = entries.filter(has_sequence == has_sequence.max().over(gene)).with_columns(
            mane=mane
        )
        ranked = entries.sort(
            "canonical",
            ~pl.col("biotype").str.contains("(?i)NMD|decay"),
            "length",
            "substituting",
            "residue",
            descending=True,
            nulls_last=True,
            maintain_order=True,
        )
        best = transcript == transcript.first().over(gene)
        return ranked.filter(pl.when(pl.col("mane").any().over(gene)).then("mane").otherwise(best))


def _interpret(entries: pl.DataFrame) -> pl.DataFrame:
    change, terms = pl.col("change"), pl.col("consequence")
    longer = entries["change"].filter(entries["change"].str.contains("^[A-Z]{2,}[0-9]+[A-Z]+$"))
    entries = entries.with_columns(change.replace({text: _trimmed(text) for text in longer}))
    parsed = parse_changes(entries.select(pl.when("substituting").then(change)).to_series())
    rows = entries.hstack(parsed).with_columns(marks=pl.lit(0, pl.UInt8))
    vague = (pl.col("status") == Status.UNREADABLE.value) & terms.str.contains(
        "(?i)start|initiator"
    )
    rows = rows.with_columns(pl.col("substituting") & ~vague.fill_null(False))
    rows = rows.with_columns(
        status=pl.when("wrong_ref")
        .then(pl.lit(Status.REFERENCE_MISMATCH.value))
        .otherwise("status"),
        message=pl.when("wrong_ref").then(pl.lit(_WRONG_REF)).otherwise("message"),
    )
    pointer, status = terms.str.starts_with("@"), pl.col("status")
    scored = pl.col("substituting") & status.is_null()
    substitution = pl.when(scored).then("substitution")
    old, new = (
        letter.replace_strict(THREE_LETTERS, default=None)
        for letter in (substitution.str.head(1), substitution.str.tail(1))
    )
    return rows.with_columns(
        marked(Mark.NEAR_SPLICE_SITE, pl.col("splice"))
        | marked(Mark.COMBINED_CODON, pl.col("combined") & scored),
        substitution=substitution,
        hgvs_p=pl.coalesce(
            "hgvs_p", pl.format("p.{}{}{}", old, substitution.str.extract("([0-9]+)"), new)
        ),
        consequence=pl.when(~pointer).then(terms),
        status=pl.when("substituting")
        .then(status)
        .when(pointer)
        .then(pl.lit(Status.MULTIPLE_CHANGES.value))
        .otherwise(pl.lit(Status.NOT_MISSENSE.value)),
        message=pl.when("substituting")
        .then("message")
        .when(pointer)
        .then(pl.format("Its effect is joined to the variant at {}.", terms.str.slice(1)))
        .otherwise(pl.format("The consequence is {}.", terms)),
        codon=pl.when(terms.str.contains(_IN_CODON)).then("residue"),
        joint_entry=pl.when(pl.col("combined") & scored).then("place"),
        codon_end=pl.col("pos") + 2,
    )


def _trimmed(change: str) -> str:
    """`RA28RV` as `A29V`, and `RA28CV` as `R28C,A29V`."""
    old, first, new = re.split("([0-9]+)", change)
    if len(old) != len(new) or len(first) > 9:
        return change
    pairs = enumerate(zip(old, new, strict=True), int(first))
    return ",".join(f"{was}{at}{now}" for at, (was, now) in pairs if was != now) or change
