"""Makes a reference from files, whether the user's or downloaded."""

import hashlib
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from tolva import mmseqs
from tolva.errors import InputError, SetupError, UsageError
from tolva.home import Home
from tolva.progress import Progress, silent
from tolva.reference import catalog, genomes
from tolva.reference.catalog import Manifest
from tolva.reference.formats import alignments, genes, go, proteins, sites, structures, ucsc
from tolva.reference.formats.detection import Format, detect
from tolva.reference.formats.uniprot import add_uniprot
from tolva.reference.library import References
from tolva.reference.reach import note_unreached
from tolva.reference.species import common_taxon, private_taxon, species_key
from tolva.reference.tables import Shelf
from tolva.reference.writer import Writer, writing_tables

logger = logging.getLogger(__name__)

_READERS: dict[Format, Callable[[Path, Writer], None]] = {
    Format.UNIPROT: add_uniprot,
    Format.PROTEINS: proteins.add_proteins,
    Format.HGNC: genes.add_hgnc,
    Format.MANE: genes.add_mane,
    Format.ANNOTATION: genomes.add_canonical_tags,
    Format.ONTOLOGY: go.add_ontology,
    Format.GAF: go.add_gaf,
    Format.GO_TABLE: go.add_go_table,
    Format.SITE_TABLE: sites.add_site_table,
    Format.STRUCTURE: structures.add_structure,
    Format.UCSC: ucsc.add_ucsc,
    Format.ALIGNMENT: alignments.add_alignment,
    Format.NUCLEOTIDES: alignments.add_alignment,
    Format.SYNONYMOUS: alignments.add_synonymous,
}


def add(
    home: Home,
    name: str,
    paths: Sequence[Path],
    *,
    species: str | None = None,
    homologs: bool = True,
    released: datetime | None = None,
    replace: bool = False,
    progress: Progress = silent,
) -> Manifest:
    """Make the reference `name` from local files and folders."""
    manifest = Manifest(
        catalog.checked_name(name), released=released.isoformat() if released else ""
    )
    if not species and genomes.assembly_name(manifest.name) in genomes.HUMAN_ASSEMBLIES:
        species = "human"
    with catalog.writing(home, manifest.name):
        if not replace and manifest.name in catalog.installed_names(home):
            raise UsageError(
                f"There is a reference {manifest.name} already. Choose another --name, or give "
                "--replace."
            )
        build(home, manifest, paths, species=species, homologs=homologs, progress=progress)
    _note_what_is_lacking(manifest, species, home)
    return manifest


def name_after(path: Path) -> str:
    stem = path.resolve().name.split(".")[0]
    return re.sub(r"[^A-Za-z0-9_-]+", "-", stem).strip("-_")[:100] or "local"


def build(
    home: Home,
    manifest: Manifest,
    paths: Sequence[Path],
    *,
    species: str | None,
    homologs: bool,
    progress: Progress,
) -> None:
    """Fill in `manifest` and publish the reference. The caller holds `catalog.writing`."""
    sources = sorted(_sources(paths), key=lambda source: source[0])
    formats = {found for found, _ in sources}
    # MANE's proteins are there for their names: Swiss-Prot has the same genes.
    homologs &= bool(formats & {Format.UNIPROT, Format.PROTEINS}) and Format.MANE not in formats
    if homologs:
        mmseqs.find_mmseqs(home)
    assembly = _assembly_among(sources)
    content = _content_digest([path for _, path in sources], species, homologs)
    with new_reference(home, manifest, species, content) as (writer, folder):
        for done, (found, path) in enumerate(sources):
            progress("Reading files", done, len(sources))
            if assembly and path == assembly[0]:
                manifest.holds["genome"] = genomes.add_assembly(*assembly, folder)
            else:
                _READERS[found](path, writer)
        progress("Reading files", len(sources), len(sources))
        if homologs:
            progress("Indexing homologs", 0, 1)
            manifest.holds["homologs"] = _index_homologs(writer, folder, home)
            progress("Indexing homologs", 1, 1)


@contextmanager
def new_reference(
    home: Home, manifest: Manifest, species: str | None, content: str
) -> Iterator[tuple[Writer, Path]]:
    """`content` is a digest of whatever goes in; it becomes part of the version."""
    manifest.version = "-".join(filter(None, (manifest.version, content[:12])))
    manifest.released = manifest.released or datetime.now(UTC).isoformat()
    if species:
        manifest.taxon = manifest.taxon or _taxon_for(species, home)
    with (
        catalog.publishing(home, manifest) as folder,
        writing_tables(folder / catalog.TABLES, manifest.taxon, _others(home, manifest)) as writer,
    ):
        yield writer, folder
        if species and common_taxon(species) is None:
            manifest.taxon = writer.name_species(species.replace("_", " "))
        manifest.holds = writer.finish() | manifest.holds
        manifest.by_accession = writer.filed_by_accession()
        if not manifest.holds.keys() - {"species"}:
            raise InputError("The files hold nothing that a reference can use.")


def _others(home: Home, manifest: Manifest) -> Shelf:
    try:
        return Shelf(r for r in catalog.installed(home) if r.manifest.name != manifest.name)
    except SetupError:  # another reference's damage is not this one's
        return Shelf([])


def _note_what_is_lacking(manifest: Manifest, species: str | None, home: Home) -> None:
    if manifest.taxon and manifest.taxon < 0:
        logger.warning("%s is no species that tolva knew, so it is now one of its own.", species)
    with suppress(SetupError):  # another reference's damage is not this one's
        note_unreached(catalog.installed(home), manifest.name)
        if "go" in manifest.holds:
            References(home).note_missing_ontology()


def _taxon_for(species: str, home: Home) -> int:
    if not species_key(species):
        raise UsageError("--species needs a name or an NCBI taxon number.")
    try:
        return common_taxon(species) or References(home).taxon(species)
    except UsageError:
        return private_taxon(species)


def _sources(paths: Sequence[Path]) -> Iterator[tuple[Format, Path]]:
    for path in dict.fromkeys(paths):
        if path.is_dir():
            yield from ((Format.ALIGNMENT, file) for file in alignments.alignment_files(path))
        elif path.is_file():
            yield detect(path), path
        else:  # each file is read more than once
            problem = "is a pipe; save it as a file first" if path.exists() else "does not exist"
            raise InputError(f"{path} {problem}.")


def _assembly_among(sources: list[tuple[Format, Path]]) -> tuple[Path, Path] | None:
    annotations, nucleotides, described = (
        [path for found, path in sources if found == wanted]
        for wanted in (Format.ANNOTATION, Format.NUCLEOTIDES, Format.PROTEINS)
    )
    if len(annotations) == len(nucleotides) == 1:
        return nucleotides[0], annotations[0]
    if annotations and (nucleotides or not described):
        raise UsageError(f"An assembly is one genome FASTA and one annotation ({annotations[0]}).")
    return None


def _content_digest(paths: list[Path], *options: object) -> str:
    digest = hashlib.sha256(repr(options).encode())
    for path in paths:
        digest.update(bytes(Path(path.name)))  # an alignment's file names its protein
        with path.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()


def _index_homologs(writer: Writer, folder: Path, home: Home) -> int:
    """One protein for each gene: its other isoforms would only crowd out real homologs."""
    writer.finish()
    query = (
        "SELECT sequence, max(rank * 1000000 + length(sequence)) FROM proteins GROUP BY gene, taxon"
    )
    sequences = (sequence for sequence, _ in writer.rows(query))
    return mmseqs.build_index(sequences, folder / catalog.HOMOLOGS, home)
