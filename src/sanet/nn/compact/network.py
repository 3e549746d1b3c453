"""The compact network, and its settings."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator
from torch import Tensor, nn

from sanet.models import hub
from sanet.models.settings import Finishing, HubFile, Inputs, InputSize
from sanet.nn.compact.dino import FrozenDino
from sanet.nn.compact.head import HeadShape
from sanet.nn.compact.joint import JointHead
from sanet.nn.compact.revising import RevisingHead
from sanet.nn.compact.sharpness import measure_sharpness
from sanet.nn.config import NetworkConfig
from sanet.nn.registry import register


@register("compact")
class CompactConfig(NetworkConfig):
    """A compact network's settings, which docs/training.md lists. The defaults are `default`'s.

    Examples
    --------
    >>> sanet.nn.CompactConfig(input_size=512).inputs.stack_size
    256
    """

    kind: str = "compact"
    input_size: InputSize = 384
    backbone: Literal["dinov2-small", "dinov2-base"] = "dinov2-small"
    blocks: tuple[Annotated[int, Field(ge=0, le=11)], ...] = (2, 5, 7, 8, 9, 11)
    width: Annotated[int, Field(ge=16, le=256)] = 32
    context_width: Annotated[int, Field(ge=64, le=768, multiple_of=64)] = 192
    context_depth: Annotated[int, Field(ge=1, le=12)] = 4
    likeness: bool = True
    draft: bool = True
    revision: bool = True

    @model_validator(mode="after")
    def _require_ascending_blocks(self) -> Self:
        if not self.blocks or list(self.blocks) != sorted(set(self.blocks)):
            raise ValueError("blocks must be one or more ascending numbers")
        return self

    def build(self, pretrained: bool = False) -> nn.Module:
        """A frozen backbone is always pretrained."""
        return CompactSANet(self)

    def build_backbone(self) -> Any:
        """The frozen part alone: from an image (B, 3, S, S) to tokens (B, C, S / 16, S / 16)."""
        return FrozenDino(self.frozen_backbone, self.blocks, self.input_size)

    @property
    def revises(self) -> bool:
        """Whether it has the revising head, and not the joint one."""
        return self.revision and self.draft

    @property
    def inputs(self) -> Inputs:
        size = self.input_size
        return Inputs(
            image_size=size, stack_size=size // 2, short_stack="repeat", reduced_decoding=True
        )

    @property
    def finishing(self) -> Finishing:
        return Finishing(
            enlarging="guided", least_area=0.001, snapping=self.revises, zoom_in=self.revises
        )

    @property
    def frozen_backbone(self) -> HubFile:
        return hub.BACKBONES[self.backbone]


class CompactSANet(nn.Module):
    """The shipped models' network: a frozen DINOv2, and a head with random weights.

    The backbone's weights come from the hub, or from the folder that SANET_BACKBONES names.

    Parameters
    ----------
    config : CompactConfig

    Raises
    ------
    SanetError
        If the backbone's weights cannot be had.

    Examples
    --------
    >>> network = sanet.nn.CompactSANet(sanet.nn.CompactConfig(input_size=64)).eval()
    >>> network(torch.zeros(1, 3, 64, 64), torch.zeros(1, 3, 12, 32, 32))[0].shape
    torch.Size([1, 1, 32, 32])
    """

    def __init__(self, config: CompactConfig) -> None:
        super().__init__()
        self.backbone = config.build_backbone()
        shape = HeadShape(
            self.backbone.channels,
            len(config.blocks),
            config.width,
            config.context_width,
            config.context_depth,
            config.likeness,
            config.draft,
        )
        self.head = RevisingHead(shape) if config.revises else JointHead(shape)

    def forward(self, image: Tensor, stack: Tensor) -> tuple[Tensor, ...]:
        """A normalised image (B, 3, S, S) and stack (B, 3, 12, S / 2, S / 2) to logits.

        The first, (B, 1, S / 2, S / 2), is the result; the coarser ones after it aid training.
        """
        return self.head(image, self.backbone(image), measure_sharpness(stack))
