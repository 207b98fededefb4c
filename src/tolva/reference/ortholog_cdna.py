"""Ensembl's ortholog cDNA of named genes. The genes of a species gather in one reference."""

import hashlib
import json
import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

from tolva.errors import InputError
from tolva.files import replacing
from tolva.home import Home
from tolva.progress import Progress
from tolva.reference import catalog
from tolva.reference.building import new_reference
from tolva.reference.catalog import Manifest
from tolva.reference.ensembl import Ensembl, OrthologCdna
from tolva.reference.formats.alignments import cdna_orthologs
from tolva.reference.tables import Tables

logger = logging.getLogger(__name__)


def install_ortholog_cdna(
    home: Home,
    ensembl: Ensembl,
    species: str,
    genes: Sequence[str],
    replace: bool,
    progress: Progress,
) -> None:
    name = f"{species}-orthologs"
    genes = list(
        dict.fromkeys(gene for listed in genes for gene in listed.replace(",", " ").split())
    )
    folder, failures = catalog.downloads_of(home, name), []
    with catalog.writing(home, name):
        known = not replace and name in catalog.installed_names(home)
        earlier = catalog.open_reference(home, name) if known else None
        digest = hashlib.sha256(earlier.manifest.version.encode() if earlier else b"")
        analysed = []
        for done, gene in enumerate(genes, 1):
            try:
                cdna = _answer(ensembl, species, gene, folder)
                analysed.append((cdna.names, *cdna_orthologs(cdna.records, cdna.query)))
                digest.update(json.dumps(cdna).encode())
            except InputError as error:
                failures.append(f"{gene}: {error}")
            progress("Orthologs", done, len(genes))
        if analysed:
            manifest = Manifest(name, taxon=ensembl.taxon(species))
            with new_reference(home, manifest, species, digest.hexdigest()) as (writer, _):
                for names, sequence, orthologs in analysed:
                    writer.orthologs(names, sequence, orthologs)
                if earlier:
                    writer.keep_other_orthologs(Tables(earlier))
            logger.info("Installed %s: %s.", name, manifest.summary())
        shutil.rmtree(folder, ignore_errors=True)
    if failures:
        raise InputError(
            f"{len(failures)} of {len(genes)} genes were left out. {' '.join(failures[:10])}"
        )


def _answer(ensembl: Ensembl, species: str, gene: str, folder: Path) -> OrthologCdna:
    """Kept until the installation ends, so that an interrupted one does not ask again."""
    path = folder / f"{hashlib.sha256(ascii(gene).encode()).hexdigest()[:16]}.json"
    if not path.exists():
        answer = ensembl.ortholog_cdna(species, gene)
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch:
            scratch.write_text(json.dumps(answer))
    return OrthologCdna(*json.loads(path.read_text()))
