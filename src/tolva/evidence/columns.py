"""Statistics of an alignment's columns, shared by homologs and orthologs."""

from functools import cached_property

import numpy as np

from tolva.alphabet import GAP, UNKNOWN

SYMBOLS = GAP + 1
LOCAL_REACH = 10


class Columns:
    """The query as row 0, then the other rows from the most to the least like it.

    Beyond `most_others`, rows are taken evenly from near to far.
    """

    def __init__(self, query: np.ndarray, others: np.ndarray, most_others: int) -> None:
        rows = np.vstack([query, others])
        aligned = rows < UNKNOWN
        same = aligned & (rows == query)
        identity = same.sum(axis=1) / np.maximum(aligned.sum(axis=1), 1)
        identity[0] = 1
        order = np.argsort(-identity, kind="stable")
        if len(others) > most_others:
            order = order[np.linspace(0, len(others), most_others + 1).astype(int)]
        self.rows, self.identity = rows[order], identity[order]
        self.aligned, self.same = aligned[order], same[order]
        self.length = len(query)
        self.cells = self.rows + np.arange(self.length) * SYMBOLS

    def totals(self, weights: np.ndarray | None = None) -> np.ndarray:
        """(length, 20): the count of each amino acid, or the weights of the first rows summed."""
        if weights is None:
            sums = np.bincount(self.cells.ravel(), minlength=self.length * SYMBOLS)
        else:
            sums = np.bincount(
                self.cells[: len(weights)].ravel(),
                np.repeat(weights, self.length),
                self.length * SYMBOLS,
            )
        return sums.reshape(-1, SYMBOLS)[:, :UNKNOWN]

    def position_weights(self, rows: int) -> np.ndarray:
        """Henikoff weights of the first rows: near-duplicates share one vote between them."""
        cells = self.cells[:rows]
        counts = np.bincount(cells.ravel(), minlength=self.length * SYMBOLS).reshape(-1, SYMBOLS)
        counts[:, UNKNOWN:] = 0
        kinds = np.count_nonzero(counts, axis=1)[:, None]
        votes = np.divide(1.0, counts * kinds, out=np.zeros(counts.shape), where=counts > 0)
        return votes.ravel()[cells].sum(axis=1) / np.maximum(self.aligned[:rows].sum(axis=1), 1)

    def highest(self, values: np.ndarray) -> np.ndarray:
        """(length, 20): the highest value among the rows that have each amino acid, else 0."""
        best = np.zeros(self.length * SYMBOLS, np.float32)
        spread = np.broadcast_to(values.astype(np.float32), self.rows.shape)
        np.maximum.at(best, self.cells.ravel(), spread.ravel())
        return best.reshape(-1, SYMBOLS)[:, :UNKNOWN]

    @cached_property
    def local_identity(self) -> np.ndarray:
        """Identity around each cell. It is low where a stretch is misaligned."""
        return smooth(self.same, LOCAL_REACH)


def shares(totals: np.ndarray) -> np.ndarray:
    return totals / np.maximum(totals.sum(axis=1, keepdims=True), 1e-12)


def entropy(profile: np.ndarray) -> np.ndarray:
    return -(profile * np.log(np.maximum(profile, 1e-12))).sum(axis=1)


def smooth(values: np.ndarray, reach: int) -> np.ndarray:
    """The mean over `reach` places to either side, along the last axis."""
    length = values.shape[-1]
    sums = np.zeros((*values.shape[:-1], length + 2 * reach + 1), np.float32)
    sums[..., reach + 1 : reach + 1 + length] = values
    np.cumsum(sums, axis=-1, out=sums)
    places = np.arange(length)
    sizes = np.minimum(places + reach + 1, length) - np.maximum(places - reach, 0)
    return (sums[..., 2 * reach + 1 :] - sums[..., :length]) / sizes.astype(np.float32)


def surroundings(values: np.ndarray) -> np.ndarray:
    """(length, 6): means over four windows, then over the same face of a strand and of a helix."""
    padded = np.pad(values, 7, mode="edge")
    faces = [
        np.mean([padded[7 + step : 7 + step + len(values)] for step in steps], axis=0)
        for steps in ((-2, 2), (-7, -4, -3, 3, 4, 7))
    ]
    return np.column_stack([*(smooth(values, reach) for reach in (1, 4, 12, 40)), *faces])
