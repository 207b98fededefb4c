"""Which files make up each reference that can be installed, as its database lists them now."""

import re
from dataclasses import dataclass
from xml.etree import ElementTree

from tolva.errors import SetupError
from tolva.reference.addresses import ADDRESSES, MANE_RELEASE
from tolva.reference.download import Downloader, RemoteFile

# MMseqs2's table of words takes this much, however few the proteins.
INDEX_BYTES = 900_000_000


@dataclass(frozen=True)
class Plan:
    name: str
    release: str
    files: list[RemoteFile]
    growth: float
    """About how much larger the reference is than its download."""
    species: str | None = None
    taxon: int | None = None
    homologs: bool = False

    @property
    def download_size(self) -> int:
        return sum(file.size or 0 for file in self.files)

    @property
    def installed_size(self) -> int:
        return int(self.growth * self.download_size) + INDEX_BYTES * self.homologs


def swissprot(downloader: Downloader) -> Plan:
    folder = ADDRESSES["uniprot"]
    try:
        listing = ElementTree.fromstring(downloader.get(f"{folder}RELEASE.metalink").content)
        listed = {file.get("name"): file for file in listing.iterfind(".//{*}file")}
        files = [
            RemoteFile(
                folder + name,
                int(listed[name].findtext("{*}size", "0")) or None,
                listed[name].findtext(".//{*}hash[@type='md5']"),
            )
            for name in ("uniprot_sprot.dat.gz", "uniprot_sprot_varsplic.fasta.gz")
        ]
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise SetupError(
            f"{folder}RELEASE.metalink does not list Swiss-Prot's files. Try again later, or "
            "download them yourself and use `tolva reference add`."
        ) from error
    return Plan("swissprot", listing.findtext("{*}version", ""), files, 5, homologs=True)


def ontology(downloader: Downloader) -> Plan:
    return Plan("ontology", "", [downloader.described(f"{ADDRESSES['ontology']}go-basic.obo")], 0.2)


def mane(downloader: Downloader) -> Plan:
    start = f"{ADDRESSES['mane']}MANE.GRCh38.v{MANE_RELEASE}."
    files = [
        downloader.described(start + end) for end in ("summary.txt.gz", "ensembl_protein.faa.gz")
    ]
    return Plan("mane", MANE_RELEASE, files, 5, species="human")


def mammals(downloader: Downloader) -> Plan:
    folder = ADDRESSES["ucsc"]
    listing = downloader.get(f"{folder}md5sum.txt", allow=(404,)).text
    sums = {name: md5 for md5, name in re.findall(r"(?m)^([0-9a-f]{32}) +\S*?([^/*\s]+)$", listing)}
    # Codons give the synonymous counts too, so they are taken where the folder has them.
    name = "knownCanonical.multiz100way.exonNuc.fa.gz"
    if not downloader.exists(folder + name):
        name = "knownCanonical.multiz100way.exonAA.fa.gz"
    return Plan(
        "mammals", "hg38-100way", [downloader.described(folder + name, md5=sums.get(name))], 0.4
    )


FIXED_SOURCES = {"swissprot": swissprot, "ontology": ontology, "mane": mane, "mammals": mammals}
