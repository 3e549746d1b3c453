"""A .safetensors model to an .onnx one that is shown to compute the same."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from sanet.capture.sample import sample_scene
from sanet.errors import SanetError
from sanet.io.writing import atomic, require_replaceable, require_suffix
from sanet.models import hub
from sanet.models.files import CARD_KEY, read_card
from sanet.models.graph import OnnxEngine
from sanet.models.preprocess import prepare
from sanet.nn import load_network
from sanet.nn.cost import counted
from sanet.nn.lowering import lower
from sanet.nn.tracing import leave_out, traced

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
    card = card.model_copy(update={"cost": counted(network, card.inputs)})
    lower(network)
    graph = traced(_ResultOnly(network), {"image": tensors[0], "stack": tensors[1]}, ["logits"])
    graph.metadata_props.add(key=CARD_KEY, value=card.model_dump_json())
    if card.frozen_backbone:
        leave_out(graph, hub.fetch(card.frozen_backbone, backbones))
    with atomic(output) as unfinished:
        unfinished.write_bytes(graph.SerializeToString())
        found = OnnxEngine(unfinished, backbones=backbones)(*inputs)
        difference = np.abs(found - expected).max()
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
