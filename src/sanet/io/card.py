"""The card that every model file carries: all it takes to rebuild and feed the network."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator

CARD_FORMAT = 2
"""Format 1 lacks some keys of the compact architecture, and means their defaults."""

Variant = Literal["B", "ME0", "ME", "SA1", "SA2", "PF1", "PF2", "F-SA", "SA-Net", "image-only"]
Side = Annotated[int, Field(ge=32, le=2048, multiple_of=32)]


class Settings(BaseModel):
    """Immutable, and strict about unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class PaperArchitecture(Settings):
    """SA-Net as published, or one of its ablations."""

    kind: Literal["paper"] = "paper"
    variant: Variant = "SA-Net"
    backbone: Literal["resnet50", "resnet18"] = "resnet50"
    transposed_attention: bool = False
    input_size: Side = 352
    follows_edges: ClassVar[bool] = False
    """Whether the map is enlarged along the image's edges. The paper's is enlarged bilinearly."""

    @property
    def reads_stack(self) -> bool:
        return self.variant != "image-only"

    @property
    def inputs(self) -> "Inputs":
        return Inputs(image_size=self.input_size, stack_size=self.input_size, short_stack="black")


class CompactArchitecture(Settings):
    """SA-Net's decoder over a frozen DINOv2 and a small stack encoder."""

    kind: Literal["compact"] = "compact"
    blocks: tuple[Annotated[int, Field(ge=0, le=11)], ...] = (2, 5, 8, 11)
    width: Annotated[int, Field(ge=16, le=256)] = 32
    context_width: Annotated[int, Field(ge=64, le=768, multiple_of=64)] = 128
    context_depth: Annotated[int, Field(ge=1, le=12)] = 2
    likeness: bool = False
    draft: bool = False
    input_size: Side = 352
    reads_stack: ClassVar[bool] = True
    follows_edges: ClassVar[bool] = True

    @model_validator(mode="after")
    def _blocks_ascend(self) -> Self:
        if not self.blocks or list(self.blocks) != sorted(set(self.blocks)):
            raise ValueError("blocks must be one or more ascending numbers")
        return self

    @property
    def inputs(self) -> "Inputs":
        size = self.input_size
        return Inputs(
            image_size=size, stack_size=size // 2, short_stack="repeat", reduced_decoding=True
        )


Architecture = PaperArchitecture | CompactArchitecture


class Inputs(Settings):
    """How pictures become the network's tensors."""

    image_size: PositiveInt
    stack_size: PositiveInt
    slices: PositiveInt = 12
    short_stack: Literal["black", "repeat"]
    reduced_decoding: bool = False
    """Whether JPEG slices may be decoded at a fraction of their size."""


class HubFile(Settings):
    """A file of frozen weights on the Hugging Face hub."""

    repository: str
    filename: str = "model.safetensors"
    sha256: str


class Card(Settings):
    format: int = CARD_FORMAT
    name: str
    architecture: Annotated[Architecture, Field(discriminator="kind")]
    inputs: Inputs
    frozen_backbone: HubFile | None = None
    training_data: str = "unknown"
    held_out: dict[str, list[str]] = {}
    """For each data set whose split was drawn in training, the scenes left for the test."""
    scores: dict[str, float] = {}
    notes: str = ""
