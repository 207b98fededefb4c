"""Builds ESM-2's encoder as an int8 ONNX graph, straight from the published weights."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from onnx import helper

from tolva.onnx_graph import Graph

LONGEST_TILE = 1024
# Seven bits: without VNNI, the 16-bit sums of x86's u8 x s8 product overflow on full-range weights.
WEIGHT_LEVELS = 63
# ESM-2 scales token embeddings by the share of tokens that training left unmasked.
UNMASKED_SHARE = 1 - 0.15 * 0.8

Weight = Callable[[str], np.ndarray]
"""Reads a published tensor by its name."""


def build_encoder(weight: Weight, config: Mapping[str, Any], middle_layer: int) -> bytes:
    """A graph from `tokens` (1, n) to `logits` and `embedding` (middle and last layer, joined)."""
    graph = _Encoder(weight, config)
    table = weight("esm.embeddings.word_embeddings.weight")
    hidden = graph.node("Gather", [table * np.float32(UNMASKED_SHARE), "tokens"])
    for layer in range(config["num_hidden_layers"]):
        if layer == middle_layer:
            middle = graph.standardise(hidden)
        hidden = graph.block(hidden, f"esm.encoder.layer.{layer}.")
    last = graph.normalise(hidden, "esm.encoder.emb_layer_norm_after")
    graph.node("Concat", [middle, last], output="embedding", axis=-1)

    head = graph.node("MatMul", [last, weight("lm_head.dense.weight").T])
    head = graph.runtime_node("BiasGelu", [head, weight("lm_head.dense.bias")])
    head = graph.node("MatMul", [graph.normalise(head, "lm_head.layer_norm"), table.T])
    graph.node("Add", [head, weight("lm_head.bias")], output="logits")
    return graph.serialised({"tokens": np.int64}, ["logits", "embedding"])


class _Encoder(Graph):
    def __init__(self, weight: Weight, config: Mapping[str, Any]) -> None:
        super().__init__()
        self.weight = weight
        self.width: int = config["hidden_size"]
        self.heads: int = config["num_attention_heads"]
        self.epsilon: float = config["layer_norm_eps"]
        head_width = self.width // self.heads
        frequencies = 10000.0 ** -(np.arange(0, head_width, 2) / head_width)
        angles = np.outer(np.arange(LONGEST_TILE), frequencies)
        self.rotation = [
            self.constant(np.zeros(1, np.int64)),
            self.constant(np.cos(angles).astype(np.float32)),
            self.constant(np.sin(angles).astype(np.float32)),
        ]

    def block(self, hidden: str, name: str) -> str:
        normalised = self.normalise(hidden, name + "attention.LayerNorm")
        quantised = self.quantise(normalised)
        query, key, value = (
            self.linear(quantised, f"{name}attention.self.{part}")
            for part in ("query", "key", "value")
        )
        attended = self.runtime_node(
            "MultiHeadAttention",
            [self.rotate(query), self.rotate(key), value],
            num_heads=self.heads,
        )
        update = self.linear(self.quantise(attended), name + "attention.output.dense")
        hidden = self.node("Add", [hidden, update])
        normalised = self.normalise(hidden, name + "LayerNorm")
        expanded = self.linear(self.quantise(normalised), name + "intermediate.dense")
        activated = self.runtime_node("Gelu", [expanded])
        return self.node(
            "Add", [hidden, self.linear(self.quantise(activated), name + "output.dense")]
        )

    def rotate(self, vectors: str) -> str:
        return self.runtime_node("RotaryEmbedding", [vectors, *self.rotation])

    def quantise(self, activations: str) -> list[str]:
        """Values, scale and zero point. The scale is the tile's own, so tiles are never batched."""
        outputs = [f"{activations}_{part}" for part in ("values", "scale", "zero")]
        self.nodes.append(helper.make_node("DynamicQuantizeLinear", [activations], outputs))
        return outputs

    def linear(self, quantised: list[str], name: str) -> str:
        values, scale, zero = quantised
        matrix = self.weight(name + ".weight").T
        steps = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / WEIGHT_LEVELS
        levels = np.rint(matrix / steps).astype(np.int8)
        return self.runtime_node(
            "MatMulIntegerToFloat",
            [values, levels, scale, steps, zero, "", self.weight(name + ".bias")],
        )

    def normalise(self, hidden: str, name: str) -> str:
        affine = [self.weight(name + ".weight"), self.weight(name + ".bias")]
        return self.node("LayerNormalization", [hidden, *affine], epsilon=self.epsilon)

    def standardise(self, hidden: str) -> str:
        gain = np.ones(self.width, np.float32)
        return self.node("LayerNormalization", [hidden, gain], epsilon=self.epsilon)
