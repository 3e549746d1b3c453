"""A .safetensors model to an .onnx one that is shown to compute the same."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from sanet.capture.capture import Capture
from sanet.capture.sample import render_sample
from sanet.errors import SanetError
from sanet.io.picture import Floats
from sanet.io.writing import require_suffix
from sanet.models import hub
from sanet.models.files import CARD_KEY
from sanet.models.graph import OnnxEngine
from sanet.models.preprocess import prepare
from sanet.nn.cost import count_cost
from sanet.nn.lowering import lower
from sanet.nn.quantisation import halve, quantise
from sanet.nn.storage import load_network
from sanet.nn.tracing import leave_out_weights, trace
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
    """Write a model as ONNX, which runs without torch, and check it on the sample scene.

    Parameters
    ----------
    model : str or Path
        A shipped model, a .safetensors file or a run.
    output : str or Path
        The .onnx file.
    backbones : Path, optional
        As for `load`.
    overwrite : bool
        Whether a file may be replaced even if it is not our unchanged result.
    int8 : bool
        Whether a frozen backbone is then made to compute in 8 bits.

    Returns
    -------
    float
        The largest difference between torch's logits and ONNX's, in float32.

    Raises
    ------
    SanetError
        If they differ too much, or a file is in the way. Nothing is written then.

    Examples
    --------
    >>> sanet.export("mine.safetensors", "mine.onnx") < 0.01
    True
    """
    result = Output(Path(output), "model", settings={"int8": int8})
    require_suffix(result.path, [".onnx"])
    with hub.use_folder(backbones), claim([result], overwrite) as files:
        return _export(model, int8, partial(files.write, result))


def _export(model: str | Path, int8: bool, write: Callable[[bytes], Path]) -> float:
    network, card = load_network(model)
    card.require_saliency()
    if int8 and not card.frozen_backbone:
        raise SanetError(f"{model}: has no frozen backbone to run in 8 bits", "leave out --int8")
    capture = Capture(render_sample())
    arrays = prepare(capture.shown, capture.stack, card.inputs)
    image, stack = (torch.from_numpy(array)[None] for array in arrays)
    with torch.no_grad():
        expected = network(image, stack)[0][0, 0].numpy()

    card = card.model_copy(update={"cost": count_cost(network, card.inputs)})
    lower(network)
    graph = trace(_ResultOnly(network), {"image": image, "stack": stack}, ["logits"])
    graph.metadata_props.add(key=CARD_KEY, value=card.model_dump_json())
    if card.frozen_backbone:
        leave_out_weights(graph, hub.fetch(card.frozen_backbone))
    halve(graph)

    def write_and_run() -> Floats:
        return OnnxEngine(write(graph.SerializeToString()))(*arrays)

    difference = np.abs(write_and_run() - expected).max()
    if not difference <= TOLERANCE * max(1, np.abs(expected).max() / 10):
        raise SanetError(
            f"{model}: ONNX and torch differ by {difference:.3g} in a logit",
            "nothing was written, so keep to the .safetensors file",
        )
    if int8:
        quantise(graph, network.get_submodule("backbone"), card.inputs.image_size)
        flipped = np.mean((write_and_run() > 0) != (expected > 0))
        if flipped > MOST_FLIPPED:
            raise SanetError(
                f"{model}: 8 bits change {flipped:.0%} of the sample's mask", "leave out --int8"
            )
    return float(difference)


class _ResultOnly(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor, stack: Tensor) -> Tensor:
        return self.network(image, stack)[0]
