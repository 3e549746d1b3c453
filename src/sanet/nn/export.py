"""A .safetensors model to an .onnx one that is shown to compute the same."""

import json
import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from safetensors.numpy import load_file
from torch import Tensor, nn

from sanet.capture.sample import sample_scene
from sanet.errors import SanetError
from sanet.io.writing import atomic, require_replaceable, require_suffix
from sanet.models import hub
from sanet.models.files import BORROWED_KEY, CARD_KEY, read_card
from sanet.models.graph import Graph
from sanet.models.preprocess import prepare
from sanet.nn import load_network
from sanet.nn.lowering import lower

TOLERANCE = 0.01
"""In logits of up to 10. Rounding grows with larger ones, and the limit with it."""


def export(
    model: str | Path, output: str | Path, backbones: Path | None = None, overwrite: bool = False
) -> float:
    """Returns the largest difference between torch's and ONNX's logits on the sample scene."""
    output = Path(output)
    require_suffix(output, [".onnx"])
    require_replaceable([output], overwrite, is_ours=read_card)
    network, card = load_network(model, backbones)
    scene = sample_scene()
    assert scene.image
    inputs = prepare(scene.image.read(), scene.stack, card.inputs)
    tensors = tuple(torch.from_numpy(array)[None] for array in inputs)
    with torch.no_grad():
        expected = network(*tensors)[0][0, 0].numpy()
    tolerance = TOLERANCE * max(1, np.abs(expected).max() / 10)
    lower(network)
    graph, metadata = _traced(network, tensors), {CARD_KEY: card.model_dump_json()}
    if card.frozen_backbone:
        borrowed = _leave_out(graph, hub.fetch(card.frozen_backbone, backbones))
        metadata[BORROWED_KEY] = json.dumps(borrowed)
    onnx.helper.set_model_props(graph, metadata)
    with atomic(output) as unfinished:
        unfinished.write_bytes(graph.SerializeToString())
        difference = np.abs(Graph(unfinished, backbones=backbones)(*inputs) - expected).max()
        if not difference <= tolerance:
            raise SanetError(
                f"{model}: ONNX and torch differ by {difference:.3g} in a logit; "
                "nothing was written, so keep to the .safetensors file"
            )
    return float(difference)


class _ResultOnly(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor, stack: Tensor) -> Tensor:
        return self.network(image, stack)[0]


def _traced(network: nn.Module, inputs: tuple[Tensor, ...]) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        # Optimising would fold the backbone's tensors into new ones; onnxruntime does it later.
        program = torch.onnx.export(
            _ResultOnly(network).eval(),
            inputs,
            input_names=["image", "stack"],
            output_names=["logits"],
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


def _leave_out(model: onnx.ModelProto, backbone: Path) -> dict[str, str]:
    """Empty the initializers that the backbone's file holds; returns their names there."""
    tensors, borrowed = load_file(backbone), {}
    for initializer in model.graph.initializer:
        key = initializer.name.partition("backbone.vit.")[2]
        if key in tensors and np.array_equal(onnx.numpy_helper.to_array(initializer), tensors[key]):
            onnx.external_data_helper.set_external_data(initializer, backbone.name)
            initializer.ClearField("raw_data")
            borrowed[initializer.name] = key
    return borrowed
