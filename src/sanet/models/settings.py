"""The plain values that cards and recipes are made of."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, PositiveInt

from sanet.defaults import SLICES


class Settings(BaseModel):
    """Immutable, and strict about unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Inputs(Settings):
    """How pictures become the network's tensors."""

    image_size: PositiveInt
    stack_size: PositiveInt
    slices: PositiveInt = SLICES
    short_stack: Literal["black", "repeat"]
    reduced_decoding: bool = False
    """Whether slices may be read from smaller copies."""


class HubFile(Settings):
    """A file of frozen weights on the Hugging Face hub."""

    repository: str
    filename: str = "model.safetensors"
    sha256: str
    """Empty for a file that only starts a training run, and that we have not pinned."""


class Cost(Settings):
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
