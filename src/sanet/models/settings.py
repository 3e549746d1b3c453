"""The plain values that cards and recipes are made of."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, PositiveInt


class Settings(BaseModel):
    """Immutable, and strict about unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Inputs(Settings):
    """How pictures become the network's tensors."""

    image_size: PositiveInt
    stack_size: PositiveInt
    slices: PositiveInt = 12
    short_stack: Literal["black", "repeat"]
    reduced_decoding: bool = False
    """Whether slices may be read from smaller copies."""


class HubFile(Settings):
    """A file of frozen weights on the Hugging Face hub."""

    repository: str
    filename: str = "model.safetensors"
    sha256: str
