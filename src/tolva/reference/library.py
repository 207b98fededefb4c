"""Everything that the installed references know, behind one object."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tolva.errors import SetupError, UsageError
from tolva.home import Home
from tolva.protein import Protein
from tolva.reference import catalog
from tolva.reference.annotations import Annotations
from tolva.reference.entries import linked_accessions, split_entry
from tolva.reference.genomes import ANNOTATION, GENOME, Assembly, assembly_name
from tolva.reference.lookup import UniProtLookup
from tolva.reference.orthologs import Orthologs
from tolva.reference.resolver import Resolver, Unresolved, as_protein
from tolva.reference.sites import Site
from tolva.reference.species import common_taxon, species_key
from tolva.reference.synonyms import other_symbols
from tolva.reference.tables import NameKind, Shelf, StoredProtein, may_be_same

__all__ = ["Assembly", "HomologDatabase", "Orthologs", "References", "Site", "Unresolved"]

logger = logging.getLogger(__name__)


class HomologDatabase(NamedTuple):
    name: str
    version: str
    folder: Path


class References:
    """The references as they were when it was made. Safe to share among threads."""

    def __init__(self, home: Home) -> None:
        self._installed = catalog.installed(home)
        self._shelf = Shelf(self._installed)
        self._lookup = UniProtLookup(home)
        self._resolver = Resolver(self._shelf, self._lookup)
        self._annotations = Annotations(self._shelf, self._lookup)

    def versions(self) -> dict[str, str]:
        return dict(sorted((r.manifest.name, r.manifest.version) for r in self._installed))

    def has(self, kind: str) -> bool:
        """Whether there is evidence of a kind: homologs, orthologs, go or sites."""
        holding = self._shelf.holding
        if kind == "go":
            return bool(holding("go") and holding("ontology"))
        return bool(holding(kind) or (kind == "sites" and holding("structures")))

    def note_missing_ontology(self) -> None:
        if self._shelf.holding("go") and not self.has("go"):
            logger.warning(
                "The GO terms are not used, since they need the ontology too. Run "
                "`tolva reference install ontology`."
            )

    def taxon(self, species: str) -> int:
        """For a number, or a scientific, Ensembl or common name."""
        if (taxon := common_taxon(species)) is not None:
            return taxon
        query = "SELECT taxon FROM species WHERE key = ?"
        for (taxon,) in self._shelf.rows("species", query, species_key(species)):
            return taxon
        raise UsageError(
            f"The species {species!r} is not known. Give its NCBI taxon number, or add its "
            "proteins with `tolva reference add FASTA --species NAME`."
        )

    def resolve(
        self,
        names: Iterable[str],
        sequences: Mapping[str, str],
        *,
        taxon: int | None = None,
        isoform: str = "canonical",
        taxa: Mapping[str, int] = {},
    ) -> dict[str, Protein | Unresolved]:
        """A name in `sequences` gets that sequence, and `taxa` wins over `taxon`."""
        return self._resolver.resolve(names, sequences, taxon, isoform, taxa)

    def isoforms(self, protein: Protein) -> dict[str, str]:
        """The gene's other sequences, by name."""
        if len(protein.entries) != 1 or not (stored := self._stored(protein.entries[0])):
            return {}
        names: dict[str, str] = {}
        for gene in self._genes(stored):
            for isoform in self._shelf.isoforms(gene, stored.taxon):
                names.setdefault(isoform.sequence, isoform.label)
        return {name: sequence for sequence, name in names.items() if sequence != protein.sequence}

    def gene_symbol(self, protein: Protein) -> str | None:
        symbols = set(map(self._symbol, protein.entries))
        return symbols.pop() if len(symbols) == 1 else None

    def other_symbols(self, symbols: Iterable[str], taxon: int | None) -> dict[str, list[str]]:
        return other_symbols(symbols, taxon, self._shelf)

    def proteome(self, name: str) -> Iterator[Protein]:
        """The proteins of a reference, or of a species; each sequence once."""
        sources = self._shelf.holding("proteins")
        named = [tables for tables in sources if tables.reference.manifest.name == name.lower()]
        taxon = None if named else self.taxon(name)
        query = "SELECT rowid FROM proteins WHERE ?1 IS NULL OR taxon = ?1"
        numbers = [(tables, tables.rows(query, taxon)) for tables in named or sources]
        if not any(rows for _, rows in numbers):
            raise SetupError(f"No reference has proteins of {name}. See `tolva reference install`.")
        return _distinct(
            tables.proteins("rowid", number)[0] for tables, rows in numbers for (number,) in rows
        )

    def homolog_databases(self) -> list[HomologDatabase]:
        return sorted(
            HomologDatabase(r.manifest.name, r.manifest.version, r.folder / catalog.HOMOLOGS)
            for r in self._installed
            if "homologs" in r.manifest.holds
        )

    def checked_homolog_folders(self) -> list[Path]:
        """Asked for only before a search: answers from the store need no index."""
        holding = self._shelf.holding("homologs")
        return [tables.reference.checked(catalog.HOMOLOGS) for tables in holding]

    def go_terms(self, protein: Protein) -> np.ndarray:
        """Sorted GO numbers, with all their is_a and part_of ancestors."""
        return self._annotations.go_terms(protein)

    def sites(self, protein: Protein) -> list[Site] | None:
        """On this protein's own sequence; None where it has no site annotation."""
        return self._annotations.sites(protein)

    def ortholog_key(self, protein: Protein) -> str | None:
        """Changes whenever the alignment behind `orthologs` does."""
        return self._annotations.ortholog_key(protein)

    def has_mammal_orthologs(self, protein: Protein) -> bool:
        """Whether it is a mammal's, and has an alignment that names no other kind of species."""
        return self._annotations.has_mammal_orthologs(protein)

    def orthologs(self, protein: Protein) -> Orthologs | None:
        return self._annotations.orthologs(protein)

    def assembly(self, name: str) -> Assembly:
        """By the name of an assembly or a reference, or of a species that has just one."""
        genomes = [r for r in self._installed if "genome" in r.manifest.holds]
        chosen = [r for r in genomes if assembly_name(r.manifest.name) == assembly_name(name)]
        if not chosen and (taxon := common_taxon(name)):
            chosen = [r for r in genomes if r.manifest.taxon == taxon]
        if len(chosen) > 1:
            names = " or ".join(r.manifest.name for r in chosen)
            raise UsageError(f"There are several assemblies of {name}. Say which: {names}.")
        if not chosen:
            raise SetupError(
                f"The assembly {name} is not installed. Run `tolva reference install "
                f"genome:{name.replace(' ', '_')}`, or give --genome and --annotation."
            )
        [reference] = chosen
        return Assembly(
            reference.checked(GENOME), reference.checked(ANNOTATION), reference.manifest.taxon
        )

    def mane(self) -> dict[str, str]:
        """`select` or `plus_clinical`, by unversioned Ensembl and RefSeq transcript."""
        sources = self._shelf.holding("mane")
        return dict(sources[0].rows("SELECT key, status FROM mane")) if sources else {}

    def _stored(self, entry: str) -> StoredProtein | None:
        return self._shelf.protein(*split_entry(entry))

    def _genes(self, protein: StoredProtein) -> list[str]:
        """Its gene, as each reference calls it."""
        others = [
            name.key
            for name in self._shelf.names("gene", protein.gene)
            if name.kind == NameKind.GENE and may_be_same(name.taxon, protein.taxon)
        ]
        linked = linked_accessions(self._shelf, protein)
        return list(dict.fromkeys([protein.gene, *(linked if len(linked) == 1 else ()), *others]))

    def _symbol(self, entry: str) -> str | None:
        if not (stored := self._stored(entry)):
            return looked_up.symbol if (looked_up := self._lookup.kept(entry)) else None
        return stored.symbol or next(
            (
                name.label
                for name in self._shelf.names("gene", stored.gene)
                if name.kind == NameKind.SYMBOL and may_be_same(name.taxon, stored.taxon)
            ),
            None,
        )


def _distinct(proteins: Iterable[StoredProtein]) -> Iterator[Protein]:
    keys, digests = set(), set()
    for protein in proteins:
        if protein.key not in keys and protein.digest not in digests:
            digests.add(protein.digest)
            yield as_protein(protein.label, protein)
        keys.add(protein.key)
