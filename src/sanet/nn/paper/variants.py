"""The ablation ladder: each rung is a setting of the one network."""

from dataclasses import dataclass, replace
from typing import Literal

Variant = Literal["B", "ME0", "ME", "SA1", "SA2", "PF1", "PF2", "F-SA", "SA-Net", "image-only"]


@dataclass(frozen=True)
class Parts:
    stack_encoder: Literal["2d", "3d"] | None = "2d"
    receptive_fields: bool = False
    attention_modules: int = 0
    co_attention: bool = False
    upsampling_stages: bool = False
    side_outputs: bool = False
    image_attention: bool = False


VARIANTS: dict[Variant, Parts] = {"B": Parts()}
VARIANTS["ME0"] = replace(VARIANTS["B"], stack_encoder="3d")
VARIANTS["ME"] = replace(VARIANTS["ME0"], receptive_fields=True)
VARIANTS["SA1"] = replace(VARIANTS["ME"], attention_modules=2)
VARIANTS["SA2"] = replace(VARIANTS["SA1"], co_attention=True)
VARIANTS["PF1"] = replace(VARIANTS["SA2"], upsampling_stages=True)
VARIANTS["PF2"] = replace(VARIANTS["PF1"], side_outputs=True)
VARIANTS["SA-Net"] = replace(VARIANTS["PF2"], image_attention=True)
VARIANTS["F-SA"] = replace(VARIANTS["SA-Net"], attention_modules=4)
VARIANTS["image-only"] = replace(VARIANTS["SA-Net"], stack_encoder=None)
