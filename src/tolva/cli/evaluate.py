"""`tolva evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from tolva.cli import options
from tolva.cli.predicting import predictor_of
from tolva.errors import UsageError


def evaluate(
    context: Context,
    labels: Annotated[
        Path,
        Argument(
            metavar="LABELS",
            help="A table of protein, substitution and label; with --scans, of measured scores.",
        ),
    ],
    fasta: options.FastaOption = None,
    model: options.ModelOption = "standard",
    split: Annotated[
        str | None,
        Option(metavar="NAME", help="A value of the split column, or all (default: test)."),
    ] = None,
    peers: Annotated[
        Path | None,
        Option(metavar="FILE", help="Other predictors' scores, to compare on the same rows."),
    ] = None,
    scans: Annotated[
        Path | None,
        Option(metavar="ASSAYS", help="Evaluate on the deep mutational scans in this table."),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Also save as TSV, CSV, JSON or Parquet."),
    ] = None,
    predictions: Annotated[
        Path | None,
        Option(metavar="FILE", help="Save each row's label and prediction, for `tolva plot`."),
    ] = None,
    without: options.WithoutOption = None,
    species: options.SpeciesOption = None,
    isoform: options.IsoformOption = "canonical",
    threads: options.ThreadsOption = None,
    home: options.HomeOption = None,
    offline: options.OfflineOption = False,
) -> None:
    """Measure a model against labelled substitutions or deep mutational scans.

    With --scans, give the training proteins as --fasta to see apart the assays that resemble them.
    """
    from tolva.evaluation import jobs
    from tolva.inputs.proteins import read_proteins
    from tolva.outputs.write import (
        check_table_output,
        is_standard_output,
        refuse_overwriting,
        write_results,
    )

    if scans and (peers or split):
        raise UsageError("--peers and --split are for labels; they do not go with --scans.")
    check_table_output(output)
    check_table_output(predictions)
    refuse_overwriting([output, predictions], [labels, peers, scans, *(fasta or [])])
    proteins = read_proteins(fasta or [])
    with predictor_of(context) as predictor:
        if scans:
            done = jobs.evaluate_scans(predictor, labels, scans, proteins)
        else:
            done = jobs.evaluate_labels(predictor, labels, proteins, split=split, peers=peers)
    if output:
        write_results([done.table], output, done.metadata)
    if predictions:
        write_results([done.rows], predictions, done.metadata)
    if not any(path and is_standard_output(path) for path in (output, predictions)):
        print(done.text)
