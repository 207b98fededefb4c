"""`tolva scan`."""

from typing import Annotated

from typer import Argument

from tolva.cli import options
from tolva.cli.console import progress_on_stderr


def scan(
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
    from tolva.outputs.write import check_output, refuse_overwriting, write_results
    from tolva.prediction.predictor import Predictor

    check_output(output)
    refuse_overwriting([output], [*proteins, *(fasta or ()), *(msa or ())])
    tally = Tally()
    with progress_on_stderr() as progress:
        predictor = Predictor(
            model,
            home=home,
            offline=offline,
            without=without or (),
            species=species,
            isoform=isoform,
            msa=msa or (),
            threads=threads,
            progress=progress,
        )
        frames = predictor.scan_batches(*proteins, fasta=fasta, explain=explain)
        write_results(tally.count(frames), output, predictor.metadata())
    tally.report()
