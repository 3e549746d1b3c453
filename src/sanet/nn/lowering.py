"""The stack encoder as 2D layers over a batch of slices, which runtimes compute much faster."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sanet.nn.paper.stack_encoders import StackEncoder


def lower(network: nn.Module) -> None:
    """Rewrite a network in place for export. It then predicts one scene at a time."""
    for layer in network.modules():
        # A missing bias is exported as a computed one, which stops batch norm from being folded.
        if isinstance(layer, nn.Conv2d | nn.Conv3d | nn.ConvTranspose2d) and layer.bias is None:
            layer.bias = nn.Parameter(torch.zeros(layer.out_channels))
    for name, encoder in network.named_children():
        if isinstance(encoder, StackEncoder) and all(map(_is_plain, encoder.modules())):
            setattr(network, name, _SliceEncoder(encoder).eval())


def _is_plain(layer: nn.Module) -> bool:
    return getattr(layer, "groups", 1) == 1 and not isinstance(layer, nn.AvgPool3d)


class _SliceEncoder(nn.Module):
    def __init__(self, encoder: StackEncoder) -> None:
        super().__init__()
        for path, layer in list(encoder.named_modules()):
            if lowered := _lower_layer(layer):
                encoder.set_submodule(path, lowered)
        self.resnet, self.collapse = encoder.resnet, encoder.collapse

    def forward(self, stack: Tensor) -> list[Tensor]:
        maps = self.resnet(stack[0].transpose(0, 1))
        return [collapse(slices) for collapse, slices in zip(self.collapse, maps, strict=True)]


class _SliceConvolution(nn.Module):
    """Each slice's neighbours become more of its channels."""

    def __init__(self, layer: nn.Conv3d) -> None:
        super().__init__()
        self.taps, self.step = layer.kernel_size[0], layer.stride[0]
        self.margin = int(layer.padding[0])
        self.stride, self.padding = layer.stride[1], layer.padding[1]
        self.weight = nn.Parameter(layer.weight.transpose(1, 2).flatten(1, 2).contiguous())
        self.bias = layer.bias

    def forward(self, slices: Tensor) -> Tensor:
        if self.margin:
            black = torch.zeros_like(slices[:1])
            slices = torch.cat([black, slices, black])
        if self.taps > 1 or self.step > 1:
            starts = len(slices) - self.taps + 1
            slices = torch.cat(
                [slices[tap : tap + starts : self.step] for tap in range(self.taps)], 1
            )
        return functional.conv2d(slices, self.weight, self.bias, self.stride, self.padding)


class _SliceMaxPool(nn.Module):
    def forward(self, slices: Tensor) -> Tensor:
        pooled = functional.max_pool2d(slices, 3, 2, 1)
        padded = torch.cat([pooled[:1], pooled, pooled[-1:]])
        return pooled.maximum(padded[:-2]).maximum(padded[2:])


def _lower_layer(layer: nn.Module) -> nn.Module | None:
    match layer:
        case nn.Conv3d():
            return _SliceConvolution(layer)
        case nn.BatchNorm3d():
            norm = nn.BatchNorm2d(layer.num_features)
            norm.load_state_dict(layer.state_dict())
            return norm
        case nn.MaxPool3d():
            return _SliceMaxPool()
    return None
