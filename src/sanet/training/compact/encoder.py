"""A frozen backbone as the cache calls it: from several threads, on one image each."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

import torch
from torch import nn

from sanet.io.picture import Floats
from sanet.models import hub
from sanet.models.files import read_metadata
from sanet.models.graph import Graph
from sanet.nn.compact.network import CompactConfig
from sanet.nn.devices import choose_device
from sanet.nn.quantisation import quantise
from sanet.nn.tracing import leave_out_weights, trace
from sanet.training.compact.recipe import CompactRecipe
from sanet.training.machine import Machine

Encode = Callable[[Floats], Floats]
"""A normalised image (3, S, S) to its tokens (C, S / 16, S / 16)."""


class Encoder:
    def __init__(self, model: CompactConfig, recipe: CompactRecipe, machine: Machine) -> None:
        """The `model`'s backbone, in the arithmetic that the `recipe` asks for on this machine."""
        self.model, self.device = model, choose_device(machine.device)
        if recipe.data.int8 and self.device.type == "cpu":
            self.dtype = torch.int8
        elif machine.choose_precision(recipe) == "bf16-mixed":
            self.dtype = torch.bfloat16
        else:
            self.dtype = torch.float32

    @property
    def feature_key(self) -> list[object]:
        """All that its tokens depend on, beside the image."""
        return [self.model.frozen_backbone.sha256, self.model.blocks, str(self.dtype)]

    @cached_property
    def encode(self) -> Encode:
        """The backbone is built on first use, which a full cache spares."""
        backbone = self.model.build_backbone().eval()
        return self._run_in_8_bits(backbone) if self.dtype == torch.int8 else self._run(backbone)

    def _run(self, backbone: nn.Module) -> Encode:
        device, half = self.device, self.dtype == torch.bfloat16
        backbone.to(device)
        # Torch's MPS backend is not safe for threads.
        turn = Lock() if device.type == "mps" else nullcontext()

        def encode(image: Floats) -> Floats:
            with turn, torch.inference_mode(), torch.autocast(device.type, torch.bfloat16, half):
                return backbone(torch.from_numpy(image)[None].to(device))[0].float().cpu().numpy()

        return encode

    def _run_in_8_bits(self, backbone: nn.Module) -> Encode:
        side, weights = self.model.input_size, hub.fetch(self.model.frozen_backbone)
        traced = trace(backbone, {"image": torch.zeros(1, 3, side, side)}, ["tokens"])
        leave_out_weights(traced, weights)
        quantise(traced, backbone, side)
        with TemporaryDirectory() as folder:
            path = Path(folder, "backbone.onnx")
            path.write_bytes(traced.SerializeToString())
            graph = Graph(path, read_metadata(path), weights, threads=1)
        return lambda image: graph(image=image[None])["tokens"][0]
