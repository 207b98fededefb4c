"""Fills the tables of a new reference."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import zstandard

from tolva.protein import digest_of
from tolva.reference.identifiers import accession_of, key_of
from tolva.reference.orthologs import Orthologs
from tolva.reference.sites import Site
from tolva.reference.species import species_key, species_of
from tolva.reference.tables import (
    COUNT_TYPE,
    INDEXES,
    OMEGA_TYPE,
    SCHEMA,
    TERM_TYPE,
    NameKind,
    Rank,
    Shelf,
    Tables,
)

KINDS = (
    "proteins",
    "names",
    "species",
    "ontology",
    "go",
    "sites",
    "structures",
    "orthologs",
    "mane",
)


class Writer:
    def __init__(self, connection: sqlite3.Connection, taxon: int | None, others: Shelf) -> None:
        """`others` are the references that are installed already."""
        self._connection = connection
        self._others = others
        self._indexed = False
        self._ranks: dict[str, Rank] = {}
        self._taxon = taxon
        self._compressor = zstandard.ZstdCompressor(write_checksum=True)

    def protein(
        self,
        name: str,
        sequence: str,
        *,
        gene: str,
        taxon: int | None = None,
        symbol: str | None = None,
        rank: Rank = Rank.OTHER,
    ) -> None:
        row = (key_of(name), name, key_of(gene), self.taxon(taxon), symbol, int(rank))
        self._insert("proteins", *row, digest_of(sequence), sequence)

    def rank(self, protein: str, rank: Rank) -> None:
        """The protein may come later, from another file."""
        self._ranks[key_of(protein)] = rank

    def name(
        self,
        name: str,
        kind: NameKind,
        gene: str,
        *,
        protein: str | None = None,
        taxon: int | None = None,
    ) -> None:
        row = (key_of(name), name, int(kind), key_of(gene), protein and key_of(protein))
        self._insert("names", *row, self.taxon(taxon))

    def species(self, name: str, taxon: int) -> None:
        self._insert("species", species_key(name), species_of(taxon), name)

    def term(self, term: int, ancestors: Iterable[int]) -> None:
        self._insert("ontology", term, _packed(sorted(ancestors), TERM_TYPE))

    def go(self, name: str, terms: Iterable[int], taxon: int | None = None) -> None:
        self._insert("go", key_of(name), self.taxon(taxon), _packed(sorted(terms), TERM_TYPE))

    def sites(
        self, name: str, sites: Iterable[Site], sequence: str | None, taxon: int | None = None
    ) -> None:
        """With no `sequence`, the positions are on whichever protein has this name."""
        self._insert("sites", key_of(name), self.taxon(taxon), sequence, _listed(sites))

    def structure(self, sequence: str, sites: Iterable[Site]) -> None:
        self._insert("structures", sequence, _listed(sites))

    def mane(self, transcript: str, status: str) -> None:
        self._insert("mane", key_of(transcript), status)

    def orthologs(
        self, names: Iterable[str], sequence: str, orthologs: Orthologs, taxon: int | None = None
    ) -> None:
        species, residues = json.dumps(orthologs.species), orthologs.residues.tobytes()
        synonymous = _packed(orthologs.synonymous, COUNT_TYPE)
        omega = _packed(orthologs.omega, OMEGA_TYPE)
        compressed = self._compressor.compress(residues)
        parts = (sequence.encode(), species.encode(), synonymous or b"", omega or b"", residues)
        fingerprint = hashlib.sha256(b"\n".join(parts)).hexdigest()[:32]
        number = self._insert("alignments", sequence, species, synonymous, omega, compressed)
        row = (self.taxon(taxon), digest_of(sequence), number, fingerprint)
        for key in dict.fromkeys(map(key_of, names)):
            self._insert("orthologs", key, *row)

    def keep_other_orthologs(self, earlier: Tables) -> None:
        """Copy the alignments of the genes that were not written anew."""
        for number, *alignment in earlier.rows("SELECT rowid, * FROM alignments"):
            rows = earlier.rows("SELECT * FROM orthologs WHERE alignment = ?", number)
            query = "SELECT 1 FROM orthologs WHERE key = ?"
            if not any(self.rows(query, key).fetchone() for key, *_ in rows):
                moved = self._insert("alignments", *alignment)
                for key, taxon, digest, _, fingerprint in rows:
                    self._insert("orthologs", key, taxon, digest, moved, fingerprint)

    def name_species(self, name: str) -> int | None:
        """Record the species. A new name takes the number that the files state, if any."""
        stated = self.rows("SELECT DISTINCT taxon FROM proteins WHERE taxon > 0 LIMIT 2").fetchall()
        if self._taxon and self._taxon < 0 and len(stated) == 1:
            for table in ("proteins", "names", "go", "sites", "orthologs"):
                self.rows(f"UPDATE {table} SET taxon = ? WHERE taxon = ?", *stated[0], self._taxon)
            (self._taxon,) = stated[0]
        if self._taxon:
            self.species(name, self._taxon)
        return self._taxon

    def filed_by_accession(self) -> list[str]:
        return [
            kind
            for kind in ("go", "sites", "orthologs")
            if all(accession_of(key) for (key,) in self.rows(f"SELECT key FROM {kind}"))
        ]

    def sequence_of(self, name: str) -> str | None:
        """Of a protein that was written so far."""
        rows = self.rows("SELECT sequence FROM proteins WHERE key = ?", key_of(name))
        return max((sequence for (sequence,) in rows), key=len, default=None)

    def has_protein(self, name: str, sequence: str) -> bool:
        """Whether this reference, or another for its species, has the name or the sequence."""
        query = "SELECT 1 FROM proteins WHERE (key = ? OR digest = ?)"
        values = key_of(name), digest_of(sequence)
        elsewhere = self._others.rows("proteins", f"{query} AND taxon = ?", *values, self._taxon)
        return any(self.rows(query, *values)) or any(elsewhere)

    def rows(self, query: str, *values: object) -> sqlite3.Cursor:
        """Reads or changes what was written so far."""
        if not self._indexed:
            self._connection.executescript(INDEXES)
            self._indexed = True
        return self._connection.execute(query, values)

    def taxon(self, stated: int | None) -> int | None:
        """A record's own species, else the one given for the whole reference."""
        return self._taxon if stated is None else species_of(stated)

    def finish(self) -> dict[str, int]:
        """Settle what had to wait for all files, and count the records of each kind."""
        for key, rank in self._ranks.items():
            self.rows("UPDATE proteins SET rank = ? WHERE key = ?", int(rank), key)
        self._ranks.clear()
        counts = {kind: self.rows(f"SELECT count(*) FROM {kind}").fetchone() for kind in KINDS}
        counts["orthologs"] = self.rows("SELECT count(*) FROM alignments").fetchone()
        return {kind: count for kind, (count,) in counts.items() if count}

    def _insert(self, table: str, *values: object) -> int | None:
        statement = f"INSERT OR IGNORE INTO {table} VALUES ({'?,' * (len(values) - 1)}?)"
        return self._connection.execute(statement, values).lastrowid


@contextmanager
def writing_tables(path: Path, taxon: int | None, others: Shelf) -> Iterator[Writer]:
    with closing(sqlite3.connect(path)) as connection:
        # An unfinished file is never published, so it needs no journal.
        connection.executescript(f"PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; {SCHEMA}")
        yield Writer(connection, taxon, others)
        connection.executescript(INDEXES)
        connection.commit()


def _packed(values: Sequence[int] | np.ndarray | None, dtype: str) -> bytes | None:
    return None if values is None else np.asarray(values, dtype).tobytes()


def _listed(sites: Iterable[Site]) -> str:
    return json.dumps(list(dict.fromkeys(sites)), separators=(",", ":"))
