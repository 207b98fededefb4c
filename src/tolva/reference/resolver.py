"""Turns the names that users give into proteins."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tolva.errors import UsageError
from tolva.protein import Protein, digest_of
from tolva.reference.entries import entry_named, entry_of, plausibly_same_gene
from tolva.reference.identifiers import accession_of, key_of, states_its_species
from tolva.reference.lookup import UniProtLookup
from tolva.reference.species import COMMON_SPECIES, species_of
from tolva.reference.tables import NameKind, Rank, Shelf, StoredName, StoredProtein, may_be_same
from tolva.status import Status

logger = logging.getLogger(__name__)

ISOFORM_RULES = ("canonical", "longest")
CANDIDATES_SHOWN = 8


@dataclass(frozen=True)
class Unresolved:
    status: Status
    message: str


class Meaning(NamedTuple):
    """The proteins that a name may mean, and the kind of name that it turned out to be."""

    proteins: list[StoredProtein]
    kind: int = NameKind.SEQUENCE
    isoform_assumed: bool = False


class Resolver:
    def __init__(self, shelf: Shelf, lookup: UniProtLookup) -> None:
        self._shelf = shelf
        self._lookup = lookup

    def resolve(
        self,
        names: Iterable[str],
        sequences: Mapping[str, str],
        taxon: int | None,
        isoform: str,
        taxa: Mapping[str, int],
    ) -> dict[str, Protein | Unresolved]:
        check_isoform_rule(isoform)
        names = list(dict.fromkeys(names))
        species = {name: species_of(taxa[name]) if name in taxa else taxon for name in names}
        meanings = {
            name: self._meaning(name, species[name], isoform == "longest")
            for name in names
            if name not in sequences
        }
        absent = [name for name, meaning in meanings.items() if not meaning.proteins]
        answers = self._lookup.find(key for key in map(key_of, absent) if accession_of(key))
        self._note_assumptions(meanings, taxon)
        resolved: dict[str, Protein | Unresolved] = {}
        for name in names:
            if name in sequences:
                resolved[name] = self._supplied(name, sequences[name], species[name])
            elif candidates := meanings[name].proteins:
                resolved[name] = self._one_of(name, candidates, meanings[name].isoform_assumed)
            elif isinstance(answer := answers.get(key_of(name)), StoredProtein):
                resolved[name] = self._looked_up(name, answer, species[name])
            else:
                message = answer or self._why_unknown(name, species[name])
                resolved[name] = Unresolved(Status.UNKNOWN_PROTEIN, message)
        return resolved

    def species_name(self, taxon: int | None) -> str:
        if taxon is None:
            return "species not stated"
        if taxon in COMMON_SPECIES:
            return COMMON_SPECIES[taxon][0]
        rows = self._shelf.rows("species", "SELECT label FROM species WHERE taxon = ?", taxon)
        return max((label for (label,) in rows), key=len, default=f"taxon {taxon}")

    def _meaning(self, name: str, taxon: int | None, longest: bool) -> Meaning:
        key = key_of(name)
        universal = states_its_species(key)
        own = [
            p for p in self._own_proteins(key, taxon) if universal or may_be_same(p.taxon, taxon)
        ]
        if own and (len(own) > 1 or (taxon and own[0].taxon == taxon)):
            return Meaning(own)
        rows = [tables.names("key", key) for tables in self._shelf.holding("names")]
        kinds = sorted({row.kind for found in rows for row in found})
        meanings: list[Meaning] = []
        heard: set[int | None] = set()
        # A symbol such as B3GNT2 can be the name of another species' protein too.
        for kind in [kind for kind in kinds if kind == NameKind.SYMBOL] if own else kinds:
            groups = [
                [r for r in found if r.kind == kind and r.taxon not in heard] for found in rows
            ]
            fitting = [[row for row in group if may_be_same(row.taxon, taxon)] for group in groups]
            if any(fitting) or kind >= NameKind.SYMBOL or not universal:
                groups = fitting
            meaning = self._best_meaning(name, kind, groups, longest)
            if own and taxon is None:
                return Meaning(own + [p for p in meaning.proteins if p.gene != own[0].gene])
            if meaning.proteins and (taxon or (universal and kind < NameKind.SYMBOL)):
                return meaning
            # With no species, all are heard: one may still use a symbol that another has replaced.
            if meaning.proteins:
                meanings.append(meaning)
                heard.update(protein.taxon for protein in meaning.proteins)
        if meanings:
            return meanings[0]._replace(proteins=[p for each in meanings for p in each.proteins])
        if not own and key.endswith("-1") and (accession := accession_of(key)):
            return Meaning(self._sole_isoform(accession), isoform_assumed=True)
        return Meaning(own)

    def _sole_isoform(self, accession: str) -> list[StoredProtein]:
        """An entry's sequence, unless any reference shows that it may not be the first isoform."""
        isoforms = self._shelf.isoforms(accession, None)
        names = self._shelf.names("gene", accession)
        numbered = any(name.key.startswith(f"{accession}-") for name in names)
        return isoforms if [p.key for p in isoforms] == [accession] and not numbered else []

    def _own_proteins(self, key: str, taxon: int | None) -> list[StoredProtein]:
        """The newest protein of this name in each species."""
        if accession_of(key):
            return [protein] if (protein := self._shelf.protein(key)) else []
        found: dict[int | None, StoredProtein] = {}
        for tables in self._shelf.holding("proteins"):
            for protein in tables.proteins("key", key):
                found.setdefault(protein.taxon, protein)
        return [found[taxon]] if taxon and taxon in found else list(found.values())

    def _best_meaning(
        self, name: str, kind: int, groups: list[list[StoredName]], longest: bool
    ) -> Meaning:
        """References overlap, so in each species only the best informed one is heard."""
        best: dict[int | None, tuple[tuple[int, int], list[StoredProtein]]] = {}
        every: list[tuple[int | None, StoredProtein]] = []
        for group in groups:
            for taxon in dict.fromkeys(row.taxon for row in group):
                rows = [row for row in group if row.taxon == taxon]
                # In the fly, dl and Dl are different genes.
                rows = [row for row in rows if row.label == name.strip()] or rows
                proteins = list(
                    {p.key: p for row in rows if (p := self._named(row, longest))}.values()
                )
                if not proteins:
                    continue
                if kind in (NameKind.GENE, NameKind.SYMBOL):
                    top = max(protein.rank for protein in proteins)
                    proteins = [protein for protein in proteins if protein.rank == top]
                every += [(taxon, protein) for protein in proteins]
                if kind == NameKind.SEQUENCE:
                    # A transcript's own database has its very sequence; UniProt's may differ.
                    merit = int(not any(accession_of(p.key) for p in proteins))
                else:
                    merit = max(len(p.sequence) if longest else p.rank for p in proteins)
                score = (all(row.protein for row in rows), merit)
                if taxon not in best or score > best[taxon][0]:
                    best[taxon] = score, proteins
        for taxon, protein in every if kind >= NameKind.SYMBOL else ():
            chosen = best[taxon][1]
            # Sources can give one symbol to unrelated genes. Only MANE's word is final.
            final = kind == NameKind.SYMBOL and any(
                other.rank == Rank.MANE_SELECT for species, other in every if species == taxon
            )
            if not final and not any(
                other.gene == protein.gene or self._fits(protein.sequence, other)
                for other in chosen
            ):
                chosen.append(protein)
        proteins = list({(p.key, p.taxon): p for _, some in best.values() for p in some}.values())
        exact = all(score[0] for score, _ in best.values())
        return Meaning(proteins, kind, kind == NameKind.SEQUENCE and not exact)

    def _named(self, name: StoredName, longest: bool) -> StoredProtein | None:
        if name.protein:
            protein = self._shelf.protein(name.protein, name.taxon)
        else:
            by_length = longest and name.kind != NameKind.SEQUENCE
            protein = max(
                self._shelf.isoforms(name.gene, name.taxon),
                key=lambda p: (len(p.sequence), p.rank) if by_length else (p.rank, len(p.sequence)),
                default=None,
            )
        if protein and protein.taxon is None:
            return protein._replace(taxon=name.taxon)
        return protein

    def _one_of(
        self, name: str, candidates: list[StoredProtein], assumed: bool
    ) -> Protein | Unresolved:
        first = candidates[0]
        if all((p.digest, p.taxon) == (first.digest, first.taxon) for p in candidates):
            entries = tuple({p.gene: entry_of(p) for p in reversed(candidates)}.values())
            return Protein(name, first.sequence, first.label, first.taxon, entries, assumed)
        listed = ", ".join(
            f"{p.label} ({p.symbol + ', ' if p.symbol else ''}{self.species_name(p.taxon)})"
            for p in candidates[:CANDIDATES_SHOWN]
        )
        if len(candidates) > CANDIDATES_SHOWN:
            listed += f" and {len(candidates) - CANDIDATES_SHOWN} more"
        several_species = len({p.taxon for p in candidates}) > 1
        fix = "Give --species, or use" if several_species else "Use"
        return Unresolved(
            Status.AMBIGUOUS_PROTEIN, f"{name} may mean {listed}. {fix} one of these."
        )

    def _looked_up(
        self, name: str, found: StoredProtein, taxon: int | None
    ) -> Protein | Unresolved:
        if may_be_same(found.taxon, taxon):
            return as_protein(name, found)
        # Most likely a symbol that happens to be one of UniProt's many accessions.
        return Unresolved(
            Status.UNKNOWN_PROTEIN,
            f"No reference has {name} for {self.species_name(taxon)}; UniProt's {name} is of "
            f"{self.species_name(found.taxon)}. Check the name and --species.",
        )

    def _supplied(self, name: str, sequence: str, taxon: int | None) -> Protein:
        meaning = self._meaning(name, taxon, longest=False)
        # With no species, a symbol says too little: a chicken's BTK is not the human gene.
        by_name = taxon is not None or meaning.kind < NameKind.SYMBOL
        matches = [
            protein
            for protein in meaning.proteins
            if may_be_same(protein.taxon, taxon)
            and (protein.sequence == sequence or (by_name and self._fits(sequence, protein)))
        ] or self._identical(sequence, taxon)
        if not matches:
            key = key_of(name)
            known = not meaning.proteins and self._is_annotated(key, taxon)
            return Protein(name, sequence, name, taxon, (entry_named(key, taxon),) if known else ())
        taxa = {protein.taxon for protein in matches}
        if taxon is None and len(taxa) == 1:
            taxon = taxa.pop()
        return Protein(name, sequence, name, taxon, tuple(sorted(set(map(entry_of, matches)))))

    def _fits(self, sequence: str, protein: StoredProtein) -> bool:
        return plausibly_same_gene(sequence, protein.sequence) or any(
            plausibly_same_gene(sequence, isoform.sequence)
            for isoform in self._shelf.isoforms(protein.gene, protein.taxon)
        )

    def _identical(self, sequence: str, taxon: int | None) -> list[StoredProtein]:
        """One protein for each gene with this very sequence; a species' newest reference counts."""
        digest = digest_of(sequence)
        matches: dict[tuple[str, int | None], StoredProtein] = {}
        for tables in self._shelf.holding("proteins"):
            heard = {species for _, species in matches if species is not None}
            genes = {gene for gene, _ in matches if accession_of(gene)}
            for protein in tables.proteins("digest", digest):
                if protein.taxon not in heard and protein.gene not in genes:
                    matches.setdefault((protein.gene, protein.taxon), protein)
        if taxon is None:
            return list(matches.values())
        return [protein for protein in matches.values() if protein.taxon == taxon] or [
            protein for protein in matches.values() if protein.taxon is None
        ]

    def _is_annotated(self, key: str, taxon: int | None) -> bool:
        """Whether annotations were added for a protein whose sequence no reference holds."""
        return any(
            species == taxon or species is None or (taxon is None and accession_of(key))
            for kind in ("go", "sites", "orthologs")
            for (species,) in self._shelf.rows(kind, f"SELECT taxon FROM {kind} WHERE key = ?", key)
        )

    def _why_unknown(self, name: str, taxon: int | None) -> str:
        if not self._shelf.holding("proteins"):
            return (
                f"{name} is not a sequence that you gave, and no reference is installed. Give it "
                "with --fasta, or run `tolva reference install`."
            )
        if names := self._shelf.names("key", key_of(name)):
            if genes := [row.gene for row in names if may_be_same(row.taxon, taxon)]:
                return (
                    f"{name} belongs to {genes[0]}, but no reference has its sequence, and another "
                    "isoform may be numbered differently. Give it with --fasta."
                )
            return f"No reference has {name} for {self.species_name(taxon)}. Check --species."
        return f"{name} is in no installed reference. Check the name, or give it with --fasta."

    def _note_assumptions(self, meanings: Mapping[str, Meaning], taxon: int | None) -> None:
        single = {name: meaning for name, meaning in meanings.items() if len(meaning.proteins) == 1}
        notes = {
            "No reference has the very isoform, so the canonical one is used": [
                name for name, meaning in single.items() if meaning.isoform_assumed
            ],
            "Read as an older or alternative symbol": [
                name for name, meaning in single.items() if meaning.kind == NameKind.ALIAS
            ],
            "With no --species, read as the only gene of this symbol in the references": [
                name
                for name, meaning in single.items()
                if taxon is None and meaning.kind >= NameKind.SYMBOL
            ],
        }
        for note, names in notes.items():
            if names:
                first = single[names[0]].proteins[0]
                more = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
                species = self.species_name(first.taxon)
                logger.warning("%s: %s (%s, %s)%s.", note, names[0], first.label, species, more)


def check_isoform_rule(rule: str) -> None:
    if rule not in ISOFORM_RULES:
        raise UsageError(f"--isoform is {' or '.join(ISOFORM_RULES)}, not {rule!r}.")


def as_protein(name: str, stored: StoredProtein) -> Protein:
    return Protein(name, stored.sequence, stored.label, stored.taxon, (entry_of(stored),))
