"""Writes an ONNX graph node by node, with NumPy arrays as its constants."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

RUNTIME_DOMAIN = "com.microsoft"

Operands = Sequence[str | np.ndarray]


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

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

        graph = helper.make_graph(
            self.nodes,
            "tolva",
            [declared(name, kind) for name, kind in inputs.items()],
            [declared(name, np.float32) for name in outputs],
            self.constants,
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()
