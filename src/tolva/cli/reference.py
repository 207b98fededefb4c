"""`tolva reference`: install, add, list and remove the evidence databases."""

import logging
from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from tolva.cli.console import progress_on_stderr
from tolva.cli.options import HomeOption, OfflineOption, SpeciesOption
from tolva.errors import SetupError
from tolva.home import Home

logger = logging.getLogger(__name__)

app = Typer(help="Install, add, list and remove the evidence databases.", no_args_is_help=True)

ReplaceOption = Annotated[bool, Option("--replace", help="Replace a reference of the same name.")]


@app.command()
def install(
    names: Annotated[
        list[str] | None, Argument(metavar="NAME", help="One of the above.", show_default=False)
    ] = None,
    genes: Annotated[
        list[str] | None,
        Option(
            "--gene", metavar="GENE", help="For orthologs: an Ensembl id or symbol. Repeatable."
        ),
    ] = None,
    replace: ReplaceOption = False,
    dry_run: Annotated[bool, Option("--dry-run", help="State the sizes and stop.")] = False,
    home: HomeOption = None,
    offline: OfflineOption = False,
) -> None:
    """Download references from their databases; with no NAME, the first four.

    \b
    swissprot          homologs, identifiers, isoforms, GO terms and sites
    ontology           the Gene Ontology
    mane               the MANE transcripts and proteins
    mammals            UCSC's alignments of human proteins
    proteome:SPECIES   an Ensembl or Ensembl Plants proteome
    genome:NAME        GRCh38, GRCh37 or a species, with its annotation
    orthologs:SPECIES  Ensembl's ortholog cDNA of each --gene
    mmseqs             the search engine, where you have no root
    """
    from tolva.reference import installing

    with progress_on_stderr() as progress:
        installing.install(
            Home.locate(home, offline=offline),
            names or installing.DEFAULT_NAMES,
            genes=genes or (),
            replace=replace,
            dry_run=dry_run,
            progress=progress,
        )


@app.command()
def add(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Files, or folders of FASTA.")],
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="What to call it (default: after the first file)."),
    ] = None,
    species: SpeciesOption = None,
    homologs: Annotated[bool, Option(help="Search its proteins for homologs.")] = True,
    released: Annotated[
        datetime | None,
        Option(
            formats=["%Y-%m-%d"],
            metavar="YYYY-MM-DD",
            help="Where references disagree the newest wins (default: now).",
        ),
    ] = None,
    replace: ReplaceOption = False,
    home: HomeOption = None,
) -> None:
    """Make one reference from local files, which are told apart by their content.

    \b
    proteins     FASTA, or UniProt's flat file
    gene names   the HGNC table, the MANE summary
    GO           the ontology (OBO), GAF, or a table of protein and terms
    sites        a table with protein, feature, start and end; a PDB file
    orthologs    a folder of aligned FASTA or of cDNA; UCSC exon alignments
    an assembly  a genome FASTA with its GFF3 or GTF
    """
    from tolva.reference import building

    with progress_on_stderr() as progress:
        manifest = building.add(
            Home.locate(home),
            name or building.name_after(paths[0]),
            paths,
            species=species,
            homologs=homologs,
            released=released,
            replace=replace,
            progress=progress,
        )
    logger.info("Added %s: %s.", manifest.name, manifest.summary())


@app.command("list")
def list_installed(home: HomeOption = None) -> None:
    """Show each reference with its version, size and contents."""
    from tolva.reference import catalog

    located = Home.locate(home)
    rows, problems = [], []
    for name in catalog.installed_names(located):
        try:
            reference = catalog.open_reference(located, name)
            reference.checked("")
        except SetupError as error:
            problems.append(str(error))
            continue
        manifest, size = reference.manifest, catalog.readable_size(reference.size())
        rows.append((name, manifest.version, manifest.released[:10], size, manifest.summary()))
    if rows:
        rows.insert(0, ("name", "version", "date", "size", "holds"))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(map(str.ljust, row, widths)).rstrip())
    elif not problems:
        logger.info("%s holds no reference. Run `tolva reference install`.", located.root)
    if problems:
        raise SetupError(" ".join(problems))


@app.command()
def remove(
    names: Annotated[list[str], Argument(metavar="NAME...", help="As `list` shows them.")],
    home: HomeOption = None,
) -> None:
    """Remove references, and what was downloaded for them."""
    from tolva.reference import catalog

    for name in names:
        catalog.remove(Home.locate(home), name)
        logger.info("Removed %s.", name)
