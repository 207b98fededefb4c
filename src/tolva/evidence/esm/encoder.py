"""Runs ESM-2 over a sequence of any length: one unmasked pass, tile by tile."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime

from tolva.alphabet import AMINO_ACIDS
from tolva.errors import SetupError
from tolva.evidence.esm.tiles import tiles_for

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

    def __init__(self, graph: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        # Idle threads would otherwise spin on a core that the homolog search needs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = onnxruntime.InferenceSession(
                graph, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # ONNX Runtime's errors share no narrower base class
            raise SetupError(f"{graph} is damaged. Delete it and it is made again.") from error

    def encode_tiles(self, sequence: str) -> Iterator[Encoding]:
        """Consecutive stretches that together cover the sequence once."""
        tokens = [START, *(_TOKEN_OF.get(letter, _TOKEN_OF["X"]) for letter in sequence), END]
        for tile in tiles_for(len(sequence)):
            # As in ESM-2's training, only a true terminus carries its marker.
            first = 0 if tile.start == 0 else tile.start + 1
            last = len(tokens) if tile.stop == len(sequence) else tile.stop + 1
            logits, embedding = self._session.run(
                ["logits", "embedding"], {"tokens": np.array([tokens[first:last]], np.int64)}
            )
            kept = slice(tile.keep_start + 1 - first, tile.keep_stop + 1 - first)
            yield Encoding(logits[0, kept][:, _AMINO_ACID_TOKENS], embedding[0, kept].astype("f2"))

    def encode(self, sequence: str) -> Encoding:
        return Encoding(*map(np.concatenate, zip(*self.encode_tiles(sequence), strict=True)))
