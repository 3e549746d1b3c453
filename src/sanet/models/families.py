"""One object for each kind of network: its settings, its input, and how to build it."""

from abc import abstractmethod
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from sanet.models import hub
from sanet.models.settings import HubFile, Inputs, Settings

if TYPE_CHECKING:
    from torch import nn

Variant = Literal["B", "ME0", "ME", "SA1", "SA2", "PF1", "PF2", "F-SA", "SA-Net", "image-only"]


class Family(Settings):
    """Networks are named, not imported, as only training and export need torch."""

    kind: str
    input_size: Annotated[int, Field(ge=32, le=2048, multiple_of=32)] = 352
    follows_edges: ClassVar[bool] = False
    """Whether the map is enlarged along the image's edges, and not bilinearly."""
    least_area: ClassVar[float] = 0
    """A subject that covers less of the frame is taken for a speck, and the map is black."""

    @abstractmethod
    def build(self, pretrained: bool = False, backbones: Path | None = None) -> "nn.Module":
        """An untrained network. A frozen backbone is always pretrained."""

    @property
    @abstractmethod
    def inputs(self) -> Inputs: ...

    @property
    def reads_stack(self) -> bool:
        return True

    @property
    def frozen_backbone(self) -> HubFile | None:
        """If there is one, the network has a `backbone`, which training caches, and a `head`."""
        return None

    @property
    def feature_key(self) -> tuple[object, ...]:
        """All that the frozen backbone's output depends on, beside the image."""
        return ()

    @property
    def photograph_first(self) -> bool:
        """Whether the network drafts a map from the image alone, which can be trained apart."""
        return False


class Paper(Family):
    """SA-Net as published, or one of its ablations."""

    kind: Literal["paper"] = "paper"
    variant: Variant = "SA-Net"
    backbone: Literal["resnet50", "resnet18"] = "resnet50"
    transposed_attention: bool = False

    def build(self, pretrained: bool = False, backbones: Path | None = None) -> "nn.Module":
        imagenet = hub.fetch(hub.BACKBONES[self.backbone], backbones) if pretrained else None
        network = resolve_name("sanet.nn:SANet")
        return network(self.variant, self.backbone, self.transposed_attention, imagenet)

    @property
    def inputs(self) -> Inputs:
        return Inputs(image_size=self.input_size, stack_size=self.input_size, short_stack="black")

    @property
    def reads_stack(self) -> bool:
        return self.variant != "image-only"


class Compact(Family):
    """SA-Net's decoder over a frozen DINOv2 and a small stack encoder."""

    kind: Literal["compact"] = "compact"
    backbone: Literal["dinov2-small"] = "dinov2-small"
    blocks: tuple[Annotated[int, Field(ge=0, le=11)], ...] = (2, 5, 8, 11)
    width: Annotated[int, Field(ge=16, le=256)] = 32
    context_width: Annotated[int, Field(ge=64, le=768, multiple_of=64)] = 128
    context_depth: Annotated[int, Field(ge=1, le=12)] = 2
    likeness: bool = False
    draft: bool = False
    revision: bool = False
    follows_edges: ClassVar[bool] = True
    least_area: ClassVar[float] = 0.001

    @model_validator(mode="after")
    def _blocks_ascend(self) -> Self:
        if not self.blocks or list(self.blocks) != sorted(set(self.blocks)):
            raise ValueError("blocks must be one or more ascending numbers")
        return self

    def build(self, pretrained: bool = False, backbones: Path | None = None) -> "nn.Module":
        network = resolve_name("sanet.nn:CompactSANet")
        return network(self, hub.fetch(self.frozen_backbone, backbones))

    @property
    def inputs(self) -> Inputs:
        size = self.input_size
        return Inputs(
            image_size=size, stack_size=size // 2, short_stack="repeat", reduced_decoding=True
        )

    @property
    def frozen_backbone(self) -> HubFile:
        return hub.BACKBONES[self.backbone]

    @property
    def feature_key(self) -> tuple[object, ...]:
        return self.frozen_backbone.sha256, self.blocks

    @property
    def photograph_first(self) -> bool:
        return self.revision and self.draft


FAMILIES: dict[str, type[Paper | Compact]] = {"paper": Paper, "compact": Compact}
AnyFamily = Annotated[Paper | Compact, Field(discriminator="kind")]
