"""One row of results for a method on a set of variants."""

from typing import Any

import numpy as np
import polars as pl

from tolva.evaluation.resampling import Resamples, interval
from tolva.models.scores import Call, Scores

Row = dict[str, Any]

RESAMPLES = 200
# The customary cut-off of each peer, on the scale of peers.tsv.gz. GEMME has none.
PEER_CUTOFFS = {
    "AlphaMissense": 0.564,
    "REVEL": 0.5,
    "E-SNPs&GO": 0.5,
    "CADD": 20.0,
    "GEMME": None,
    "PolyPhen-2": 0.5,
    "SIFT": 0.95,
    "PON-P2": 0.5,
}
FEWEST_ROWS_OF_PEER = 100


class Figures:
    """Measures methods on the rows `among` those of `table`. Intervals resample families."""

    def __init__(self, variants: str, table: pl.DataFrame, among: np.ndarray | None = None) -> None:
        self.variants, self.table = variants, table
        self.among = np.ones(table.height, bool) if among is None else among

    def of(self, method: str, scores: Scores) -> list[Row]:
        """With rejection, and with every row called at 0.5."""
        return [
            *self._row(method, scores.probability, scores.call, rejection=True),
            *self.at_cutoff(method, scores.probability, 0.5),
        ]

    def at_cutoff(self, method: str, score: np.ndarray, cutoff: float | None) -> list[Row]:
        calls = None if cutoff is None else np.where(score > cutoff, Call.PATHOGENIC, Call.NEUTRAL)
        return self._row(method, score, calls, rejection=False)

    def beside_peers(self, methods: dict[str, Scores]) -> list[Row]:
        """Each peer and each method, on the rows that the peer scored."""
        rows = []
        for peer, cutoff in PEER_CUTOFFS.items():
            score = self.table[peer].cast(pl.Float64).to_numpy()
            shared = self.among & ~np.isnan(score)
            if shared.sum() >= FEWEST_ROWS_OF_PEER:
                figures = Figures(f"{self.variants}, scored by {peer}", self.table, shared)
                rows += figures.at_cutoff(peer, score, cutoff)
                for method, scores in methods.items():
                    rows += figures.of(method, scores)
        return rows

    def _row(
        self, method: str, score: np.ndarray, calls: np.ndarray | None, *, rejection: bool
    ) -> list[Row]:
        if not self.among.any():
            return []
        resamples, score = Resamples(self.table.filter(self.among), RESAMPLES), score[self.among]
        measures = {
            "auc": resamples.auc(score),
            "within_protein_auc": resamples.within_protein_auc(score),
        }
        if calls is not None:
            called = (calls[self.among] == each for each in (Call.PATHOGENIC, Call.NEUTRAL))
            measures |= resamples.confusion(*called)
        values = {name: each[0] for name, each in measures.items()}
        for name in ("auc", "mcc"):
            if name in measures:
                values[f"{name}_lower"], values[f"{name}_upper"] = interval(measures[name])
        head = {"variants": self.variants, "method": method, "rejection": rejection}
        numbers = {name: number(value) for name, value in values.items()}
        return [{**head, "rows": len(score), **numbers}]


def number(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 4)
