"""Writes trained members as one ONNX graph with an output for each."""

from collections.abc import Sequence

import numpy as np

from tolva.models.published.trees import Trees
from tolva.onnx_graph import Graph
from tolva.training.network.matrices import Matrices
from tolva.training.network.member import Member
from tolva.training.network.trees import add_trees

_FLAT = np.array([-1])


def ensemble_graph(members: Sequence[Member], trees: Sequence[Trees], matrices: Matrices) -> bytes:
    """`trees` is empty, or has an item for each member."""
    graph = Graph()
    by_variant = graph.node("Transpose", ["by_variant"])
    outputs = [_add_member(graph, member, matrices, by_variant) for member in members]
    if trees:
        by_residue = graph.node("Gather", ["by_residue", "row"])
        joined = graph.node("Concat", [by_residue, by_variant], axis=1)
        boosted = [graph.node("Reshape", [add_trees(graph, each, joined), _FLAT]) for each in trees]
        outputs = [graph.node("Mean", pair) for pair in zip(outputs, boosted, strict=True)]
    inputs = {"by_residue": np.float32, "by_variant": np.float32, "row": np.int64, "cell": np.int64}
    return graph.serialised(inputs, outputs)


def _add_member(graph: Graph, member: Member, matrices: Matrices, by_variant: str) -> str:
    weights = {name: tensor.numpy().T for name, tensor in member.state_dict().items()}
    for name, matrix in (("tower", matrices.by_residue), ("variant", matrices.by_variant)):
        weights[f"{name}.weight"] = (matrix.standardiser @ weights[f"{name}.weight"]).astype("f4")

    def layer(name: str, values: str, addend: str | None = None, *, rectify: bool = False) -> str:
        operands = [values, weights[f"{name}.weight"], addend or weights[f"{name}.bias"]]
        if rectify:
            return graph.runtime_node("FusedGemm", operands, activation="Relu")
        return graph.node("Gemm", operands)

    tower = layer("tower", "by_residue", rectify=True)
    shared = graph.node("Gather", [layer("to_joint", tower), "row"])
    head = layer("head", layer("variant", by_variant, shared, rectify=True), rectify=True)
    # As a matrix of one column: MatMul with a vector takes ten times as long.
    own = graph.node("Reshape", [graph.node("Gemm", [head, weights["output.weight"]]), _FLAT])
    direct = graph.node("Reshape", [layer("to_amino_acids", tower), _FLAT])
    return graph.node("Add", [own, graph.node("Gather", [direct, "cell"])])
