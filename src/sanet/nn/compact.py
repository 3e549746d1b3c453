"""The default model: SA-Net's decoder, sized for two CPU cores, over a frozen DINOv2."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from sanet.io.card import CompactArchitecture
from sanet.nn import dino
from sanet.nn.attention import Pair, SynergisticAttention
from sanet.nn.context import ContextBlock, Likeness
from sanet.nn.focus import FocusEncoder, focus_match, relative_sharpness
from sanet.nn.fusion import ProgressiveFusion
from sanet.nn.layers import channels_last, conv_bn, conv_bn_relu


class CompactSANet(nn.Module):
    def __init__(self, architecture: CompactArchitecture, backbone_weights: Path) -> None:
        super().__init__()
        self.backbone = dino.FrozenDino(
            architecture.input_size, architecture.blocks, backbone_weights
        )
        self.head = CompactHead(architecture)

    def forward(self, image: Tensor, stack: Tensor) -> tuple[Tensor, ...]:
        """A normalised image (B, 3, S, S) and stack (B, 3, 12, S / 2, S / 2) to logits.

        The first, (B, 1, S / 2, S / 2), is the result; the coarser ones after it aid training.
        """
        return self.head(image, self.backbone(image), relative_sharpness(stack))


class CompactHead(nn.Module):
    """Everything that is trained."""

    def __init__(self, architecture: CompactArchitecture) -> None:
        super().__init__()
        width, context = architecture.width, architecture.context_width
        blocks = len(architecture.blocks)
        self.project = nn.Sequential(nn.Dropout2d(0.1), conv_bn(dino.CHANNELS * blocks, context, 1))
        self.focus = FocusEncoder(width)
        self.focus_to_context = nn.Conv2d(width, context, 2, stride=2)
        self.context = nn.ModuleList(
            ContextBlock(context) for _ in range(architecture.context_depth)
        )
        self.likeness = Likeness(blocks, context) if architecture.likeness else None
        self.coarse = nn.Conv2d(context, 1, 1)
        # A token knows where in its patch an edge runs, so it can draw 4 x 4 logits.
        self.draft = _unfolding(context, 1, 4) if architecture.draft else None
        self.stem = nn.Sequential(conv_bn_relu(3, 8, 3, 2), conv_bn_relu(8, 22, 3, 2))
        self.detail = conv_bn_relu(22 + 2 + 2 * architecture.draft, 24, 3)

        self.image_8 = conv_bn(24, width, 3, 2)
        self.unfold = _unfolding(context, width, 2)
        self.image_16 = conv_bn_relu(context, width, 1)
        self.image_32 = conv_bn_relu(width, width, 3, 2)
        self.stack_8 = conv_bn_relu(width + 2, width, 1)
        self.stack_16 = conv_bn_relu(width, width, 3, 2)
        self.stack_32 = conv_bn_relu(width, width, 3, 2)

        # Co-attention at stride 8 would cost as much as all the rest together.
        self.attention_16 = SynergisticAttention(width, transposed=True)
        self.attention_8 = SynergisticAttention(width, co_attention=False)
        self.fusion = ProgressiveFusion(width, stages=(32, 16), depth=1, details=(24,))

    def forward(self, image: Tensor, tokens: Tensor, sharpness: Tensor) -> tuple[Tensor, ...]:
        """`tokens` are the backbone's, and `sharpness` is the stack's, at stride 4."""
        focus = self.focus(sharpness)
        context, guesses = self._reasoned(tokens, focus)
        guess = functional.interpolate(guesses[-1].detach().sigmoid(), None, 4, "bilinear")
        match = channels_last(focus_match(sharpness, guess))
        hints = [self.stem(image), match]
        if not self.draft:
            return *self._decoded(context, focus, match, hints), *guesses
        draft = self.draft(context)
        hints += [draft / 4, 2 * draft.sigmoid()]
        correction, *sides = self._decoded(context, focus, match, hints)
        result = correction + functional.interpolate(draft, scale_factor=2, mode="bilinear")
        return result, *sides, *guesses, draft

    def _reasoned(self, tokens: Tensor, focus: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Features at stride 16, and ever better logits at that stride."""
        first, *later = self.context
        context, guesses = first(self.project(tokens) + self.focus_to_context(focus)), []
        if self.likeness:
            context, guess = self.likeness(context, tokens)
            guesses.append(guess)
        for block in later:
            context = block(context)
        return context, [*guesses, self.coarse(context)]

    def _decoded(
        self, context: Tensor, focus: Tensor, match: Tensor, hints: list[Tensor]
    ) -> list[Tensor]:
        """The paper's decoder, with `hints` at stride 4 for its finest stage."""
        detail = self.detail(channels_last(torch.cat(hints, dim=1)))
        level_8 = Pair(
            torch.relu(self.image_8(detail) + self.unfold(context)),
            self.stack_8(torch.cat([focus, functional.avg_pool2d(match, 2)], dim=1)),
        )
        level_16 = Pair(self.image_16(context), self.stack_16(level_8.stack))
        level_32 = Pair(self.image_32(level_16.image), self.stack_32(level_16.stack))
        decoded = self.attention_16(level_16, level_32, level_32)
        return self.fusion(self.attention_8(level_8, level_16, decoded), [detail])


def _unfolding(inputs: int, outputs: int, factor: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs * factor**2, 1), nn.PixelShuffle(factor))
