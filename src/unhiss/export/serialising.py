"""Recorded tensors, as the bytes of an ONNX model."""

import itertools
from collections.abc import Mapping

import numpy as np

from unhiss.errors import import_extra
from unhiss.export.tensors import Operand, Tensor

_OPSET, _IR_VERSION = 13, 7  # old, so that the runtime in an app need not be new

Ports = Mapping[str, tuple[Tensor, int]]
"""Vectors of float32 by name, each with its length."""


def serialise(inputs: Ports, outputs: Ports, metadata: dict[str, str]) -> bytes:
    """With only the operators that `outputs` depend on."""
    onnx = import_extra("onnx", "export")
    helper, numbers = onnx.helper, itertools.count()
    names = {tensor: name for name, (tensor, _) in inputs.items()}
    nodes, constants = [], []

    def add(x: Operand, name: str = "") -> str:
        if not isinstance(x, Tensor):
            values, name = np.asarray(x), f"constant_{next(numbers)}"
            values = values.astype(np.float32 if values.dtype.kind == "f" else np.int64)
            constants.append(onnx.numpy_helper.from_array(values, name))
            return name
        if x not in names:
            operands = list(map(add, x.inputs))
            names[x] = name = name or f"{x.operator}_{next(numbers)}"
            # ONNX Runtime 1.20 cannot fuse nodes that have no names.
            nodes.append(helper.make_node(x.operator, operands, [name], name, **x.attributes))
        return names[x]

    def declare(ports: Ports) -> list[object]:
        return [
            helper.make_tensor_value_info(add(tensor, name), onnx.TensorProto.FLOAT, [length])
            for name, (tensor, length) in ports.items()
        ]

    ports = declare(inputs), declare(outputs)
    model = helper.make_model(
        helper.make_graph(nodes, "unhiss", *ports, constants),
        producer_name="unhiss",
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )
    helper.set_model_props(model, metadata)
    return model.SerializeToString()
