"""Puts proteins into families, so that no model is measured on relatives of what it learned."""

import logging
from collections.abc import Mapping

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tolva.errors import InputError
from tolva.evaluation.similarity import SAME_FAMILY, similar_pairs
from tolva.evidence.block import fingerprint
from tolva.home import Home
from tolva.training.code_version import code_version
from tolva.training.recipe import Run
from tolva.training.steps import kept

log = logging.getLogger(__name__)


def with_families(
    rows: pl.DataFrame,
    sequences: Mapping[str, str],
    domains: Mapping[str, str],
    home: Home,
    run: Run,
) -> pl.DataFrame:
    """A complete `family` column is kept. `sequences` are by `digest`, `domains` by protein.

    Otherwise a family is all that is linked by resemblance, by a given name or by a main Pfam
    domain.
    """
    if "family" in rows and not rows["family"].has_nulls():
        return rows
    pfam = [
        pl.col(name)
        .str.to_uppercase()
        .replace_strict(domains, default=None, return_dtype=pl.String)
        for name in ("protein", "sequence_id")
    ]
    if domains and rows.select(pl.coalesce(pfam).is_null().all()).item():
        raise InputError(
            f"The Pfam table names none of the proteins, such as {rows['protein'][0]}."
        )
    rows = rows.with_columns(family=pl.coalesce(pl.col("^family$"), *pfam))

    digests = sorted(set(rows["digest"]))
    named = rows.select("digest", "family").drop_nulls().unique()
    nodes = {node: index for index, node in enumerate([*digests, *set(named["family"])])}
    links = [(nodes[digest], nodes[family]) for digest, family in named.rows()]
    links += _relatives([sequences[each] for each in digests], home, run).rows()
    ends = np.array(links, np.intp).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), tuple(ends)), shape=(len(nodes),) * 2)
    component = pl.Series(connected_components(graph, directed=False)[1])
    cluster = pl.col("digest").replace_strict(digests, component[: len(digests)])
    name = pl.coalesce(pl.col("family").min(), pl.col("protein").min())
    return rows.with_columns(family=name.over(cluster))


def _relatives(sequences: list[str], home: Home, run: Run) -> pl.DataFrame:
    def align() -> bytes:
        log.info("Clustering %s proteins into families.", f"{len(sequences):,}")
        pairs = similar_pairs(sequences, sequences, SAME_FAMILY, home, run.threads)
        return pairs.write_ipc(None, compression="zstd").getvalue()

    return pl.read_ipc(
        kept(run.work / f"relatives-{fingerprint(code_version(), *sequences)}", align)
    )
