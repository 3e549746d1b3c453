"""Run a .safetensors model in torch, on a CPU, CUDA or MPS."""

from pathlib import Path

import torch

from sanet.io.picture import Floats
from sanet.nn import load_network
from sanet.nn.devices import torch_device
from sanet.nn.layers import channels_last, with_channels_last


class TorchEngine:
    def __init__(self, path: Path, device: str, backbones: Path | None) -> None:
        self.device = torch_device(device)
        network, self.card = load_network(path, backbones)
        self.network = with_channels_last(network.to(self.device))

    def __call__(self, image: Floats, stack: Floats) -> Floats:
        """Prepared inputs to the fused logits (h, w)."""
        with torch.inference_mode():
            inputs = (torch.from_numpy(array)[None].to(self.device) for array in (image, stack))
            return self.network(*map(channels_last, inputs))[0][0, 0].cpu().numpy()
