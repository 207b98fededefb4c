"""GO terms, sites and orthologs of a protein. With several entries, only what they share."""

import json
from collections.abc import Iterator
from functools import cached_property, lru_cache, reduce
from typing import Any

import numpy as np

from tolva.pairwise import shared_words
from tolva.protein import Protein
from tolva.reference.catalog import damaged
from tolva.reference.entries import annotation_keys, split_entry
from tolva.reference.formats.uniprot import Entry
from tolva.reference.identifiers import accession_of
from tolva.reference.lookup import UniProtLookup
from tolva.reference.orthologs import Orthologs
from tolva.reference.sites import Site, project_sites
from tolva.reference.species import MAMMALS, names_other_than_mammal
from tolva.reference.tables import (
    COUNT_TYPE,
    OMEGA_TYPE,
    TERM_TYPE,
    Shelf,
    Tables,
    may_be_same,
)

REMEMBERED_ENTRIES = 50_000
# About 90% identity between a structure's chain and the protein.
MIN_STRUCTURE_WORDS = 0.5


class Annotations:
    def __init__(self, shelf: Shelf, lookup: UniProtLookup) -> None:
        self._shelf = shelf
        self._lookup = lookup
        self._keys = lru_cache(REMEMBERED_ENTRIES)(lambda entry: annotation_keys(shelf, entry))
        # The homolog block and the ortholog block each ask about a protein, one after the other.
        self._alignment = lru_cache(64)(self._find_alignment)
        self.has_mammal_orthologs = lru_cache(64)(self._has_mammal_orthologs)
        self._ancestors: dict[int, bytes] = {}

    def go_terms(self, protein: Protein) -> np.ndarray:
        if not protein.entries or not self._shelf.holding("ontology"):
            return np.empty(0, np.int32)
        return reduce(np.intersect1d, map(self._terms_of, protein.entries))

    def sites(self, protein: Protein) -> list[Site] | None:
        each = [self._sites_of(entry, protein.sequence) for entry in protein.entries]
        shared = None
        if each and None not in each:
            places = [{site[:3] for site in sites or ()} for sites in each[1:]]
            shared = [s for s in each[0] or () if all(s[:3] in others for others in places)]
        for chain, sites in self._structures:
            if shared_words(chain, protein.sequence) >= MIN_STRUCTURE_WORDS:
                shared = (shared or []) + project_sites(sites, chain, protein.sequence)
        return None if shared is None else sorted(set(shared), key=lambda s: (s.start, s))

    def ortholog_key(self, protein: Protein) -> str | None:
        return found[2] if (found := self._alignment(protein)) else None

    def orthologs(self, protein: Protein) -> Orthologs | None:
        import zstandard

        if not (found := self._alignment(protein)):
            return None
        tables, number, _ = found
        try:
            [row] = tables.rows("SELECT * FROM alignments WHERE rowid = ?", number)
            sequence, species, synonymous, omega, residues = row
            names = tuple(json.loads(species))
            codes = np.frombuffer(zstandard.decompress(residues), np.uint8)
            orthologs = Orthologs(
                names,
                codes.reshape(len(names), len(sequence)),
                None if synonymous is None else np.frombuffer(synonymous, COUNT_TYPE),
                None if omega is None else np.frombuffer(omega, OMEGA_TYPE),
            )
        except (zstandard.ZstdError, ValueError) as error:
            raise damaged(tables.reference.manifest.name, error) from error
        return orthologs.projected(sequence, protein.sequence)

    def _looked_up(self, entry: str) -> Entry | None:
        """An old answer from UniProt gives way to a reference that was installed since."""
        kept = self._lookup.kept(entry)
        return kept if kept and not self._shelf.protein(entry) else None

    def _filed(self, tables: Tables, table: str, columns: str, entry: str) -> list[Any]:
        """The rows under the closest of the entry's keys that has any; the key comes first."""
        query = f"SELECT taxon, key, {columns} FROM {table} WHERE key"
        key, taxon = split_entry(entry)
        # An accession's range takes in its isoforms.
        rows = tables.rows(f"{query} BETWEEN ? AND ?", key, f"{key}." if key == entry else key)
        if direct := [row[1:] for row in rows if may_be_same(row[0], taxon)]:
            return direct
        if key == entry and table in tables.reference.manifest.by_accession:
            return []
        identifiers, symbols, taxon = self._keys(entry)
        keys = identifiers + symbols
        rows = tables.rows(f"{query} IN ({'?,' * (len(keys) - 1)}?)", *keys)
        rows = [
            row[1:]
            for row in rows
            if (row[0] == taxon if row[1] in symbols else may_be_same(row[0], taxon))
        ]
        closest = min((row[0] for row in rows), key=keys.index, default=None)
        return [row for row in rows if row[0] == closest]

    def _terms_of(self, entry: str) -> np.ndarray:
        # Releases are not mixed: a term that curators withdrew must not come back from an old one.
        for tables in self._shelf.holding("go"):
            if rows := self._filed(tables, "go", "terms", entry):
                direct = np.frombuffer(b"".join(terms for _, terms in rows), TERM_TYPE).tolist()
                break
        else:
            direct = looked_up.go_terms if (looked_up := self._looked_up(entry)) else []
        if new := [term for term in direct if term not in self._ancestors]:
            query = "SELECT * FROM ontology WHERE term IN (SELECT value FROM json_each(?))"
            found = self._shelf.holding("ontology")[0].rows(query, json.dumps(new))
            self._ancestors.update(dict.fromkeys(new, b"") | dict(found))
        terms = np.sort(np.frombuffer(b"".join([self._ancestors[t] for t in direct]), TERM_TYPE))
        return np.concatenate((terms[:1], terms[1:][terms[1:] != terms[:-1]]))

    def _sites_of(self, entry: str, sequence: str) -> list[Site] | None:
        annotated = list(self._annotated_sites(entry, sequence))
        if not annotated and (looked_up := self._looked_up(entry)) and looked_up.sites:
            annotated = [(looked_up.sequence, looked_up.sites)]
        if not annotated:
            return None
        return [site for own, sites in annotated for site in project_sites(sites, own, sequence)]

    def _annotated_sites(self, entry: str, sequence: str) -> Iterator[tuple[str, list[Site]]]:
        for tables in self._shelf.holding("sites"):
            for key, own, sites in self._filed(tables, "sites", "sequence, sites", entry):
                beside = (protein.sequence for protein in tables.proteins("key", key))
                own = own or next(beside, None) or self._sequence_named(key, entry)
                if own or not _is_isoform(key):
                    yield own or sequence, _parsed_sites(sites)

    def _sequence_named(self, key: str, entry: str) -> str | None:
        """The sequence that a table's positions are on, where the table gave only a name."""
        own_key, taxon = split_entry(entry)
        named = (name.protein for name in self._shelf.names("key", key) if name.protein)
        protein = self._shelf.protein(key, taxon) or self._shelf.protein(next(named, ""), taxon)
        if not protein and not _is_isoform(key) and (own := self._shelf.protein(own_key, taxon)):
            isoforms = self._shelf.isoforms(own.gene, taxon)
            protein = max(isoforms, key=lambda isoform: (isoform.rank, len(isoform.sequence)))
        return protein.sequence if protein else None

    @cached_property
    def _structures(self) -> list[tuple[str, list[Site]]]:
        rows = self._shelf.rows("structures", "SELECT sequence, sites FROM structures")
        return [(sequence, _parsed_sites(sites)) for sequence, sites in rows]

    def _has_mammal_orthologs(self, protein: Protein) -> bool:
        if protein.taxon not in MAMMALS or not (found := self._alignment(protein)):
            return False
        rows = found[0].rows("SELECT species FROM alignments WHERE rowid = ?", found[1])
        return not any(_names_other_than_mammal(species) for (species,) in rows)

    def _find_alignment(self, protein: Protein) -> tuple[Tables, int, str] | None:
        """Where the protein's alignment is, and its fingerprint."""
        for tables in self._shelf.holding("orthologs"):
            each = [
                self._filed(tables, "orthologs", "digest, alignment, fingerprint", entry)
                for entry in protein.entries
            ]
            if len(each) <= 1 and not any(each):
                query = "SELECT key, digest, alignment, fingerprint FROM orthologs WHERE digest = ?"
                rows = tables.rows(
                    f"{query} AND coalesce(taxon = ?, 1)", protein.digest, protein.taxon
                )
                each = [[row] for row in rows]
            if any(each):
                if not all(each):
                    return None
                chosen = [max(rows, key=lambda row: row[1] == protein.digest) for rows in each]
                shared = len({row[3] for row in chosen}) == 1
                return (tables, chosen[0][2], chosen[0][3]) if shared else None
        return None


@lru_cache(1024)
def _names_other_than_mammal(stored: str) -> bool:
    return any(map(names_other_than_mammal, json.loads(stored)))


def _is_isoform(key: str) -> bool:
    return accession_of(key) not in (None, key)


def _parsed_sites(stored: str) -> list[Site]:
    return [Site(*site) for site in json.loads(stored)]
