"""UniProt's flat file, in the layout used since 2019: sequence, names, GO terms and features."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tolva.errors import InputError
from tolva.reference.sites import Site, is_site_feature, sites_of_feature
from tolva.reference.species import species_of
from tolva.reference.tables import NameKind, Rank

if TYPE_CHECKING:
    from tolva.reference.writer import Writer

_EVIDENCE = re.compile(r" ?\{[^}]*\}")
_GO_TERM = re.compile(r"\nDR   GO; GO:(\d+)")
_FEATURE = re.compile(r"\nFT   (\w+) +(\S+)(.*(?:\nFT {4}.*)*)")
_LOCATION = re.compile(r"[<?]?(\d+)(?:\.\.[>?]?(\d+))?")
_QUALIFIER = re.compile(r'/(note|ligand|ligand_part)="([^"]*)"')
_CROSS_REFERENCE = re.compile(
    r"\nDR   (Ensembl\w*|MANE-Select|RefSeq|GeneID|HGNC|MGI|FlyBase|SGD|Araport|ZFIN|PomBase); "
    r"(.*)\.(?: \[(\S+)\])?(?=\n)"
)
_DISPLAYED = re.compile(r"IsoId=([^;,]+)[^;]*;\s+(?:CC\s+)?Sequence=Displayed")


@dataclass
class Entry:
    text: str
    accessions: list[str]
    """The primary one first."""
    sequence: str
    taxon: int

    @property
    def symbol(self) -> str | None:
        return next(iter(self.gene_names("Name")), None)

    @property
    def displayed(self) -> str:
        """The isoform name of `sequence`."""
        stated = _DISPLAYED.search(self.text)
        return stated[1] if stated else f"{self.accessions[0]}-1"

    @property
    def go_terms(self) -> list[int]:
        return [int(term) for term in _GO_TERM.findall(self.text)]

    @property
    def sites(self) -> list[Site]:
        sites = []
        for feature, location, rest in _FEATURE.findall(self.text):
            # Other locations are on another isoform, or have an unknown end.
            if is_site_feature(feature) and (span := _LOCATION.fullmatch(location)):
                if rest and not rest.startswith("\n"):
                    raise InputError(
                        f"{self.accessions[0]} is in UniProt's layout from before 2019. Download "
                        "the current file."
                    )
                said = dict(_QUALIFIER.findall(re.sub(r"\nFT +", " ", rest)))
                parts = (said.get(name) for name in ("ligand_part", "ligand", "note"))
                note = "; ".join(filter(None, parts))
                sites += sites_of_feature(feature, int(span[1]), int(span[2] or span[1]), note)
        return sites

    def gene_names(self, *fields: str) -> list[str]:
        text = _EVIDENCE.sub("", _lines(self.text, "GN"))
        found = re.findall(rf"\b(?:{'|'.join(fields)})=([^;]+)", text)
        return [name.strip() for names in found for name in names.split(", ")]


def read_entries(lines: Iterable[str], source: str) -> Iterator[Entry]:
    kept: list[str] = []
    for line in lines:
        if line.startswith("//"):
            yield _parse("".join(kept), source)
            kept = []
        elif line[0] != "R":  # the literature is a third of the file
            kept.append(line)
    if "".join(kept).strip():
        raise InputError(f"{source} ends in the middle of an entry. Download it again.")


def add_uniprot(path: Path, writer: "Writer") -> None:
    from tolva.inputs.text import open_text

    species = set()
    with open_text(path) as lines:
        for entry in read_entries(lines, str(path)):
            accession, taxon = entry.accessions[0], entry.taxon
            writer.protein(
                accession,
                entry.sequence,
                gene=accession,
                taxon=taxon,
                symbol=entry.symbol,
                rank=Rank.CANONICAL,
            )
            _add_names(entry, writer)
            if terms := entry.go_terms:
                writer.go(accession, terms, taxon)
            if sites := entry.sites:
                writer.sites(accession, sites, None, taxon)
            if taxon not in species:
                species.add(taxon)
                for name in _species_names(_lines(entry.text, "OS")):
                    writer.species(name, taxon)


def _parse(text: str, source: str) -> Entry:
    taxon = re.search(r"\nOX   NCBI_TaxID=(\d+)", text)
    head, _, tail = text.rpartition("\nSQ   ")
    stated, _, residues = tail.partition("\n")
    sequence = "".join(residues.split())
    accessions = _lines(head, "AC").replace(";", " ").split()
    whole = f" {len(sequence)} AA;" in stated and sequence.isascii() and sequence.isalpha()
    if not (taxon and accessions and whole):
        raise InputError(f"{source}: the entry that starts {text[:30]!r} is damaged.")
    return Entry(head + "\n", accessions, sequence.upper(), species_of(int(taxon[1])))


def _lines(text: str, code: str) -> str:
    found = re.search(rf"\n{code}   .*(?:\n{code}   .*)*", text)
    return found[0].replace(f"\n{code}   ", " ").strip() if found else ""


def _species_names(line: str) -> list[str]:
    """A strain keeps its qualifier, so that it does not take the name of its species."""
    line = line.rstrip(".")
    if strain := re.match(r".*?\((?:strain|isolate|serotype) [^)]*\)", line):
        return [strain[0]]
    return [line.split(" (")[0], *re.findall(r"\(([^()]+)\)", line)[:1]]


def _add_names(entry: Entry, writer: "Writer") -> None:
    accession, displayed = entry.accessions[0], entry.displayed
    names: dict[tuple[str, NameKind], str | None] = {
        (name, NameKind.SEQUENCE): accession
        for name in (*entry.accessions[1:], displayed, entry.text.split(maxsplit=2)[1])
    }
    has_isoforms = "Sequence=VSP_" in entry.text
    for database, listed, isoform in _CROSS_REFERENCE.findall(entry.text):
        fields = listed.split("; ")
        protein = accession if isoform in ("", displayed) else isoform
        # Among isoforms, a transcript with no tag matches none, so it names a sequence that only
        # another reference can hold. MANE's alone has no tag where it is the displayed one.
        if has_isoforms and not isoform and database != "MANE-Select":
            protein = fields[database.startswith("Ensembl")]
        genes: list[str]
        if database == "MANE-Select":
            writer.rank(protein, Rank.MANE_SELECT)
            sequences, genes = fields, []
        elif database == "RefSeq":  # the second field may be a whole chromosome
            sequences, genes = [name for name in fields if name[1:3] in ("P_", "M_")], []
        elif database.startswith("Ensembl"):
            sequences, genes = fields[:2], fields[2:3]
        else:
            sequences, genes = [], fields[:1]
        names |= {(name, NameKind.SEQUENCE): protein for name in sequences}
        names |= {(name, NameKind.GENE): None for name in genes}
    for kind, fields in (
        (NameKind.SYMBOL, ["Name", "OrderedLocusNames"]),
        (NameKind.ALIAS, ["Synonyms", "ORFNames"]),
    ):
        names |= {(name, kind): None for name in entry.gene_names(*fields)}
    for (name, kind), named in names.items():
        writer.name(name, kind, accession, protein=named, taxon=entry.taxon)
