"""A .safetensors model to an .onnx one that is shown to compute the same."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from sanet.capture.sample import sample_scene
from sanet.errors import SanetError
from sanet.io.picture import Floats
from sanet.io.writing import require_suffix
from sanet.models import hub
from sanet.models.files import CARD_KEY
from sanet.models.graph import OnnxEngine
from sanet.models.preprocess import prepare
from sanet.nn import load_network
from sanet.nn.cost import counted
from sanet.nn.lowering import lower
from sanet.nn.quantisation import halve, quantise
from sanet.nn.tracing import leave_out, traced
from sanet.results.claims import claim
from sanet.results.outputs import Output

TOLERANCE = 0.01
"""In logits of up to 10. Rounding grows with larger ones, and the limit with it."""
MOST_FLIPPED = 0.02


def export(
    model: str | Path,
    output: str | Path,
    backbones: Path | None = None,
    overwrite: bool = False,
    int8: bool = False,
) -> float:
    """Returns the largest difference between torch's and ONNX's logits on the sample scene.

    With `int8`, a frozen backbone is then made to compute in 8 bits.
    """
    result = Output(Path(output), "model", settings={"int8": int8})
    require_suffix(result.path, [".onnx"])
    files = claim([result], overwrite)
    network, card = load_network(model, backbones)
    if int8 and not card.frozen_backbone:
        raise SanetError(f"{model}: has no frozen backbone to run in 8 bits; leave out --int8")
    scene = sample_scene()
    inputs = prepare(scene.picture.read(), scene.stack, card.inputs)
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
    halve(graph)
    with files:

        def written() -> Floats:
            unfinished = files.write(result, graph.SerializeToString())
            return OnnxEngine(unfinished, backbones=backbones)(*inputs)

        difference = np.abs(written() - expected).max()
        if not difference <= tolerance:
            raise SanetError(
                f"{model}: ONNX and torch differ by {difference:.3g} in a logit; "
                "nothing was written, so keep to the .safetensors file"
            )
        if int8:
            quantise(graph, network.get_submodule("backbone"), card.inputs.image_size)
            if (flipped := np.mean((written() > 0) != (expected > 0))) > MOST_FLIPPED:
                raise SanetError(
                    f"{model}: 8 bits change {flipped:.0%} of the sample's mask; leave out --int8"
                )
    return float(difference)


class _ResultOnly(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor, stack: Tensor) -> Tensor:
        return self.network(image, stack)[0]
