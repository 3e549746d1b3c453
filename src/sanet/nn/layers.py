"""Small parts that the modules share."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def conv_bn(
    inputs: int, outputs: int, kernel: int | tuple[int, int], stride: int = 1, dilation: int = 1
) -> nn.Sequential:
    """A convolution without bias that keeps the size (over `stride`), then batch norm."""
    height, width = (kernel, kernel) if isinstance(kernel, int) else kernel
    padding = (dilation * (height // 2), dilation * (width // 2))
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False),
        nn.BatchNorm2d(outputs),
    )


def conv_bn_relu(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    return conv_bn(inputs, outputs, kernel, stride).append(nn.ReLU(inplace=True))


def upsample(features: Tensor, factor: int) -> Tensor:
    size = features.shape[2] * factor, features.shape[3] * factor
    return functional.interpolate(features, size, mode="bilinear", align_corners=True)


def to_channels_last(tensor: Tensor) -> Tensor:
    """The memory layout in which convolutions run fastest; other tensors pass unchanged."""
    layouts = {4: torch.channels_last, 5: torch.channels_last_3d}
    return tensor.to(memory_format=layouts.get(tensor.ndim, torch.preserve_format))


def lay_out_channels_last(network: nn.Module) -> nn.Module:
    """In place. `Module.to` cannot mix 2D and 3D layers."""
    if not getattr(network, "keeps_layout", False):
        for parameter in network.parameters():
            parameter.data = to_channels_last(parameter.data)
    return network


class ChannelWeights(nn.Sequential):
    """(B, C, H, W) to a weight in 0..1 for each channel, (B, C, 1, 1), from its global maximum."""

    def __init__(self, width: int) -> None:
        super().__init__(
            nn.Conv2d(width, width // 16, 1, bias=False),
            nn.ReLU(),
            nn.Conv2d(width // 16, width, 1, bias=False),
            nn.Sigmoid(),
        )

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.amax(dim=(2, 3), keepdim=True))
