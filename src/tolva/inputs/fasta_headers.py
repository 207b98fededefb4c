"""The names in a FASTA header from UniProt, Ensembl, GENCODE, NCBI or anywhere else."""

import re

_UNIPROT = re.compile(r"(?:sp|tr)\|([^|\s]+)", re.IGNORECASE)
_TAXON = re.compile(r"\bOX=([0-9]{1,9})\b")
_TAGGED_NAME = re.compile(
    r"[\s\[](?:GN=|gene[:=]|transcript[:=]|gene_symbol:|protein_id=|locus_tag=|locus=|GeneID[:=])"
    r"([^\s\],;]+)"
)
_DATABASE_TAGS = {"", "-", "sp", "tr", "gi", "ref", "gb", "emb", "dbj", "lcl", "gnl", "pdb"}
_VERSION = re.compile(r"\.[0-9]+$")


def primary_name(header: str) -> str:
    """The accession of a UniProt header, else the first word."""
    uniprot = _UNIPROT.match(header)
    return uniprot[1] if uniprot else _first_word(header)


def taxon_in(header: str) -> int | None:
    stated = _TAXON.search(header)
    return int(stated[1]) if stated else None


def aliases_in(header: str) -> set[str]:
    """Every name that the record may go by, in upper case, with and without its version."""
    word = _first_word(header)
    fields = [field for field in word.split("|") if field not in _DATABASE_TAGS]
    if word.startswith("ENS") and fields[-1].isdigit():  # GENCODE ends with the length
        fields.pop()
    names = {header, word, *fields, *_TAGGED_NAME.findall(header)}
    names |= {name.split(":", 1)[1] for name in fields if name.startswith(("transcript:", "CDS:"))}
    return {form.upper() for name in names for form in (name, _VERSION.sub("", name))}


def _first_word(header: str) -> str:
    return header.split(maxsplit=1)[0] if header.strip() else ""
