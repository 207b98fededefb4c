"""The shapes of public identifiers, and the one spelling under which each is stored."""

import re

_ACCESSION = r"(?:[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2})"
ACCESSION = re.compile(rf"(?P<entry>{_ACCESSION})(?:-(?P<isoform>\d+))?")
# Elsewhere, as in AT1G01040.2, a number after a dot names an isoform and must stay.
_VERSIONED = re.compile(rf"(ENS[A-Z]*\d{{11}}|[ANXYW][MP]_\d+|{_ACCESSION})\.\d+")
# As ClinVar writes it: NM_000546.6(TP53).
_WITH_SYMBOL = re.compile(r"((?:ENS[TP]|[NX][MP]_)[\d.]+)\([^()]+\)")
_PREFIX = re.compile(r"(?:UNIPROT(?:KB)?|ENSEMBL|REFSEQ|GENEID|ENTREZ|NCBIGENE|MGI(?=:MGI)):")


def key_of(name: str) -> str:
    """Upper case, with no database prefix and no version."""
    key = name.strip().upper()
    if key.startswith(("SP|", "TR|")):
        key = key.split("|")[1]
    if ":" in key and (prefix := _PREFIX.match(key)):
        key = key[prefix.end() :]
    if "(" in key and (with_symbol := _WITH_SYMBOL.fullmatch(key)):
        key = with_symbol[1]
    if "." in key and (versioned := _VERSIONED.fullmatch(key)):
        return versioned[1]
    return key


def accession_of(key: str) -> str | None:
    """The UniProt entry that an accession or an isoform's accession belongs to."""
    return match["entry"] if (match := ACCESSION.fullmatch(key)) else None


def states_its_species(key: str) -> bool:
    """Whether it looks like a database's identifier, not like a symbol that many species have."""
    return bool(accession_of(key) or re.search(r"\d{4}|^\d+$|[:_]", key))
