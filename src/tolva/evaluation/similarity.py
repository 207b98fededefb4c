"""Which sequences resemble each other: the one meaning of a family, in training and evaluation."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from tolva.home import Home
from tolva.mmseqs import run_mmseqs

FAMILY_IDENTITY = 0.3
NEAR_IDENTITY = 0.9
COVERAGE = 0.5

_HITS = pl.Schema(
    {
        **dict.fromkeys(("query", "target"), pl.Int64()),
        **dict.fromkeys(("fident", "qcov", "tcov"), pl.Float64()),
    }
)
# Coverage of the shorter sequence is enough here, as for an isoform or a scan of one domain.
NEAR = (pl.col("fident") >= NEAR_IDENTITY) & (pl.max_horizontal("qcov", "tcov") >= COVERAGE)
SAME_FAMILY = NEAR | (pl.min_horizontal("qcov", "tcov") >= COVERAGE)


def similar_pairs(
    queries: Iterable[str], targets: Iterable[str], kind: pl.Expr, home: Home, threads: int | None
) -> pl.DataFrame:
    """The indices (`query`, `target`) of the pairs that are `NEAR` or of the `SAME_FAMILY`."""
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, name) for name in ("queries", "targets", "hits", "work")]
        for path, members in zip(files, (queries, targets), strict=False):
            path.write_text("".join(f">{at}\n{member}\n" for at, member in enumerate(members)))
        run_mmseqs(
            home,
            "easy-search",
            *files,
            *("--dbtype", 1, "-s", 4),
            *("--min-seq-id", FAMILY_IDENTITY, "--alignment-mode", 3),
            *("--format-output", ",".join(_HITS)),
            *(("--threads", threads) if threads else ()),
        )
        hits = pl.read_csv(
            files[2].read_bytes(),
            separator="\t",
            has_header=False,
            schema=_HITS,
            raise_if_empty=False,
        )
    return hits.filter(kind).select("query", "target")
