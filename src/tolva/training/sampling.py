"""Trains with a slow language model that reads only a sample of the labelled tiles."""

import hashlib
from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from tolva.evidence.block import LANGUAGE_MODEL
from tolva.evidence.esm.tiles import tiles_for
from tolva.training.examples import Examples


def draw_tiles(examples: Examples, budget: int) -> np.ndarray:
    """For each labelled residue, the inverse of its tile's chance if that was drawn, else 0.

    The tiles drawn hold about `budget` residues. A chance follows the labels' weight for each
    residue read, so densely labelled tiles are all taken, and every kind of protein is still met.
    """
    residues = examples.substitutions.residues
    numbers: dict[tuple[str, int, int], int] = {}
    tile_of = np.zeros(len(residues), int)
    tiles = [tiles_for(len(protein)) for protein in residues.proteins]
    for row, (owner, position) in enumerate(zip(residues.owner, residues.position, strict=True)):
        index = sum(tile.keep_stop <= position for tile in tiles[owner])
        tile = tiles[owner][index]
        identity = residues.proteins[owner].digest, index, tile.stop - tile.start
        tile_of[row] = numbers.setdefault(identity, len(numbers))
    sizes = np.array([size for *_, size in numbers])
    worth = np.bincount(tile_of[examples.substitutions.row], examples.weights()) / sizes
    if sizes[worth > 0].sum() <= budget:
        return np.ones(len(residues))
    scale = brentq(lambda scale: np.minimum(scale * worth, 1) @ sizes - budget, 0, 1e9)
    # Drawn by hash, so that a change of labels or budget keeps most of the tiles already embedded.
    hashes = (hashlib.sha256(f"{digest}-{index}".encode()) for digest, index, _ in numbers)
    draws = np.array([int(each.hexdigest()[:8], 16) / 2**32 for each in hashes])
    chance = np.minimum(scale * worth, 1)
    return np.divide(1, chance, out=np.zeros(len(chance)), where=draws < chance)[tile_of]


def with_imputed(examples: Examples, stands_for: np.ndarray, computed: np.ndarray) -> Examples:
    """Swaps a quick language model's evidence for a slow one's, which `computed` holds for the
    residues drawn. The others get a linear estimate of it from the quick model's.
    """
    substitutions, drawn = examples.substitutions, stands_for > 0
    residues = substitutions.residues
    design = np.hstack([residues.stored[LANGUAGE_MODEL], 10 * np.eye(20)[residues.reference]])
    known = design[drawn]
    slopes = np.linalg.solve(known.T @ known + np.eye(design.shape[1]), known.T @ computed)
    rows = np.rint(design @ slopes).clip(0, 255).astype(np.uint8)
    rows[drawn] = computed
    residues = replace(residues, stored=residues.stored | {LANGUAGE_MODEL: rows})
    return replace(
        examples,
        substitutions=replace(substitutions, residues=residues),
        stands_for=stands_for[substitutions.row],
    )
