"""`tolva reference install`: say what it takes, download, build, and publish."""

import logging
import shutil
from collections.abc import Sequence

from tolva import mmseqs
from tolva.errors import InputError, SetupError, UsageError
from tolva.home import Home
from tolva.progress import Progress, silent
from tolva.reference import catalog
from tolva.reference.building import build
from tolva.reference.catalog import Manifest, readable_size
from tolva.reference.download import Downloader
from tolva.reference.ensembl import Ensembl, ensembl_name
from tolva.reference.genomes import HUMAN_ASSEMBLIES, assembly_name
from tolva.reference.ortholog_cdna import install_ortholog_cdna
from tolva.reference.search_engine import install_mmseqs
from tolva.reference.sources import FIXED_SOURCES, Plan

logger = logging.getLogger(__name__)

DEFAULT_NAMES = tuple(FIXED_SOURCES)


def install(
    home: Home,
    names: Sequence[str],
    *,
    genes: Sequence[str] = (),
    replace: bool = False,
    dry_run: bool = False,
    progress: Progress = silent,
) -> None:
    targets = list(dict.fromkeys(map(_target, names)))
    species = [name for kind, name in targets if kind == "orthologs"]
    if len(species) != bool(genes):
        raise UsageError(
            "--gene goes with one orthologs:SPECIES, as in orthologs:human --gene BTK."
        )
    with Downloader(home) as downloader:
        ensembl, plans = Ensembl(downloader), []
        for kind, name in targets:
            stored = f"{name}-proteome" if kind == "proteome" else name
            if kind in ("mmseqs", "orthologs"):
                continue
            if not replace and _is_whole(home, stored):
                logger.info("%s is installed already; --replace gets it again.", stored)
                if not dry_run:
                    catalog.tidy(home, stored)
            elif kind == "proteome":
                plans.append(ensembl.proteome(stored, name))
            else:
                plans.append(
                    ensembl.genome(name) if kind == "genome" else FIXED_SOURCES[name](downloader)
                )
        _state_needs(plans, home)
        if dry_run:
            return
        if ("mmseqs", "mmseqs") in targets:
            install_mmseqs(home, downloader, progress)
        if any(plan.homologs for plan in plans):
            mmseqs.find_mmseqs(home)
        for plan in plans:
            _carry_out(plan, home, downloader, progress)
        if species:
            install_ortholog_cdna(home, ensembl, species[0], genes, replace, progress)


def _target(asked: str) -> tuple[str, str]:
    """The kind of thing to install, and its name."""
    kind, _, name = asked.strip().lower().partition(":")
    if not name and (kind in FIXED_SOURCES or kind == "mmseqs"):
        return kind, kind
    if assembly_name(asked) in HUMAN_ASSEMBLIES:
        return "genome", assembly_name(asked)
    if name and kind in ("proteome", "genome", "orthologs"):
        species = ensembl_name(name)
        return kind, "grch38" if (kind, species) == ("genome", "homo_sapiens") else species
    raise UsageError(
        f"{asked} cannot be installed. Choose from {', '.join(FIXED_SOURCES)}, proteome:SPECIES, "
        "genome:NAME, orthologs:SPECIES and mmseqs."
    )


def _is_whole(home: Home, name: str) -> bool:
    if name not in catalog.installed_names(home):
        return False
    try:
        catalog.open_reference(home, name).checked("")
    except catalog.DamagedError:
        return False
    return True


def _state_needs(plans: list[Plan], home: Home) -> None:
    if not plans:
        return
    for plan in plans:
        if all(file.size for file in plan.files):
            sizes = readable_size(plan.download_size), readable_size(plan.installed_size)
            logger.info("%s: %s to download, about %s once installed.", plan.name, *sizes)
        else:
            logger.info("%s: its server does not state the size.", plan.name)
    kept = sum(catalog.size_of(catalog.downloads_of(home, plan.name)) for plan in plans)
    # Each download is deleted before the next one starts.
    needed = sum(plan.installed_size for plan in plans) + max(plan.download_size for plan in plans)
    existing = next(path for path in (home.references, *home.references.parents) if path.exists())
    free = shutil.disk_usage(existing).free
    needs = f"This needs about {readable_size(needed)}; {home.root} has {readable_size(free)} free."
    if needed - kept > free:
        raise SetupError(f"{needs} Make room, install fewer, or choose another --home.")
    logger.info(needs)


def _carry_out(plan: Plan, home: Home, downloader: Downloader, progress: Progress) -> None:
    manifest = Manifest(plan.name, plan.release, taxon=plan.taxon)
    folder = catalog.downloads_of(home, plan.name)
    with catalog.writing(home, plan.name):
        paths = [downloader.fetch(file, folder, progress) for file in plan.files]
        logger.info("Building %s.", plan.name)
        try:
            build(
                home,
                manifest,
                paths,
                species=plan.species,
                homologs=plan.homologs,
                progress=progress,
            )
        except InputError as error:
            shutil.rmtree(folder)  # or every later attempt would resume the same bad file
            raise SetupError(
                f"The download of {plan.name} is unusable and was deleted: {error}"
            ) from error
        shutil.rmtree(folder)
    logger.info("Installed %s: %s.", plan.name, manifest.summary())
