"""Shrinks ESM-2's output to what the store keeps.

A small network, the projection, reads the embedding and tells what alignments would probably show
at the residue. Its last hidden layer and the main axes of what that misses are the components.
"""

from pathlib import Path

import numpy as np

from tolva.evidence.esm.encoder import Encoding
from tolva.evidence.layout import Field, Layout
from tolva.onnx_session import load_session

PROJECTIONS = Path(__file__).parents[2] / "weights"
COMPONENTS = 96
PROJECTED = ("expected_harm", "expected_profile", "components")
# The projection's outputs have about unit variance, and are kept within this distance of 0.
REACH = 6.0

LAYOUT = Layout(
    surprise=Field(20, highest=12.0, levels=60),  # minus the log-likelihood of each amino acid
    expected_harm=Field(20, highest=2 * REACH, levels=120),
    expected_profile=Field(20, highest=2 * REACH, levels=60),
    components=Field(COMPONENTS, highest=2 * REACH, levels=48),
)


def projection_path(checkpoint_name: str) -> Path:
    return PROJECTIONS / f"{checkpoint_name}.projection.onnx"


class Summariser:
    def __init__(self, projection: Path) -> None:
        self._session = load_session(projection, if_damaged="Install tolva again.")

    def summarise(self, tile: Encoding) -> np.ndarray:
        outputs = self._session.run(PROJECTED, {"embedding": tile.embedding})
        shifted = tile.logits - tile.logits.max(axis=1, keepdims=True)
        return LAYOUT.pack(
            surprise=np.log(np.exp(shifted).sum(axis=1, keepdims=True)) - shifted,
            **{name: values + REACH for name, values in zip(PROJECTED, outputs, strict=True)},
        )
