"""`tolva store`: list, share and prune stored evidence, and export scores made from it."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from tolva.cli import options
from tolva.cli.console import progress_on_stderr
from tolva.cli.precompute import Proteins, Proteome, chosen_proteins, refuse_failures
from tolva.cli.predict import Annotation, Assembly, Genes, GeneticCode, Genome, Transcripts
from tolva.cli.predicting import predictor_of
from tolva.errors import InputError, UsageError
from tolva.home import Home

logger = logging.getLogger(__name__)

app = Typer(help="List, share and prune stored evidence; export scores.", no_args_is_help=True)


@app.command("list")
def list_shelves(home: options.HomeOption = None) -> None:
    """Show each kind of stored evidence, and how much of it is stale."""
    from tolva.precompute.store_contents import InUse, holdings
    from tolva.reference.catalog import readable_size
    from tolva.store import Store

    located = Home.locate(home)
    store, in_use = Store(located.store), InUse(located)
    rows = [
        (held.shelf, f"{held.entries:,}", f"{held.stale:,}", readable_size(held.bytes), str(root))
        for root in (store.root, *store.shared)
        for held in holdings(root, in_use)
    ]
    if not rows:
        logger.info("%s holds no evidence. Run `tolva precompute`.", store.root)
        return
    rows.insert(0, ("shelf", "entries", "stale", "size", "store"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


@app.command()
def export(
    context: Context,
    archive: Annotated[Path, Argument(metavar="FILE.zip", help="The archive to write.")],
    proteins: Proteins = None,
    proteome: Proteome = None,
    home: options.HomeOption = None,
    offline: options.OfflineOption = False,
) -> None:
    """Write the evidence in use to one file: all of it, or that of some proteins."""
    from tolva.evidence.esm.tiles import stretches_of
    from tolva.outputs.write import check_writable
    from tolva.precompute.store_archive import export_entries
    from tolva.precompute.store_contents import InUse, entries
    from tolva.store import Store

    # The suffix also keeps a forgotten name from overwriting the FASTA that follows it.
    if archive.suffix.lower() != ".zip":
        raise UsageError(f"{archive}: the first argument names the archive; end it in .zip.")
    check_writable(archive)
    located = Home.locate(home)
    chosen = list(filter(InUse(located), entries(Store(located.store).root)))
    unknown: dict[str, str] = {}
    if proteins or proteome:
        with predictor_of(context) as predictor:
            found, unknown = chosen_proteins(predictor, proteins, proteome)
        digests = {part.digest for protein in found for part in (protein, *stretches_of(protein))}
        chosen = [entry for entry in chosen if entry.key.partition("-")[0] in digests]
    if not chosen:
        raise InputError(f"{located.store} holds nothing to export. Run `tolva precompute` first.")
    with progress_on_stderr() as progress:
        count = export_entries(chosen, archive, progress)
    logger.info("Entries written to %s: %s.", archive, f"{count:,}")
    refuse_failures(unknown)


@app.command("import")
def import_entries(
    archive: Annotated[Path, Argument(metavar="FILE.zip", help="What `export` wrote.")],
    home: options.HomeOption = None,
) -> None:
    """Add exported evidence to this home's store."""
    from tolva.precompute.store_archive import import_archive
    from tolva.precompute.store_contents import InUse
    from tolva.store import Store

    located = Home.locate(home)
    in_use = InUse(located)
    with progress_on_stderr() as progress:
        added, already_stored, damaged = import_archive(archive, Store(located.store), progress)
    logger.info("Entries added: %s. Stored already: %s.", f"{len(added):,}", f"{already_stored:,}")
    if unused := len(added) - sum(map(in_use, added)):
        logger.warning(
            "Of those added, %s came from other references or another release of tolva, and are "
            "used only once those are installed here.",
            f"{unused:,}",
        )
    if damaged:
        raise InputError(f"Damaged entries left out of {archive}: {damaged:,}. Copy it again.")


@app.command()
def prune(
    dry_run: Annotated[bool, Option("--dry-run", help="State what would go, and stop.")] = False,
    home: options.HomeOption = None,
) -> None:
    """Remove the evidence that no model would use with the installed references."""
    from tolva.precompute import store_contents
    from tolva.reference.catalog import readable_size

    count, size = store_contents.prune(Home.locate(home), dry_run=dry_run)
    verb = "that would be removed" if dry_run else "removed"
    logger.info("Files %s: %s%s.", verb, f"{count:,}", f" ({readable_size(size)})" if size else "")


@app.command()
def scores(
    context: Context,
    proteome: Annotated[
        str, Argument(metavar="PROTEOME", help="A species or reference that is installed.")
    ],
    output: options.OutputOption = None,
    model: options.ModelOption = "standard",
    without: options.WithoutOption = None,
    threads: options.ThreadsOption = None,
    home: options.HomeOption = None,
    offline: options.OfflineOption = False,
) -> None:
    """Write every substitution of a proteome, best as Parquet. For a FASTA, use `tolva scan`."""
    from tolva.outputs.summary import Tally
    from tolva.outputs.write import check_output, write_results

    check_output(output)
    tally = Tally()
    with predictor_of(context) as predictor:
        named = [(protein.name, protein) for protein in predictor.references.proteome(proteome)]
        write_results(tally.count(predictor.scan_resolved(named)), output, predictor.metadata())
    tally.report()


@app.command()
def snvs(
    context: Context,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="Ends in .tsv.gz or .vcf.gz.")
    ],
    genome: Genome = None,
    annotation: Annotation = None,
    assembly: Assembly = None,
    transcripts: Transcripts = "canonical",
    genetic_code: GeneticCode = None,
    genes: Genes = None,
    model: options.ModelOption = "standard",
    without: options.WithoutOption = None,
    species: options.SpeciesOption = None,
    threads: options.ThreadsOption = None,
    home: options.HomeOption = None,
    offline: options.OfflineOption = False,
) -> None:
    """Write every missense SNV of a genome, bgzipped and indexed, for bcftools or VEP."""
    from tolva.genomics.panel import read_panel
    from tolva.inputs.options import InputOptions
    from tolva.outputs.snv_table import write_snv_table
    from tolva.outputs.write import refuse_overwriting

    chosen = InputOptions(
        genome=genome,
        annotation=annotation,
        assembly=assembly,
        transcripts=transcripts,
        genetic_code=genetic_code or (),
        genes=read_panel(genes) if genes else (),
    )
    if not chosen.has_genome:
        raise UsageError("Name the genome: give --assembly, or --genome and --annotation.")
    refuse_overwriting([output], [genome, annotation, *(genes or ())])
    with predictor_of(context) as predictor:
        metadata = predictor.metadata()
        count = write_snv_table(
            output, predictor.score, chosen, predictor.references, metadata, predictor.home
        )
    logger.info("Rows written to %s: %s.", output, f"{count:,}")
