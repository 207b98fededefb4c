"""Two or three variants in one codon: flagged always, and combined where they are on one copy."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from tolva.genomics.coding import coding_effects
from tolva.genomics.effects import EFFECT_SCHEMA, Mark, marked
from tolva.genomics.genes import Genes
from tolva.genomics.genetic_codes import BASES
from tolva.genomics.genotypes import Genotypes, alleles_of

_CODON = ("transcript", "codon")


class Combined(NamedTuple):
    effects: pl.DataFrame
    """Each is under the `source` of its first variant."""
    copies: np.ndarray
    """By sample and effect."""


class _Member(NamedTuple):
    source: int
    record: int
    allele: int
    number: int
    place: int
    bases: str
    marks: int


def settled_records(alleles: pl.DataFrame, effects: pl.DataFrame) -> int:
    """How many of a block's records share no codon with any that may follow the block."""
    coding = _in_codons(alleles, effects)
    count, chrom, position = alleles.select("record", "chrom", "pos").row(-1)
    chrom, position = pl.lit(chrom, pl.String), pl.lit(position, pl.Int64)
    codons = coding.group_by(_CODON).agg(
        first=pl.col("record").min(),
        last=pl.col("record").max(),
        open=((pl.col("chrom") == chrom) & position.is_between("pos", "codon_end")).any(),
    )
    cut = count + 1
    for first, last, is_open in codons.sort("last", descending=True).drop(_CODON).iter_rows():
        if is_open or last >= cut:
            cut = min(cut, first)
    return cut


def flag_shared(alleles: pl.DataFrame, effects: pl.DataFrame) -> pl.DataFrame:
    coding = _in_codons(alleles, effects)
    site = pl.struct(pl.coalesce("index", "pos"), pl.col("bases").str.len_bytes())
    rows = coding.filter(site.n_unique().over(_CODON) > 1)["row"]
    if rows.is_empty():
        return effects
    shared = np.zeros(len(effects), bool)
    shared[rows.to_numpy()] = True
    return effects.with_columns(marked(Mark.SHARED_CODON, pl.Series(shared)))


def combine(
    genes: Genes, records: pl.DataFrame, alleles: pl.DataFrame, effects: pl.DataFrame, samples: int
) -> Combined | None:
    """The changes that variants make together, on the copies where the phase is known."""
    shared = _in_codons(alleles, effects.filter(pl.col("marks") & Mark.SHARED_CODON.value > 0))
    if shared.is_empty() or not samples:
        return None
    calls = records[shared["record"], ["format", "calls"]]
    carried = Genotypes(calls, range(samples)).copies(
        np.arange(len(shared)), shared["allele"].to_numpy()
    )
    fields = ("source", "record", "allele", "number", "index", "bases", "marks")
    members = list(map(_Member._make, shared.select(fields).iter_rows()))
    copies: dict[tuple[_Member, ...], np.ndarray] = defaultdict(lambda: np.zeros(samples, np.int16))
    groups = shared.with_row_index("at").group_by(_CODON, maintain_order=True).agg("at")["at"]
    for group in groups.to_list():
        carriers = np.flatnonzero(np.count_nonzero(carried[:, group], axis=1) > 1)
        lines = [calls.row(at) for at in group] if len(carriers) else []
        split = [(keys.split(":"), text.split("\t")) for keys, text in lines if keys and text]
        for sample in carriers if len(split) == len(group) else ():
            present = {
                members[at]: dict(zip(keys, texts[sample].split(":"), strict=False))
                for at, (keys, texts) in zip(group, split, strict=True)
                if carried[sample, at]
            }
            for haplotype in _haplotypes(present):
                copies[haplotype][sample] += 1
    changes = {key: change for key in copies if (change := _joint_change(genes, key))}
    if not changes:
        return None
    schema = {name: EFFECT_SCHEMA[name] for name in ("source", "number", "index", "bases", "marks")}
    found = coding_effects(genes, pl.DataFrame(list(changes.values()), schema, orient="row"))
    names = genes.transcripts.select("gene", transcript="name")[found["number"]]
    return Combined(found.with_columns(names), np.stack([copies[key] for key in changes], axis=1))


def _in_codons(alleles: pl.DataFrame, effects: pl.DataFrame) -> pl.DataFrame:
    coding = effects.with_row_index("row").filter(pl.col("codon").is_not_null())
    return coding.hstack(alleles[coding["source"], ["record", "allele", "chrom", "pos"]])


def _haplotypes(calls: dict[_Member, dict[str, str]]) -> list[tuple[_Member, ...]]:
    """For each copy that has several of the variants, which those are."""
    alleles = {member: alleles_of(call["GT"]) for member, call in calls.items()}
    mixed = {m.record: call for m, call in calls.items() if len(set(alleles[m])) > 1}
    phased = all("/" not in call["GT"] for call in mixed.values())
    phase_sets = set(map(_phase_set, mixed.values()))
    ploidies = set(map(len, alleles.values()))
    if len(ploidies) > 1 or (len(mixed) > 1 and not (phased and len(phase_sets) == 1)):
        return []
    on_copies = (
        tuple(member for member in calls if alleles[member][copy] == member.allele)
        for copy in range(ploidies.pop())
    )
    return [members for members in on_copies if len(members) > 1]


def _phase_set(call: dict[str, str]) -> str | None:
    """PSL is from VCF 4.4, and PID from GATK. Phased calls that state none are of one set."""
    return next((call[key] for key in ("PS", "PSL", "PID") if call.get(key, ".") != "."), None)


def _joint_change(
    genes: Genes, members: Sequence[_Member]
) -> tuple[int, int, int, str, int] | None:
    edits = [(m.place + at, base) for m in members for at, base in enumerate(m.bases)]
    new, marks = dict(edits), Mark.COMBINED_CODON.value
    if len(new) < len(edits):  # they claim the same base
        return None
    for member in members:
        marks |= member.marks & ~Mark.SHARED_CODON.value
    old = genes.translation(members[0].number).bases
    bases = "".join(new.get(at, f"{BASES}N"[old[at]]) for at in range(min(new), max(new) + 1))
    return members[0].source, members[0].number, min(new), bases, marks
