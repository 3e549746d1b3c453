"""Run a .safetensors model in torch, on a CPU, CUDA or MPS."""

from pathlib import Path

import torch

from sanet.io.picture import Floats
from sanet.nn import load_network
from sanet.nn.devices import choose_device
from sanet.nn.layers import lay_out_channels_last, to_channels_last


class TorchEngine:
    def __init__(self, path: Path, device: str) -> None:
        self.device = choose_device(device)
        network, self.card = load_network(path)
        self.card.require_saliency()
        self.network = lay_out_channels_last(network.to(self.device))

    def __call__(self, image: Floats, stack: Floats) -> Floats:
        inputs = [torch.from_numpy(array)[None].to(self.device) for array in (image, stack)]
        with torch.inference_mode():
            result, *_ = self.network(*map(to_channels_last, inputs))
        return result[0, 0].cpu().numpy()
