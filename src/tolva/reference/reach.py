"""Tells a user whose annotations name their proteins otherwise than the sequences do."""

import logging
from collections.abc import Sequence

from tolva.reference.catalog import Reference
from tolva.reference.identifiers import accession_of
from tolva.reference.tables import NameKind, Shelf, Tables, may_be_same

logger = logging.getLogger(__name__)

SAMPLE = 200
# A GAF's synonyms and an alignment's file name are filed too, and need not be known.
LEAST_SHARE_KNOWN = 0.2
_TABLES = {"go": "GO terms", "sites": "sites", "orthologs": "alignments"}


def note_unreached(references: Sequence[Reference], name: str) -> None:
    shelf = Shelf(references)
    [added] = [Tables(each) for each in references if each.manifest.name == name]
    for table, described in _TABLES.items():
        step = added.reference.manifest.holds.get(table, 0) // SAMPLE + 1
        columns = "key, taxon, digest" if table == "orthologs" else "key, taxon"
        rows = added.rows(f"SELECT {columns} FROM {table} WHERE rowid % ? = 0", step | 1)
        unknown = [row[0] for row in rows if not _is_known(shelf, *row)]
        if len(rows) - len(unknown) < LEAST_SHARE_KNOWN * len(rows):
            logger.warning(
                "Most of the %s are for names that no reference has, such as %s, so they apply "
                "only to sequences given with --fasta. Name them as the proteins are named; "
                "symbols need --species.",
                described,
                unknown[0],
            )


def _is_known(shelf: Shelf, key: str, taxon: int | None, digest: str | None = None) -> bool:
    if any(shelf.rows("proteins", "SELECT 1 FROM proteins WHERE digest = ?", digest)):
        return True
    return bool(accession_of(key) or shelf.protein(key, taxon)) or any(
        name.taxon == taxon if name.kind >= NameKind.SYMBOL else may_be_same(name.taxon, taxon)
        for name in shelf.names("key", key)
    )
