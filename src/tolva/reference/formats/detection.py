"""Tells the formats apart by their content, whatever a file is called."""

import re
from enum import IntEnum, auto
from itertools import islice
from pathlib import Path

from tolva.errors import InputError
from tolva.inputs.fasta import parse_records
from tolva.inputs.text import open_text
from tolva.reference.formats import ucsc
from tolva.reference.formats.alignments import SYNONYMOUS_HEADER, is_nucleic
from tolva.reference.formats.go import TERM
from tolva.reference.formats.sites import HEADER_ROWS, site_columns

_SAMPLED_CHARACTERS = 200_000
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


class Format(IntEnum):
    """In the order of reading: a later one may refer to what an earlier one gave."""

    UNIPROT = auto()
    PROTEINS = auto()
    HGNC = auto()
    MANE = auto()
    ANNOTATION = auto()
    ONTOLOGY = auto()
    GAF = auto()
    GO_TABLE = auto()
    SITE_TABLE = auto()
    STRUCTURE = auto()
    UCSC = auto()
    ALIGNMENT = auto()
    NUCLEOTIDES = auto()
    """A genome if an annotation comes with it, else the cDNA of orthologs."""
    SYNONYMOUS = auto()


_SIGNATURES = {
    Format.UNIPROT: r"\AID   \S+ +(Reviewed|Unreviewed);",
    Format.ONTOLOGY: r"\Aformat-version:|^\[Term\]$",
    Format.GAF: r"\A!gaf-version|^([^\t\n]*\t){4}GO:\d{7}(\t[^\t\n]*){7}\ttaxon:",
    Format.HGNC: r"\Ahgnc_id\t",
    Format.MANE: r"\A#NCBI_GeneID\t",
    Format.SYNONYMOUS: rf"\A{SYNONYMOUS_HEADER}$",
    Format.STRUCTURE: r"\AHEADER    |^(ATOM  |SITE  |SEQRES)[ \d]{3}\d[ \d]",
    Format.ANNOTATION: r"\A##gff-version|^([^\t\n]*\t){3}\d+\t\d+\t[^\t\n]*\t[-+]\t[012.]\t",
}


_LOOK_ALIKES = {
    r"^\S+\tUniProtKB\t[A-Z][^\t]*\t\d+\t\d+\t": (
        "UniProt's GFF, which lacks the sequences. Download the same entries as Text"
    ),
    r"\Adata_\S*\n#": "mmCIF. Sites are read from the PDB format",
}


def detect(path: Path) -> Format:
    if path.suffix.lower() not in _WORKBOOKS:
        with open_text(path) as text:
            sample = text.read(_SAMPLED_CHARACTERS).lstrip()
        if not sample:
            raise InputError(f"{path} is empty.")
        if re.match(r"([;#].*\n\s*)*>", sample):
            return _fasta_format(sample, path)
        for signature, advice in _LOOK_ALIKES.items():
            if re.search(signature, sample, re.MULTILINE):
                raise InputError(f"{path} is {advice}.")
        for candidate, signature in _SIGNATURES.items():
            if re.search(signature, sample, re.MULTILINE):
                return candidate
    return _table_format(path)


def _fasta_format(sample: str, path: Path) -> Format:
    records = list(islice(parse_records(sample.splitlines(), str(path)), 50))
    if ucsc.HEADER.match(records[0].header):
        return Format.UCSC
    if is_nucleic("".join(record.sequence for record in records)):
        return Format.NUCLEOTIDES
    # The last record may be cut by the sample.
    whole = [record.sequence for record in records[: max(len(records) - 1, 1)]]
    gapped = any("-" in record.sequence for record in records)
    aligned = len(records) > 1 and gapped and len(set(map(len, whole))) == 1
    return Format.ALIGNMENT if aligned else Format.PROTEINS


def _table_format(path: Path) -> Format:
    import polars as pl

    from tolva.inputs.sheet import read_sheet

    cells = read_sheet(path)
    if any(map(site_columns, cells.head(HEADER_ROWS).iter_rows())):
        return Format.SITE_TABLE
    if cells.select(pl.any_horizontal(pl.all().str.contains(TERM)).any()).item():
        return Format.GO_TABLE
    raise InputError(
        f"{path} is in no format that a reference is made from. A site table needs the columns "
        "protein, feature and start, and a GO table terms such as GO:0005524; "
        "`tolva reference add --help` lists the other formats."
    )
