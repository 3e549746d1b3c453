"""What the compact networks' heads share: reasoning over tokens, and the paper's decoder."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sanet.nn.attention import Pair, SynergisticAttention
from sanet.nn.compact.context import ContextBlock, TokenSimilarity
from sanet.nn.fusion import ProgressiveFusion
from sanet.nn.layers import conv_bn, conv_bn_relu, to_channels_last

HINTS = 2
"""The channels that `as_hints` gives."""


class HeadShape(NamedTuple):
    """The sizes of a head. All but the first two are keys of a recipe's [model] table."""

    token_channels: int
    """Of one of the backbone's blocks."""
    blocks: int
    width: int
    context_width: int
    context_depth: int
    likeness: bool
    draft: bool


class Head(nn.Module):
    """Everything that is trained.

    `forward` takes the image, the backbone's tokens, and the stack's sharpness at stride 4.
    """

    def __init__(self, shape: HeadShape, decoded: int, matches: int) -> None:
        """`decoded` and `matches` are the channels that `decode` gets as context and match."""
        super().__init__()
        width, context = shape.width, shape.context_width
        channels = shape.token_channels * shape.blocks
        self.project = nn.Sequential(nn.Dropout2d(0.1), conv_bn(channels, context, 1))
        self.context = nn.ModuleList(ContextBlock(context) for _ in range(shape.context_depth))
        self.likeness = TokenSimilarity(shape.blocks, context) if shape.likeness else None
        self.coarse = nn.Conv2d(context, 1, 1)
        # A token knows where in its patch an edge runs, so it can draw 4 x 4 logits.
        self.draft = conv_shuffle(context, 1, 4) if shape.draft else None
        self.stem = nn.Sequential(conv_bn_relu(3, 8, 3, 2), conv_bn_relu(8, 22, 3, 2))
        self.detail = conv_bn_relu(22 + matches + (HINTS if shape.draft else 0), 24, 3)

        self.image_8 = conv_bn(24, width, 3, 2)
        self.unfold = conv_shuffle(decoded, width, 2)
        self.image_16 = conv_bn_relu(decoded, width, 1)
        self.image_32 = conv_bn_relu(width, width, 3, 2)
        self.stack_8 = conv_bn_relu(width + matches, width, 1)
        self.stack_16 = conv_bn_relu(width, width, 3, 2)
        self.stack_32 = conv_bn_relu(width, width, 3, 2)

        # Co-attention at stride 8 would cost as much as all the rest together.
        self.attention_16 = SynergisticAttention(width, transposed=True)
        self.attention_8 = SynergisticAttention(width, co_attention=False)
        self.fusion = ProgressiveFusion(width, stages=(32, 16), depth=1, details=(24,))

    def reason(self, context: Tensor, tokens: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Features at stride 16, and ever better logits at that stride."""
        first, *later = self.context
        context, guesses = first(context), []
        if self.likeness:
            context, guess = self.likeness(context, tokens)
            guesses.append(guess)
        for block in later:
            context = block(context)
        return context, [*guesses, self.coarse(context)]

    def decode(
        self, image: Tensor, context: Tensor, focus: Tensor, match: Tensor, draft: Tensor | None
    ) -> list[Tensor]:
        """The paper's decoder. Given a draft at stride 4, it has only to correct that."""
        hints = [self.stem(image), match]
        if draft is not None:
            hints += as_hints(draft)
        detail = self.detail(to_channels_last(torch.cat(hints, dim=1)))
        level_8 = Pair(
            torch.relu(self.image_8(detail) + self.unfold(context)),
            self.stack_8(torch.cat([focus, functional.avg_pool2d(match, 2)], dim=1)),
        )
        level_16 = Pair(self.image_16(context), self.stack_16(level_8.stack))
        level_32 = Pair(self.image_32(level_16.image), self.stack_32(level_16.stack))
        decoded = self.attention_16(level_16, level_32, level_32)
        result, *sides = self.fusion(self.attention_8(level_8, level_16, decoded), [detail])
        if draft is not None:
            result = result + functional.interpolate(draft, scale_factor=2, mode="bilinear")
        return [result, *sides]


def as_hints(logits: Tensor) -> list[Tensor]:
    """A map as input for later layers: its logits and its probability, at a fitting scale."""
    return [logits / 4, 2 * logits.sigmoid()]


def conv_shuffle(inputs: int, outputs: int, factor: int) -> nn.Sequential:
    """A sub-pixel convolution: each place draws `factor` x `factor` places."""
    return nn.Sequential(nn.Conv2d(inputs, outputs * factor**2, 1), nn.PixelShuffle(factor))
