"""Writes an ONNX graph node by node, with NumPy arrays as its constants."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

RUNTIME_DOMAIN = "com.microsoft"
TREE_DOMAIN = "ai.onnx.ml"

Operands = Sequence[str | np.ndarray]


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
        empty = helper.make_graph([], "tolva", [], [])
        # Constants go straight into the model: assembling it last would copy them twice.
        self.model = helper.make_model(empty, opset_imports=operators, ir_version=8)
        self.constants = self.model.graph.initializer

    def node(self, kind: str, inputs: Operands, output: str = "", **options: Any) -> str:
        """Add a node and return the name of its output."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = output or f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **options))
        return output

    def runtime_node(self, kind: str, inputs: Operands, **options: Any) -> str:
        """Add one of ONNX Runtime's own fused operators."""
        return self.node(kind, inputs, domain=RUNTIME_DOMAIN, **options)

    def constant(self, array: np.ndarray) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name

    def serialised(self, inputs: Mapping[str, type], outputs: Sequence[str]) -> bytes:
        """The model's file, given each input's NumPy type. Outputs are float32."""

        def declared(name: str, kind: type) -> onnx.ValueInfoProto:
            element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
            return helper.make_tensor_value_info(name, element, None)

        graph = self.model.graph
        graph.node.extend(self.nodes)
        if any(node.domain == TREE_DOMAIN for node in self.nodes):
            self.model.opset_import.append(helper.make_opsetid(TREE_DOMAIN, 3))
        graph.input.extend(declared(name, kind) for name, kind in inputs.items())
        graph.output.extend(declared(name, np.float32) for name in outputs)
        return self.model.SerializeToString()
