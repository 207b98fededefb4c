"""Every possible single-base change of a genome's coding sequence, in the genome's order."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from tolva.genomics.arrays import POSITION_BITS, expand, keyed, texts_of
from tolva.genomics.genetic_codes import BASE_CODES, BASES
from tolva.genomics.reader import GenomicReader
from tolva.inputs.requests import Requests

_POSITIONS_AT_ONCE = 100_000


def missense_snvs(reader: GenomicReader) -> Iterator[Requests]:
    stream = reader.stream("the genome")
    stream.alternatives, stream.diagnosis = True, None
    for requests in stream.requests(_records(reader)):
        rows = requests.rows.filter(pl.col("status").is_null())
        if rows.height:
            yield replace(requests, rows=rows)


def _records(reader: GenomicReader) -> Iterator[pl.DataFrame]:
    genes = reader.genes
    segments = genes.segments.filter(reader.chosen.gather(genes.segments["transcript"]))
    place = genes.column("place")[segments["transcript"].to_numpy()]
    starts, ends = (keyed(place, segments[n].to_numpy())[place >= 0] for n in ("start", "end"))
    order = np.argsort(starts)
    # Each stretch gives only the positions that no earlier one reached.
    ends = np.maximum.accumulate(ends[order])
    starts = np.maximum(starts[order], np.append(0, ends[:-1] + 1))
    counts = np.maximum(ends - starts + 1, 0)
    edges = np.flatnonzero(np.diff(np.cumsum(counts) // _POSITIONS_AT_ONCE)) + 1
    for firsts, lengths in zip(np.split(starts, edges), np.split(counts, edges), strict=True):
        _, keys = expand(firsts, lengths)
        codes = BASE_CODES[genes.genome.letters_at(keys)]
        site, new = np.nonzero((codes[:, None] != np.arange(4)) & (codes[:, None] < 4))
        letters = np.frombuffer(BASES.encode(), np.uint8)
        contig, position = np.divmod(keys[site], 1 << POSITION_BITS)
        yield pl.DataFrame(
            {
                "chrom": pl.Series(genes.genome.contigs).gather(contig),
                "pos": position,
                "ref": texts_of(letters[codes[site]]),
                "alt": texts_of(letters[new]),
            }
        )
