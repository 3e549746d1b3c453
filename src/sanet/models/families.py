"""One object for each kind of network: its settings, its input, and how to build it."""

from abc import abstractmethod
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import ConfigDict, Discriminator, Field, Tag, model_validator

from sanet.errors import SanetError
from sanet.models import hub, plugins
from sanet.models.settings import HubFile, Inputs, Settings

if TYPE_CHECKING:
    from torch import nn

Variant = Literal["B", "ME0", "ME", "SA1", "SA2", "PF1", "PF2", "F-SA", "SA-Net", "image-only"]
InputSize = Annotated[int, Field(ge=32, le=2048, multiple_of=32)]


class Family(Settings):
    """Networks are named, not imported, as only training and export need torch."""

    kind: str
    input_size: InputSize = 352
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
    def part(self) -> tuple[plugins.Role, str]:
        """What a plugin may have brought to it."""
        return "network", self.kind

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

    @property
    def looks_closer(self) -> bool:
        """Whether a small subject gets a second pass, on its own box."""
        return self.photograph_first

    @property
    def solid(self) -> bool:
        """Whether what is all but 0 or 1 in the map becomes exactly so."""
        return self.photograph_first


class Paper(Family):
    """SA-Net as published, or one of its ablations."""

    kind: Literal["paper"] = "paper"
    variant: Variant = "SA-Net"
    backbone: str = "resnet50"
    stack_backbone: str = ""
    transposed_attention: bool = False

    def build(self, pretrained: bool = False, backbones: Path | None = None) -> "nn.Module":
        usual = "resnet50" if plugins.registered(*self.part) else self.backbone
        names = self.backbone, self.stack_backbone or usual
        fetch = resolve_name("sanet.nn.backbones:imagenet_weights")
        weights = [fetch(name, backbones) if pretrained else None for name in names]
        return resolve_name("sanet.nn:SANet")(
            self.variant, names[0], self.transposed_attention, weights[0], names[1], weights[1]
        )

    @property
    def part(self) -> tuple[plugins.Role, str]:
        return "backbone", self.backbone

    @property
    def inputs(self) -> Inputs:
        return Inputs(image_size=self.input_size, stack_size=self.input_size, short_stack="black")

    @property
    def reads_stack(self) -> bool:
        return self.variant != "image-only"


class Compact(Family):
    """SA-Net's decoder over a frozen DINOv2 and a small stack encoder."""

    kind: Literal["compact"] = "compact"
    input_size: InputSize = 384
    backbone: Literal["dinov2-small", "dinov2-base"] = "dinov2-small"
    blocks: tuple[Annotated[int, Field(ge=0, le=11)], ...] = (2, 5, 7, 8, 9, 11)
    width: Annotated[int, Field(ge=16, le=256)] = 32
    context_width: Annotated[int, Field(ge=64, le=768, multiple_of=64)] = 192
    context_depth: Annotated[int, Field(ge=1, le=12)] = 4
    likeness: bool = True
    draft: bool = True
    revision: bool = True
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


class Own(Family):
    """A network that a plugin has registered. Its other keys are its constructor's arguments."""

    model_config = ConfigDict(extra="allow")

    def build(self, pretrained: bool = False, backbones: Path | None = None) -> "nn.Module":
        network, arguments = plugins.required(*self.part), self.model_extra or {}
        try:
            signature(network).bind(**arguments)
        except TypeError as error:
            raise SanetError(f"the network {self.kind}: {error}; match it and [model]") from None
        return resolve_name("sanet.nn.plugged:Plugged")(self.kind, network(**arguments))

    @property
    def inputs(self) -> Inputs:
        return Inputs(image_size=self.input_size, stack_size=self.input_size, short_stack="repeat")

    @property
    def reads_stack(self) -> bool:
        return getattr(plugins.registered(*self.part), "reads_stack", True)


FAMILIES: dict[str, type[Paper | Compact]] = {"paper": Paper, "compact": Compact}
_COMPACT_BEFORE_FORMAT_3 = {
    "context_width": 128,
    "context_depth": 2,
    "likeness": False,
    "draft": False,
    "revision": False,
}


def tag_of(family: Any) -> str:
    kind = family.get("kind") if isinstance(family, dict) else getattr(family, "kind", None)
    return kind if kind in ("paper", "compact") else "own"


AnyFamily = Annotated[
    Annotated[Paper, Tag("paper")]
    | Annotated[Compact, Tag("compact")]
    | Annotated[Own, Tag("own")],
    Discriminator(tag_of),
]


def upgraded(settings: dict[str, Any], version: int) -> dict[str, Any]:
    """A family's settings from a card or a run, with what its format meant by absent keys."""
    is_old = version < 3 and settings["kind"] == "compact"
    return _COMPACT_BEFORE_FORMAT_3 | settings if is_old else settings
