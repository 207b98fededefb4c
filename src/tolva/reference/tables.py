"""The SQLite tables of one reference, and reading from them."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import IntEnum
from typing import Any, NamedTuple

from tolva.errors import SetupError
from tolva.reference.catalog import TABLES, Reference, damaged

# Every `key` and `gene` is spelled by identifiers.key_of. A NULL taxon means "not stated".
SCHEMA = """
CREATE TABLE proteins (key, label, gene, taxon, symbol, rank, digest, sequence);
CREATE TABLE names (key, label, kind, gene, protein, taxon);
CREATE TABLE species (key PRIMARY KEY, taxon, label) WITHOUT ROWID;
CREATE TABLE ontology (term INTEGER PRIMARY KEY, ancestors);
CREATE TABLE go (key, taxon, terms);
CREATE TABLE sites (key, taxon, sequence, sites);
CREATE TABLE structures (sequence, sites);
CREATE TABLE orthologs (key, taxon, digest, alignment, fingerprint);
CREATE TABLE alignments (sequence, species, synonymous, omega, residues);
CREATE TABLE mane (key PRIMARY KEY, status) WITHOUT ROWID;
"""
INDEXES = """
CREATE INDEX IF NOT EXISTS proteins_by_key ON proteins (key);
CREATE INDEX IF NOT EXISTS proteins_by_gene ON proteins (gene);
CREATE INDEX IF NOT EXISTS proteins_by_digest ON proteins (digest);
CREATE INDEX IF NOT EXISTS names_by_key ON names (key);
CREATE INDEX IF NOT EXISTS names_by_gene ON names (gene);
CREATE INDEX IF NOT EXISTS go_by_key ON go (key);
CREATE INDEX IF NOT EXISTS sites_by_key ON sites (key);
CREATE INDEX IF NOT EXISTS orthologs_by_key ON orthologs (key);
CREATE INDEX IF NOT EXISTS orthologs_by_alignment ON orthologs (alignment);
CREATE INDEX IF NOT EXISTS orthologs_by_digest ON orthologs (digest);
"""
TERM_TYPE = "<i4"
COUNT_TYPE = "<i2"
OMEGA_TYPE = "<f4"


class Rank(IntEnum):
    """How well a protein stands for its gene."""

    OTHER = 0
    CANONICAL = 1
    MANE_SELECT = 2


class NameKind(IntEnum):
    """In the order in which a name's meanings are tried."""

    SEQUENCE = 0
    """A transcript or a protein."""
    GENE = 1
    SYMBOL = 2
    ALIAS = 3


class StoredProtein(NamedTuple):
    key: str
    label: str
    gene: str
    """What its isoforms share: a UniProt accession, or a gene's identifier."""
    taxon: int | None
    symbol: str | None
    rank: int
    digest: str
    sequence: str


class StoredName(NamedTuple):
    key: str
    label: str
    kind: int
    gene: str
    protein: str | None
    """None for a gene, and for a transcript whose isoform is not known."""
    taxon: int | None


class Tables:
    """Safe to share among threads."""

    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        # An open file outlives its replacement. Damage is reported once the tables are needed.
        with suppress(SetupError, sqlite3.Error):
            self._open()

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            try:
                return (self._connection or self._open()).execute(query, values).fetchall()
            except UnicodeEncodeError:
                return []
            except sqlite3.DatabaseError as error:
                raise damaged(self.reference.manifest.name, error) from error

    def proteins(self, column: str, value: object) -> list[StoredProtein]:
        rows = self.rows(f"SELECT * FROM proteins WHERE {column} = ?", value)
        return [StoredProtein(*row) for row in rows]

    def names(self, column: str, value: str) -> list[StoredName]:
        rows = self.rows(f"SELECT * FROM names WHERE {column} = ?", value)
        return [StoredName(*row) for row in rows]

    def _open(self) -> sqlite3.Connection:
        address = self.reference.checked(TABLES).absolute().as_uri()
        # A published file never changes, so it needs no locks and works on a read-only disk.
        self._connection = sqlite3.connect(
            f"{address}?mode=ro&immutable=1", uri=True, check_same_thread=False
        )
        return self._connection

    def __del__(self) -> None:
        if self._connection:
            self._connection.close()


class Shelf:
    """The tables of all references, newest first, by what they hold."""

    def __init__(self, references: Iterable[Reference]) -> None:
        self._holding: dict[str, list[Tables]] = {}
        for reference in references:
            tables = Tables(reference)
            for kind in reference.manifest.holds:
                self._holding.setdefault(kind, []).append(tables)

    def holding(self, kind: str) -> list[Tables]:
        return self._holding.get(kind, [])

    def rows(self, kind: str, query: str, *values: object) -> Iterator[Any]:
        for tables in self.holding(kind):
            yield from tables.rows(query, *values)

    def protein(self, key: str, taxon: int | None = None) -> StoredProtein | None:
        for tables in self.holding("proteins"):
            for protein in tables.proteins("key", key):
                if may_be_same(protein.taxon, taxon):
                    return protein
        return None

    def isoforms(self, gene: str, taxon: int | None) -> list[StoredProtein]:
        """All proteins of a gene, each in its newest version."""
        found: dict[str, StoredProtein] = {}
        for tables in self.holding("proteins"):
            for protein in tables.proteins("gene", gene):
                if may_be_same(protein.taxon, taxon):
                    found.setdefault(protein.key, protein)
        return list(found.values())

    def names(self, column: str, value: str) -> list[StoredName]:
        return [name for tables in self.holding("names") for name in tables.names(column, value)]


def may_be_same(first: int | None, second: int | None) -> bool:
    return first is None or second is None or first == second
