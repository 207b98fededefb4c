"""`tolva precompute`."""

import logging
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from tolva.cli import options
from tolva.cli.predicting import predictor_of
from tolva.errors import InputError, UsageError

if TYPE_CHECKING:
    from tolva.prediction.predictor import Predictor
    from tolva.protein import Protein

logger = logging.getLogger(__name__)

Proteins = Annotated[
    list[str] | None,
    Argument(metavar="[FASTA]...", help="FASTA files or identifiers.", show_default=False),
]
Proteome = Annotated[
    str | None,
    Option("--proteome", metavar="NAME", help="The installed proteins of a species or reference."),
]


def precompute(
    context: Context,
    proteins: Proteins = None,
    proteome: Proteome = None,
    scheduler: Annotated[
        str | None,
        Option("--scheduler", metavar="ADDRESS", help="Do the work on this Dask cluster."),
    ] = None,
    estimate: Annotated[
        bool, Option("--estimate", help="State the time and disk, from a short trial, and stop.")
    ] = False,
    model: options.ModelOption = "standard",
    without: options.WithoutOption = None,
    species: options.SpeciesOption = None,
    threads: options.ThreadsOption = None,
    home: options.HomeOption = None,
    offline: options.OfflineOption = False,
) -> None:
    """Fill the store for a proteome, so that later predictions are instant."""
    from tolva.precompute import fill_store
    from tolva.reference.catalog import readable_size

    with predictor_of(context) as predictor:
        found, unknown = chosen_proteins(predictor, proteins, proteome)
        residues = sum(map(len, found))
        logger.info("Proteins: %s, with %s residues.", f"{len(found):,}", f"{residues:,}")
        report = fill_store(
            predictor,
            found,
            scheduler=scheduler,
            progress=predictor.progress,
            estimate_only=estimate,
        )
    if not estimate or report.already_stored + report.computed == len(found):
        added = f" ({readable_size(report.bytes_written)})" if report.bytes_written else ""
        logger.info(
            "Computed: %s%s. Stored already: %s.",
            *(f"{report.computed:,}", added, f"{report.already_stored:,}"),
        )
    refuse_failures(unknown | report.failures)


def chosen_proteins(
    predictor: "Predictor", proteins: list[str] | None, proteome: str | None
) -> tuple[list["Protein"], dict[str, str]]:
    """The proteins, and for each name that means none, why."""
    from tolva.protein import Protein

    if bool(proteins) == bool(proteome):
        raise UsageError("Give either FASTA files or identifiers, or --proteome with a species.")
    if proteome:
        return list(predictor.references.proteome(proteome)), {}
    resolved = predictor.resolve(*proteins or ())
    return (
        [each for _, each in resolved if isinstance(each, Protein)],
        {name: each.message for name, each in resolved if not isinstance(each, Protein)},
    )


def refuse_failures(failures: dict[str, str]) -> None:
    for name, cause in failures.items():
        logger.warning("%s: %s", name, cause)
    if failures:
        raise InputError(f"Proteins that failed: {len(failures):,}. The others are done.")
