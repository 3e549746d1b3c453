"""The paper's stack encoders: a ResNet inflated to 3D, and the baseline's flat one."""

from pathlib import Path

import torch
from torch import Tensor, nn

from sanet.defaults import SLICES
from sanet.errors import SanetError
from sanet.nn.paper.backbones import build_resnet

SLICES_LEFT = (SLICES, SLICES, SLICES // 2, SLICES // 4, 1)
"""After the stem and after each stage."""
_INFLATABLE = (
    *(nn.Conv2d, nn.BatchNorm2d, nn.MaxPool2d, nn.AvgPool2d),
    *(nn.ReLU, nn.Identity, nn.Sequential, nn.ModuleDict),
)
_BLOCKS = "BasicBlock", "Bottleneck"


class FlatStackEncoder(nn.Module):
    """The baseline: a 2D ResNet that takes the slices as channels."""

    def __init__(self, name: str, levels: int, weights: Path | None) -> None:
        super().__init__()
        self.resnet = build_resnet(name, levels, weights, channels=3 * SLICES)

    def forward(self, stack: Tensor) -> list[Tensor]:
        return self.resnet(stack.transpose(1, 2).flatten(1, 2))


class StackEncoder(nn.Module):
    """(B, 3, 12, S, S) to 2D maps of the same shapes as the image encoder's."""

    def __init__(self, name: str, levels: int, weights: Path | None) -> None:
        super().__init__()
        self.resnet = build_resnet(name, levels, weights)
        for path, layer in list(self.resnet.named_modules()):
            if not isinstance(layer, _INFLATABLE) and type(layer).__name__ not in _BLOCKS:
                raise SanetError(
                    f"the backbone {name} has a {type(layer).__name__}, which has no 3D form here",
                    "choose a plainer ResNet for model.stack_backbone",
                )
            if inflated := _inflate(path, layer):
                self.resnet.set_submodule(path, inflated)
        self.collapse = nn.ModuleList(
            nn.Conv3d(width, width, (slices, 1, 1)) if slices > 1 else nn.Identity()
            for width, slices in zip(
                self.resnet.feature_info.channels(), SLICES_LEFT[-levels:], strict=True
            )
        )

    def forward(self, stack: Tensor) -> list[Tensor]:
        volumes = zip(self.collapse, self.resnet(stack), strict=True)
        return [collapse(volume).squeeze(2) for collapse, volume in volumes]


def _inflate(path: str, layer: nn.Module) -> nn.Module | None:
    match layer:
        case nn.Conv2d(kernel_size=(size, _), stride=(stride, _)):
            taps, step, margin = _shape_along_slices(path, size, stride)
            padding = (margin, size // 2, size // 2)
            shape = layer.in_channels, layer.out_channels, (taps, size, size)
            strides = step, stride, stride
            convolution = nn.Conv3d(*shape, strides, padding, groups=layer.groups, bias=False)
            with torch.no_grad():
                convolution.weight.zero_()[:, :, taps // 2] = layer.weight
            return convolution
        case nn.BatchNorm2d():
            norm = nn.BatchNorm3d(layer.num_features)
            norm.load_state_dict(layer.state_dict())
            return norm
        case nn.AvgPool2d():
            return nn.AvgPool3d((3 if path.startswith("layer4") else 2, 2, 2))
        case nn.MaxPool2d():
            return nn.MaxPool3d(3, stride=(1, 2, 2), padding=1)
    return None


def _shape_along_slices(path: str, size: int, stride: int) -> tuple[int, int, int]:
    """Kernel, stride and padding along the slices, for a 2D convolution's size and stride."""
    if path.startswith(("conv1", "maxpool")):
        return 3, 1, 1
    if not path.startswith("layer4"):
        return (3, stride, 1) if size == 3 else (1, stride, 0)
    if stride == 1:
        return 1, 1, 0
    return (3, 2, 0) if size == 3 else (1, 3, 0)
