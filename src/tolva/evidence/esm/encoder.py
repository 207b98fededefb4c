"""Runs ESM-2 over a tile, in one unmasked pass."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from tolva.alphabet import AMINO_ACIDS
from tolva.evidence.esm.tiles import Stretch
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

    def encode(self, stretch: Stretch) -> Encoding:
        letters = stretch.before + stretch.sequence + stretch.after
        tokens = [_TOKEN_OF.get(letter, _TOKEN_OF["X"]) for letter in letters]
        # As in ESM-2's training, only a true terminus carries its marker.
        opening, closing = [] if stretch.before else [START], [] if stretch.after else [END]
        logits, embedding = self._session.run(
            ["logits", "embedding"], {"tokens": np.array([opening + tokens + closing], np.int64)}
        )
        start = len(opening) + len(stretch.before)
        kept = slice(start, start + len(stretch))
        return Encoding(
            logits[0, kept].take(_AMINO_ACID_TOKENS, axis=1), embedding[0, kept].astype(np.float16)
        )
