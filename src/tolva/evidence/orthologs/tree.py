"""A gene tree from the alignment itself, so that any set of species works, and changes on it."""

import numpy as np

from tolva.alphabet import UNKNOWN

MOST_COLUMNS = 160
_ANY = np.uint32((1 << UNKNOWN) - 1)


def joins_of(rows: np.ndarray) -> np.ndarray:
    """Average linkage. Join `i` names its two children and is itself node `len(rows) + i`."""
    from scipy.cluster.hierarchy import linkage

    variable = rows[:, ((rows != rows[0]) & (rows < UNKNOWN)).any(axis=0)]
    sample = np.ascontiguousarray(variable[:, :: variable.shape[1] // MOST_COLUMNS + 1])
    first, second = (sample[side] for side in np.triu_indices(len(rows), 1))
    shared = (first < UNKNOWN) & (second < UNKNOWN)
    distances = ((shared & (first != second)).sum(axis=1) + 0.5) / (shared.sum(axis=1) + 1)
    return linkage(distances, "average")[:, :2].astype(int)


def origins(rows: np.ndarray) -> np.ndarray:
    """(length, 20): how often each amino acid arose independently, by Fitch parsimony."""
    leaves, length = rows.shape
    joins = joins_of(rows)
    possible = np.empty((2 * leaves - 1, length), np.uint32)
    possible[:leaves] = np.where(rows < UNKNOWN, np.uint32(1) << rows, _ANY)
    parents = np.full(len(possible), len(possible) - 1)
    for node, (left, right) in enumerate(joins, start=leaves):
        both = possible[left] & possible[right]
        possible[node] = np.where(both, both, possible[left] | possible[right])
        parents[[left, right]] = node

    states = possible & -possible  # the lowest bit stands for a choice among equals
    states[-1] = np.where(possible[-1] & states[0], states[0], states[-1])
    for node in range(len(possible) - 2, -1, -1):
        inherited = possible[node] & states[parents[node]]
        np.copyto(states[node], inherited, where=inherited > 0)
    nodes, places = np.nonzero(states != states[parents])
    arisen = np.bitwise_count(states[nodes, places] - 1)
    return np.bincount(places * UNKNOWN + arisen, minlength=length * UNKNOWN).reshape(-1, UNKNOWN)
