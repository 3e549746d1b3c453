"""SA-Net (BMVC 2021) and its ablations."""

from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn

from sanet.models.settings import Inputs
from sanet.nn.attention import Pair, SynergisticAttention
from sanet.nn.config import NetworkConfig
from sanet.nn.fusion import ProgressiveFusion
from sanet.nn.layers import conv_bn_relu, upsample
from sanet.nn.paper.backbones import build_image_encoder, fetch_imagenet_weights
from sanet.nn.paper.receptive_field import ReceptiveFieldBlock
from sanet.nn.paper.stack_encoders import FlatStackEncoder, StackEncoder
from sanet.nn.paper.variants import VARIANTS, Variant
from sanet.nn.registry import Role, list_parts, register

WIDTH = 32


@register("paper")
class PaperConfig(NetworkConfig):
    """SA-Net as published, or one of its ablations."""

    kind: str = "paper"
    variant: Variant = "SA-Net"
    backbone: str = "resnet50"
    stack_backbone: str = ""
    transposed_attention: bool = False

    def build(self, pretrained: bool = False) -> nn.Module:
        # Only a ResNet can be inflated, so a plugin's backbone serves the image alone.
        usual = "resnet50" if self.backbone in list_parts("backbone") else self.backbone
        stack_backbone = self.stack_backbone or usual
        return SANet(
            self.variant,
            self.backbone,
            self.transposed_attention,
            fetch_imagenet_weights(self.backbone) if pretrained else None,
            stack_backbone,
            fetch_imagenet_weights(stack_backbone) if pretrained else None,
        )

    @property
    def inputs(self) -> Inputs:
        return Inputs(image_size=self.input_size, stack_size=self.input_size, short_stack="black")

    @property
    def reads_stack(self) -> bool:
        return VARIANTS[self.variant].stack_encoder is not None

    @property
    def plugin_part(self) -> tuple[Role, str]:
        return "backbone", self.backbone


class SANet(nn.Module):
    """The paper's network.

    Parameters
    ----------
    variant : str
        A rung of the ablation ladder, from `VARIANTS`.
    backbone : str
        One of timm's ResNets, or a registered backbone.
    transposed_attention : bool
        Whether to follow the paper's equations 3 and 4, and not the authors' release.
    imagenet_weights : Path, optional
        The backbone's file. Without it, all weights are random.
    stack_backbone, stack_weights : optional
        Another ResNet for the stack, and its file. By default the stack has the image's.

    Raises
    ------
    SanetError
        If a backbone is unknown, or has no 3D form.

    Examples
    --------
    >>> network = sanet.nn.SANet(backbone="resnet18").eval()
    >>> outputs = network(torch.zeros(1, 3, 64, 64), torch.zeros(1, 3, 12, 64, 64))
    >>> len(outputs), outputs[0].shape
    (3, torch.Size([1, 1, 64, 64]))
    """

    def __init__(
        self,
        variant: Variant = "SA-Net",
        backbone: str = "resnet50",
        transposed_attention: bool = False,
        imagenet_weights: Path | None = None,
        stack_backbone: str | None = None,
        stack_weights: Path | None = None,
    ) -> None:
        super().__init__()
        parts = VARIANTS[variant]
        levels = max(3, parts.attention_modules + 1)
        self.image_encoder, channels = build_image_encoder(backbone, levels, imagenet_weights)

        def build_reducers(channels: list[int]) -> nn.ModuleList:
            if parts.receptive_fields:
                return nn.ModuleList(ReceptiveFieldBlock(count, WIDTH) for count in channels)
            return nn.ModuleList(conv_bn_relu(count, WIDTH, 1) for count in channels)

        self.image_reducers = build_reducers(channels)
        self.stack_encoder = None
        if parts.stack_encoder:
            encoder = StackEncoder if parts.stack_encoder == "3d" else FlatStackEncoder
            self.stack_encoder = encoder(
                stack_backbone or backbone,
                levels,
                stack_weights if stack_backbone else imagenet_weights,
            )
            self.stack_reducers = build_reducers(self.stack_encoder.resnet.feature_info.channels())
        self.attention = nn.ModuleList(
            SynergisticAttention(WIDTH, parts.co_attention, transposed_attention)
            for _ in range(parts.attention_modules)
        )
        self.fusion = ProgressiveFusion(
            WIDTH if self.attention else levels * WIDTH,
            stages=[WIDTH] * (6 - levels) if parts.upsampling_stages else [],
            image_attention=parts.image_attention,
            side_outputs=parts.side_outputs,
        )

    def forward(self, image: Tensor, stack: Tensor) -> tuple[Tensor, ...]:
        """A normalised image (B, 3, S, S) and stack (B, 3, 12, S, S) to logits (B, 1, S, S).

        They are the fused result, then the image side and the stack side if the variant has them.
        S is a multiple of 32.
        """
        outputs = self.fusion(self._decode(self._encode(image, stack)))
        side = image.shape[2]
        return tuple(
            logits if logits.shape[2] == side else upsample(logits, side // logits.shape[2])
            for logits in outputs
        )

    def _encode(self, image: Tensor, stack: Tensor) -> list[Pair]:
        """From the coarsest. Without a stack encoder, the image feeds both sides."""
        images = _reduce(self.image_reducers, self.image_encoder(image))
        stacks = images
        if self.stack_encoder:
            stacks = _reduce(self.stack_reducers, self.stack_encoder(stack))
        return list(map(Pair, images, stacks))[::-1]

    def _decode(self, levels: list[Pair]) -> Pair:
        if not self.attention:
            return Pair(*(_concatenate(maps) for maps in zip(*levels, strict=True)))
        decoded = levels[0]
        for attention, (above, level) in zip(self.attention, pairwise(levels), strict=True):
            decoded = attention(level, above, decoded)
        return decoded


def _reduce(reducers: nn.ModuleList, maps: list[Tensor]) -> list[Tensor]:
    return [reduce(features) for reduce, features in zip(reducers, maps, strict=True)]


def _concatenate(maps: tuple[Tensor, ...]) -> Tensor:
    side = maps[-1].shape[2]
    return torch.cat([upsample(features, side // features.shape[2]) for features in maps], dim=1)
