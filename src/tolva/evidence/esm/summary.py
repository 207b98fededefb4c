"""Shrinks ESM-2's output to what the store keeps: likelihoods and a projection of the embedding."""

from pathlib import Path

import numpy as np

from tolva.evidence.esm.encoder import Encoding
from tolva.evidence.layout import Field, Layout
from tolva.onnx_session import load_session

PROJECTIONS = Path(__file__).parents[2] / "weights"
COMPONENTS = 192
# Components have unit variance and are kept within this many deviations of their mean.
REACH = 6.0

LAYOUT = Layout(
    surprise=Field(20, highest=12.0, levels=60),  # minus the log-likelihood of each amino acid
    components=Field(COMPONENTS, highest=2 * REACH, levels=36),
)


def projection_path(checkpoint_name: str) -> Path:
    return PROJECTIONS / f"{checkpoint_name}.projection.onnx"


class Summariser:
    def __init__(self, projection: Path) -> None:
        self._session = load_session(projection, if_damaged="Install tolva again.")

    def summarise(self, tile: Encoding) -> np.ndarray:
        [components] = self._session.run(None, {"embedding": tile.embedding})
        shifted = tile.logits - tile.logits.max(axis=1, keepdims=True)
        surprise = np.log(np.exp(shifted).sum(axis=1, keepdims=True)) - shifted
        return LAYOUT.pack(surprise=surprise, components=components + REACH)
