"""The shipped models' reasoning over DINOv2's tokens: which thing is the subject?"""

import torch
from torch import Tensor, nn
from torch.nn import functional

HEAD_WIDTH = 64


def can_fuse_attention(features: Tensor) -> bool:
    """Torch's fused attention is slower on a CPU in half precision, and exports as more steps."""
    half_on_cpu = features.is_cpu and torch.is_autocast_enabled("cpu")
    return not half_on_cpu and not torch.compiler.is_exporting()


class ContextBlock(nn.Module):
    """Lets every place compare itself with its neighbours and with the whole scene."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.heads = width // HEAD_WIDTH
        self.neighbours = nn.Conv2d(width, width, 3, padding=1, groups=width)
        self.queries_keys_values = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.attended = nn.Linear(width, width)
        self.mix = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, features: Tensor) -> Tensor:
        places = (features + self.neighbours(features)).flatten(2).mT
        parts = self.queries_keys_values(places).unflatten(2, (3, self.heads, -1))
        queries, keys, values = parts.permute(2, 0, 3, 1, 4)
        if can_fuse_attention(places):
            attended = functional.scaled_dot_product_attention(queries, keys, values)
        else:
            attended = (queries * keys.shape[-1] ** -0.5 @ keys.mT).softmax(dim=-1) @ values
        places = places + self.attended(attended.transpose(1, 2).flatten(2))
        return (places + self.mix(places)).mT.unflatten(2, features.shape[2:])


class TokenSimilarity(nn.Module):
    """Makes a first guess, and tells each place how like the guessed subject and the rest it is.

    The comparison is of DINOv2's own tokens, so it holds for things that training never showed.
    """

    def __init__(self, blocks: int, width: int) -> None:
        super().__init__()
        self.blocks = blocks
        self.guess = nn.Conv2d(width, 1, 1)
        self.to_context = nn.Conv2d(2 * blocks + 1, width, 1)

    def forward(self, context: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Gives the informed `context` (B, width, h, w), and the guess's logits (B, 1, h, w)."""
        logits = self.guess(context)
        subject = logits.detach().sigmoid().flatten(2)
        regions = torch.cat([subject, 1 - subject], dim=1)
        cosines = []
        for places in tokens.flatten(2).mT.chunk(self.blocks, dim=2):
            directions = functional.normalize(places - places.mean(dim=1, keepdim=True), dim=2)
            cosines.append(directions @ functional.normalize(regions @ directions, dim=2).mT)
        similarity = torch.cat([*cosines, subject.mT], dim=2).mT.unflatten(2, context.shape[2:])
        return context + self.to_context(3 * similarity), logits
