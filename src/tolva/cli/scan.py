"""`tolva scan`."""

from typing import Annotated

from typer import Argument, Context

from tolva.cli import options
from tolva.cli.predicting import predictor_of


def scan(
    context: Context,
    proteins: Annotated[
        list[str], Argument(metavar="PROTEIN...", help="FASTA files or identifiers.")
    ],
    output: options.OutputOption = None,
    fasta: options.FastaOption = None,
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
    """Score all 19 substitutions at each position of proteins."""
    from tolva.outputs.summary import Tally
    from tolva.outputs.write import check_output, refuse_overwriting, row_counter, write_results
    from tolva.prediction.saturation import row_count

    check_output(output)
    refuse_overwriting([output], [*proteins, *(fasta or ()), *(msa or ())])
    tally = Tally()
    with predictor_of(context) as predictor:
        wanted = predictor.resolve(*proteins, fasta=fasta)
        row_counter(output)(sum(row_count(each) for _, each in wanted))
        frames = predictor.scan_resolved(wanted, explain=explain)
        write_results(tally.count(frames), output, predictor.metadata())
    tally.report()
