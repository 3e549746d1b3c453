"""A torch module to an ONNX graph that holds only what is ours to ship."""

import hashlib
import json
import logging
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from safetensors.numpy import load_file
from torch import Tensor, nn

from sanet.io.picture import Floats
from sanet.models.files import BORROWED_KEY


def trace(
    module: nn.Module, inputs: dict[str, Tensor], outputs: list[str], free_sizes: Any = None
) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        # Optimising would fold borrowed tensors into new ones; onnxruntime does it later.
        program = torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=free_sizes,
            dynamo=True,
            optimize=False,
            verbose=False,
        )
    assert program
    model = program.model_proto
    graph = model.graph
    del graph.value_info[:]
    # The exporter's notes quote source files, with the paths they have on this computer.
    nodes = [node for holder in (graph, *model.functions) for node in holder.node]
    for part in (graph, *nodes, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    return model


def leave_out_weights(model: onnx.ModelProto, weights: Path) -> None:
    """Empty the initializers that the file of `weights` holds, and note their names there."""
    keys = {_fingerprint(tensor): key for key, tensor in load_file(weights).items()}
    borrowed = {}
    for initializer in model.graph.initializer:
        if key := keys.get(_fingerprint(onnx.numpy_helper.to_array(initializer))):
            onnx.external_data_helper.set_external_data(initializer, weights.name)
            initializer.ClearField("raw_data")
            borrowed[initializer.name] = key
    model.metadata_props.add(key=BORROWED_KEY, value=json.dumps(borrowed))


def _fingerprint(tensor: Floats) -> tuple[object, ...]:
    return tensor.shape, tensor.dtype, hashlib.sha256(tensor.tobytes()).digest()
