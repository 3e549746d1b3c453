"""The shipped models' frozen image encoder."""

from collections.abc import Sequence
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from sanet.models import hub
from sanet.models.settings import HubFile
from sanet.nn.compact.context import can_fuse_attention


class FrozenDino(nn.Module):
    """DINOv2, sized so that its 14-pixel patches fall on the input's stride-16 grid."""

    def __init__(self, file: HubFile, blocks: Sequence[int], input_size: int) -> None:
        super().__init__()
        self.blocks = list(blocks)
        self.side = input_size // 16 * 14
        vit: Any = timm.create_model(
            file.repository.removeprefix("timm/"),
            pretrained=True,
            pretrained_cfg_overlay={"file": str(hub.fetch(file))},
            img_size=self.side,
        )
        vit.blocks = vit.blocks[: max(self.blocks) + 1]
        self.vit, self.channels = vit, vit.embed_dim
        self.requires_grad_(False)

    def forward(self, image: Tensor) -> Tensor:
        """(B, 3, S, S) to the blocks' normalised tokens, (B, C * blocks, S / 16, S / 16)."""
        image = functional.interpolate(image, (self.side, self.side), mode="bilinear")
        for block in self.vit.blocks:
            block.attn.fused_attn = can_fuse_attention(image)
        maps = self.vit.forward_intermediates(
            image, indices=self.blocks, norm=True, intermediates_only=True
        )
        return torch.cat(maps, dim=1)
