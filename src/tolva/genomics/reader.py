"""Reads genomic input of any form against the genome that the options name."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TextIO

import polars as pl

from tolva.errors import InputError, UsageError
from tolva.genomics import carried, lists
from tolva.genomics.annotated import Annotated
from tolva.genomics.annotated_fields import find_field
from tolva.genomics.contigs import listed
from tolva.genomics.diagnosis import Diagnosis
from tolva.genomics.genes import Genes, loaded_genes
from tolva.genomics.genotypes import select_samples
from tolva.genomics.hgvs import TranscriptChanges
from tolva.genomics.mapper import Mapper
from tolva.genomics.panel import Panel, read_panel
from tolva.genomics.stream import Stream
from tolva.genomics.vcf import Vcf
from tolva.home import Home
from tolva.inputs.column_names import with_distinct_names
from tolva.inputs.options import InputOptions
from tolva.inputs.proteins import ProteinSet
from tolva.inputs.requests import Requests
from tolva.protein import HUMAN_TAXON
from tolva.reference.library import References

_ROWS_AT_ONCE = 200_000
_HOW_TO_GIVE_A_GENOME = "Give --assembly, or --genome and --annotation."


class GenomicReader:
    def __init__(
        self,
        options: InputOptions,
        references: References,
        proteins: ProteinSet | None = None,
        home: Home | None = None,
    ) -> None:
        self._options, self._references, self._proteins = options, references, proteins
        self._home = home or Home.locate()
        self._assembly = references.assembly(options.assembly) if options.assembly else None

    @cached_property
    def genes(self) -> Genes:
        options, assembly = self._options, self._assembly
        genome = options.genome or (assembly and assembly.genome)
        annotation = options.annotation or (assembly and assembly.annotation)
        if not (genome and annotation):
            raise UsageError(f"Changes of nucleotides need a genome. {_HOW_TO_GIVE_A_GENOME}")
        return loaded_genes(Path(genome), Path(annotation), self._home, options.genetic_code)

    @cached_property
    def chosen(self) -> pl.Series:
        """Which transcripts get rows."""
        transcripts, panel = self.genes.transcripts, self._panel
        chosen = pl.repeat(True, len(transcripts), eager=True)
        if self._options.transcripts != "all":
            chosen = self.genes.choose(self._references.mane())
        if not panel:
            return chosen
        names = transcripts.select("gene", "gene_id", "name")
        if panel.report(names, "the annotation has no coding gene"):
            raise InputError(
                f"The annotation has none of the panel's genes ({listed(panel.genes)}); it has "
                f"names such as {listed(names['gene'].unique(maintain_order=True)[:3].to_list())}."
            )
        wanted = (panel.named_in("gene", "gene_id") & chosen) | panel.named_in("name")
        return transcripts.select(wanted).to_series()

    def read_vcf(self, start: bytes, rest: TextIO | None, name: str) -> Iterator[Requests]:
        vcf, options = Vcf(start, rest, name), self._options
        tags = vcf.descriptions()
        annotated = None
        if options.has_genome:
            stream = self.stream(name, vcf.assembly)
        elif field := find_field(tags):
            annotated = Annotated(
                field,
                every_transcript=options.transcripts == "all",
                panel=self._panel,
                mane=self._references.mane(),
                proteins=self._proteins,
            )
            stream = Stream(annotated.annotate, only_panel=bool(options.genes))
        else:
            hint = f" Its contigs are those of {vcf.assembly}." if vcf.assembly else ""
            raise UsageError(
                f"{name} has no consequences from VEP, SnpEff or bcftools csq, so it needs a "
                f"genome. {_HOW_TO_GIVE_A_GENOME}{hint}"
            )
        if annotated and vcf.assembly:
            stream.taxon = HUMAN_TAXON
        stream.sample_count = len(vcf.samples)
        stream.samples = select_samples(vcf.samples, options.samples, name)
        stream.kept = carried.from_vcf(options.keep_columns, list(tags), name)
        stream.header = vcf.header if options.keep_records else None
        yield from stream.requests(vcf.records())
        if annotated and (panel := self._panel):
            absence = f"{name} has no variant in a gene named"
            if panel.report(annotated.panel_genes_seen, absence):
                raise InputError(f"{absence} as in the panel ({listed(panel.genes)}).")

    def read_inline(self, texts: Sequence[str]) -> Iterator[Requests]:
        return self._read_listed(lists.Listed(pl.Series(texts), None), "the variants given")

    def read_table(self, content: bytes, name: str) -> Iterator[Requests] | None:
        """None if the table holds no genomic variants."""
        found = lists.find_in_file(content, name)
        return None if found is None else self._read_listed(found, name)

    def read_frame(self, table: pl.DataFrame) -> Iterator[Requests] | None:
        found = lists.find_in_frame(with_distinct_names(table))
        return None if found is None else self._read_listed(found, "the table")

    def stream(self, name: str, stated_assembly: str | None = None) -> Stream:
        genes = self.genes
        return Stream(
            lambda _, alleles: self._mapper.annotate(alleles),
            genes,
            Diagnosis(genes, name, stated_assembly),
            self._taxon,
            only_panel=bool(self._options.genes),
        )

    @cached_property
    def _taxon(self) -> int | None:
        if self.genes.contigs.assembly:
            return HUMAN_TAXON
        return self._assembly.taxon if self._assembly else None

    @cached_property
    def _panel(self) -> Panel | None:
        genes: list[str] = []
        for given in self._options.genes:
            genes += [given] if isinstance(given, str) else read_panel([given])
        # An annotated VCF need not state its species, and nearly all panels are human.
        taxon = self._taxon if self._options.has_genome else HUMAN_TAXON
        return Panel(self._references.other_symbols(genes, taxon)) if genes else None

    @cached_property
    def _mapper(self) -> Mapper:
        return Mapper(self.genes, self.chosen)

    @cached_property
    def _transcript_changes(self) -> TranscriptChanges:
        return TranscriptChanges(self.genes, self.chosen, self._references)

    def _read_listed(self, found: lists.Listed, name: str) -> Iterator[Requests]:
        if self._options.keep_records:
            raise UsageError(f"VCF output needs a VCF as input, which {name} is not.")
        select_samples([], self._options.samples, name)
        stream = self.stream(name)
        records = lists.parse_variants(found.texts)
        if found.others is not None:
            kept = carried.from_table(self._options.keep_columns, found.others, name)
            # Renamed meanwhile, so that none is taken for a record's own.
            records = records.with_columns(c.alias(f"kept_{at}") for at, c in enumerate(kept))
            stream.kept = [pl.col(f"kept_{at}").alias(c) for at, c in enumerate(kept.columns)]
        records = self._transcript_changes.place(records)
        if self._panel and "pinned" in records:
            panel = self._panel.named_in("gene", "gene_id", "name")
            wanted = self.genes.transcripts.select(panel).to_series().gather(records["pinned"])
            records = records.filter(wanted.fill_null(True))
        yield from stream.requests(list(records.iter_slices(_ROWS_AT_ONCE)) or [records])
