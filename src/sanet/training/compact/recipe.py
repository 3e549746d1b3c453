"""The keys that only a compact network's recipe has."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat

from sanet.models.settings import InputSize
from sanet.nn.compact.network import CompactConfig
from sanet.training.recipe import Data, Recipe


class CompactData(Data):
    int8: bool = False
    training_size: InputSize = 2048
    swept: Annotated[float, Field(gt=0, le=1)] = 1
    mirrored: bool = False
    reframed: NonNegativeFloat = 0
    close_up: NonNegativeFloat = 0
    held_up: NonNegativeFloat = 0
    leafy: NonNegativeFloat = 0
    patterned: NonNegativeFloat = 0


class CompactRecipe(Recipe):
    photograph_share: Annotated[float, Field(ge=0, lt=1)] = 0
    model: CompactConfig
    data: CompactData = CompactData()

    @property
    def draft_epochs(self) -> int:
        """How many epochs train the draft alone. The last one always trains the decoder."""
        return min(round(self.photograph_share * self.epochs), self.epochs - 1)

    def extend(self, epochs: int) -> Self:
        """Further epochs all go to the last stage."""
        share = self.draft_epochs / epochs
        return self.model_copy(update={"epochs": epochs, "photograph_share": share})
