"""Proteomes, genomes and ortholog cDNA from Ensembl and Ensembl Plants."""

import re
import time
from typing import Any, NamedTuple
from urllib.parse import quote

from tolva.errors import InputError, SetupError, UsageError
from tolva.reference.addresses import ADDRESSES, ENSEMBL_PLANTS_RELEASE, ENSEMBL_RELEASE
from tolva.reference.download import Downloader, RemoteFile
from tolva.reference.genomes import HUMAN_ASSEMBLIES
from tolva.reference.identifiers import key_of
from tolva.reference.sources import Plan
from tolva.reference.species import COMMON_SPECIES, MAMMALS, common_taxon, species_key, species_of

MAMMALIA = 40674
REQUESTS_A_SECOND = 15
_DIVISIONS = {
    "ensembl": f"ensembl{ENSEMBL_RELEASE}",
    "ensembl_plants": f"plants{ENSEMBL_PLANTS_RELEASE}",
}
_ANNOTATION = r"\.\d+\.gff3\.gz"


class OrthologCdna(NamedTuple):
    names: list[str]
    """The identifiers of the protein and of its gene."""
    query: str
    records: dict[str, str]
    """By species."""


def ensembl_name(species: str) -> str:
    """Such as `mus_musculus`."""
    known = COMMON_SPECIES.get(common_taxon(species) or 0)
    name = species_key(known[0] if known else species).replace(" ", "_")
    if not re.fullmatch(r"[a-z][a-z0-9_]+", name):
        raise UsageError(f"{species!r} is not a species as Ensembl names them, such as sus_scrofa.")
    return name


class Ensembl:
    def __init__(self, downloader: Downloader) -> None:
        self._downloader = downloader
        self._next_request = 0.0

    def proteome(self, name: str, species: str) -> Plan:
        root, release = self._division(species)
        files = [
            self._file(f"{root}fasta/{species}/pep/", r"\.pep\.all\.fa\.gz"),
            self._file(f"{root}gff3/{species}/", _ANNOTATION),
        ]
        return Plan(name, release, files, 5, species, self.taxon(species), homologs=True)

    def genome(self, name: str) -> Plan:
        species = "homo_sapiens" if name in HUMAN_ASSEMBLIES else name
        if name == "grch37":
            root, release = ADDRESSES["ensembl_grch37"], "ensembl87"
        else:
            root, release = self._division(species)
        endings = r"\.dna\.primary_assembly\.fa\.gz", r"\.dna\.toplevel\.fa\.gz"
        files = [
            self._file(f"{root}fasta/{species}/dna/", *endings),
            self._file(f"{root}gff3/{species}/", _ANNOTATION),
        ]
        return Plan(name, release, files, 1.1, species, self.taxon(species))

    def taxon(self, species: str) -> int | None:
        if taxon := common_taxon(species):
            return taxon
        answer = self._rest(f"info/genomes/{species}?")
        stated = str(answer.get("taxonomy_id", ""))
        return species_of(int(stated)) if stated.isdecimal() else None

    def ortholog_cdna(self, species: str, gene: str) -> OrthologCdna:
        """One-to-one orthologs only: a duplicated gene is under another selection."""
        name = quote(key_of(gene) if gene.upper().startswith("ENS") else gene, safe="")
        kinds = ("id",) if gene.upper().startswith("ENS") else ("symbol", "id")
        mammal = common_taxon(species) in MAMMALS
        for database in ("vertebrates",) if mammal else ("vertebrates", "plants"):
            for kind in kinds:
                options = f"type=orthologues&sequence=cdna&aligned=0&compara={database}&"
                options += f"target_taxon={MAMMALIA}&" if mammal else ""
                genes = self._rest(f"homology/{kind}/{species}/{name}?{options}").get("data", [])
                try:
                    if found := _one_to_one(genes, gene):
                        return found
                except (KeyError, TypeError) as error:
                    raise SetupError(f"Ensembl's answer for {gene} lacks {error}.") from error
        raise InputError(f"Ensembl has no one-to-one orthologs of {gene} in {species}.")

    def _rest(self, path: str) -> dict[str, Any]:
        """Empty for what Ensembl does not know, which it answers with 400."""
        time.sleep(max(self._next_request - time.monotonic(), 0))
        self._next_request = time.monotonic() + 1 / REQUESTS_A_SECOND
        address = f"{ADDRESSES['ensembl_rest']}{path}content-type=application/json"
        answer = self._downloader.get(address, allow=(400, 404))
        try:
            return dict(answer.json()) if answer.is_success else {}
        except (ValueError, TypeError) as error:
            raise SetupError(f"{address} did not answer with JSON. Try again later.") from error

    def _division(self, species: str) -> tuple[str, str]:
        for division, release in _DIVISIONS.items():
            listing = f"{ADDRESSES[division]}gff3/{species}/CHECKSUMS"
            if self._downloader.exists(listing):
                return ADDRESSES[division], release
        raise UsageError(
            f"Neither Ensembl nor Ensembl Plants has {species}. Use the name in its address there, "
            "such as sus_scrofa, or use `tolva reference add`."
        )

    def _file(self, folder: str, *endings: str) -> RemoteFile:
        """File names hold the assembly, so they are taken from the folder's list of checksums."""
        listing = self._downloader.get(f"{folder}CHECKSUMS").text
        for ending in endings:
            if found := re.findall(rf"(?m)^ *(\d+) +\d+ +([\w.+-]+{ending})$", listing):
                # The longer names are those of single chromosomes.
                checksum, name = min(found, key=lambda listed: len(listed[1]))
                return self._downloader.described(folder + name, bsd_sum=int(checksum))
        raise SetupError(f"{folder} lacks the file that tolva needs. Use `tolva reference add`.")


def _one_to_one(genes: list[dict[str, Any]], asked: str) -> OrthologCdna | None:
    pairs = {
        gene["id"]: found
        for gene in genes
        if (found := [pair for pair in gene["homologies"] if pair["type"] == "ortholog_one2one"])
    }
    if len(pairs) > 1:
        raise InputError(f"{asked} may mean {' or '.join(pairs)}. Use one of these.")
    for gene, found in pairs.items():
        source = found[0]["source"]
        sides = [source, *(pair["target"] for pair in found)]
        records = {side["species"]: side.get("seq") or side["align_seq"] for side in sides}
        return OrthologCdna([source["protein_id"], gene], source["species"], records)
    return None
