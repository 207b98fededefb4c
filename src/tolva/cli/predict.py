"""`tolva predict`."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from tolva.cli import options
from tolva.cli.predicting import notes_added_to, predictor_of
from tolva.errors import UsageError

if TYPE_CHECKING:
    import polars as pl

Inputs = Annotated[
    list[str],
    Argument(
        metavar="INPUT...",
        help="A table, a >id list, a VCF, - for standard input, or text such as Q06187:R28C.",
    ),
]
Genome = Annotated[
    Path | None, Option("--genome", metavar="FASTA", help="The genome of genomic variants.")
]
Annotation = Annotated[
    Path | None, Option("--annotation", metavar="GFF", help="Its genes, as GFF3 or GTF.")
]
Assembly = Annotated[
    str | None,
    Option("--assembly", metavar="NAME", help="An installed genome and its genes, such as GRCh38."),
]
Transcripts = Annotated[
    str,
    Option("--transcripts", metavar="WHICH", help="canonical (MANE where there is one) or all."),
]
GeneticCode = Annotated[
    list[str] | None,
    Option(
        "--genetic-code",
        metavar="[CONTIG=]N",
        help="NCBI's number, where the annotation lacks it: 4, or MT=5. Repeatable.",
    ),
]
Genes = Annotated[
    list[str] | None,
    Option("--genes", metavar="PANEL", help="Only these genes: A,B,C or a file that lists them."),
]
Samples = Annotated[bool, Option("--samples", help="Add every sample's genotype and zygosity.")]
Sample = Annotated[
    list[str] | None, Option("--sample", metavar="NAME", help="Add this sample's. Repeatable.")
]
Summary = Annotated[
    Path | None,
    Option("--summary", metavar="FILE", help="Also count each sample's harmful alleles by gene."),
]
Rank = Annotated[
    bool, Option("--rank", help="Put the most harmful first, and leave out what is not missense.")
]
KeepColumns = Annotated[bool, Option("--keep-columns", help="Carry the input's other columns.")]
KeepColumn = Annotated[
    list[str] | None,
    Option("--keep-column", metavar="NAME", help="Carry this column or INFO tag. Repeatable."),
]


def predict(
    context: Context,
    inputs: Inputs,
    output: options.OutputOption = None,
    fasta: options.FastaOption = None,
    genome: Genome = None,
    annotation: Annotation = None,
    assembly: Assembly = None,
    transcripts: Transcripts = "canonical",
    genetic_code: GeneticCode = None,
    genes: Genes = None,
    samples: Samples = False,
    sample: Sample = None,
    summary: Summary = None,
    rank: Rank = False,
    keep_columns: KeepColumns = False,
    keep_column: KeepColumn = None,
    model: options.ModelOption = "standard",
    without: options.WithoutOption = None,
    species: options.SpeciesOption = None,
    isoform: options.IsoformOption = "canonical",
    msa: options.MsaOption = None,
    explain: options.ExplainOption = False,
    threads: options.ThreadsOption = None,
    home: options.HomeOption = None,
    offline: options.OfflineOption = False,
) -> None:
    """Score substitutions, or the missense variants of a genome."""
    from tolva.outputs.ranking import ranked
    from tolva.outputs.summary import Tally
    from tolva.outputs.write import (
        check_output,
        check_table_output,
        is_vcf,
        refuse_overwriting,
        row_counter,
        write_results,
    )
    from tolva.status import Status

    check_output(output, allow_vcf=True)
    check_table_output(summary)
    if rank and is_vcf(output):
        raise UsageError("A VCF stays in the genome's order. With --rank, write a table or .html.")
    read = [*inputs, *(fasta or ()), *(msa or ()), *(genes or ()), genome, annotation]
    refuse_overwriting([output, summary], read)
    if genes:
        from tolva.genomics.panel import read_panel

        genes = read_panel(genes)

    tally, count = Tally(), row_counter(output)

    def count_rows(rows: "pl.DataFrame") -> None:
        left_out = (rows["status"] == Status.NOT_MISSENSE.value).sum() if rank else 0
        count(rows.height - int(left_out))

    with predictor_of(context) as predictor, ExitStack() as stack:
        frames = tally.count(
            predictor.predict_batches(
                *inputs,
                fasta=fasta,
                explain=explain,
                before_scoring=count_rows,
                genome=genome,
                annotation=annotation,
                assembly=assembly,
                transcripts=transcripts,
                genetic_code=genetic_code or (),
                genes=genes or (),
                samples=sample or samples or summary is not None,
                keep_columns=keep_columns or keep_column or False,
                keep_records=is_vcf(output),
            )
        )
        metadata = predictor.metadata()
        if genes:
            # Whoever is handed the result must see which genes it covers, and which it does not.
            metadata["panel"] = genes
            stack.enter_context(notes_added_to(metadata))
        if summary:
            from tolva.outputs.samples import summarising

            frames = stack.enter_context(summarising(frames, summary, metadata))
        write_results(ranked(frames) if rank else frames, output, metadata)
    tally.report()
