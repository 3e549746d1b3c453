"""Smaller numbers in an ONNX graph: quicker products, and a smaller file."""

from functools import partial

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from sanet.capture.sample import PHOTOGRAPH
from sanet.io.images import open_image, resize
from sanet.io.picture import Floats
from sanet.models.preprocess import normalise

TOP_LEVEL = 63
"""With larger weights, the sum of two products would overflow AVX2's 16 bits."""
MOST_ERROR = 0.15
"""Of a layer's output, from rounding its input. A few of DINOv2's tokens dwarf all others."""
LEAST_HALVED = 1024
_RUNTIME = "com.microsoft"


def quantise(model: onnx.ModelProto, backbone: nn.Module, side: int) -> None:
    """The graph's `backbone`, for images of that `side`, now multiplies in 8 bits where it can.

    The file holds no more of its weights than before: onnxruntime rounds them as it loads.
    """
    graph, robust = model.graph, _find_robust_weights(backbone, side)
    matrices = {
        stored.name: matrix
        for stored in graph.initializer
        for name, matrix in robust.items()
        if stored.name.endswith(name)
    }
    turned = {
        node.output[0]: node.input[0]
        for node in graph.node
        if node.op_type == "Transpose" and node.input[0] in matrices
    }
    products = {
        node.output[0]: node.input
        for node in graph.node
        if node.op_type == "MatMul" and node.input[1] in turned
    }
    nodes = []
    for node in graph.node:
        if node.op_type == "Add" and node.input[0] in products:
            source, matrix = products[node.input[0]]
            nodes += _build_linear(graph, node, source, turned[matrix], matrices[turned[matrix]])
        elif node.output[0] not in products and node.output[0] not in turned:
            nodes.append(node)
    _set_nodes(graph, nodes)
    model.opset_import.add(domain=_RUNTIME, version=1)


@torch.no_grad()
def _find_robust_weights(backbone: nn.Module, side: int) -> dict[str, Floats]:
    """Those of the linear layers that bear a rounded input, going by the sample."""
    robust = {}

    def judge(name: str, layer: nn.Linear, inputs: tuple[Tensor], _: Tensor) -> None:
        (tokens,), step = inputs, (inputs[0].max() - inputs[0].min()) / 255
        error, size = (
            (values @ layer.weight.T).norm(dim=-1).median()
            for values in ((tokens / step).round() * step - tokens, tokens)
        )
        if error < MOST_ERROR * size:
            robust[f"{name}.weight"] = layer.weight.numpy()

    hooks = [
        layer.register_forward_hook(partial(judge, name))
        for name, layer in backbone.named_modules()
        if isinstance(layer, nn.Linear)
    ]
    image = normalise(resize(open_image(PHOTOGRAPH).read(), (side, side)))
    backbone(torch.from_numpy(image)[None])
    for hook in hooks:
        hook.remove()
    return robust


def _build_linear(
    graph: onnx.GraphProto, bias: onnx.NodeProto, source: str, name: str, matrix: Floats
) -> list[onnx.NodeProto]:
    steps, zeros, levels, turned = (f"{name}.{part}" for part in ("steps", "0", "levels", "turned"))
    graph.initializer.extend(
        [
            numpy_helper.from_array(np.abs(matrix).max(axis=1) / TOP_LEVEL + 1e-12, steps),
            numpy_helper.from_array(np.zeros(len(matrix), np.int8), zeros),
        ]
    )
    inputs = source, turned, steps, "", bias.input[1]
    return [
        helper.make_node("QuantizeLinear", [name, steps, zeros], [levels], axis=0),
        helper.make_node("Transpose", [levels], [turned], perm=[1, 0]),
        helper.make_node("DynamicQuantizeMatMul", inputs, bias.output, domain=_RUNTIME),
    ]


def halve(model: onnx.ModelProto) -> None:
    """Store in 16 bits the weights that lose nothing by it."""
    casts = []
    for stored in model.graph.initializer:
        if stored.data_type == stored.FLOAT and len(stored.raw_data) >= 4 * LEAST_HALVED:
            name, values = stored.name, numpy_helper.to_array(stored)
            with np.errstate(over="ignore"):
                half = values.astype(np.float16)
            if np.array_equal(half, values):
                stored.CopyFrom(numpy_helper.from_array(half, f"{name}.half"))
                casts.append(helper.make_node("Cast", [stored.name], [name], to=stored.FLOAT))
    _set_nodes(model.graph, [*casts, *model.graph.node])


def _set_nodes(graph: onnx.GraphProto, nodes: list[onnx.NodeProto]) -> None:
    new = onnx.GraphProto(node=nodes)
    del graph.node[:]
    graph.node.extend(new.node)
