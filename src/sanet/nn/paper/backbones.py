"""The paper's image encoder: a ResNet of timm's, or a user's own backbone."""

from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn

from sanet.errors import Remedy, SanetError
from sanet.models import hub
from sanet.models.settings import HubFile
from sanet.nn.registry import list_parts


def build_resnet(name: str, levels: int, weights: Path | None, channels: int = 3) -> Any:
    """A module from (B, channels, S, S) to its last `levels` maps, which end at stride 32."""
    return timm.create_model(
        _add_tag(name),
        pretrained=weights is not None,
        pretrained_cfg_overlay={"file": str(weights)} if weights else None,
        in_chans=channels,
        features_only=True,
        out_indices=range(5 - levels, 5),
        zero_init_last=False,
    )


def fetch_imagenet_weights(name: str) -> Path | None:
    """None for a user's backbone, which brings its own."""
    if name in list_parts("backbone"):
        return None
    settings = timm.get_pretrained_cfg(_add_tag(name))
    if not settings or not settings.hf_hub_id:
        raise SanetError(f"timm has no weights for {name}", "set pretrained = false")
    file = hub.BACKBONES.get(name) or HubFile(repository=settings.hf_hub_id, sha256="")
    return hub.fetch(file)


def build_image_encoder(
    name: str, levels: int, weights: Path | None
) -> tuple[nn.Module, list[int]]:
    """With the channels of its maps."""
    if not (build := list_parts("backbone").get(name)):
        encoder = build_resnet(name, levels, weights)
        return encoder, encoder.feature_info.channels()
    encoder = _LastMaps(build(), levels)
    with torch.no_grad():
        maps = encoder.eval()(torch.zeros(1, 3, 64, 64))
    strides = [32 >> level for level in reversed(range(levels))]
    if [each.shape[2:] for each in maps] != [(64 // stride,) * 2 for stride in strides]:
        raise SanetError(f"the backbone {name} must end in maps at strides {strides}", "correct it")
    return encoder.train(), [each.shape[1] for each in maps]


class _LastMaps(nn.Module):
    def __init__(self, backbone: nn.Module, levels: int) -> None:
        super().__init__()
        self.backbone, self.levels = backbone, levels

    def forward(self, image: Tensor) -> list[Tensor]:
        return list(self.backbone(image))[-self.levels :]


def _add_tag(name: str) -> str:
    if not timm.models.is_model_in_modules(name, ["resnet"]):
        kind = (
            "is no ResNet, so it cannot be inflated to 3D" if timm.is_model(name) else "is unknown"
        )
        raise SanetError(
            f"the backbone {name} {kind}",
            "choose one of timm's ResNets, such as resnet34",
            Remedy("register it in a file for", "--plugin"),
        )
    architecture, _, tag = name.partition(".")
    if tag and name not in timm.list_pretrained(f"{architecture}.*"):
        raise SanetError(f"timm has no {name}", f"leave out .{tag}, or choose another tag")
    return hub.BACKBONES[name].repository.removeprefix("timm/") if name in hub.BACKBONES else name
