"""The head of `model.revision = false`, which users' models may have but no shipped one does."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sanet.nn.compact.head import Head, HeadShape
from sanet.nn.compact.sharpness import match_focus
from sanet.nn.layers import conv_bn_relu, to_channels_last


class JointHead(Head):
    """The stack joins the tokens before any reasoning, and so has an equal say in the subject."""

    def __init__(self, shape: HeadShape) -> None:
        super().__init__(shape, decoded=shape.context_width, matches=2)
        self.focus = FocusEncoder(shape.width)
        self.focus_to_context = nn.Conv2d(shape.width, shape.context_width, 2, stride=2)

    def forward(self, image: Tensor, tokens: Tensor, sharpness: Tensor) -> tuple[Tensor, ...]:
        focus = self.focus(sharpness)
        joined = self.project(tokens) + self.focus_to_context(focus)
        context, guesses = self.reason(joined, tokens)
        guess = functional.interpolate(guesses[-1].detach().sigmoid(), None, 4, "bilinear")
        match = to_channels_last(match_focus(sharpness, guess))
        draft = self.draft(context) if self.draft else None
        outputs = *self.decode(image, context, focus, match, draft), *guesses
        return outputs if draft is None else (*outputs, draft)


class FocusEncoder(nn.Module):
    """Relative sharpness (B, 12, h, w) to features (B, width, h / 2, w / 2)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.volume = nn.Sequential(
            nn.Conv3d(2, 8, 3, stride=2, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv3d(8, 16, 3, stride=(2, 1, 1), padding=1),
            nn.ReLU(inplace=True),
        )
        self.collapse = nn.Sequential(
            conv_bn_relu(16 * 3 + 3, width, 1), conv_bn_relu(width, width, 3)
        )

    def forward(self, sharpness: Tensor) -> Tensor:
        against_scene = sharpness - sharpness.mean(dim=(2, 3), keepdim=True)
        volume = self.volume(torch.stack([sharpness, against_scene], dim=1))
        return self.collapse(
            torch.cat([volume.flatten(1, 2), _compare_with_frame(sharpness)], dim=1)
        )


def _compare_with_frame(sharpness: Tensor) -> Tensor:
    """(B, 3, h / 2, w / 2): how clear a place's focus is, and how like the frame's and its rim's.

    None of them depends on the sweep's direction.
    """
    pooled = functional.avg_pool2d(sharpness, 4, stride=2, padding=1)
    clarity = (pooled.square().mean(dim=1, keepdim=True) + 1e-3).sqrt()
    profiles = pooled / (clarity + 0.05)
    whole = profiles.mean(dim=(2, 3), keepdim=True)
    rim = torch.cat([profiles[:, :, :2], profiles[..., :2].mT, profiles[..., -2:].mT], dim=3)
    similarities = [
        (profiles * usual).mean(dim=1, keepdim=True)
        / (usual.square().mean(dim=1, keepdim=True) + 1e-3).sqrt()
        for usual in (whole, rim.mean(dim=(2, 3), keepdim=True))
    ]
    return 3 * torch.cat([clarity, *similarities], dim=1)
