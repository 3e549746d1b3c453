"""The shipped models' head."""

import torch
from torch import Tensor, nn

from sanet.nn.compact import evidence
from sanet.nn.compact.context import ContextBlock
from sanet.nn.compact.head import HINTS, Head, HeadShape, as_hints, conv_shuffle
from sanet.nn.layers import conv_bn, conv_bn_relu, to_channels_last

REVISION_WIDTH = 96


class RevisingHead(Head):
    """The photograph drafts the map; the stack is asked only what it says about that draft."""

    def __init__(self, shape: HeadShape) -> None:
        super().__init__(shape, decoded=REVISION_WIDTH, matches=evidence.CHANNELS)
        width = shape.width
        self.focus = nn.Sequential(
            conv_bn_relu(evidence.CHANNELS + HINTS, width, 3, 2), conv_bn_relu(width, width, 3)
        )
        self.focus_to_revision = nn.Conv2d(width, REVISION_WIDTH, 2, stride=2)
        self.context_to_revision = conv_bn(shape.context_width, REVISION_WIDTH, 1)
        self.revision = nn.Sequential(ContextBlock(REVISION_WIDTH), ContextBlock(REVISION_WIDTH))
        self.amendment = conv_shuffle(REVISION_WIDTH, 1, 4)

    @property
    def drafting_layers(self) -> nn.Module:
        """Those that `draw_draft` uses."""
        layers = self.project, self.context, self.likeness, self.coarse, self.draft
        return nn.ModuleList(filter(None, layers))

    def draw_draft(self, tokens: Tensor) -> tuple[Tensor, list[Tensor]]:
        """From the photograph alone: the context, and logits of which the draft is the last."""
        assert self.draft
        context, guesses = self.reason(self.project(tokens), tokens)
        return context, [*guesses, self.draft(context)]

    def forward(self, image: Tensor, tokens: Tensor, sharpness: Tensor) -> tuple[Tensor, ...]:
        context, guesses = self.draw_draft(tokens)
        draft, votes = guesses[-1], evidence.DepthVotes(sharpness)
        clues = torch.cat([votes.weigh(draft), *as_hints(draft)], dim=1)
        focus = self.focus(to_channels_last(clues))
        context = self.revision(self.context_to_revision(context) + self.focus_to_revision(focus))
        has_stack = votes.clarity.amax(dim=(2, 3), keepdim=True) > 0.01
        revised = draft + has_stack * self.amendment(context)
        match = to_channels_last(votes.weigh(revised))
        return *self.decode(image, context, focus, match, revised), revised, *guesses
