"""Tables of human gene names: HGNC's complete set and the MANE summary."""

import csv
from collections.abc import Iterator
from pathlib import Path

from tolva.errors import InputError
from tolva.inputs.text import open_text
from tolva.protein import HUMAN_TAXON
from tolva.reference.identifiers import key_of
from tolva.reference.tables import NameKind, Rank
from tolva.reference.writer import Writer

_HGNC_COLUMNS = {
    "symbol": NameKind.SYMBOL,
    "prev_symbol": NameKind.ALIAS,
    "alias_symbol": NameKind.ALIAS,
    "hgnc_id": NameKind.GENE,
    "ensembl_gene_id": NameKind.GENE,
    "entrez_id": NameKind.GENE,
}
_MANE_GENES = {
    "symbol": NameKind.SYMBOL,
    "Ensembl_Gene": NameKind.GENE,
    "#NCBI_GeneID": NameKind.GENE,
    "HGNC_ID": NameKind.GENE,
}
_MANE_SEQUENCES = ("Ensembl_nuc", "RefSeq_nuc", "Ensembl_prot", "RefSeq_prot")


def add_hgnc(path: Path, writer: Writer) -> None:
    for row in _rows(path, ("symbol", "uniprot_ids")):
        for accession in filter(None, row["uniprot_ids"].split("|")):
            for column, kind in _HGNC_COLUMNS.items():
                for name in filter(None, (row.get(column) or "").split("|")):
                    writer.name(name, kind, accession, taxon=HUMAN_TAXON)


def add_mane(path: Path, writer: Writer) -> None:
    """Links to MANE's proteins, else to HGNC's accessions, where the same reference has them."""
    for row in _rows(path, (*_MANE_GENES, *_MANE_SEQUENCES, "MANE_status")):
        gene, select = key_of(row["Ensembl_Gene"]), row["MANE_status"] == "MANE Select"
        for column in ("Ensembl_nuc", "RefSeq_nuc"):
            writer.mane(row[column], "select" if select else "plus_clinical")
        if not row["Ensembl_prot"]:  # a non-coding gene
            continue
        change = "UPDATE proteins SET gene = ?, symbol = ?, rank = ?, taxon = ? WHERE key = ?"
        values = (gene, row["symbol"], int(Rank.MANE_SELECT if select else Rank.OTHER), HUMAN_TAXON)
        held = [
            row[column]
            for column in ("Ensembl_prot", "RefSeq_prot")
            if writer.rows(change, *values, key_of(row[column])).rowcount
        ]
        targets: list[tuple[str, str | None]] = [(gene, (held or [row["Ensembl_prot"]])[0])]
        if not held and select:
            query = "SELECT DISTINCT gene FROM names WHERE key = ? AND gene != key"
            targets = [(accession, None) for (accession,) in writer.rows(query, gene)] or targets
        for target, protein in targets:
            for name in (row[column] for column in _MANE_SEQUENCES):
                writer.name(name, NameKind.SEQUENCE, target, protein=protein, taxon=HUMAN_TAXON)
            for column, kind in _MANE_GENES.items():
                if select and protein and row[column]:
                    writer.name(row[column], kind, target, taxon=HUMAN_TAXON)


def _rows(path: Path, needed: tuple[str, ...]) -> Iterator[dict[str, str]]:
    with open_text(path) as lines:
        reader = csv.DictReader(lines, delimiter="\t")
        for row in reader:
            if absent := [column for column in needed if row.get(column) is None]:
                raise InputError(
                    f"{path}, line {reader.line_num}: there is no {absent[0]}. Use the file as it "
                    "was published."
                )
            yield row
