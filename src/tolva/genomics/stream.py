"""Turns blocks of records into requests: one row for each allele and transcript."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from tolva.genomics import carried
from tolva.genomics.alleles import split_alleles
from tolva.genomics.annotated_fields import info_value
from tolva.genomics.diagnosis import Diagnosis
from tolva.genomics.effects import Mark, flags_of, marked
from tolva.genomics.genes import Genes
from tolva.genomics.genotypes import Genotypes, joint_copies
from tolva.genomics.shared_codons import combine, flag_shared, settled_records
from tolva.inputs.requests import Requests
from tolva.protein import HUMAN_TAXON
from tolva.status import Status

_MOST_HELD_RECORDS = 200_000


@dataclass
class Stream:
    annotate: Callable[[pl.DataFrame, pl.DataFrame], pl.DataFrame]
    """From records and their alleles to effects."""
    genes: Genes | None = None
    diagnosis: Diagnosis | None = None
    taxon: int | None = None
    only_panel: bool = False
    sample_count: int = 0
    samples: Mapping[str, int] = field(default_factory=dict)
    kept: Sequence[pl.Expr] = ()
    alternatives: bool = False
    """The records are possibilities rather than one genome's variants, so none shares a codon."""
    header: str | None = None
    """Given where the records are to be written out again."""

    def requests(self, blocks: Iterable[pl.DataFrame]) -> Iterator[Requests]:
        held = None
        for block in blocks:
            if held is None:  # shows the columns before any work is done
                held = block.clear()
                yield self._requests(held, *self._effects(held))
            records = pl.concat([held, block], rechunk=True) if held.height else block
            if records.is_empty():
                continue
            alleles, effects = self._effects(records)
            cut = len(records) if self.alternatives else settled_records(alleles, effects)
            cut = len(records) if len(records) - cut > _MOST_HELD_RECORDS else cut
            held = records[cut:]
            alleles = alleles[: alleles["record"].search_sorted(cut)]
            effects = effects[: effects["source"].search_sorted(len(alleles))]
            if cut:
                yield self._requests(records[:cut], alleles, effects)
        if held is not None and held.height:
            yield self._requests(held, *self._effects(held))
        if self.diagnosis:
            self.diagnosis.conclude()

    def _effects(self, records: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        alleles = split_alleles(records)
        return alleles, self.annotate(records, alleles)

    def _requests(
        self, records: pl.DataFrame, alleles: pl.DataFrame, effects: pl.DataFrame
    ) -> Requests:
        if self.diagnosis:
            effects = self.diagnosis.screen(alleles, effects)
        if self.only_panel:
            lost = pl.col("status").is_in([Status.UNREADABLE.value, Status.UNKNOWN_CONTIG.value])
            effects = effects.filter(pl.col("transcript").is_not_null() | lost)
        if not self.alternatives:
            effects = flag_shared(alleles, effects)
        joint = self.genes and combine(self.genes, records, alleles, effects, self.sample_count)
        is_joint = np.zeros(len(effects), bool)
        if joint:
            order = np.argsort(np.append(effects["source"], joint.effects["source"]), kind="stable")
            is_joint = order >= len(effects)
            combined_copies = joint.copies[:, order[is_joint] - len(effects)]
            effects = pl.concat([effects, joint.effects])[order]
        rows = effects.hstack(
            alleles.select("record", "allele", "chrom", "pos", "ref", "alt")[effects["source"]]
        )
        record = rows["record"].to_numpy()
        if "info" in records and records["info"].str.contains("AA=", literal=True).any():
            ancestral = info_value("AA").str.extract("^[^|]*", 0).str.to_uppercase()
            is_ancestral = records.select(ancestral).to_series().gather(record) == rows["alt"]
            rows = rows.with_columns(
                marked(Mark.ALT_IS_ANCESTRAL, is_ancestral & pl.Series(~is_joint))
            )
        if "filter" in records:
            failed = ~records["filter"].is_in(["PASS", ".", ""])
            if failed.any():
                rows = rows.with_columns(marked(Mark.FAILED_FILTER, failed.gather(record)))

        result = rows.select(
            pl.col("transcript").alias("protein"),
            "substitution",
            flags_of(rows["marks"]).alias("flags"),
            "status",
            "message",
            *carried.GENOMIC_COLUMNS,
        )
        if self.samples:
            places = list(self.samples.values())
            genotypes = Genotypes(records, places)
            copies = genotypes.copies(record, rows["allele"].to_numpy())
            if joint:
                copies[:, is_joint] = combined_copies[places]
            for row in rows["joint_entry"].is_not_null().arg_true():
                keys, calls = records[int(record[row]), ["format", "calls"]].row(0)
                stated = joint_copies(keys, calls, rows["joint_entry"][row])
                if stated and len(stated) > max(places):
                    copies[:, row] = [stated[place] for place in places]
            result = result.hstack(genotypes.columns(list(self.samples), record, copies))
        if self.kept:
            result = result.hstack(records.select(self.kept)[record])
        if self.header is not None:
            result = result.with_columns(self._vcf_columns(records, rows))
        scorable = rows.filter(pl.col("status").is_null()).unique("transcript", maintain_order=True)
        return Requests(result, self._sequences(scorable), self._taxon(scorable["transcript"]))

    def _vcf_columns(self, records: pl.DataFrame, rows: pl.DataFrame) -> list[pl.Expr]:
        header = pl.when(pl.int_range(pl.len()) == 0).then(pl.lit(self.header or None, pl.String))
        if rows.height:
            self.header = ""
        first = pl.when(rows["record"].diff().fill_null(1) != 0)
        return [
            header.alias(carried.HEADER),
            first.then(records["line"].gather(rows["record"])).alias(carried.LINE),
            pl.lit(rows["allele"]).alias(carried.ALLELE),
        ]

    def _sequences(self, scorable: pl.DataFrame) -> dict[str, str]:
        if self.genes is None:
            return {}
        pairs = scorable.select("transcript", "number").iter_rows()
        return {name: self.genes.translation(number).protein for name, number in pairs}

    def _taxon(self, transcripts: pl.Series) -> int | None:
        # Ensembl's identifiers for other species have letters after ENS.
        human = len(transcripts) and transcripts.str.contains(r"^ENST[0-9]{11}\b").all()
        return self.taxon or (HUMAN_TAXON if human else None)
