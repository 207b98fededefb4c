"""`tolva train`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tolva.cli import options
from tolva.cli.console import progress_on_stderr
from tolva.cli.predict import Annotation, Assembly, Genome
from tolva.extras import needs_extra

log = logging.getLogger(__name__)


def train(
    labels: Annotated[
        Path,
        Argument(
            metavar="LABELS",
            help="A table of protein, substitution and label; ClinVar's variant_summary or VCF; "
            "or UniProt's humsavar.",
        ),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The model's folder.")],
    fasta: options.FastaOption = None,
    recipe: Annotated[
        str, Option(metavar="R", help="standard, fast, accurate, pon-p2 or pon-all.")
    ] = "standard",
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Change a setting of the recipe. Repeatable."),
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=VALUE", help="Only these rows; also !=, >=, <= and ~. Repeatable."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Fixes the splits and the model.")] = 0,
    test_share: Annotated[
        float, Option(metavar="SHARE", help="Rows to hold out, where there is no split column.")
    ] = 0.2,
    pfam: Annotated[
        Path | None, Option(metavar="FILE", help="Pfam's regions of a proteome, to make families.")
    ] = None,
    species: options.SpeciesOption = None,
    genome: Genome = None,
    annotation: Annotation = None,
    assembly: Assembly = None,
    threads: options.ThreadsOption = None,
    home: options.HomeOption = None,
    offline: options.OfflineOption = False,
) -> None:
    """Train a model on your own labels. Run it again to resume."""
    with needs_extra("train"):
        from tolva.evaluation.text import report_as_text
        from tolva.models import report_files
        from tolva.training.overrides import parse_settings
        from tolva.training.train import train

    with progress_on_stderr() as progress:
        trained = train(
            labels,
            output,
            fasta=fasta or (),
            recipe=recipe,
            settings=parse_settings(settings or ()),
            where=where or (),
            seed=seed,
            test_share=test_share,
            pfam=pfam,
            species=species,
            genome=genome,
            annotation=annotation,
            assembly=assembly,
            threads=threads,
            home=home,
            offline=offline,
            progress=progress,
        )
    title, measures = list(trained.measures.items())[-1]
    print(f"{title.capitalize()}. Brackets hold 95% intervals.\n\n{report_as_text(measures)}")
    log.info(
        "Use it with --model %s. Its report is %s.",
        output,
        output / report_files.REPORT / report_files.PAGE,
    )
