"""Progressive fusion: the two modalities become one map, doubling in size stage by stage."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from sanet.nn.attention import Pair
from sanet.nn.layers import ChannelWeights, conv_bn, conv_bn_relu


class ProgressiveFusion(nn.Module):
    """Merge both modalities into one map, which doubles in size at each stage.

    Parameters
    ----------
    width : int
        Each modality's channels.
    stages : sequence of int
        Each stage's channels.
    depth : int
        The residual blocks in a stage.
    details : sequence of int
        The channels of finer maps that join the stages after the first.
    image_attention : bool
        Whether the image's features guide the stack's.
    side_outputs : bool
        Whether each modality gives logits of its own too.

    Examples
    --------
    >>> features = sanet.nn.Pair(torch.ones(1, 32, 8, 8), torch.ones(1, 32, 8, 8))
    >>> [logits.shape[-1] for logits in sanet.nn.ProgressiveFusion(32, [32, 16])(features)]
    [32, 8, 8]
    """

    def __init__(
        self,
        width: int,
        stages: Sequence[int],
        depth: int = 3,
        details: Sequence[int] = (),
        image_attention: bool = True,
        side_outputs: bool = True,
    ) -> None:
        super().__init__()
        self.image_attention = ImageAttention(width) if image_attention else None
        self.sides = nn.ModuleList(nn.Conv2d(width, 1, 1) for _ in Pair._fields if side_outputs)
        self.stages = nn.ModuleList()
        channels = 2 * width
        for index, narrow in enumerate(stages):
            channels += details[index - 1] if 0 < index <= len(details) else 0
            blocks = [ResidualBlock(narrow) for _ in range(depth - 1)]
            self.stages.append(
                nn.Sequential(conv_bn_relu(channels, narrow, 1), *blocks, UpsamplingBlock(narrow))
            )
            channels = narrow
        self.output = nn.Conv2d(channels, 1, 1)

    def forward(self, features: Pair, details: Sequence[Tensor] = ()) -> list[Tensor]:
        """The fused logits, then any side logits (image, stack) at the size of `features`."""
        image, stack = features
        if self.image_attention:
            stack = stack + self.image_attention(image)
        fused = torch.cat([image, stack], dim=1)
        for index, stage in enumerate(self.stages):
            if 0 < index <= len(details):
                fused = torch.cat([fused, details[index - 1]], dim=1)
            fused = stage(fused)
        sides = [side(part) for side, part in zip(self.sides, (image, stack), strict=False)]
        return [self.output(fused), *sides]


class ImageAttention(nn.Module):
    """The image's features, weighted by channel and then by place."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.channel_weights = ChannelWeights(width)
        self.place_weights = nn.Conv2d(1, 1, 7, padding=3, bias=False)

    def forward(self, image: Tensor) -> Tensor:
        weighted = image * self.channel_weights(image)
        return weighted * self.place_weights(weighted.amax(dim=1, keepdim=True)).sigmoid()


class ResidualBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = conv_bn_relu(width, width, 3)
        self.second = conv_bn(width, width, 3)

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu_(features + self.second(self.first(features)))


class UpsamplingBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = conv_bn_relu(width, width, 3)
        self.second = nn.Sequential(
            nn.ConvTranspose2d(width, width, 3, stride=2, padding=1, output_padding=1, bias=False),
            nn.BatchNorm2d(width),
        )
        self.shortcut = nn.Sequential(
            nn.ConvTranspose2d(width, width, 2, stride=2, bias=False), nn.BatchNorm2d(width)
        )

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu_(self.shortcut(features) + self.second(self.first(features)))
