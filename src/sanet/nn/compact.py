"""The shipped models: SA-Net's decoder, sized for two CPU cores, over a frozen DINOv2."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from sanet.models.families import Compact
from sanet.nn import dino, evidence
from sanet.nn.attention import Pair, SynergisticAttention
from sanet.nn.context import ContextBlock, Likeness
from sanet.nn.focus import FocusEncoder, focus_match, relative_sharpness
from sanet.nn.fusion import ProgressiveFusion
from sanet.nn.layers import channels_last, conv_bn, conv_bn_relu

REVISION_WIDTH = 96


class CompactSANet(nn.Module):
    def __init__(self, family: Compact, backbone_weights: Path) -> None:
        super().__init__()
        self.backbone = dino.FrozenDino(family, backbone_weights)
        head = RevisingHead if family.photograph_first else JointHead
        self.head = head(family, self.backbone.channels)

    def forward(self, image: Tensor, stack: Tensor) -> tuple[Tensor, ...]:
        """A normalised image (B, 3, S, S) and stack (B, 3, 12, S / 2, S / 2) to logits.

        The first, (B, 1, S / 2, S / 2), is the result; the coarser ones after it aid training.
        """
        return self.head(image, self.backbone(image), relative_sharpness(stack))


class Head(nn.Module):
    """Everything that is trained: reasoning over tokens, and the paper's decoder.

    `forward` takes the image, the backbone's tokens, and the stack's sharpness at stride 4.
    """

    def __init__(self, family: Compact, channels: int, decoded: int, matches: int) -> None:
        """`decoded` and `matches` are the channels that `_decoded` gets as context and match."""
        super().__init__()
        width, context, blocks = family.width, family.context_width, len(family.blocks)
        self.project = nn.Sequential(nn.Dropout2d(0.1), conv_bn(channels * blocks, context, 1))
        self._add_stack_encoder(family)
        self.context = nn.ModuleList(ContextBlock(context) for _ in range(family.context_depth))
        self.likeness = Likeness(blocks, context) if family.likeness else None
        self.coarse = nn.Conv2d(context, 1, 1)
        # A token knows where in its patch an edge runs, so it can draw 4 x 4 logits.
        self.draft = _unfolding(context, 1, 4) if family.draft else None
        self.stem = nn.Sequential(conv_bn_relu(3, 8, 3, 2), conv_bn_relu(8, 22, 3, 2))
        self.detail = conv_bn_relu(22 + matches + 2 * family.draft, 24, 3)

        self.image_8 = conv_bn(24, width, 3, 2)
        self.unfold = _unfolding(decoded, width, 2)
        self.image_16 = conv_bn_relu(decoded, width, 1)
        self.image_32 = conv_bn_relu(width, width, 3, 2)
        self.stack_8 = conv_bn_relu(width + matches, width, 1)
        self.stack_16 = conv_bn_relu(width, width, 3, 2)
        self.stack_32 = conv_bn_relu(width, width, 3, 2)

        # Co-attention at stride 8 would cost as much as all the rest together.
        self.attention_16 = SynergisticAttention(width, transposed=True)
        self.attention_8 = SynergisticAttention(width, co_attention=False)
        self.fusion = ProgressiveFusion(width, stages=(32, 16), depth=1, details=(24,))

    def _add_stack_encoder(self, family: Compact) -> None:
        """Called in its place: a stored optimiser state knows parameters only by their order."""
        raise NotImplementedError

    def _reasoned(self, context: Tensor, tokens: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Features at stride 16, and ever better logits at that stride."""
        first, *later = self.context
        context, guesses = first(context), []
        if self.likeness:
            context, guess = self.likeness(context, tokens)
            guesses.append(guess)
        for block in later:
            context = block(context)
        return context, [*guesses, self.coarse(context)]

    def _decoded(
        self, image: Tensor, context: Tensor, focus: Tensor, match: Tensor, draft: Tensor | None
    ) -> list[Tensor]:
        """The paper's decoder. Given a draft at stride 4, it has only to correct that."""
        hints = [self.stem(image), match, *([] if draft is None else _as_hints(draft))]
        detail = self.detail(channels_last(torch.cat(hints, dim=1)))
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


class RevisingHead(Head):
    """The photograph drafts the map; the stack is asked only what it says about that draft."""

    def __init__(self, family: Compact, channels: int) -> None:
        super().__init__(family, channels, REVISION_WIDTH, evidence.CHANNELS)

    def _add_stack_encoder(self, family: Compact) -> None:
        width = family.width
        self.focus = nn.Sequential(
            conv_bn_relu(evidence.CHANNELS + 2, width, 3, 2), conv_bn_relu(width, width, 3)
        )
        self.focus_to_revision = nn.Conv2d(width, REVISION_WIDTH, 2, stride=2)
        self.context_to_revision = conv_bn(family.context_width, REVISION_WIDTH, 1)
        self.revision = nn.Sequential(ContextBlock(REVISION_WIDTH), ContextBlock(REVISION_WIDTH))
        self.amendment = _unfolding(REVISION_WIDTH, 1, 4)

    def photograph_parameters(self) -> list[nn.Parameter]:
        """Those that `drafted` uses."""
        parts = [self.project, self.context, self.likeness, self.coarse, self.draft]
        return [parameter for part in parts if part for parameter in part.parameters()]

    def drafted(self, tokens: Tensor) -> tuple[Tensor, list[Tensor]]:
        """From the photograph alone: the context, and logits of which the draft is the last."""
        assert self.draft
        context, guesses = self._reasoned(self.project(tokens), tokens)
        return context, [*guesses, self.draft(context)]

    def forward(self, image: Tensor, tokens: Tensor, sharpness: Tensor) -> tuple[Tensor, ...]:
        context, guesses = self.drafted(tokens)
        draft, depths = guesses[-1], evidence.Depths(sharpness)
        said = torch.cat([depths.evidence(draft), *_as_hints(draft)], dim=1)
        focus = self.focus(channels_last(said))
        context = self.revision(self.context_to_revision(context) + self.focus_to_revision(focus))
        has_stack = depths.clarity.amax(dim=(2, 3), keepdim=True) > 0.01
        revised = draft + has_stack * self.amendment(context)
        match = channels_last(depths.evidence(revised))
        return *self._decoded(image, context, focus, match, revised), revised, *guesses


class JointHead(Head):
    """The stack joins the tokens before any reasoning, and so has an equal say in the subject."""

    def __init__(self, family: Compact, channels: int) -> None:
        super().__init__(family, channels, family.context_width, matches=2)

    def _add_stack_encoder(self, family: Compact) -> None:
        self.focus = FocusEncoder(family.width)
        self.focus_to_context = nn.Conv2d(family.width, family.context_width, 2, stride=2)

    def forward(self, image: Tensor, tokens: Tensor, sharpness: Tensor) -> tuple[Tensor, ...]:
        focus = self.focus(sharpness)
        joined = self.project(tokens) + self.focus_to_context(focus)
        context, guesses = self._reasoned(joined, tokens)
        guess = functional.interpolate(guesses[-1].detach().sigmoid(), None, 4, "bilinear")
        match = channels_last(focus_match(sharpness, guess))
        draft = self.draft(context) if self.draft else None
        outputs = *self._decoded(image, context, focus, match, draft), *guesses
        return outputs if draft is None else (*outputs, draft)


def _as_hints(logits: Tensor) -> list[Tensor]:
    return [logits / 4, 2 * logits.sigmoid()]


def _unfolding(inputs: int, outputs: int, factor: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs * factor**2, 1), nn.PixelShuffle(factor))
