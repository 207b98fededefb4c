"""Runs ESM-2 over a sequence of any length: one unmasked pass, tile by tile."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from tolva.alphabet import AMINO_ACIDS
from tolva.evidence.esm.tiles import Tile, tiles_for
from tolva.onnx_session import load_session

START, END = 0, 2
_TOKEN_OF = {letter: token for token, letter in enumerate("LAGVSERTIDPKQNFYMHWCXBUZO", start=4)}
_AMINO_ACID_TOKENS = [_TOKEN_OF[letter] for letter in AMINO_ACIDS]


class Encoding(NamedTuple):
    logits: np.ndarray
    """(residues, 20)"""
    embedding: np.ndarray
    """(residues, 2 x width) in half precision: a middle layer, then the last."""


class Encoder:
    """Safe to call from several threads at once."""

    def __init__(self, graph: Path) -> None:
        self._session = load_session(graph, if_damaged="Delete it and it is made again.")

    def encode_tile(self, sequence: str, tile: Tile) -> Encoding:
        """The stretch that the tile answers for."""
        # As in ESM-2's training, only a true terminus carries its marker.
        before = [START] if tile.start == 0 else []
        after = [END] if tile.stop == len(sequence) else []
        letters = sequence[tile.start : tile.stop]
        tokens = [*before, *(_TOKEN_OF.get(letter, _TOKEN_OF["X"]) for letter in letters), *after]
        logits, embedding = self._session.run(
            ["logits", "embedding"], {"tokens": np.array([tokens], np.int64)}
        )
        offset = len(before) - tile.start
        kept = slice(tile.keep_start + offset, tile.keep_stop + offset)
        return Encoding(
            logits[0, kept].take(_AMINO_ACID_TOKENS, axis=1), embedding[0, kept].astype(np.float16)
        )

    def encode(self, sequence: str) -> Encoding:
        parts = [self.encode_tile(sequence, tile) for tile in tiles_for(len(sequence))]
        return Encoding(*map(np.concatenate, zip(*parts, strict=True)))
