"""Entries: the reference proteins whose annotations apply, and the keys those are filed under.

An entry is written as a UniProt accession, or as `PROTEIN@TAXON`, because the gene predictions
of two species can both have a `g1.t1`.
"""

from typing import NamedTuple

from tolva.pairwise import shared_words
from tolva.reference.identifiers import accession_of
from tolva.reference.tables import NameKind, Shelf, StoredProtein, may_be_same

# Isoforms and alleles share far more than this, and paralogs seldom do.
MIN_SHARED_WORDS = 0.5


class Keys(NamedTuple):
    """What an entry's annotations may be filed under, closest first."""

    identifiers: list[str]
    symbols: list[str]
    """These count only where both sides state the same species."""
    taxon: int | None


def entry_named(key: str, taxon: int | None) -> str:
    return f"{key}@{'' if taxon is None else taxon}"


def entry_of(protein: StoredProtein) -> str:
    if accession_of(protein.key) == protein.gene:
        return protein.gene
    return entry_named(protein.key, protein.taxon)


def split_entry(entry: str) -> tuple[str, int | None]:
    if "@" not in entry:
        return entry, None
    key, _, taxon = entry.rpartition("@")
    return key, int(taxon) if taxon else None


def plausibly_same_gene(sequence: str, other: str) -> bool:
    return shared_words(sequence, other) >= MIN_SHARED_WORDS


def linked_accessions(shelf: Shelf, protein: StoredProtein) -> list[str]:
    """UniProt's entries for another database's protein: by name, else sequence, else gene."""

    def entries(genes: list[str]) -> list[str]:
        return [gene for gene in dict.fromkeys(genes) if accession_of(gene)]

    def named(key: str) -> list[str]:
        return entries(
            [
                name.gene
                for name in shelf.names("key", key)
                if name.kind <= NameKind.GENE and may_be_same(name.taxon, protein.taxon)
            ]
        )

    query = "SELECT gene FROM proteins WHERE digest = ? AND taxon = ?"
    return (
        named(protein.key)
        or entries(
            [gene for (gene,) in shelf.rows("proteins", query, protein.digest, protein.taxon)]
        )
        or [
            accession
            for accession in named(protein.gene)
            # One gene can make unrelated proteins, as CDKN2A does.
            if (linked := shelf.protein(accession))
            and plausibly_same_gene(protein.sequence, linked.sequence)
        ]
    )


def annotation_keys(shelf: Shelf, entry: str) -> Keys:
    key, taxon = split_entry(entry)
    protein = shelf.protein(key, taxon)
    keys, genes = [key], [key]
    if protein:
        taxon = protein.taxon
        if key != entry:
            accessions = linked_accessions(shelf, protein)
            genes = [protein.gene, *(accessions if len(accessions) == 1 else ())]
    query = "SELECT key, protein, kind, taxon FROM names WHERE gene = ? AND kind <= ?"
    names = [
        (name, named, kind)
        for gene in genes
        for name, named, kind, species in shelf.rows("names", query, gene, int(NameKind.SYMBOL))
        if may_be_same(species, taxon)
    ]
    keys += [name for name, named, _ in names if named == key]
    keys += genes
    keys += [name for name, _, kind in names if kind != NameKind.SYMBOL]
    if protein and key != entry:
        keys += [isoform.key for isoform in shelf.isoforms(protein.gene, taxon)]
    identifiers = dict.fromkeys(keys)
    symbols = {name for name, _, _ in names if taxon and name not in identifiers}
    return Keys(list(identifiers), sorted(symbols), taxon)
