"""The plain values that cards and recipes are made of."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from sanet.defaults import SLICES

InputSize = Annotated[int, Field(ge=32, le=2048, multiple_of=32)]


class Settings(BaseModel):
    """Immutable, and strict about unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Architecture(Settings):
    """A kind of network with its settings, as a recipe's [model] table gives them.

    Examples
    --------
    >>> sanet.load().card.architecture.backbone
    'dinov2-small'
    """

    model_config = ConfigDict(extra="allow")

    kind: str
    input_size: InputSize = 352


class Inputs(Settings):
    """How pictures become a network's tensors.

    Examples
    --------
    >>> sanet.Inputs(image_size=352, stack_size=352, short_stack="black").slices
    12
    """

    image_size: PositiveInt
    stack_size: PositiveInt
    slices: PositiveInt = SLICES
    short_stack: Literal["black", "repeat"]
    reduced_decoding: bool = False
    """Whether slices may be read from smaller copies."""


class Finishing(Settings):
    """How a network's logits become a map. By default they are left as they come.

    Examples
    --------
    >>> sanet.Finishing().enlarging
    'bilinear'
    """

    enlarging: Literal["bilinear", "guided"] = "bilinear"
    """A guided filter makes the map's edges follow those of the image."""
    least_area: float = 0
    """A subject that covers less of the frame is taken for a speck, and the map is black."""
    snapping: bool = False
    """Whether what is all but 0 or 1 becomes exactly so."""
    zoom_in: bool = False
    """Whether the network runs again on a crop around a small subject."""


class HubFile(Settings):
    """A file of frozen weights on the Hugging Face hub.

    Examples
    --------
    >>> sanet.load().card.frozen_backbone.repository
    'timm/vit_small_patch14_dinov2.lvd142m'
    """

    repository: str
    filename: str = "model.safetensors"
    sha256: str
    """Empty for a file that only starts a training run, and that we have not pinned."""


class Cost(Settings):
    """A model's size and speed, as `measure` gives them.

    Examples
    --------
    >>> sanet.Cost(parameters=2_000_000, flops=5_000_000_000).figures()["GFLOP"]
    5.0
    """

    parameters: int
    """With those of a frozen backbone."""
    flops: int
    """For one scene. A multiplication and an addition count as two."""
    scenes_a_second: float | None = None

    def figures(self) -> dict[str, float | None]:
        """As tables give them."""
        return {
            "M parameters": self.parameters / 1e6,
            "GFLOP": self.flops / 1e9,
            "scenes a second": self.scenes_a_second,
        }
