"""The training rows as standardised matrices, with blocks that can be switched off."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from tolva.evidence.residues import Substitutions
from tolva.features.network_inputs import SEQUENCE, network_inputs

CHUNK = 8192


@dataclass(frozen=True)
class Matrix:
    raw: np.ndarray
    values: np.ndarray
    """(rows, features), standardised; a block's features are 0 where it is absent."""
    block: np.ndarray
    """For each feature, its block's index."""
    standardiser: np.ndarray
    """Raw features times this matrix are `values`; it is folded into the trained weights."""

    @classmethod
    def from_raw(cls, raw: np.ndarray, widths: list[int]) -> Self:
        values, standardiser = raw.copy(), np.eye(raw.shape[1])
        for marker, stop in zip(np.cumsum([0, *widths]), np.cumsum(widths), strict=False):
            own, present = slice(marker + 1, stop), values[:, marker] > 0
            if not present.any():
                standardiser[marker:stop] = 0  # nothing was learned of it, so it must not count
                continue
            sample = values[present, own][:: 1 + present.sum() // 50_000].astype(float)
            mean, spread = sample.mean(axis=0), sample.std(axis=0)
            scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-6)
            values[:, own] -= values[:, marker, None] * mean.astype(np.float32)
            values[:, own] *= scale.astype(np.float32)
            standardiser[own, own] = np.diag(scale)
            standardiser[marker, own] = -mean * scale
        return cls(raw, values, np.repeat(np.arange(len(widths)), widths), standardiser)


@dataclass(frozen=True)
class Matrices:
    blocks: list[str]
    by_residue: Matrix
    by_variant: Matrix
    variant: np.ndarray

    @classmethod
    def of(cls, substitutions: Substitutions, blocks: Collection[str]) -> Self:
        by_residue, by_variant = [], []
        for chunk in substitutions.chunks(CHUNK):
            inputs = network_inputs(chunk, blocks)
            by_residue.append(inputs.by_residue[chunk.row])
            by_variant.append(inputs.by_variant.T)
        residue_widths, variant_widths = map(list, zip(*inputs.widths.values(), strict=True))
        return cls(
            list(inputs.widths),
            Matrix.from_raw(np.concatenate(by_residue), residue_widths),
            Matrix.from_raw(np.ascontiguousarray(np.concatenate(by_variant)), variant_widths),
            substitutions.variant.astype(np.int64),
        )

    def kept_if_only(self, blocks: Collection[str]) -> np.ndarray:
        """(1, blocks): the switches when no other evidence is installed."""
        return np.array([[block == SEQUENCE or block in blocks for block in self.blocks]])

    def kept_at_random(
        self, rows: int, drop_rates: Mapping[str, float], random: np.random.Generator
    ) -> np.ndarray:
        rates = [drop_rates.get(block, 0) for block in self.blocks]
        return random.random((rows, len(rates))) >= rates

    def standardised(self, rows: np.ndarray, kept: np.ndarray) -> list[np.ndarray]:
        """By residue, and by variant."""
        return [each.values[rows] * kept.take(each.block, axis=1) for each in self._both]

    def raw(self, rows: np.ndarray, kept: np.ndarray) -> np.ndarray:
        """Both matrices side by side, as prediction makes them."""
        return np.hstack([each.raw[rows] * kept.take(each.block, axis=1) for each in self._both])

    @property
    def _both(self) -> tuple[Matrix, Matrix]:
        return self.by_residue, self.by_variant
