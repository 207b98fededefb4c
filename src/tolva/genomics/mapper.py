"""Finds the transcripts that alleles fall in, and the part of each."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from tolva.genomics.alleles import Spans, changed_spans
from tolva.genomics.arrays import POSITION_BITS, expand, keyed, letters_of
from tolva.genomics.coding import coding_effects
from tolva.genomics.effects import Kind, Mark, as_effects, words_for
from tolva.genomics.genes import KEPT_GENOMES, Genes
from tolva.genomics.genetic_codes import reverse_complement
from tolva.status import Status

SPLICE_MARGIN = 3
"""Bases on either side of a junction that are flagged."""
_SPLICE_SITE = 2
_POSITION = (1 << POSITION_BITS) - 1


class _Intervals:
    """Intervals of many transcripts, searched within one transcript at a time."""

    def __init__(self, rows: pl.DataFrame) -> None:
        # Two guards keep a search, and its neighbour, inside the arrays.
        self.rows = rows.sort("transcript", "start")
        owner = self.rows["transcript"].to_numpy()
        self.start, self.end = (
            np.concatenate([[-(1 << 50)] * 2, keyed(owner, self.rows[name].to_numpy())])
            for name in ("start", "end")
        )
        self.column = cache(lambda name: np.concatenate([[0, 0], self.rows[name].to_numpy()]))

    def last_starting_by(self, keys: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.start, keys, "right") - 1


@lru_cache(KEPT_GENOMES)
def _intervals_of(genes: Genes) -> tuple[_Intervals, _Intervals]:
    return _Intervals(genes.segments), _Intervals(genes.introns)


class _Pairs(NamedTuple):
    allele: np.ndarray
    transcript: np.ndarray


class Mapper:
    def __init__(self, genes: Genes, chosen: pl.Series) -> None:
        self.genes = genes
        self._segments, self._introns = _intervals_of(genes)
        self._offset, self._forward = map(self._segments.column, ("offset", "forward"))
        rows = genes.transcripts.with_row_index("transcript").filter(chosen, pl.col("place") >= 0)
        # What lies between the pieces of a trans-spliced gene is no intron of it.
        pieces = genes.segments.join(rows.filter("scattered"), "transcript", suffix="_whole")
        columns = ["transcript", "place", "start", "end"]
        spans = pl.concat([rows.filter(~pl.col("scattered"))[columns], pieces[columns]])
        self._transcript, place, start, end = map(
            pl.Series.to_numpy, spans.sort("place", "start").get_columns()
        )
        self._start, self._end = keyed(place, start), keyed(place, end)
        self._reach = np.maximum.accumulate(self._end)

    def annotate(self, alleles: pl.DataFrame) -> pl.DataFrame:
        """One row of `EFFECT_SCHEMA` for each allele and transcript, and at least one an allele."""
        alleles = self._located(alleles.with_row_index("source"))
        failed = pl.col("status").is_not_null()
        parts = [alleles.filter(failed).rename({"pinned": "number"}, strict=False)]
        if (alleles := alleles.filter(~failed)).height:
            spans = changed_spans(alleles)
            pairs = self._pairs(alleles, spans)
            parts += self._effects(alleles, spans, pairs)
        effects = pl.concat(map(as_effects, parts)).sort("source", "number", maintain_order=True)
        names = self.genes.transcripts.select("gene", transcript="name")
        return effects.with_columns(column.gather(effects["number"]) for column in names)

    def _located(self, alleles: pl.DataFrame) -> pl.DataFrame:
        places = {name: self.genes.contigs.find(name or "") for name in alleles["chrom"].unique()}
        place = pl.col("chrom").replace_strict(places, return_dtype=pl.Int64)
        alleles = alleles.with_columns(place=place)
        lost = pl.col("status").is_null() & pl.col("place").is_null()
        if None in places.values():
            alleles = alleles.with_columns(
                status=pl.when(lost).then(pl.lit(Status.UNKNOWN_CONTIG.value)).otherwise("status"),
                message=pl.when(lost)
                .then(pl.format("The genome has no contig {}.", "chrom"))
                .otherwise("message"),
            )
        return alleles

    def _pairs(self, alleles: pl.DataFrame, spans: Spans) -> _Pairs:
        place = alleles["place"].to_numpy()
        start, end = keyed(place, spans.start), keyed(place, spans.end)
        order = np.argsort(start, kind="stable")
        near = slice(
            np.searchsorted(self._reach, start.min()),
            np.searchsorted(self._start, end.max(), "right"),
        )
        # Both ends of a run of alleles are found by search, as long alleles reach forward.
        low = np.searchsorted(np.maximum.accumulate(end[order]), self._start[near])
        high = np.searchsorted(start[order], self._end[near], "right")
        span, rank = expand(low, np.maximum(high - low, 0))
        allele = order[rank]
        overlaps = end[allele] >= self._start[near][span]
        allele, transcript = allele[overlaps], self._transcript[near][span[overlaps]]
        if "pinned" in alleles:
            pinned = alleles["pinned"].fill_null(-1).to_numpy()
            free, held = pinned[allele] < 0, np.flatnonzero(pinned >= 0)
            allele = np.concatenate([allele[free], held])
            transcript = np.concatenate([transcript[free], pinned[held]])
        keys = pl.Series(keyed(allele, transcript)).sort().unique(maintain_order=True).to_numpy()
        return _Pairs(keys >> POSITION_BITS, keys & _POSITION)

    def _effects(self, alleles: pl.DataFrame, spans: Spans, pairs: _Pairs) -> list[pl.DataFrame]:
        allele, transcript = pairs
        start, end = keyed(transcript, spans.start[allele]), keyed(transcript, spans.end[allele])
        kind, index, segment = self._parts(transcript, start, end, spans.growth[allele])
        near_splice_site = self._near_junction(start, end)
        marks = alleles["marks"].to_numpy() if "marks" in alleles else np.zeros(len(alleles), "u1")

        alone = np.flatnonzero(np.bincount(allele, minlength=len(alleles)) == 0)
        allele = np.concatenate([allele, alone])
        kind = np.concatenate([kind, np.full(len(alone), Kind.INTERGENIC)])
        kind[alleles["structural"].to_numpy()[allele]] = Kind.STRUCTURAL
        kind[alleles["placeholder"].to_numpy()[allele]] = Kind.NO_CHANGE
        marks = marks[allele]
        marks[: len(transcript)] |= near_splice_site * np.uint8(Mark.NEAR_SPLICE_SITE)
        rows = words_for(kind).with_columns(
            source=alleles["source"].gather(allele),
            number=pl.Series(transcript).extend_constant(None, len(alone)),
            marks=marks,
        )

        complaints = self._misfits(alleles).gather(allele)
        fits = complaints.is_null().to_numpy()
        parts = [
            rows.filter(~fits)
            .select("source", "number")
            .with_columns(
                status=pl.lit(Status.REFERENCE_MISMATCH.value), message=complaints.drop_nulls()
            ),
            rows.filter(fits & (kind != Kind.MISSENSE)),
        ]
        if len(coding := np.flatnonzero(fits & (kind == Kind.MISSENSE))):
            forward = self._forward[segment[coding]].astype(bool)
            bases = spans.bases.gather(allele[coding])
            changes = rows[coding].with_columns(
                index=index[coding],
                bases=bases.zip_with(pl.Series(forward), reverse_complement(bases)),
                codon_end=self._codon_end(start[coding], segment[coding], index[coding]),
            )
            parts.append(coding_effects(self.genes, changes))
        return parts

    def _parts(
        self, transcript: np.ndarray, start: np.ndarray, end: np.ndarray, growth: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each pair's kind, where MISSENSE stands for any replacement of bases in whole codons;
        and for those, the index in the coding sequence and the segment."""
        column, segments, introns = self.genes.column, self._segments, self._introns
        segment = segments.last_starting_by(end)
        left, right = segments.start[segment], segments.end[segment]
        index = self._offset[segment] + np.where(self._forward[segment], start - left, right - end)
        # Where a ribosome slips back, a base belongs to two segments and two codons.
        inside = (start >= left) & (end <= right) & (start > segments.end[segment - 1])
        in_codons = (index >= 0) & (index + end - start < column("length")[transcript])

        intron = introns.last_starting_by(end)
        in_intron = start <= introns.end[intron]
        at_left = in_intron & (start < introns.start[intron] + _SPLICE_SITE)
        at_right = in_intron & (end > introns.end[intron] - _SPLICE_SITE)
        forward = column("forward")[transcript]
        before = (start & _POSITION) < column("coding_start")[transcript]
        rules = {
            Kind.MISSENSE: inside & in_codons & (growth == 0),
            Kind.FRAMESHIFT: inside & (growth % 3 != 0),
            Kind.INSERTION: inside & (growth > 0),
            Kind.DELETION: inside & (growth < 0),
            Kind.SPLICE_DONOR: np.where(forward, at_left, at_right),
            Kind.SPLICE_ACCEPTOR: at_left | at_right,
            Kind.CODING_EDGE: start <= right,
            Kind.INTRON: in_intron,
            Kind.LEADER: before == forward,
        }
        return np.select(list(rules.values()), list(rules), Kind.TRAILER), index, segment

    def _near_junction(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        intron = self._introns.last_starting_by(end + SPLICE_MARGIN)
        left, right = self._introns.start[intron], self._introns.end[intron]
        deep_inside = (start >= left + SPLICE_MARGIN) & (end <= right - SPLICE_MARGIN)
        return (start <= right + SPLICE_MARGIN) & ~deep_inside

    def _codon_end(self, start: np.ndarray, segment: np.ndarray, index: np.ndarray) -> np.ndarray:
        """A position past which no record can share the codon, even across an intron."""
        segments = self._segments
        rest = np.where(self._forward[segment], 2 - index % 3, index % 3)
        spill = start + rest - segments.end[segment]
        following = segments.start[np.minimum(segment + 1, len(segments.start) - 1)]
        crosses = (spill > 0) & (following >> POSITION_BITS == start >> POSITION_BITS)
        return np.where(crosses, following + spill - 1, start + rest) & _POSITION

    def _misfits(self, alleles: pl.DataFrame) -> pl.Series:
        """A sentence for each allele whose REF is not what the genome has; null for the others."""
        genome, place = self.genes.genome, alleles["place"].to_numpy()
        position = alleles["pos"].to_numpy()
        lengths = alleles["ref"].str.len_bytes().to_numpy().astype(np.int64)
        owner, keys = expand(keyed(place, np.maximum(position, 1)), lengths)
        stated = letters_of(alleles["ref"])
        found = genome.letters_at(keys)
        differs = (stated != found) & (stated != ord("N")) & (stated != ord("-"))
        outside = (position + lengths - 1 > genome.lengths[place]) | (position < 1)
        wrong = np.union1d(owner[differs], np.flatnonzero(outside))
        starts = np.cumsum(lengths) - lengths
        sentences = [
            f"{chrom} has no such position."
            if outside[at]
            else f"REF is {ref[:20]}, but the genome has "
            f"{found[starts[at] :][: len(ref[:20])].tobytes().decode('latin-1')}."
            for at, (chrom, ref) in zip(wrong, alleles[wrong, ["chrom", "ref"]].rows(), strict=True)
        ]
        lookup = np.zeros(len(alleles), np.int64)
        lookup[wrong] = np.arange(1, len(wrong) + 1)
        return pl.Series([None, *sentences], dtype=pl.String).gather(lookup)
