"""A frozen backbone as the cache calls it: from several threads, on one image each."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import nn

from sanet.io.picture import Floats
from sanet.models import hub
from sanet.models.families import Family
from sanet.models.files import read_metadata
from sanet.models.graph import Graph
from sanet.nn.devices import torch_device
from sanet.nn.quantisation import quantise
from sanet.nn.tracing import leave_out, traced
from sanet.training.machine import Machine
from sanet.training.recipe import Recipe

Encode = Callable[[Floats], Floats]
"""A normalised image (3, S, S) to its tokens (C, S / 16, S / 16)."""


def encoder(family: Family, recipe: Recipe, machine: Machine) -> Encode:
    """The `family`'s backbone, in the precision that the `recipe` asks for."""
    device = torch_device(machine.device)
    backbone = family.build(backbones=machine.backbones).get_submodule("backbone")
    if recipe.data.int8 and device.type == "cpu" and family.frozen_backbone:
        weights = hub.fetch(family.frozen_backbone, machine.backbones)
        return _in_8_bits(backbone, family.input_size, weights)
    half = machine.precision(recipe) == "bf16-mixed"
    backbone.to(device).eval()

    def encode(image: Floats) -> Floats:
        with torch.inference_mode(), torch.autocast(device.type, torch.bfloat16, half):
            return backbone(torch.from_numpy(image)[None].to(device))[0].float().cpu().numpy()

    return encode


def _in_8_bits(backbone: nn.Module, side: int, weights: Path) -> Encode:
    model = traced(backbone, {"image": torch.zeros(1, 3, side, side)}, ["tokens"])
    leave_out(model, weights)
    quantise(model, backbone, side)
    with TemporaryDirectory() as folder:
        path = Path(folder, "backbone.onnx")
        path.write_bytes(model.SerializeToString())
        graph = Graph(path, read_metadata(path), weights, threads=1)
    return lambda image: graph(image=image[None])["tokens"][0]
